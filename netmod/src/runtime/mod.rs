//! Threads and time: sharing an engine, waiting on it, and keeping it answering while the application is away.

mod contention;
mod guard;
mod lock;
mod system;
mod wait;
pub(crate) mod waiters;
mod watch;

use std::{
    os::fd::OwnedFd,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU32, Ordering::SeqCst},
    },
    time::Duration,
};

pub use guard::Guard;
use netmod_control::status::Waiter;
use netmod_proto::{Engine, Error, Result};
use rustix::event::EventfdFlags;
pub(crate) use system::{cores_online, set_exit_step, stop_preempting};
pub(crate) use watch::DeviceWatch;

/// What the lock guards.
struct State {
    engine: Engine,
    /// Threads that are asleep in a wait, and the engine's count of completions when they last looked.
    sleepers: u32,
    slept_at: u64,
    /// What `nemesia status` shows of each thread that has been waiting for more than a moment.
    waiters: slab::Slab<Waiter>,
    /// Our copy of [`Runtime::unfinished`].
    unfinished: bool,
    /// One of the sleepers blocks on the host's device, rather than on [`Runtime::wake_ups`].
    blocked_on_device: bool,
    contention: contention::Contention,
    /// The tests that have found nothing since the last yield.
    failed_tests: u32,
}

/// An engine, and what the threads that share it need.
pub(crate) struct Runtime {
    lock: lock::BiasedLock<State>,
    spin: Duration,
    /// Whether a yield is the cheapest way to hand the core on. It is not if Linux keeps the core within a session, or
    /// if it has to go round many ranks that only wait too.
    yields_are_cheap: bool,
    /// Rises to wake the sleepers.
    wake_ups: AtomicU32,
    /// Wakes the service thread.
    bell: OwnedFd,
    /// The engine's count of polls.
    pulse: Arc<AtomicU32>,
    /// The application has left the engine with packets unsent.
    unfinished: AtomicBool,
    /// How often it has.
    left_unfinished: AtomicU32,
    /// The service thread will look at `unfinished` soon without being rung.
    ticking: AtomicBool,
    /// A thread has gone to sleep, and needs the service thread to watch the devices for it.
    watch_wanted: AtomicBool,
    services_wanted: AtomicBool,
    stopping: AtomicBool,
}

impl Runtime {
    pub fn new(engine: Engine, spin: Duration) -> Result<Self> {
        let bell = rustix::event::eventfd(0, EventfdFlags::CLOEXEC | EventfdFlags::NONBLOCK);
        Ok(Self {
            spin,
            yields_are_cheap: !system::leads_session() && engine.size() as usize <= 8 * cores_online(),
            wake_ups: AtomicU32::new(0),
            bell: bell.map_err(Error::system("make an event descriptor"))?,
            pulse: engine.pulse(),
            unfinished: AtomicBool::new(false),
            left_unfinished: AtomicU32::new(0),
            ticking: AtomicBool::new(false),
            watch_wanted: AtomicBool::new(false),
            services_wanted: AtomicBool::new(false),
            stopping: AtomicBool::new(false),
            lock: lock::BiasedLock::new(State {
                engine,
                sleepers: 0,
                slept_at: 0,
                waiters: slab::Slab::new(),
                unfinished: false,
                blocked_on_device: false,
                contention: Default::default(),
                failed_tests: 0,
            }),
        })
    }

    /// Wakes the service thread, which finds `reason` set.
    fn ring(&self, reason: &AtomicBool) {
        reason.store(true, SeqCst);
        // It fails only when the count is full, and then the thread is awake anyway.
        let _ = rustix::io::write(&self.bell, &1u64.to_ne_bytes());
    }

    pub fn wake_services(&self) {
        self.ring(&self.services_wanted);
    }

    /// Has the service thread look at the devices afresh.
    pub fn rewatch(&self) {
        self.ring(&self.watch_wanted);
    }

    pub fn stop(&self) {
        self.ring(&self.stopping);
    }
}
