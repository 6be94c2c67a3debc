//! Running a schedule on the channel.
//!
//! A schedule stops at the first message that fails or does not fit, and withdraws its other operations. `survival` sees to
//! it that the other ranks then stop too.

#![forbid(unsafe_code)]

use netmod::{Buffer, Completion, Engine, Guard, OpId, Outcome, Pattern, Rank, SendMode};
use smallvec::SmallVec;

use super::memory::Areas;
use super::schedule::{Schedule, Span, Step};
use crate::op::Reducer;
use crate::survival::mark::Mark;
use crate::survival::signature::{CHECK_FIELD, Signature, Tag};
use crate::survival::{Name, Setback};
use crate::{Class, Error, World, completion, envelope};

/// Up to this many operations are waited for together, which wakes a rank on a crowded host only once.
const FEW: usize = 32;
/// Shorter messages are copied for each peer anyway.
const SHARED_FROM: usize = 2 << 10;

/// A peer, with the match bits of the context on which it receives.
#[derive(Clone, Copy, Debug)]
pub struct Address {
    pub process: Rank,
    pub context: u64,
}

/// What stays the same while a schedule runs.
pub struct Work<'a> {
    pub world: &'static World,
    pub schedule: &'a Schedule<Address>,
    pub areas: Areas<'a>,
    pub reducer: Option<&'a Reducer>,
    /// The context on which this rank's communicator receives.
    pub context: u32,
}

impl Work<'_> {
    /// Leaves the result as it is to be after `error`.
    #[cold]
    pub fn fall_back(&self, error: &Error) {
        if let Some((from, into)) = self.schedule.fallback.filter(|_| error.class() == Class::ProcFailed) {
            self.areas.copy(from, into);
        }
    }
}

/// The match bits that tell a collective from others on its context.
#[derive(Clone, Copy)]
pub struct Label {
    bits: u64,
    /// Those that a receive ignores, and then compares.
    checked: u64,
}

impl Label {
    #[inline(always)]
    pub fn new(tag: Tag, signature: Signature) -> Self {
        Self { bits: tag.0 | signature.bits(), checked: CHECK_FIELD }
    }

    pub fn of_view(bits: u64) -> Self {
        Self { bits, checked: 0 }
    }

    /// Programs often give `MPI_Scatterv` room for the largest block, and get the right bytes from every MPI.
    fn allows_spare_room(self) -> bool {
        self.checked != 0 && Signature::of_message(self.bits, 0).name() == Name::of("MPI_Scatterv")
    }
}

/// How far a schedule has come.
#[derive(Default)]
pub struct Run {
    next: usize,
    under_way: SmallVec<[OpId; 16]>,
    setback: Option<Setback>,
    has_misfit_block: bool,
    is_sharing: bool,
}

impl Run {
    /// Takes steps until the end, or, unless it may `BLOCK`, until it would have to wait.
    #[inline(always)]
    pub fn advance<const BLOCK: bool>(
        &mut self,
        work: &Work,
        label: Label,
        engine: &mut Guard,
    ) -> Option<Result<(), Setback>> {
        let Work { world, areas, .. } = work;
        let reducer = || work.reducer.expect("a reduction has an operation");
        let bits = envelope::bits(work.context + 1, 0, 0) | label.bits;
        let pattern = |peer: Address| Pattern { source: Some(peer.process), bits, ignore: label.checked };
        while let Some(step) = work.schedule.steps.get(self.next) {
            match *step {
                Step::Send { peer, from } => {
                    let bits = peer.context | label.bits;
                    if from.len > SHARED_FROM && !self.is_sharing {
                        self.share_if_repeated(work, from, engine);
                    }
                    if !areas.bytes(from).is_some_and(|bytes| engine.try_send(peer.process, bits, bytes)) {
                        self.start_send(engine, peer.process, bits, areas.buffer(from));
                    }
                }
                Step::Receive { peer, into } => self.under_way.push(engine.receive(pattern(peer), areas.buffer(into))),
                Step::ReceiveReduce { peer, side, other, into } => {
                    let buffer = areas.reducing_buffer(reducer(), side, other, into);
                    self.under_way.push(engine.receive(pattern(peer), buffer));
                }
                Step::Copy { from, into } => areas.copy(from, into),
                Step::Reduce { left, right, into } if reducer().is_user() => {
                    engine.unlocked(|| areas.reduce(reducer(), left, right, into));
                }
                Step::Reduce { left, right, into } => areas.reduce(reducer(), left, right, into),
                Step::Wait | Step::WaitLatest => {
                    let is_for_all = matches!(step, Step::Wait);
                    if Mark::of(work.context).is_set() {
                        world.survival.review(engine, work.context);
                    }
                    while let Some(&op) = self.under_way.last() {
                        match self.under_way.len() {
                            _ if engine.is_done(op) => {}
                            _ if !BLOCK => {
                                self.stop_sharing(engine);
                                return None;
                            }
                            2..=FEW if is_for_all => world.wait_for_all(engine, &self.under_way),
                            _ => world.wait_in_place(engine, op),
                        }
                        self.under_way.pop();
                        let done = engine.finish(op);
                        let differs = (done.envelope.bits ^ label.bits) & label.checked != 0;
                        if done.outcome != Outcome::Done || done.envelope.len != done.buffer.len() || differs {
                            self.examine(engine, label, done);
                        }
                        if !is_for_all && self.setback.is_none() {
                            break;
                        }
                    }
                    self.stop_sharing(engine);
                    if self.setback.is_some() {
                        return self.setback.take().map(Err);
                    }
                }
                Step::Overflow => self.has_misfit_block = true,
            }
            self.next += 1;
        }
        // A device may be gathering our last messages, and the others must get them even if this rank now dies.
        if engine.is_unfinished() {
            engine.progress();
        }
        Some(if self.has_misfit_block { Err(Setback::OwnBlock) } else { Ok(()) })
    }

    /// The operation at which it had to stop.
    pub fn awaited(&self) -> Option<OpId> {
        self.under_way.last().copied()
    }

    /// The operations that it has started and not finished.
    pub fn under_way(&self) -> &[OpId] {
        &self.under_way
    }

    /// If the next step sends the same bytes, lets the host's device copy them once for all who get them.
    #[inline(never)]
    fn share_if_repeated(&mut self, work: &Work, span: Span, engine: &mut Engine) {
        if matches!(work.schedule.steps.get(self.next + 1), Some(Step::Send { from, .. }) if *from == span)
            && let Some(bytes) = work.areas.bytes(span)
        {
            engine.devices().set_constant(bytes);
            self.is_sharing = true;
        }
    }

    /// It must come before the bytes can change: after a wait, and before the program has control again.
    #[inline(always)]
    fn stop_sharing(&mut self, engine: &mut Engine) {
        if std::mem::take(&mut self.is_sharing) {
            engine.devices().set_constant(&[]);
        }
    }

    #[inline(never)]
    fn start_send(&mut self, engine: &mut Engine, peer: Rank, bits: u64, data: Buffer) {
        self.under_way.push(engine.send(peer, bits, data, SendMode::Standard));
    }

    #[cold]
    fn examine(&mut self, engine: &mut Engine, label: Label, done: Completion) {
        let setback = match (done.outcome, completion::status_of(engine, &done)) {
            (Outcome::Done, _) if label.allows_spare_room() => return,
            (Outcome::Cancelled, _) => Setback::Withdrawn,
            (Outcome::Failed, Err(error)) => Setback::Lost(error),
            _ => Setback::Misfit { message: done.envelope, room: done.buffer.len() },
        };
        if self.setback.is_none() {
            for &op in &self.under_way {
                if !engine.is_done(op) {
                    engine.cancel(op);
                }
            }
        }
        self.setback = self.setback.take().into_iter().chain([setback]).max_by_key(Setback::weight);
    }
}
