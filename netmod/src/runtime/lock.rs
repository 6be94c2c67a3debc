//! A lock that costs its home thread two plain stores and a load, until another thread wants it.
//!
//! While the lock is biased, the home thread only flags that it is inside. Another thread takes the mutex, ends the
//! bias, and has the kernel run a memory barrier on every thread of the process, which stands in for the fence that the
//! home thread skipped. From then on all use the mutex, until the home thread has had it to itself for a while.

use std::{
    cell::UnsafeCell,
    marker::PhantomData,
    ops::{Deref, DerefMut},
    sync::atomic::{
        AtomicBool, AtomicU32, AtomicUsize,
        Ordering::{Acquire, Relaxed, Release, SeqCst},
        compiler_fence,
    },
};

use rustix::thread::{MembarrierCommand, futex, membarrier};

/// How many entries in a row earn the bias back.
const STREAK: u32 = 256;
const UNLOCKED: u32 = 0;
const LOCKED: u32 = 1;
const CONTENDED: u32 = 2;

pub(crate) struct BiasedLock<T> {
    /// The home thread, or zero if the kernel has no `membarrier`.
    home: usize,
    biased: AtomicBool,
    home_inside: AtomicBool,
    mutex: AtomicU32,
    /// The thread that has the mutex.
    holder: AtomicUsize,
    contenders: AtomicU32,
    /// Guarded by the mutex.
    streak: AtomicU32,
    value: UnsafeCell<T>,
}

// SAFETY: the lock gives one thread at a time access to the value.
unsafe impl<T: Send> Sync for BiasedLock<T> {}

/// A number that no other living thread has.
#[inline(always)]
fn this_thread() -> usize {
    #[cfg(target_arch = "x86_64")]
    {
        let thread;
        // SAFETY: the ABI keeps the thread's own address there. A thread-local would cost a call in a shared library.
        unsafe { std::arch::asm!("mov {}, fs:0", out(reg) thread, options(nostack, readonly, preserves_flags)) };
        thread
    }
    #[cfg(not(target_arch = "x86_64"))]
    // SAFETY: it has no preconditions.
    unsafe {
        libc::pthread_self() as usize
    }
}

fn register() -> bool {
    membarrier(MembarrierCommand::RegisterPrivateExpedited).is_ok()
}

impl<T> BiasedLock<T> {
    /// The calling thread is the home thread. Registering is quickest while it is the only one.
    pub fn new(value: T) -> Self {
        let home = if register() { this_thread() } else { 0 };
        Self {
            home,
            biased: AtomicBool::new(home != 0),
            home_inside: AtomicBool::new(false),
            mutex: AtomicU32::new(UNLOCKED),
            holder: AtomicUsize::new(0),
            contenders: AtomicU32::new(0),
            streak: AtomicU32::new(0),
            value: UnsafeCell::new(value),
        }
    }

    /// # Panics
    /// If this thread holds the lock already.
    #[inline(always)]
    pub fn lock(&self) -> Held<'_, T> {
        Held { lock: self, by_bias: self.acquire(), _this_thread_only: PhantomData }
    }

    /// Whether some thread seems to hold the lock.
    pub fn is_held(&self) -> bool {
        self.home_inside.load(Relaxed) || self.mutex.load(Relaxed) != UNLOCKED
    }

    /// Whether some thread is waiting for the lock.
    #[inline]
    pub fn is_wanted(&self) -> bool {
        self.contenders.load(Relaxed) != 0
    }

    #[inline(always)]
    fn acquire(&self) -> bool {
        if this_thread() == self.home && !self.home_inside.load(Relaxed) {
            self.home_inside.store(true, Relaxed);
            compiler_fence(SeqCst);
            if self.biased.load(Acquire) {
                return true;
            }
            self.home_inside.store(false, Release);
        }
        self.acquire_mutex();
        false
    }

    #[inline(never)]
    fn acquire_mutex(&self) {
        let me = this_thread();
        let reentered = self.holder.load(Relaxed) == me || (me == self.home && self.home_inside.load(Relaxed));
        assert!(!reentered, "the channel was locked by a thread that holds it: by a handler, or under a live guard");
        if self.mutex.compare_exchange(UNLOCKED, LOCKED, Acquire, Relaxed).is_err() {
            self.contend(|| self.wait_for_mutex());
        }
        self.holder.store(me, Relaxed);
        self.streak.store(if me == self.home { self.streak.load(Relaxed) + 1 } else { 0 }, Relaxed);
        if self.biased.load(Relaxed) {
            self.contend(|| self.end_bias());
        }
    }

    fn contend(&self, wait: impl FnOnce()) {
        self.contenders.fetch_add(1, Relaxed);
        wait();
        self.contenders.fetch_sub(1, Relaxed);
    }

    fn wait_for_mutex(&self) {
        for _ in 0..100 {
            std::hint::spin_loop();
            if self.mutex.load(Relaxed) == UNLOCKED
                && self.mutex.compare_exchange(UNLOCKED, LOCKED, Acquire, Relaxed).is_ok()
            {
                return;
            }
        }
        while self.mutex.swap(CONTENDED, Acquire) != UNLOCKED {
            let _ = futex::wait(&self.mutex, futex::Flags::PRIVATE, CONTENDED, None);
        }
    }

    fn end_bias(&self) {
        self.biased.store(false, SeqCst);
        let barrier = || membarrier(MembarrierCommand::PrivateExpedited).is_ok();
        // A process that was restored from an image may have lost its registration.
        assert!(barrier() || (register() && barrier()), "the kernel no longer offers membarrier");
        for looks in 0u32.. {
            match looks {
                _ if !self.home_inside.load(Acquire) => break,
                0..64 => std::thread::yield_now(),
                _ => std::thread::sleep(std::time::Duration::from_micros(100)),
            }
        }
    }

    #[inline(always)]
    fn release(&self, by_bias: bool) {
        if by_bias { self.home_inside.store(false, Release) } else { self.release_mutex() }
    }

    #[inline(never)]
    fn release_mutex(&self) {
        if self.streak.load(Relaxed) >= STREAK {
            self.streak.store(0, Relaxed);
            self.biased.store(true, Release);
        }
        self.holder.store(0, Relaxed);
        if self.mutex.swap(UNLOCKED, Release) == CONTENDED {
            let _ = futex::wake(&self.mutex, futex::Flags::PRIVATE, 1);
        }
    }
}

pub(crate) struct Held<'a, T> {
    lock: &'a BiasedLock<T>,
    by_bias: bool,
    _this_thread_only: PhantomData<*mut T>,
}

impl<T> Held<'_, T> {
    /// Runs `meanwhile` without the lock.
    pub fn unlocked<R>(&mut self, meanwhile: impl FnOnce() -> R) -> R {
        /// Takes the lock again even if `meanwhile` panics, since the holder will release it.
        struct Again<'b, 'a, T>(&'b mut Held<'a, T>);
        impl<T> Drop for Again<'_, '_, T> {
            fn drop(&mut self) {
                self.0.by_bias = self.0.lock.acquire();
            }
        }
        self.lock.release(self.by_bias);
        let _again = Again(self);
        meanwhile()
    }
}

impl<T> Deref for Held<'_, T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: we hold the lock.
        unsafe { &*self.lock.value.get() }
    }
}

impl<T> DerefMut for Held<'_, T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: we hold the lock.
        unsafe { &mut *self.lock.value.get() }
    }
}

impl<T> Drop for Held<'_, T> {
    #[inline(always)]
    fn drop(&mut self) {
        self.lock.release(self.by_bias);
    }
}

#[cfg(test)]
mod tests {
    use super::BiasedLock;

    #[test]
    fn no_increment_is_lost_while_the_bias_comes_and_goes() {
        let lock = BiasedLock::new(0u64);
        let add = || {
            let mut count = lock.lock();
            *count = std::hint::black_box(*count) + 1;
        };
        let mut by_home = 0;
        std::thread::scope(|scope| {
            let visit = || {
                for _ in 0..200 {
                    add();
                    std::thread::sleep(std::time::Duration::from_micros(20));
                }
            };
            let visitors = [scope.spawn(visit), scope.spawn(visit)];
            while !visitors.iter().all(|visitor| visitor.is_finished()) {
                add();
                by_home += 1;
            }
        });
        assert_eq!(*lock.lock(), by_home + 400);
    }

    #[test]
    #[should_panic(expected = "locked by a thread that holds it")]
    fn locking_twice_panics_rather_than_aliases() {
        let lock = BiasedLock::new(());
        let _first = lock.lock();
        let _second = lock.lock();
    }
}
