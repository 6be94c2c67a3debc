//! Holding the application's threads still, in a signal handler, while memory that ranks share is saved.
//!
//! A thread may be caught holding a lock that the checkpoint needs, such as the allocator's. So a hold is tentative
//! at first: the threads let themselves go unless it is confirmed in time, and it is confirmed only after those
//! locks have been taken once.

use std::collections::HashSet;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::time::{Duration, Instant};

use netmod::Result;
use rustix::thread::futex::{self, Flags, Timespec};

use crate::error::{OrCannot, system};

const FREE: u32 = 0;
const TENTATIVE: u32 = 1;
const HELD: u32 = 2;

/// Each attempt waits twice as long as the last.
const FIRST_WAIT_MS: u32 = 20;
const ATTEMPTS: u32 = 9;
const PAUSE: Duration = Duration::from_micros(100);

static STATE: AtomicU32 = AtomicU32::new(FREE);
static WAIT_MS: AtomicU32 = AtomicU32::new(0);
/// How many threads are in the handler.
static PARKED: AtomicU32 = AtomicU32::new(0);

/// Programs take real-time signals from the low end.
fn signal() -> i32 {
    libc::SIGRTMAX() - 3
}

extern "C" fn stay(_signal: i32) {
    PARKED.fetch_add(1, SeqCst);
    let wait = Timespec::try_from(Duration::from_millis(WAIT_MS.load(SeqCst).into())).ok();
    loop {
        match STATE.load(SeqCst) {
            FREE => break,
            TENTATIVE if futex::wait(&STATE, Flags::PRIVATE, TENTATIVE, wait.as_ref()).is_err() => {
                change(TENTATIVE, FREE)
            }
            TENTATIVE => continue,
            _ => futex::wait(&STATE, Flags::PRIVATE, HELD, None).is_ok(),
        };
    }
    PARKED.fetch_sub(1, SeqCst);
}

fn change(from: u32, to: u32) -> bool {
    let changed = STATE.compare_exchange(from, to, SeqCst, SeqCst).is_ok();
    let _ = futex::wake(&STATE, Flags::PRIVATE, i32::MAX as u32);
    changed
}

/// The threads go on when it is dropped.
pub(super) struct Parked(());

impl Drop for Parked {
    fn drop(&mut self) {
        change(HELD, FREE);
    }
}

/// Parks every thread but Nemesia's own. `take_locks` takes and releases each lock that will be needed meanwhile.
pub(super) fn park(take_locks: impl Fn()) -> Result<Parked> {
    // SAFETY: the handler uses only atomics and futexes. `signal` has interrupted system calls start again.
    unsafe { libc::signal(signal(), stay as *const () as libc::sighandler_t) };
    for attempt in 0..ATTEMPTS {
        let wait_ms = FIRST_WAIT_MS << attempt;
        while PARKED.load(SeqCst) != 0 {
            std::thread::sleep(PAUSE);
        }
        WAIT_MS.store(wait_ms, SeqCst);
        STATE.store(TENTATIVE, SeqCst);
        if gather(Duration::from_millis(wait_ms.into()))? {
            // SAFETY: it has no preconditions. It locks each of the allocator's arenas in turn.
            unsafe { libc::mallinfo() };
            take_locks();
            if change(TENTATIVE, HELD) {
                return Ok(Parked(()));
            }
        }
        change(TENTATIVE, FREE);
    }
    Err(system(format_args!(
        "the program's threads must pause while a shared window is saved, and one does not take signal {}",
        signal()
    )))
}

/// Whether every thread came in time, those that were started meanwhile included.
fn gather(limit: Duration) -> Result<bool> {
    let (start, mut called) = (Instant::now(), HashSet::new());
    while start.elapsed() < limit && STATE.load(SeqCst) == TENTATIVE {
        // Counted before the listing, so that no thread that is counted can have started one that is not listed.
        let parked = PARKED.load(SeqCst);
        let threads = application_threads()?;
        if threads.len() == parked as usize {
            return Ok(true);
        }
        for thread in threads.into_iter().filter(|&thread| called.insert(thread)) {
            // SAFETY: the signal has its handler, and goes to a thread of this process or to none.
            unsafe { libc::syscall(libc::SYS_tgkill, libc::getpid(), thread, signal()) };
        }
        std::thread::sleep(PAUSE);
    }
    Ok(false)
}

fn application_threads() -> Result<Vec<i32>> {
    let tasks = std::fs::read_dir("/proc/self/task").or_failed_to("list this process's threads")?.flatten();
    let is_applications = |task: &std::fs::DirEntry| {
        std::fs::read(task.path().join("comm")).is_ok_and(|name| !name.starts_with(b"nemesia"))
    };
    let ids = tasks.filter_map(|task| Some((task.file_name().to_str()?.parse().ok()?, task)));
    let main = std::process::id() as i32;
    Ok(ids.filter(|(id, task)| *id == main || is_applications(task)).map(|(id, _)| id).collect())
}
