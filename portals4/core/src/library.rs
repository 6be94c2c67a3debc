//! The library's life, and the ways into the process's channel: act, or wait.
//!
//! Portals holds the job from the first `PtlInit` until the process exits, so the library can be started again after
//! `PtlFini`, and a finished process goes on refusing its peers' messages in good order until all have finished.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use netmod::{Channel, Engine, HandlerId, Rank};
use portals4_sys::{PTL_ABORTED, PTL_FAIL, PTL_NO_INIT};

use crate::model::{Identity, Interfaces, NOT_YET, Portals, Result, Tags};

/// How many packets may queue for one peer before a call waits for them to leave.
const MAX_BACKLOG: usize = 4096;

/// The library that owns the process's channel.
pub struct Host {
    /// Joins the job unless that has been done, and calls [`serve`] if it does.
    pub join: fn() -> Outcome,
    /// Says that Portals needs the job no more.
    pub leave: fn() -> Outcome,
}

type Outcome = std::result::Result<(), Box<dyn std::error::Error>>;

struct Library {
    channel: Channel,
    portals: HandlerId<Portals>,
}

static HOST: OnceLock<Host> = OnceLock::new();
static LIBRARY: OnceLock<Library> = OnceLock::new();
/// The process that joined. A forked child must not end its parent's job.
static JOINED: OnceLock<Result<u32>> = OnceLock::new();
/// Calls to `PtlInit` that `PtlFini` has not matched. It changes only under `LIFECYCLE`.
static USERS: AtomicU64 = AtomicU64::new(0);
static LIFECYCLE: Mutex<()> = Mutex::new(());
static ABORTED: AtomicBool = AtomicBool::new(false);

thread_local! {
    /// The function that this thread is in, for `nemesia status`.
    pub static CALL: Cell<&'static str> = const { Cell::new("") };
}

pub fn set_host(host: Host) {
    HOST.get_or_init(|| host);
}

/// Has `channel` answer Portals' packets. Until `PtlInit` and `PtlNIInit`, it drops their messages and says so.
pub fn serve(channel: &Channel) -> netmod::Result<()> {
    let tags = Tags::of(&mut channel.lock());
    let identity = Identity::new(&channel.job(), rustix::process::getuid().as_raw(), tags);
    let portals = Portals::register(&mut channel.lock(), identity)?;
    LIBRARY.get_or_init(|| Library { channel: channel.clone(), portals });
    Ok(())
}

pub fn init() -> Result {
    let _alone = LIFECYCLE.lock().unwrap_or_else(PoisonError::into_inner);
    (*JOINED.get_or_init(join))?;
    USERS.fetch_add(1, SeqCst);
    Ok(())
}

fn join() -> Result<u32> {
    ask_host(|host| host.join)?;
    // SAFETY: `leave` takes no arguments and does not unwind. If it cannot be registered, the job ends less tidily.
    unsafe { libc::atexit(leave) };
    Ok(std::process::id())
}

extern "C" fn leave() {
    if USERS.load(SeqCst) == 0 && JOINED.get() == Some(&Ok(std::process::id())) {
        _ = ask_host(|host| host.leave);
    }
}

fn ask_host(action: impl FnOnce(&Host) -> fn() -> Outcome) -> Result {
    let host = HOST.get().expect("the calls are given only to a host");
    action(host)().inspect_err(|error| eprintln!("libportals: {error}")).or(Err(PTL_FAIL))
}

pub fn fini() -> Result {
    let _alone = LIFECYCLE.lock().unwrap_or_else(PoisonError::into_inner);
    if USERS.load(SeqCst) == 1 {
        change_in_time(Interfaces::close_all)?;
        drain(Interfaces::sweep)?;
        ABORTED.store(false, SeqCst);
    }
    library().map(|_| _ = USERS.fetch_sub(1, SeqCst))
}

/// Ends every wait, now and until the last `PtlFini`.
pub fn abort() -> Result {
    change(|_| {
        ABORTED.store(true, SeqCst);
        Ok(())
    })
}

fn library() -> Result<&'static Library> {
    LIBRARY.get().filter(|_| USERS.load(SeqCst) > 0).ok_or(PTL_NO_INIT)
}

/// Runs `action` under the engine's lock. Threads that wait then look again.
pub fn change<R>(action: impl FnOnce(&mut Interfaces) -> Result<R>) -> Result<R> {
    let library = library()?;
    library.channel.lock().with_handler(library.portals, |portals, core| {
        core.signal();
        portals.act(core, action)
    })
}

/// [`change`], for an action that gives [`NOT_YET`] while a provider has receives that it needs back.
pub fn change_in_time<R>(mut action: impl FnMut(&mut Interfaces) -> Result<R>) -> Result<R> {
    let is_over = |result: &Result<R>| !matches!(result, Err(NOT_YET));
    let mut result = change(&mut action);
    if !is_over(&result) {
        drain(|interfaces| {
            if !is_over(&result) {
                result = action(interfaces);
            }
            is_over(&result)
        })?;
        library()?.channel.lock().signal();
    }
    result
}

/// [`change`], after taking in what has arrived.
pub fn refresh<R>(action: impl FnOnce(&mut Interfaces) -> Result<R>) -> Result<R> {
    let library = library()?;
    let mut engine = library.channel.lock();
    engine.progress();
    engine.with_handler(library.portals, |portals, core| portals.act(core, action))
}

/// For a call that the program may repeat until something has happened.
pub fn give_way() -> Result {
    library().map(|library| library.channel.lock().give_way())
}

/// Pushes out what is queued, and waits while too much is queued for `peer`.
pub fn push_out(peer: Option<Rank>) -> Result {
    let library = library()?;
    let backlog = |engine: &mut Engine, peer| engine.with_handler(library.portals, |it, core| it.backlog(core, peer));
    let mut engine = library.channel.lock();
    engine.progress();
    if let Some(peer) = peer.filter(|&peer| backlog(&mut engine, peer) > MAX_BACKLOG) {
        engine.wait_until(|engine| backlog(engine, peer) <= MAX_BACKLOG / 2);
    }
    Ok(())
}

/// Makes progress until `poll` gives something, the timeout passes, or `PtlAbort` is called.
pub fn wait<R>(
    timeout: Option<Duration>,
    mut poll: impl FnMut(&mut Interfaces) -> Option<Result<R>>,
) -> Result<Option<R>> {
    let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
    let mut found = None;
    block(deadline, |interfaces| {
        found = found.take().or_else(|| if ABORTED.load(SeqCst) { Some(Err(PTL_ABORTED)) } else { poll(interfaces) });
        found.is_some()
    })?;
    found.transpose()
}

/// Makes progress until accesses that are under way have made `is_over` true.
pub fn drain(is_over: impl FnMut(&mut Interfaces) -> bool) -> Result {
    block(None, is_over)
}

/// Like [`drain`], for at most `limit`.
pub fn drain_within(limit: Duration, is_over: impl FnMut(&mut Interfaces) -> bool) -> Result {
    block(Some(Instant::now() + limit), is_over)
}

fn block(deadline: Option<Instant>, mut is_over: impl FnMut(&mut Interfaces) -> bool) -> Result {
    let library = library()?;
    let mut engine = library.channel.lock();
    engine.name_call(CALL.get());
    engine.wait_until_deadline(deadline, |engine| {
        engine.with_handler(library.portals, |portals, core| portals.act(core, &mut is_over))
    });
    Ok(())
}
