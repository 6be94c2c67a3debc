//! Partitioned communication: a buffer that is sent in parts, each as soon as it is ready.
//!
//! A sender numbers its partitions from a counter of its process, and tells the numbers and the size in one message
//! when its request is made. Those messages match in order, which pairs the requests. From then on each of the sender's
//! partitions is a message under its own number, for which the receiver posts a receive into the right part of its
//! buffer, however it has cut that. No answer comes back, so a sender never waits for its receiver to begin.
//!
//! All of it travels on the context of the communicator's collectives, where no receive of the program's can take it.
//! It is a handler, so it goes on while the program computes.

use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use netmod::{Core, Engine, Handler, HandlerId, Malformed, OpId, Outcome, Packet, Pattern, Rank, SendMode};
use slab::Slab;
use zerocopy::{FromBytes, Immutable, IntoBytes};

use crate::plan::state::context_bits;
use crate::point_to_point::check_tag;
use crate::request::Promise;
use crate::status::PROC_NULL;
use crate::survival::mark::{self, Mark};
use crate::survival::signature::{ASIDE, PARTITIONED};
use crate::{Comm, Data, Error, Patience, Request, Result, Status, ensure, envelope, error};

/// The lowest match bits say what a message on a collectives' context is. These two values are no collective's.
const KIND_BITS: u32 = 5;
/// Marks a [`Partitioning`]. The program's tag is above it.
const PLAN: u64 = ASIDE | PARTITIONED | 0b1000;
/// Marks a partition, whose number is above it.
const PARTITION: u64 = ASIDE | PARTITIONED | 0b1100;
/// How many numbers fit below the context.
const NUMBERS: u64 = envelope::bits(1, 0, 0) >> KIND_BITS;
/// The receiver posts a receive for each of the sender's partitions.
const MAX_PARTITIONS: usize = 1 << 24;
/// Stands in an operation's note for the receive of the plan.
const NO_PARTITION: u32 = u32::MAX;

/// How the sender has cut its buffer.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Partitioning {
    first_number: u64,
    partition_bytes: usize,
    partitions: usize,
}

impl Partitioning {
    fn bytes(&self) -> usize {
        self.partitions * self.partition_bytes
    }

    fn bits(&self, partition: usize) -> u64 {
        (self.first_number.wrapping_add(partition as u64) % NUMBERS) << KIND_BITS | PARTITION
    }

    /// Where a partition lies in a buffer of `room` bytes.
    fn place(&self, partition: usize, room: usize) -> Range<usize> {
        (partition * self.partition_bytes).min(room)..((partition + 1) * self.partition_bytes).min(room)
    }

    /// The partitions that hold some of these bytes. Where there are none, it is all of them.
    fn covering(&self, bytes: Range<usize>) -> Range<usize> {
        if bytes.is_empty() || bytes.end > self.bytes() {
            return 0..self.partitions;
        }
        bytes.start / self.partition_bytes..bytes.end.div_ceil(self.partition_bytes)
    }
}

/// Which end a request is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    /// `MPI_Psend_init`
    Send,
    /// `MPI_Precv_init`
    Receive,
}

enum Planning {
    Awaited(OpId),
    Known(Partitioning),
    Failed(Error),
}

/// One start of a request.
struct Round {
    promise: Arc<Promise>,
    /// For each of the sender's partitions, whether it is ready at the sender, or has arrived at the receiver.
    marked: Vec<bool>,
    unfinished: usize,
    /// The partitions that are ready and have not left. The engine's lock orders it.
    leaving: Arc<AtomicUsize>,
    error: Option<Error>,
}

/// One end of a pair of requests.
struct End {
    comm: Arc<Comm>,
    side: Side,
    peer: Rank,
    /// The match bits of the context on which the receiver receives.
    context: u64,
    /// What a round that succeeds reports, but for its bytes.
    status: Status,
    data: Data,
    planning: Planning,
    /// The latest.
    round: Option<Round>,
}

/// All of a process's ends, kept under the engine's lock.
struct Ends {
    id: HandlerId<Self>,
    ends: Slab<End>,
    next_number: u64,
}

fn handler(engine: &mut Engine) -> HandlerId<Ends> {
    static HANDLER: OnceLock<HandlerId<Ends>> = OnceLock::new();
    *HANDLER.get_or_init(|| {
        engine.register_with([], |id| Ends { id, ends: Slab::new(), next_number: 0 }).expect("it takes no packets")
    })
}

/// Has the handler told when `op`, of the end with this key, is done.
fn follow(core: &mut Core, id: HandlerId<Ends>, op: OpId, key: usize, partition: u32) {
    core.set_note(op, (key as u64) << u32::BITS | u64::from(partition));
    core.notify(op, id);
}

/// Why no more partitions can go to `peer`, if none can.
fn revoked_or_lost(comm: &Comm, core: &Core, peer: Rank) -> Option<Error> {
    if comm.is_revoked() { Some(mark::revoked()) } else { Some(Error::of_peer(peer, core.failure(peer)?)) }
}

impl End {
    /// Takes a round as far as it can go without the program, once the plan is known.
    fn begin(&mut self, core: &mut Core, id: HandlerId<Ends>, key: usize) {
        let Some(round) = &mut self.round else { return };
        match &self.planning {
            _ if self.comm.is_revoked() => round.error = Some(mark::revoked()),
            Planning::Awaited(_) => return,
            Planning::Failed(error) => round.error = Some(error.clone()),
            Planning::Known(plan) => {
                (round.marked, round.unfinished) = (vec![false; plan.partitions], plan.partitions);
                for partition in (0..plan.partitions).filter(|_| self.side == Side::Receive) {
                    let bits = self.context | plan.bits(partition);
                    let buffer = self.data.partial_buffer(plan.place(partition, self.data.len()));
                    let op = core.receive(Pattern { source: Some(self.peer), bits, ignore: 0 }, buffer);
                    follow(core, id, op, key, partition as u32);
                }
            }
        }
        self.end_if_finished(core);
    }

    fn end_if_finished(&mut self, core: &mut Core) {
        let Some(round) = self.round.as_ref().filter(|round| round.unfinished == 0) else { return };
        let result = match (round.error.clone(), &self.planning) {
            (Some(error), _) => Err(self.comm.blame(error)),
            (None, Planning::Known(plan)) if self.side == Side::Receive => {
                Ok(Status { bytes: plan.bytes(), ..self.status })
            }
            (None, _) => Ok(self.status),
        };
        _ = round.promise.result.set(result);
        core.signal();
    }

    fn error(&self, core: &Core, outcome: Outcome) -> Error {
        match (outcome, &self.planning) {
            (Outcome::Truncated, Planning::Known(plan)) => {
                let (sent, room) = (plan.bytes(), self.data.len());
                error!(
                    Truncate,
                    "the partitions of rank {} have {sent} bytes, which do not fit in {room}", self.status.source
                )
                .with_status(Status { bytes: room, ..self.status })
            }
            _ => revoked_or_lost(&self.comm, core, self.peer)
                .unwrap_or_else(|| error!(Other, "a partition was withdrawn before it had arrived")),
        }
    }
}

impl Handler for Ends {
    fn on_packet(&mut self, _: &mut Core, _: Rank, _: Packet<'_>) -> std::result::Result<(), Malformed> {
        unreachable!("it is registered for no kind")
    }

    fn on_complete(&mut self, core: &mut Core, op: OpId) {
        let done = core.finish(op);
        let (key, partition) = ((done.note >> u32::BITS) as usize, done.note as u32);
        let end = &mut self.ends[key];
        let error = (done.outcome != Outcome::Done).then(|| end.error(core, done.outcome));
        if partition == NO_PARTITION {
            let is_sound = |plan: &Partitioning| {
                plan.partitions <= MAX_PARTITIONS && plan.partitions.checked_mul(plan.partition_bytes).is_some()
            };
            end.planning = match (error, Partitioning::read_from_bytes(&done.buffer.into_vec()).ok().filter(is_sound)) {
                (None, Some(plan)) => Planning::Known(plan),
                (error, _) => {
                    Planning::Failed(error.unwrap_or_else(|| error!(Intern, "the sender's plan is malformed")))
                }
            };
            return end.begin(core, self.id, key);
        }
        let round = end.round.as_mut().expect("a round lasts until its operations are done");
        round.marked[partition as usize] |= error.is_none();
        round.unfinished -= 1;
        round.leaving.fetch_sub((end.side == Side::Send).into(), Relaxed);
        round.error = round.error.take().or(error);
        end.end_if_finished(core);
    }
}

/// A partitioned send or receive, which can be started again and again.
pub struct Partitioned {
    /// Its communicator.
    pub comm: Arc<Comm>,
    /// The bytes in each of its own partitions.
    pub partition_bytes: usize,
    side: Side,
    partitions: usize,
    /// Its key among the [`Ends`]. With `MPI_PROC_NULL` for a peer it has none.
    key: Option<usize>,
}

impl Partitioned {
    /// One end of a transfer of `data`, in `partitions` equal parts, with `rank`.
    pub fn new(comm: &Arc<Comm>, side: Side, data: Data, partitions: usize, rank: i32, tag: i32) -> Result<Self> {
        let (world, plan_bits) = (comm.world, u64::from(check_tag(tag)?) << KIND_BITS | PLAN);
        ensure!(partitions <= MAX_PARTITIONS, Arg, "{partitions} partitions are more than {MAX_PARTITIONS}");
        let partition_bytes = data.len() / partitions.max(1);
        if rank == PROC_NULL {
            return Ok(Self { comm: comm.clone(), partition_bytes, side, partitions, key: None });
        }
        let member = comm.peers().check_rank(rank)?;
        let peer = comm.peers().member(member);
        let (context, status) = match side {
            Side::Send => (context_bits(comm.contexts.of(member)), Status::EMPTY),
            Side::Receive => (context_bits(comm.contexts.mine()), Status { source: rank, tag, ..Status::EMPTY }),
        };
        let mut engine = world.lock();
        let id = handler(&mut engine);
        let key = engine.with_handler(id, |ends, core| {
            let planning = if side == Side::Send {
                let plan = Partitioning { first_number: ends.next_number, partition_bytes, partitions };
                ends.next_number += partitions as u64;
                let op =
                    core.queue_send(peer, context | plan_bits, plan.as_bytes().to_vec().into(), SendMode::Standard);
                core.detach(op);
                Planning::Known(plan)
            } else {
                let pattern = Pattern { source: Some(peer), bits: context | plan_bits, ignore: 0 };
                let op = core.receive(pattern, vec![0; size_of::<Partitioning>()].into());
                follow(core, id, op, ends.ends.vacant_key(), NO_PARTITION);
                Planning::Awaited(op)
            };
            ends.ends.insert(End { comm: comm.clone(), side, peer, context, status, data, planning, round: None })
        });
        engine.progress();
        Ok(Self { comm: comm.clone(), partition_bytes, side, partitions, key: Some(key) })
    }

    /// Starts a round. The last one must be complete.
    pub fn start(&self) -> Request {
        let Some(key) = self.key else {
            return Request::finished(if self.side == Side::Send { Status::EMPTY } else { Status::FROM_NOBODY });
        };
        let mut engine = self.comm.world.lock();
        let id = handler(&mut engine);
        Request::Background(engine.with_handler(id, |ends, core| {
            let end = &mut ends.ends[key];
            let (mut promise, leaving) = (Promise::default(), Arc::new(AtomicUsize::new(0)));
            if self.side == Side::Send {
                // A partition that is not ready has no operation that could fail.
                let (comm, peer, leaving) = (self.comm.clone(), end.peer, leaving.clone());
                promise.failure_check = Some(Box::new(move |engine| {
                    let error = revoked_or_lost(&comm, engine, peer).filter(|_| leaving.load(Relaxed) == 0)?;
                    Some(comm.blame(error))
                }));
            }
            let promise = Arc::new(promise);
            end.round =
                Some(Round { promise: promise.clone(), marked: Vec::new(), unfinished: 0, leaving, error: None });
            end.begin(core, id, key);
            promise
        }))
    }

    /// Sends these partitions of the round that is started. If one is wrong, none is sent.
    pub fn ready(&self, partitions: impl Iterator<Item = i32> + Clone) -> Result<()> {
        ensure!(self.side == Side::Send, Request, "only the partitions of a send can be marked ready");
        partitions.clone().try_for_each(|partition| self.check(partition).map(drop))?;
        let (Some(key), partitions) = (self.key, partitions.map(|partition| partition as usize)) else { return Ok(()) };
        let mut engine = self.comm.world.lock();
        let id = handler(&mut engine);
        let (peer, context, plan, data, mark) = engine.with_handler(id, |ends, core| {
            let end = &mut ends.ends[key];
            revoked_or_lost(&end.comm, core, end.peer).map_or(Ok(()), Err)?;
            let Round { marked, leaving, .. } = end.round.as_mut().expect("the request is started");
            for (taken, partition) in partitions.clone().enumerate() {
                if std::mem::replace(&mut marked[partition], true) {
                    partitions.clone().take(taken).for_each(|earlier| marked[earlier] = false);
                    return Err(error!(Arg, "partition {partition} has been marked ready already"));
                }
            }
            leaving.fetch_add(partitions.clone().count(), Relaxed);
            let Planning::Known(plan) = end.planning else { unreachable!("a sender makes its own plan") };
            Ok((end.peer, end.context, plan, end.data.clone(), Mark::of(end.comm.contexts.mine())))
        })?;
        for partition in partitions {
            let buffer = data.partial_buffer(plan.place(partition, data.len()));
            let op = engine.send(peer, context | plan.bits(partition), buffer, SendMode::Standard);
            follow(&mut engine, id, op, key, partition as u32);
            if mark.has(Mark::REVOKED) {
                engine.cancel(op);
            }
        }
        // A network device holds short messages back until the next progress.
        engine.progress();
        Ok(())
    }

    /// Whether all the bytes of one of the receiver's own partitions are there, as they are for a request that is not
    /// started. If they are not and the round has failed, that is the error.
    pub fn has_arrived(&self, partition: i32, is_started: bool) -> Result<bool> {
        ensure!(self.side == Side::Receive, Request, "only the partitions of a receive arrive");
        let (partition, Some(key), true) = (self.check(partition)?, self.key, is_started) else { return Ok(true) };
        let mut arrived = Ok(false);
        self.comm.world.until(Patience::Test, |engine| {
            let id = handler(engine);
            arrived = engine.with_handler(id, |ends, _| {
                let End { round, planning, .. } = &ends.ends[key];
                let round = round.as_ref().expect("the request is started");
                let bytes = partition * self.partition_bytes..(partition + 1) * self.partition_bytes;
                let needed =
                    if let Planning::Known(plan) = planning { round.marked.get(plan.covering(bytes)) } else { None };
                if needed.is_some_and(|marks| marks.iter().all(|&mark| mark)) {
                    return Ok(true);
                }
                round.error.clone().map_or(Ok(false), Err)
            });
            !matches!(arrived, Ok(false))
        });
        arrived
    }

    fn check(&self, partition: i32) -> Result<usize> {
        let known = usize::try_from(partition).ok().filter(|&partition| partition < self.partitions);
        known.ok_or_else(|| error!(Arg, "there is no partition {partition} among {}", self.partitions))
    }
}

/// It must not be dropped during a round.
impl Drop for Partitioned {
    fn drop(&mut self) {
        let Some(key) = self.key else { return };
        let mut engine = self.comm.world.lock();
        let id = handler(&mut engine);
        // The sender's plan must still be taken, or it would pair with the next receive.
        if let Planning::Awaited(op) = engine.with_handler(id, |ends, _| ends.ends.remove(key)).planning {
            engine.detach(op);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_receivers_partition_needs_just_the_senders_that_overlap_it() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..1000 {
            let plan =
                Partitioning { first_number: 0, partition_bytes: random.usize(1..9), partitions: random.usize(1..9) };
            let start = random.usize(..plan.bytes());
            let bytes = start..random.usize(start + 1..=plan.bytes());
            let overlaps = |&partition: &usize| plan.place(partition, usize::MAX).any(|byte| bytes.contains(&byte));
            assert!(plan.covering(bytes.clone()).eq((0..plan.partitions).filter(overlaps)));
        }
    }

    #[test]
    fn numbers_wrap_without_reaching_the_context() {
        let plan = Partitioning { first_number: NUMBERS - 1, partition_bytes: 1, partitions: 2 };
        assert_eq!([plan.bits(0), plan.bits(1)], [context_bits(0) - 1, PARTITION]);
    }
}
