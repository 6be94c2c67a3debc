//! How a waiting rank gives its core away when ranks outnumber cores.
//!
//! Yielding is not enough there. Hydra starts each rank in a session of its own, Linux schedules sessions as groups,
//! and a yield does not cross groups. So the rank blocks on a word in its mailbox, which counts the messages that it
//! still needs, and the sender of the last one wakes it.
#![forbid(unsafe_code)]

use std::sync::atomic::{
    AtomicU32,
    Ordering::{Relaxed, SeqCst},
    fence,
};

use rustix::thread::futex;

#[repr(C)]
pub struct Blocking {
    asleep: AtomicU32,
    needed: AtomicU32,
    /// The core on which the rank last waited.
    core: AtomicU32,
}

impl Blocking {
    /// Asks to be woken by the `needed`th message from now, or by any other packet. Look for packets afterwards.
    pub fn begin(&self, needed: u32) -> &AtomicU32 {
        self.needed.store(needed, Relaxed);
        self.asleep.store(1, SeqCst);
        fence(SeqCst);
        &self.asleep
    }

    pub fn end(&self) {
        self.asleep.store(0, Relaxed);
    }

    pub fn note_core(&self) -> u32 {
        let core = rustix::thread::sched_getcpu() as u32;
        if self.core.load(Relaxed) != core {
            self.core.store(core, Relaxed);
        }
        core
    }

    pub fn is_awake(&self) -> bool {
        self.asleep.load(Relaxed) == 0
    }

    pub fn is_awake_on(&self, core: u32) -> bool {
        self.core.load(Relaxed) == core && self.is_awake()
    }

    /// After publishing a packet, or finding no room for one.
    #[inline(never)]
    pub fn wake(&self, by_message: bool) {
        fence(SeqCst);
        if self.asleep.load(SeqCst) != 0
            && (!by_message || self.needed.fetch_sub(1, SeqCst) as i32 <= 1)
            && self.asleep.swap(0, Relaxed) != 0
        {
            let _ = futex::wake(&self.asleep, futex::Flags::empty(), 1);
        }
    }
}
