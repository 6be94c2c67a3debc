//! Which accesses the program's synchronisation allows just now.
#![forbid(unsafe_code)]

use std::marker::PhantomData;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

use zerocopy::{IntoBytes, TryFromBytes, transmute, try_transmute};

use super::{Member, Window};
use crate::{Result, ensure, fail};

/// An access epoch that covers the whole window.
#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoBytes, TryFromBytes)]
#[repr(u8)]
pub enum Epoch {
    None,
    /// After a fence, which opens an epoch only if an access follows.
    Fenced,
    Fence,
    Start,
    /// All members count as locked, and each is asked when it is first accessed.
    LockAllLazily,
    LockAll,
}

/// What this process holds at one member.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, IntoBytes, TryFromBytes)]
#[repr(u8)]
pub enum Hold {
    None,
    /// A lock is being taken or given back.
    Changing,
    /// The member has posted.
    Posted,
    /// The program vouches that it needs no lock.
    Unchecked,
    Shared,
    Exclusive,
}

/// One of those enums, for threads to share. It starts as the first variant.
pub struct State<T>(AtomicU8, PhantomData<T>);

macro_rules! states {
    ($($type:ty),*) => {$(
        impl State<$type> {
            #[inline]
            pub fn get(&self) -> $type {
                try_transmute!(self.0.load(Acquire)).unwrap_or(<$type>::None)
            }

            #[inline]
            pub fn set(&self, value: $type) {
                self.0.store(transmute!(value), Release);
            }
        }
    )*};
}

states!(Epoch, Hold);

impl State<Hold> {
    /// Whether this thread is the one that may now take the member's lock.
    #[inline]
    pub fn claim(&self) -> bool {
        self.0.compare_exchange(Hold::None as u8, Hold::Changing as u8, AcqRel, Acquire).is_ok()
    }
}

impl<T> Default for State<T> {
    fn default() -> Self {
        Self(AtomicU8::new(0), PhantomData)
    }
}

impl Window {
    /// Fails unless an epoch allows an access to `member`, whose rank is `rank`.
    #[inline]
    pub(super) fn admit(&self, rank: i32, member: &Member) -> Result<()> {
        if self.is_open(member) { Ok(()) } else { self.admit_first(rank, member) }
    }

    /// Whether an access to `member` needs nothing done first.
    #[inline(always)]
    pub(super) fn is_open(&self, member: &Member) -> bool {
        member.hold.get() >= Hold::Posted || matches!(self.epoch.get(), Epoch::Fence | Epoch::LockAll)
    }

    #[inline(never)]
    fn admit_first(&self, rank: i32, member: &Member) -> Result<()> {
        match self.epoch.get() {
            Epoch::Fenced | Epoch::Fence if self.locked.load(Relaxed) == 0 => self.epoch.set(Epoch::Fence),
            Epoch::LockAllLazily => self.lock_late(rank, member)?,
            Epoch::Start => fail!(RmaSync, "rank {rank} is not in the group that MPI_Win_start was given"),
            _ => fail!(RmaSync, "no epoch is open at rank {rank}: call MPI_Win_fence, MPI_Win_start or MPI_Win_lock"),
        }
        Ok(())
    }

    /// Fails if an access epoch is open that covers the whole window.
    #[inline]
    pub(super) fn check_no_wide_epoch(&self) -> Result<()> {
        let closer = match self.epoch.get() {
            Epoch::None | Epoch::Fenced => return Ok(()),
            Epoch::Fence => "MPI_Win_fence",
            Epoch::Start => "MPI_Win_complete",
            Epoch::LockAll | Epoch::LockAllLazily => "MPI_Win_unlock_all",
        };
        fail!(RmaSync, "an access epoch is open: call {closer} first")
    }

    /// Fails if any access epoch is open.
    pub(super) fn check_no_access(&self) -> Result<()> {
        ensure!(self.locked.load(Relaxed) == 0, RmaSync, "a rank is locked: call MPI_Win_unlock first");
        self.check_no_wide_epoch()
    }

    pub(super) fn check_not_exposed(&self) -> Result<()> {
        ensure!(self.exposure.lock().is_none(), RmaSync, "an exposure epoch is open: call MPI_Win_wait first");
        Ok(())
    }

    /// Fails if any epoch is open.
    pub fn check_idle(&self) -> Result<()> {
        self.check_no_access().and(self.check_not_exposed())
    }
}
