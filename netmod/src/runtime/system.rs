//! What the runtime needs of the operating system beyond the standard library.

use std::{
    cell::Cell,
    os::fd::RawFd,
    sync::{Mutex, Once},
    time::Duration,
};

use netmod_launch::lock;
use rustix::{
    event::{PollFd, PollFlags, Timespec},
    fd::BorrowedFd,
};

/// How many cores the host has, whichever of them this process is bound to.
pub(crate) fn cores_online() -> usize {
    // SAFETY: it has no preconditions.
    unsafe { libc::sysconf(libc::_SC_NPROCESSORS_ONLN) as usize }
}

/// Whether this process has a session of its own, as Hydra gives each rank.
pub(super) fn leads_session() -> bool {
    // SAFETY: neither call has preconditions.
    unsafe { libc::getsid(0) == libc::getpid() }
}

/// How many threads of the whole machine run or wait for a core just now, or 0 if the kernel does not say.
pub(super) fn runnable_threads() -> usize {
    let load = std::fs::read_to_string("/proc/loadavg").unwrap_or_default();
    load.split([' ', '/']).nth(3).and_then(|count| count.parse().ok()).unwrap_or(0)
}

thread_local! {
    /// Whether this thread pushes others aside when it is woken, if that is ours to choose.
    static PREEMPTS: Cell<Option<bool>> = const { Cell::new(None) };
}

/// Has the calling thread wait its turn when it is woken, unless the user chose how it is scheduled. Where ranks
/// outnumber cores, one that pushed its waker aside would only keep it from sending to the others.
pub(crate) fn stop_preempting() {
    PREEMPTS.set(PREEMPTS.get().or(Some(true)));
    preempt_while(false);
}

/// Suspends [`stop_preempting`] while other programs want the cores: a rank would wait out their time slices.
#[inline]
pub(super) fn preempt_while(is_contended: bool) {
    if PREEMPTS.get() == Some(!is_contended) {
        let policy = |preempts| if preempts { libc::SCHED_OTHER } else { libc::SCHED_BATCH };
        // SAFETY: both calls only concern this thread, and the parameters outlive the second.
        let has_changed = unsafe {
            libc::sched_getscheduler(0) == policy(!is_contended)
                && libc::sched_setscheduler(0, policy(is_contended), &libc::sched_param { sched_priority: 0 }) == 0
        };
        PREEMPTS.set(has_changed.then_some(is_contended));
    }
}

/// Has `last_step` run when this process exits, in place of what an earlier call gave. A forked child does not run it.
pub(crate) fn set_exit_step(last_step: Option<Box<dyn FnOnce() + Send>>) {
    type Step = (u32, Box<dyn FnOnce() + Send>);
    static STEP: Mutex<Option<Step>> = Mutex::new(None);
    static REGISTER: Once = Once::new();
    extern "C" fn run() {
        let step = lock(&STEP).take().filter(|(pid, _)| *pid == std::process::id());
        step.into_iter().for_each(|(_, step)| step());
    }
    if last_step.is_some() {
        // SAFETY: `run` takes no argument, and does not call `exit`.
        REGISTER.call_once(|| _ = unsafe { libc::atexit(run) });
    }
    *lock(&STEP) = last_step.map(|step| (std::process::id(), step));
}

/// Sleeps until one of `descriptors` is readable or `limit` has passed, and tells which are.
pub(super) fn readable(descriptors: &[RawFd], limit: Option<Duration>) -> smallvec::SmallVec<[bool; 8]> {
    // SAFETY: the numbers are only polled. One that a device closed meanwhile makes for an early return, no more.
    let watch = |&number| PollFd::from_borrowed_fd(unsafe { BorrowedFd::borrow_raw(number) }, PollFlags::IN);
    let mut watched: smallvec::SmallVec<[PollFd<'_>; 8]> = descriptors.iter().map(watch).collect();
    let _ = rustix::event::poll(&mut watched, limit.and_then(|limit| Timespec::try_from(limit).ok()).as_ref());
    watched.iter().map(|descriptor| !descriptor.revents().is_empty()).collect()
}

/// Sleeps while the shared futex `word` is 1, for `limit` at most.
pub(super) fn futex_wait(word: *const std::sync::atomic::AtomicU32, limit: Duration) {
    let limit = libc::timespec { tv_sec: limit.as_secs() as _, tv_nsec: limit.subsec_nanos().into() };
    // SAFETY: only the kernel reads the word. If it was unmapped meanwhile, the call fails or times out.
    unsafe { libc::syscall(libc::SYS_futex, word, libc::FUTEX_WAIT, 1, &raw const limit) };
}
