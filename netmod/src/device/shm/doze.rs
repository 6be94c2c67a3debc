//! Dozing: how a waiting rank gives its core away when ranks outnumber cores.
//!
//! Yielding is not enough there. Launchers start each rank in a session of its own, Linux schedules sessions as groups,
//! and a yield does not cross groups. So the rank blocks on a word in its mailbox, which counts the messages that it
//! still needs, and the sender of the last one wakes it.

use std::{
    sync::atomic::{
        AtomicU32,
        Ordering::{Relaxed, SeqCst},
        fence,
    },
    time::Duration,
};

use rustix::thread::futex;

/// The word of a rank that is about to doze. It holds no reference, so the engine can be unlocked meanwhile.
pub struct Doze {
    asleep: *const AtomicU32,
}

#[repr(C)]
pub struct Bed {
    asleep: AtomicU32,
    needed: AtomicU32,
    /// The core on which the rank last waited.
    core: AtomicU32,
}

impl Bed {
    /// Asks to be woken by the `needed`th message from now, or by any other packet. Look for packets afterwards.
    pub fn lie_down(&self, needed: u32) -> Doze {
        self.needed.store(needed, Relaxed);
        self.asleep.store(1, SeqCst);
        fence(SeqCst);
        Doze { asleep: &self.asleep }
    }

    pub fn get_up(&self) {
        self.asleep.store(0, Relaxed);
    }

    pub fn note_core(&self) -> u32 {
        let core = rustix::thread::sched_getcpu() as u32;
        if self.core.load(Relaxed) != core {
            self.core.store(core, Relaxed);
        }
        core
    }

    pub fn is_awake_on(&self, core: u32) -> bool {
        self.core.load(Relaxed) == core && self.asleep.load(Relaxed) == 0
    }

    /// After publishing a packet, or finding no room for one.
    #[inline(never)]
    pub fn disturb(&self, by_message: bool) {
        fence(SeqCst);
        if self.asleep.load(SeqCst) != 0
            && (!by_message || self.needed.fetch_sub(1, SeqCst) as i32 <= 1)
            && self.asleep.swap(0, Relaxed) != 0
        {
            let _ = futex::wake(&self.asleep, futex::Flags::empty(), 1);
        }
    }
}

impl Doze {
    pub fn until_disturbed(self, limit: Duration) {
        let limit = libc::timespec { tv_sec: limit.as_secs() as _, tv_nsec: limit.subsec_nanos().into() };
        // SAFETY: only the kernel reads the word. If the device was closed meanwhile, the call fails or times out.
        unsafe { libc::syscall(libc::SYS_futex, self.asleep, libc::FUTEX_WAIT, 1, &raw const limit) };
    }
}
