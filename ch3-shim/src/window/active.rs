//! Synchronisation in which the target takes part: fences, and post, start, complete and wait.
//!
//! The notices are empty messages on the window's own communicator.
#![forbid(unsafe_code)]

use std::sync::atomic::{Ordering::SeqCst, fence};

use netmod::{Buffer, SendMode};

use super::{Epoch, Hold, Window};
use crate::{Group, Patience, Request, Result, ensure, error};

const POSTED: i32 = 0;
const COMPLETED: i32 = 1;

impl Window {
    /// Completes all accesses at all members. Unless `is_last`, accesses may follow.
    pub fn fence(&self, is_last: bool) -> Result<()> {
        if self.epoch.get() != Epoch::Fence {
            self.check_no_access()?;
        }
        self.check_not_exposed()?;
        // A refused access must not keep this process from the barrier.
        let flushed = self.confirm(self.members.iter());
        self.epoch.set(if is_last { Epoch::None } else { Epoch::Fenced });
        self.comm.barrier()?;
        fence(SeqCst);
        flushed
    }

    /// Opens this process's part to `origins`. If `unchecked`, they know that already.
    pub fn post(&self, origins: &Group, unchecked: bool) -> Result<()> {
        let ranks = self.ranks_of(origins)?;
        self.check_not_exposed()?;
        ensure!(self.epoch.get() != Epoch::Fence, RmaSync, "an access epoch is open: call MPI_Win_fence first");
        let notices = ranks.iter().map(|&rank| self.expect(rank, COMPLETED)).collect::<Result<_>>()?;
        self.exposure.set(Some(notices));
        if unchecked { Ok(()) } else { self.notify(&ranks, POSTED) }
    }

    /// Opens an access epoch at `targets`, once they have posted. If `unchecked`, they have.
    pub fn start(&self, targets: &Group, unchecked: bool) -> Result<()> {
        let ranks = self.ranks_of(targets)?;
        self.check_no_access()?;
        if !unchecked {
            ranks.iter().try_for_each(|&rank| self.expect(rank, POSTED)?.wait(self.comm.world).map(drop))?;
        }
        ranks.iter().for_each(|&rank| self.members[rank as usize].hold.set(Hold::Posted));
        self.started.set(ranks);
        self.epoch.set(Epoch::Start);
        Ok(())
    }

    /// Ends the epoch that [`start`](Self::start) opened.
    pub fn complete(&self) -> Result<()> {
        ensure!(self.epoch.get() == Epoch::Start, RmaSync, "there is no MPI_Win_start to complete");
        let ranks = std::mem::take(&mut *self.started.lock());
        let targets = ranks.iter().map(|&rank| &self.members[rank as usize]);
        let flushed = self.confirm(targets.clone());
        targets.for_each(|member| member.hold.set(Hold::None));
        self.epoch.set(Epoch::None);
        self.notify(&ranks, COMPLETED).and(flushed)
    }

    /// Ends the epoch that [`post`](Self::post) opened, once its origins have completed. Says whether it has ended.
    pub fn end_exposure(&self, patience: Patience) -> Result<bool> {
        let notices = self.exposure.lock().take().ok_or_else(|| error!(RmaSync, "there is no MPI_Win_post to end"))?;
        if !self.comm.world.until(patience, |engine| notices.iter().all(|notice| notice.is_done(engine))) {
            self.exposure.set(Some(notices));
            return Ok(false);
        }
        fence(SeqCst);
        let mut engine = self.comm.world.lock();
        let results: Vec<_> = notices.into_iter().map(|notice| notice.finish(&mut engine)).collect();
        results.into_iter().try_fold(true, |ended, result| result.map(|_| ended))
    }

    fn ranks_of(&self, group: &Group) -> Result<Vec<u32>> {
        let rank_of = |process| self.comm.group.rank_of(process);
        let outside = |process| error!(Group, "the group holds rank {process} of the job, which is not in the window");
        group.members().map(|process| rank_of(process).ok_or_else(|| outside(process))).collect()
    }

    fn expect(&self, rank: u32, notice: i32) -> Result<Request> {
        let origin = self.comm.origin(rank as i32, notice)?.expect("the rank is a process");
        Ok(Request::Plain(origin.start(Buffer::default())))
    }

    fn notify(&self, ranks: &[u32], notice: i32) -> Result<()> {
        fence(SeqCst);
        for &rank in ranks {
            let destination = self.comm.destination(rank as i32, notice)?.expect("the rank is a process");
            let send = destination.start(Buffer::default(), SendMode::Standard);
            Request::Plain(send).abandon(&mut self.comm.world.lock());
        }
        Ok(())
    }
}
