//! The handler for registered regions, with flushes and locks: what MPI's windows are built on.
#![forbid(unsafe_code)]

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::attached::Attached;
use crate::flush_habit::{FlushHabit, Remote, Shortcut};
use crate::locks::{Claim, LockQueue};
use crate::regions::{Exposed, Regions};
use crate::wire::{self, Kinds, MAX_INLINE};
use crate::{Access, AccessPolicy, Action, Grant, Key, Lock, Memory, Permissions, Receipt, Refusal, Request, Span};
use crate::{Target, Transfers, Verb, Withdrawn};
use netmod_proto::{Core, Engine, Envelope, Error, ErrorKind, Handler, HandlerId, Kind, Malformed, OpId, Outcome};
use netmod_proto::{Packet, Rank, Result, VcEvent};

const KINDS: Kinds = Kinds::WINDOWS;
/// Asks for an answer. Like the next three, `bits`: key; `arg`: token.
const FLUSH: Kind = KINDS.own(0);
const LOCK_SHARED: Kind = KINDS.own(1);
const LOCK_EXCLUSIVE: Kind = KINDS.own(2);
const UNLOCK: Kind = KINDS.own(3);

/// How many regions' refusals are kept for their next flush. It bounds what a peer can make us hold.
const MAX_REFUSALS: usize = 1 << 16;

/// One-sided access to registered regions.
///
/// An access that is refused changes nothing. The refusal ends its own operation if that reads, and otherwise the next
/// flush or unlock of the region.
pub struct Rma {
    transfers: Transfers<Ledger>,
}

#[derive(Default)]
struct Ledger {
    regions: Regions<Exposure>,
    unfinished: FxHashMap<Remote, Unfinished>,
    refusals: FxHashMap<Remote, Refusal>,
    due_unlocks: Vec<(Remote, OpId)>,
    habit: FlushHabit,
}

#[derive(Default)]
struct Exposure {
    lock: LockQueue,
    /// The pieces of a dynamic region.
    attached: Option<Arc<Attached>>,
}

/// The accesses to one region that still use the origin's buffers.
#[derive(Default)]
struct Unfinished {
    accesses: usize,
    /// Those that are long gets by packets. One reads the target's memory until its last piece has left.
    streamed_gets: usize,
    /// They wait for those gets.
    unlocks: Vec<OpId>,
}

struct Job {
    remote: Remote,
    op: Option<OpId>,
    kind: JobKind,
}

#[derive(Clone, Copy, PartialEq)]
enum JobKind {
    Plain,
    /// An access that [`Unfinished`] counts.
    Counted {
        delays_unlock: bool,
    },
    /// It reports the refusals before it.
    Flush,
    /// A short access whose answer may stand for that of the next flush: see [`FlushHabit`].
    Confirmed(u32),
}

impl Rma {
    /// Makes `engine` serve one-sided packets.
    pub fn register(engine: &mut Engine) -> Result<HandlerId<Self>> {
        engine.register_with(KINDS.all(), |id| Self { transfers: Transfers::new(Ledger::default(), KINDS, id) })
    }

    /// Opens `memory` to every peer that is told the key.
    pub fn expose(&mut self, memory: Arc<dyn Memory>, permissions: Permissions) -> Key {
        self.transfers.policy.regions.insert(Exposed { memory, permissions, state: Exposure::default() })
    }

    /// Opens a region that has what is [attached](Self::attach) to it, and whose offsets are addresses.
    pub fn expose_dynamic(&mut self, permissions: Permissions) -> Key {
        let attached = Arc::new(Attached::default());
        let state = Exposure { attached: Some(attached.clone()), ..Exposure::default() };
        self.transfers.policy.regions.insert(Exposed { memory: attached, permissions, state })
    }

    /// Adds `span` to the dynamic region `key`, unless it overlaps what that has.
    pub fn attach(&mut self, key: Key, span: Span) -> Result<()> {
        self.rearrange(
            key,
            |attached| attached.attach(span).then_some(()),
            "the memory overlaps what is attached already",
        )
    }

    /// Removes what was attached at `start`.
    pub fn detach(&mut self, key: Key, start: *const u8) -> Result<Withdrawn> {
        let detach = |attached: &mut Attached| attached.detach(start.addr() as u64);
        self.rearrange(key, detach, "nothing is attached at that address").map(|span| Withdrawn(vec![span]))
    }

    /// Makes `key` stale. Accesses that have begun go on, and peers that await its lock are refused.
    pub fn withdraw(&mut self, core: &mut Core, key: Key) -> Withdrawn {
        let Some(Exposed { memory, state, .. }) = self.transfers.policy.regions.remove(key) else {
            return Withdrawn(Vec::new());
        };
        state.lock.into_waiting().for_each(|claim| answer(core, claim.peer, claim.token, Err(Refusal::NoTarget)));
        Withdrawn(state.attached.map_or_else(|| vec![Arc::downgrade(&memory)], |attached| attached.spans().collect()))
    }

    /// [Withdraws](Self::withdraw) every region.
    pub fn withdraw_all(&mut self, core: &mut Core) -> Withdrawn {
        let keys: Vec<Key> = self.transfers.policy.regions.states().map(|(key, _)| key).collect();
        Withdrawn(keys.into_iter().flat_map(|key| self.withdraw(core, key).0).collect())
    }

    /// See [`Transfers::backlog`].
    #[inline]
    pub fn backlog(&self, core: &Core, peer: Rank) -> usize {
        self.transfers.backlog(core, peer)
    }

    /// Starts an access that has no operation of its own.
    #[inline]
    pub fn post(&mut self, core: &mut Core, target: &Target<'_>, action: Action<'_>) -> Result<()> {
        Request::new(target, action).map(|request| self.start(core, (target.peer, target.key), request, None))
    }

    /// Starts an access. Its operation is done once the origin's buffers are free, and filled if it reads.
    pub fn request(&mut self, core: &mut Core, target: &Target<'_>, action: Action<'_>) -> Result<OpId> {
        let (request, op) = (Request::new(target, action)?, core.begin());
        self.start(core, (target.peer, target.key), request, Some(op));
        Ok(op)
    }

    /// Whether no access to the region uses the origin's buffers any more.
    pub fn is_locally_complete(&self, peer: Rank, key: Key) -> bool {
        !self.transfers.policy.unfinished.contains_key(&(peer, key))
    }

    /// Starts an operation that is done once every earlier access to `peer` is complete at both ends.
    pub fn flush(&mut self, core: &mut Core, peer: Rank, key: Key) -> OpId {
        let (remote, ledger) = ((peer, key), &mut self.transfers.policy);
        let op = core.begin();
        let job = Job { remote, op: Some(op), kind: JobKind::Flush };
        match ledger.habit.flush(remote, op) {
            Shortcut::None => self.transfers.ask(core, peer, FLUSH, key, job),
            Shortcut::Answered => ledger.finished(core, job, Ok(Receipt::default())),
            Shortcut::Awaited => {}
        }
        op
    }

    /// Starts an operation that is done once the region's lock is held. The lock holds back only other lockers.
    pub fn lock(&mut self, core: &mut Core, peer: Rank, key: Key, lock: Lock) -> OpId {
        let kind = if lock == Lock::Shared { LOCK_SHARED } else { LOCK_EXCLUSIVE };
        self.ask(core, (peer, key), kind, JobKind::Plain)
    }

    /// A [`flush`](Self::flush) that also gives the lock back.
    pub fn unlock(&mut self, core: &mut Core, peer: Rank, key: Key) -> OpId {
        match self.transfers.policy.unfinished.get_mut(&(peer, key)).filter(|it| it.streamed_gets > 0) {
            Some(unfinished) => {
                let op = core.begin();
                unfinished.unlocks.push(op);
                op
            }
            None => self.ask(core, (peer, key), UNLOCK, JobKind::Flush),
        }
    }

    /// In place of [`Core::finish`], for an operation of this handler that is done.
    pub fn finish(&mut self, core: &mut Core, op: OpId) -> Result<(), Refusal> {
        Refusal::from_code(core.finish(op).envelope.bits).map_or(Ok(()), Err)
    }

    #[inline]
    fn start(&mut self, core: &mut Core, remote: Remote, mut request: Request<'_>, op: Option<OpId>) {
        let ends_at_once = request.ends_at_once();
        let kind = if let Some(number) = self.transfers.policy.habit.access(remote, ends_at_once && op.is_none()) {
            request = request.answered(true);
            JobKind::Confirmed(number)
        } else if ends_at_once {
            JobKind::Plain
        } else {
            let delays_unlock = request.verb == Verb::Get && request.len > MAX_INLINE as u64 && !request.is_bulk(core);
            let unfinished = self.transfers.policy.unfinished.entry(remote).or_default();
            unfinished.accesses += 1;
            unfinished.streamed_gets += usize::from(delays_unlock);
            JobKind::Counted { delays_unlock }
        };
        self.transfers.start(core, request, Job { remote, op, kind });
    }

    fn ask(&mut self, core: &mut Core, remote: Remote, question: Kind, kind: JobKind) -> OpId {
        let op = core.begin();
        self.transfers.ask(core, remote.0, question, remote.1, Job { remote, op: Some(op), kind });
        op
    }

    fn rearrange<R>(
        &mut self,
        key: Key,
        change: impl FnOnce(&mut Attached) -> Option<R>,
        otherwise: &str,
    ) -> Result<R> {
        let invalid = |why| Error::new(ErrorKind::InvalidArgument, why);
        let region = self.transfers.policy.regions.get(key)?;
        let attached = region.state.attached.as_mut().ok_or_else(|| invalid("the region is not dynamic"))?;
        // With the region's own reference gone, the pieces are copied only if an access still walks them.
        region.memory = Arc::new(Attached::default());
        let changed = change(Arc::make_mut(attached));
        region.memory = attached.clone();
        changed.ok_or_else(|| invalid(otherwise))
    }

    fn send_due_unlocks(&mut self, core: &mut Core) {
        while let Some((remote, op)) = self.transfers.policy.due_unlocks.pop() {
            self.transfers.ask(core, remote.0, UNLOCK, remote.1, Job { remote, op: Some(op), kind: JobKind::Flush });
        }
    }
}

fn answer(core: &mut Core, peer: Rank, token: u32, outcome: Result<(), Refusal>) {
    wire::send_answer(core, KINDS, (peer, token), outcome.map(|()| Receipt::default()), &mut [0; 8]);
}

fn grant_locks(core: &mut Core, queue: &mut LockQueue) {
    while let Some(claim) = queue.grant() {
        answer(core, claim.peer, claim.token, Ok(()));
    }
}

impl Handler for Rma {
    fn on_packet(&mut self, core: &mut Core, from: Rank, packet: Packet<'_>) -> Result<(), Malformed> {
        self.transfers.on_packet(core, from, packet).map(|()| self.send_due_unlocks(core))
    }

    fn on_vc_event(&mut self, core: &mut Core, peer: Rank, event: VcEvent) {
        if event == VcEvent::Connected {
            return;
        }
        self.transfers.on_peer_lost(core, peer);
        self.send_due_unlocks(core);
        for (_, exposure) in self.transfers.policy.regions.states() {
            exposure.lock.forget(peer);
            grant_locks(core, &mut exposure.lock);
        }
    }

    fn on_complete(&mut self, core: &mut Core, op: OpId) {
        self.transfers.on_complete(core, op);
        self.send_due_unlocks(core);
    }
}

impl AccessPolicy for Ledger {
    type Job = Job;
    type Ticket = ();

    #[inline]
    fn admit(&mut self, _: &mut Core, access: &Access<'_>) -> Result<Grant<()>, Refusal> {
        self.regions.get(access.target.key)?.admit(access, ())
    }

    #[inline]
    fn finished(&mut self, core: &mut Core, job: Job, outcome: Result<Receipt, Refusal>) {
        let Job { remote, mut op, mut kind } = job;
        if let JobKind::Confirmed(number) = kind
            && let Some(flush) = self.habit.answered(number)
        {
            (op, kind) = (Some(flush), JobKind::Flush);
        }
        let earlier = if kind == JobKind::Flush { self.refusals.remove(&remote) } else { None };
        let refusal = earlier.or(outcome.err());
        if let Some(op) = op {
            let envelope = Envelope { source: remote.0, bits: refusal.map_or(0, |why| why as u64), len: 0 };
            core.complete(
                op,
                envelope,
                if core.failure(remote.0).is_some() && refusal.is_some() { Outcome::Failed } else { Outcome::Done },
            );
        } else if let Some(refusal) = refusal {
            self.refused(remote.0, remote.1, refusal);
        }
        if let JobKind::Counted { delays_unlock } = kind
            && let Some(unfinished) = self.unfinished.get_mut(&remote)
        {
            unfinished.accesses -= 1;
            unfinished.streamed_gets -= usize::from(delays_unlock);
            if unfinished.streamed_gets == 0 {
                self.due_unlocks.extend(unfinished.unlocks.drain(..).map(|op| (remote, op)));
            }
            if unfinished.accesses == 0 {
                self.unfinished.remove(&remote);
                core.signal();
            }
        }
    }

    fn on_question(&mut self, core: &mut Core, peer: Rank, packet: Packet<'_>) -> Result<(), Malformed> {
        let token = u32::try_from(packet.arg).map_err(|_| Malformed("a flush or lock has a bad token"))?;
        let Ok(Exposed { state: Exposure { lock: queue, .. }, .. }) = self.regions.get(Key(packet.bits)) else {
            answer(core, peer, token, Err(Refusal::NoTarget));
            return Ok(());
        };
        let lock = if packet.kind == LOCK_SHARED { Lock::Shared } else { Lock::Exclusive };
        let outcome = match packet.kind {
            FLUSH => Some(Ok(())),
            UNLOCK => Some(queue.release(peer)),
            _ => queue.enqueue(Claim { peer, lock, token }).err().map(Err),
        };
        outcome.into_iter().for_each(|outcome| answer(core, peer, token, outcome));
        grant_locks(core, queue);
        Ok(())
    }

    fn refused(&mut self, peer: Rank, key: Key, refusal: Refusal) {
        if self.refusals.len() < MAX_REFUSALS {
            self.refusals.entry((peer, key)).or_insert(refusal);
        }
    }
}
