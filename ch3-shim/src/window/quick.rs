//! Short cuts for the commonest calls: one run of bytes, in memory that is mapped here, in an epoch that is open.
//!
//! Each says whether it did the work. Whatever it turns down goes the general way, which also words any error.

use std::sync::atomic::{Ordering::SeqCst, fence};

use super::{Epoch, Hold, Window};
use crate::Datatype;
use crate::datatype::copy_run;
use crate::op::{self, Operation};

impl Window {
    /// Puts `len` bytes.
    ///
    /// # Safety
    /// They must be readable at `from`.
    #[inline(always)]
    pub unsafe fn try_put(&self, rank: i32, displacement: isize, from: *const u8, len: usize) -> bool {
        // SAFETY: the caller vouches for one side, and `find` for the other.
        self.find(rank, displacement, len).map(|to| unsafe { copy_run(from, to, len) }).is_some()
    }

    /// Gets `len` bytes.
    ///
    /// # Safety
    /// They must be writable at `to`.
    #[inline(always)]
    pub unsafe fn try_get(&self, rank: i32, displacement: isize, to: *mut u8, len: usize) -> bool {
        // SAFETY: the caller vouches for one side, and `find` for the other.
        self.find(rank, displacement, len).map(|from| unsafe { copy_run(from, to, len) }).is_some()
    }

    /// Combines one item into the target, and gives what was there before.
    ///
    /// # Safety
    /// The item must be readable at `operand` and writable at `result`, and those must be apart.
    #[inline(always)]
    pub unsafe fn try_fetch(
        &self,
        (rank, displacement): (i32, isize),
        (operation, datatype): (Operation, &Datatype),
        operand: *const u8,
        result: *mut u8,
    ) -> bool {
        let len = datatype.size();
        let (Some(controls), Some(target)) = (&self.controls, self.find(rank, displacement, len)) else { return false };
        let is_plain = datatype.as_predefined().is_some() && datatype.is_dense();
        let Some((_, kernel)) = op::fit(operation, datatype).ok().filter(|_| is_plain) else { return false };
        let Some(_alone) = controls.try_latch(rank as usize) else { return false };
        // SAFETY: the caller vouches for the origin, `find` for the target, and the latch keeps other atomics out.
        unsafe {
            copy_run(target, result, len);
            kernel.combine(target, operand, target, len);
        }
        true
    }

    /// Does a [`flush`](Self::flush) of one member.
    #[inline(always)]
    pub fn try_flush(&self, rank: i32, local: bool) -> bool {
        let is_locked =
            |member: &super::Member| member.hold.get() >= Hold::Unchecked || self.epoch.get() == Epoch::LockAll;
        let is_done =
            self.controls.is_some() && self.members.get(rank as usize).is_some_and(is_locked) && self.may_poll();
        if is_done && !local {
            fence(SeqCst);
        }
        is_done
    }

    /// The address of `len` bytes that may be accessed now.
    #[inline(always)]
    fn find(&self, rank: i32, displacement: isize, len: usize) -> Option<*mut u8> {
        let member = self.members.get(rank as usize).filter(|member| self.is_open(member))?;
        let offset = usize::try_from(displacement.checked_mul(member.part.unit)?).ok()?;
        let address = member.part.address.filter(|_| offset.saturating_add(len) <= member.part.size)?;
        Some(std::ptr::with_exposed_provenance_mut(address + offset))
    }
}
