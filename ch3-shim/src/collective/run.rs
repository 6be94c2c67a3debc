//! Running a schedule on the channel.
//!
//! An error never stops a schedule, so no other rank waits for ever. A rank that has lost data to a failed peer sends
//! messages of the wrong size from then on, by which the loss spreads to all whose results depend on it.

#![forbid(unsafe_code)]

use netmod::{Buffer, Completion, Engine, OpId, Outcome, Pattern, Rank, SendMode};
use smallvec::SmallVec;

use super::memory::Areas;
use super::schedule::{Span, Step};
use crate::op::Reducer;
use crate::{Class, Error, Result, World, completion, error};

/// A peer, with the match bits of the context on which it receives.
#[derive(Clone, Copy, Debug)]
pub struct Address {
    pub process: Rank,
    pub context: u64,
}

/// What stays the same while a schedule runs.
pub struct Work<'a> {
    pub world: &'static World,
    pub steps: &'a [Step<Address>],
    pub areas: Areas<'a>,
    pub reducer: Option<&'a Reducer>,
    /// The match bits of the context on which this rank receives.
    pub context: u64,
    /// The match bits that tell this collective from others on the context.
    pub lane: u64,
}

/// How far a schedule has come.
#[derive(Default)]
pub struct Run {
    next: usize,
    under_way: SmallVec<[OpId; 16]>,
    error: Option<Error>,
    lost_data: bool,
}

impl Run {
    /// Takes steps until the end, or, unless it may `BLOCK`, until it would have to wait.
    #[inline]
    pub fn advance<const BLOCK: bool>(&mut self, work: &Work) -> Option<Result<()>> {
        let Work { world, areas, .. } = work;
        let reducer = || work.reducer.expect("a reduction has an operation");
        let pattern = |peer: Address| Pattern { source: Some(peer.process), bits: work.context | work.lane, ignore: 0 };
        let mut engine = world.lock();
        while let Some(step) = work.steps.get(self.next) {
            match *step {
                Step::Send { peer, from } => self.send(&mut engine, work, peer, from),
                Step::Receive { peer, into } => self.under_way.push(engine.receive(pattern(peer), areas.buffer(into))),
                Step::ReceiveReduce { peer, side, other, into } => {
                    let buffer = areas.reducing_buffer(reducer(), side, other, into);
                    self.under_way.push(engine.receive(pattern(peer), buffer));
                }
                Step::Copy { from, into } => areas.copy(from, into),
                Step::Reduce { .. } if self.lost_data => {}
                Step::Reduce { left, right, into } if reducer().is_user() => {
                    drop(engine);
                    areas.reduce(reducer(), left, right, into);
                    engine = world.lock();
                }
                Step::Reduce { left, right, into } => areas.reduce(reducer(), left, right, into),
                Step::Wait => {
                    while let Some(&op) = self.under_way.last() {
                        if BLOCK {
                            engine = world.wait(engine, op);
                        } else if !engine.is_done(op) {
                            return None;
                        }
                        self.under_way.pop();
                        self.finish(&mut engine, op);
                    }
                }
                Step::Overflow => {
                    self.error.get_or_insert(error!(Truncate, "this rank's own block is larger than its place"));
                }
            }
            self.next += 1;
        }
        Some(self.error.take().map_or(Ok(()), Err))
    }

    #[inline]
    fn send(&mut self, engine: &mut Engine, work: &Work, peer: Address, from: Span) {
        let bits = peer.context | work.lane;
        let buffer = if self.lost_data {
            Buffer::from(vec![0; usize::from(from.len == 0)])
        } else if work.areas.bytes(from).is_some_and(|bytes| engine.try_send(peer.process, bits, bytes)) {
            return;
        } else {
            work.areas.buffer(from)
        };
        self.under_way.push(engine.send(peer.process, bits, buffer, SendMode::Standard));
    }

    #[inline]
    fn finish(&mut self, engine: &mut Engine, op: OpId) {
        let done = engine.finish(op);
        if done.outcome != Outcome::Done || done.envelope.len == 0 && !done.buffer.is_empty() {
            self.fail(engine, &done);
        }
    }

    #[cold]
    fn fail(&mut self, engine: &Engine, done: &Completion) {
        let (peer, len, room) = (done.envelope.source, done.envelope.len, done.buffer.len());
        let error = match completion::status_of(engine, done) {
            Err(error) if done.outcome == Outcome::Failed => error,
            _ if len == 0 || room == 0 => {
                error!(ProcFailed, "rank {peer} of the job lost the collective's data to a failure")
            }
            _ => error!(Truncate, "rank {peer} of the job sent {len} bytes where the collective has room for {room}"),
        };
        self.lost_data |= error.class() != Class::Truncate;
        self.error.get_or_insert(error);
    }
}
