//! Going on after a death: revoking a communicator, acknowledging failures, agreeing, and shrinking.

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use netmod::{Core, OpId};

use super::Comm;
use crate::context::EXHAUSTED;
use crate::context::MAX_COMMUNICATORS;
use crate::survival::mark::Mark;
use crate::survival::roster::Roster;
use crate::survival::{Decision, FaultHandler, Vote};
use crate::{Contexts, Group, Request, Result, Status, Task, ensure, error};

impl Comm {
    /// This process's share of a new communicator's id.
    pub(crate) fn nonce() -> u64 {
        RandomState::new().hash_one(())
    }

    /// Gives a new communicator its id, from the nonces of its two groups, once it has learned its members' contexts.
    /// Without this it is only a view.
    pub(crate) fn identify(&self, local: impl IntoIterator<Item = u64>, remote: impl IntoIterator<Item = u64>) {
        let ours = local.into_iter().fold(0, u64::wrapping_add);
        let theirs = remote.into_iter().fold(0, u64::wrapping_add);
        let mut groups = [self.group.clone(), self.remote.clone().unwrap_or(Group::empty())];
        let local = (0..self.size()).map(|rank| self.contexts.of_local(rank));
        let all = local.chain((0..groups[1].size()).map(|rank| self.contexts.of(rank)));
        let context = self.contexts.mine();
        let mut contexts: Option<Box<[u32]>> = all.clone().any(|other| other != context).then(|| all.collect());
        let mut me = self.rank;
        if self.remote.is_some() && theirs < ours {
            groups.reverse();
            contexts.iter_mut().for_each(|contexts| contexts.rotate_left(self.size() as usize));
            me += groups[0].size();
        }
        let (id, mark, ledger) = (ours.wrapping_add(theirs), Mark::of(context), Default::default());
        let roster = self.roster.get_or_init(|| Arc::new(Roster { id, groups, me, context, contexts, mark, ledger }));
        self.world.survival.with(&mut self.world.lock(), |handler, core| handler.register(core, roster));
    }

    /// A number that all members have for it, unless it is still being made.
    pub fn id(&self) -> Option<u64> {
        self.roster().map(|roster| roster.id)
    }

    #[inline(always)]
    pub(crate) fn roster(&self) -> Option<&Arc<Roster>> {
        self.roster.get()
    }

    pub(crate) fn established(&self) -> Result<&Arc<Roster>> {
        self.roster().ok_or_else(|| error!(Comm, "the request that makes the communicator has not succeeded"))
    }

    fn with_handler<T>(&self, action: impl FnOnce(&mut FaultHandler, &mut Core, &Arc<Roster>) -> T) -> Result<T> {
        let (roster, mut engine) = (self.established()?, self.world.lock());
        let outcome = self.world.survival.with(&mut engine, |handler, core| action(handler, core, roster));
        // What it has queued should leave now, and a program that polls for news should get it.
        engine.progress();
        engine.give_way();
        Ok(outcome)
    }

    /// Has all that is pending on it, and all that is begun from now on, fail at every member. Only agreeing and
    /// shrinking still work.
    pub fn revoke(&self) -> Result<()> {
        self.with_handler(|handler, core, roster| handler.revoke(core, roster))
    }

    /// Whether this process has heard that it is revoked.
    pub fn is_revoked(&self) -> bool {
        Mark::of(self.contexts.mine()).has(Mark::REVOKED)
    }

    /// Fails if it is, for a call that has nothing to communicate and so would not notice.
    pub fn check_not_revoked(&self) -> Result<()> {
        Mark::of(self.contexts.mine()).check_not_revoked()
    }

    /// The members of either group that are known here to have failed, in the order in which that became known.
    pub fn failed(&self) -> Result<Group> {
        let (failed, _) = self.with_handler(|handler, core, roster| handler.failed(core, roster))?;
        Ok(self.subgroup(failed))
    }

    /// Those of the [`failed`](Self::failed) that are acknowledged.
    pub fn acknowledged(&self) -> Result<Group> {
        let (failed, count) = self.with_handler(|handler, core, roster| handler.failed(core, roster))?;
        Ok(self.subgroup(failed.into_iter().take(count)))
    }

    /// Acknowledges up to the first `count` of the [`failed`](Self::failed), and gives how many are acknowledged. They
    /// no longer disturb receives from any source, or agreements.
    pub fn acknowledge(&self, count: usize) -> Result<usize> {
        self.with_handler(|handler, core, roster| handler.acknowledge(core, roster, count))
    }

    /// Starts to agree on the bitwise and of the living members' flags, or on an intercommunicator of the remote group's,
    /// which goes to `deliver`. The request then fails, at all members alike, if one had not acknowledged some failure.
    pub fn start_agreement(self: &Arc<Self>, flag: u32, deliver: impl FnOnce(u32) + Send + 'static) -> Result<Request> {
        self.decide(Vote { flag, context: EXHAUSTED, ..Vote::default() }, |comm, roster, decision| {
            deliver(decision.flags[roster.addressed_side()]);
            if decision.is_acknowledged {
                return Ok(());
            }
            // Name a failure that this rank has not acknowledged, if there is one.
            let acknowledged = comm.acknowledged()?;
            let failed = decision.failed.iter().min_by_key(|&&member| acknowledged.contains(roster.process(member)));
            Err(roster.failure(&comm.world.lock(), *failed.unwrap_or(&roster.me)))
        })
    }

    /// Starts to make a communicator of the members that live, in their order, which goes to `deliver`. It is the same at
    /// all of them. An intercommunicator that has lost its whole remote group gives none.
    pub fn start_shrinking(
        self: &Arc<Self>,
        deliver: impl FnOnce(Option<Self>) -> Result<()> + Send + 'static,
    ) -> Result<Request> {
        let contexts = Contexts::reserve();
        let context = contexts.as_ref().map_or(EXHAUSTED, Contexts::mine);
        self.decide(Vote { context, nonce: Self::nonce(), ..Vote::default() }, |comm, roster, decision| {
            deliver(comm.shrunk(roster, &decision, contexts)?)
        })
    }

    fn shrunk(&self, roster: &Roster, decision: &Decision, contexts: Option<Contexts>) -> Result<Option<Self>> {
        let lives = |member: &u32| decision.failed.binary_search(member).is_err();
        ensure!(lives(&roster.me), ProcFailed, "another member has lost its connection to this one");
        let mut sides = [(Vec::new(), Vec::new()), (Vec::new(), Vec::new())];
        for (member, &context) in (0..roster.size()).filter(lives).zip(decision.contexts.iter().cycle()) {
            ensure!(
                context < EXHAUSTED,
                Other,
                "{} has called MPIX_Comm_agree instead, or has {MAX_COMMUNICATORS} communicators already",
                roster.describe(member)
            );
            sides[usize::from(roster.place(member).0 != roster.side())].extend([(roster.process(member), context)]);
        }
        let [(local, ours), (remote, theirs)] = sides;
        let Some(contexts) = contexts.filter(|_| self.remote.is_none() || !remote.is_empty()) else { return Ok(None) };
        contexts.learn(&ours, &theirs);
        let shrunk = self.child(self.subgroup(local), self.remote.as_ref().map(|_| self.subgroup(remote)), contexts);
        shrunk.identify([decision.nonces[roster.side()]], [decision.nonces[1 - roster.side()]]);
        Ok(Some(shrunk))
    }

    fn subgroup(&self, members: impl IntoIterator<Item = netmod::Rank>) -> Group {
        Group::from_iter(members).in_session(self.group.session())
    }

    fn decide(
        self: &Arc<Self>,
        vote: Vote,
        then: impl FnOnce(&Self, &Roster, Decision) -> Result<()> + Send + 'static,
    ) -> Result<Request> {
        let op = self.with_handler(|handler, core, roster| handler.begin_agreement(core, roster, vote))?;
        Ok(Request::spawn(self.world, Deciding { comm: self.clone(), op, then: Some(then) }))
    }
}

struct Deciding<Then> {
    comm: Arc<Comm>,
    op: OpId,
    then: Option<Then>,
}

impl<Then: FnOnce(&Comm, &Roster, Decision) -> Result<()> + Send> Task for Deciding<Then> {
    fn poll(&mut self) -> Option<Result<Status>> {
        let (comm, roster) = (&self.comm, self.comm.roster().expect("the agreement has begun"));
        let decision =
            comm.with_handler(|handler, core, roster| handler.finish_agreement(core, roster, self.op)).ok()??;
        let outcome = self.then.take().expect("a task ends once")(comm, roster, decision);
        Some(outcome.map(|()| Status::EMPTY).map_err(|error| comm.blame(error)))
    }

    fn awaited(&self) -> Option<OpId> {
        Some(self.op)
    }
}
