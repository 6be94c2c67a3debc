//! Sends, receives and probes.
//!
//! Ranks and tags are checked once, into a [`Destination`] or an [`Origin`], which a persistent request keeps.

use netmod::{Buffer, Claimed, Engine, Envelope, Guard, Outcome, Pattern, Rank, SendMode};

use crate::completion::status_of;
use crate::envelope::{self, MAX_TAG, SOURCE_FIELD, TAG_FIELD};
use crate::request::Plain;
use crate::status::{ANY_SOURCE, ANY_TAG, PROC_NULL};
use crate::survival::mark::{self, Mark, NOTE_REVOKED, NOTE_STALLED};
use crate::{Comm, Patience, Result, Status, World, ensure};

/// Where a message goes.
#[derive(Clone, Copy)]
pub struct Destination {
    world: &'static World,
    owner: i32,
    mark: &'static Mark,
    peer: Rank,
    bits: u64,
}

/// The messages that a receive or a probe takes.
#[derive(Clone, Copy)]
pub struct Origin {
    world: &'static World,
    owner: i32,
    mark: &'static Mark,
    pattern: Pattern,
}

/// A message that a matched probe has taken out of the queue.
pub struct Message {
    world: &'static World,
    owner: i32,
    claimed: Claimed,
}

impl Comm {
    /// Where a send goes, if its tag is valid and its rank is a process.
    #[inline(always)]
    pub fn find_destination(&self, rank: i32, tag: i32) -> Option<Destination> {
        let (peer, tag) = (self.peer(rank)?, valid_tag(tag)?);
        let bits = envelope::bits(self.contexts.of(rank as u32), self.rank, tag);
        Some(Destination { world: self.world, owner: self.handle(), mark: Mark::of(self.contexts.mine()), peer, bits })
    }

    /// What a receive takes, if its tag is valid and its rank is a process. Either may be a wildcard.
    #[inline(always)]
    pub fn find_origin(&self, rank: i32, tag: i32) -> Option<Origin> {
        let (tag, any_tag) = if tag == ANY_TAG { (0, TAG_FIELD) } else { (valid_tag(tag)?, 0) };
        let (source, rank, any_source) =
            if rank == ANY_SOURCE { (None, 0, SOURCE_FIELD) } else { (Some(self.peer(rank)?), rank as u32, 0) };
        let bits = envelope::bits(self.contexts.mine(), rank, tag);
        let pattern = Pattern { source, bits, ignore: any_tag | any_source };
        Some(Origin { world: self.world, owner: self.handle(), mark: Mark::of(self.contexts.mine()), pattern })
    }

    /// Checks a send's rank and tag. `MPI_PROC_NULL` gives `None`.
    pub fn destination(&self, rank: i32, tag: i32) -> Result<Option<Destination>> {
        check_tag(tag)?;
        self.unless_null(rank, self.find_destination(rank, tag))
    }

    /// Checks a receive's rank and tag. `MPI_PROC_NULL` gives `None`.
    pub fn origin(&self, rank: i32, tag: i32) -> Result<Option<Origin>> {
        if tag != ANY_TAG {
            check_tag(tag)?;
        }
        self.unless_null(rank, self.find_origin(rank, tag))
    }

    #[inline(always)]
    fn peer(&self, rank: i32) -> Option<Rank> {
        let peers = self.peers();
        if (rank as u32) < peers.size() { Some(peers.member(rank as u32)) } else { None }
    }

    fn unless_null<T>(&self, rank: i32, found: Option<T>) -> Result<Option<T>> {
        let last = self.peers().size() - 1;
        ensure!(found.is_some() || rank == PROC_NULL, Rank, "rank {rank} is not between 0 and {last}");
        Ok(found)
    }
}

#[inline(always)]
fn valid_tag(tag: i32) -> Option<u32> {
    Some(tag as u32).filter(|&tag| tag <= MAX_TAG)
}

/// `tag`, if a message can have it.
pub fn check_tag(tag: i32) -> Result<u32> {
    valid_tag(tag).ok_or_else(|| crate::error!(Tag, "tag {tag} is not between 0 and {MAX_TAG}"))
}

/// A request on a revoked communicator. Starting one succeeds, and completing it fails.
#[cold]
fn refused(engine: &mut Engine, owner: i32) -> Plain {
    let op = engine.begin();
    engine.complete(op, Envelope::default(), Outcome::Cancelled);
    let request = Plain::new(engine, op, owner);
    mark::annotate(engine, op, NOTE_REVOKED, true);
    request
}

impl Destination {
    /// Sends in standard mode if that takes no waiting, and says whether it did.
    #[inline(always)]
    pub fn try_send(&self, bytes: &[u8]) -> bool {
        let mut engine = self.world.lock();
        !self.mark.has(Mark::REVOKED) && engine.try_send(self.peer, self.bits, bytes)
    }

    /// Sends, and returns once the buffer may be reused.
    pub fn send(&self, buffer: Buffer, mode: SendMode) -> Result<()> {
        let mut engine = self.world.lock();
        self.mark.check_not_revoked()?;
        let op = engine.send(self.peer, self.bits, buffer, mode);
        self.mark.withdraw_if_revoked(&mut engine, op);
        self.world.wait_in_place(&mut engine, op);
        let completion = engine.finish(op);
        status_of(&engine, &completion).map(drop)
    }

    /// Starts a send. Even one that leaves at once keeps its operation, because it may yet be cancelled.
    #[inline(always)]
    pub fn start(&self, buffer: Buffer, mode: SendMode) -> Plain {
        let mut engine = self.world.lock();
        if self.mark.has(Mark::REVOKED) {
            return refused(&mut engine, self.owner);
        }
        let op = engine.send(self.peer, self.bits, buffer, mode);
        let request = Plain::new(&mut engine, op, self.owner);
        self.mark.withdraw_if_revoked(&mut engine, op);
        request
    }
}

impl Origin {
    /// Receives a message.
    #[inline(always)]
    pub fn receive(&self, buffer: Buffer) -> Result<Status> {
        let mut engine = self.world.lock();
        if self.mark.is_set() || self.pattern.source.is_none() {
            return self.receive_watchfully(engine, buffer);
        }
        let op = engine.receive(self.pattern, buffer);
        self.world.wait_in_place(&mut engine, op);
        let completion = engine.finish(op);
        status_of(&engine, &completion)
    }

    /// A receive from any source gives up on a failure that the program has not acknowledged.
    #[inline(never)]
    fn receive_watchfully(&self, mut engine: Guard<'_>, buffer: Buffer) -> Result<Status> {
        self.mark.check_not_revoked()?;
        let op = engine.receive(self.pattern, buffer);
        let mut engine = self.world.wait_until(engine, |engine| engine.is_done(op) || self.is_stalled());
        if !engine.is_done(op) {
            engine.progress();
            engine.cancel(op);
            self.world.wait_in_place(&mut engine, op);
        }
        let completion = engine.finish(op);
        let status = status_of(&engine, &completion)?;
        if status.cancelled { Err(self.stall_error(&mut engine)) } else { Ok(status) }
    }

    #[inline(always)]
    fn is_stalled(&self) -> bool {
        self.pattern.source.is_none() && self.mark.has(Mark::UNACKNOWLEDGED)
    }

    fn stall_error(&self, engine: &mut Engine) -> crate::Error {
        let (context, ..) = envelope::split(self.pattern.bits);
        self.world.survival.with(engine, |handler, core| handler.unacknowledged_error(core, context))
    }

    /// Starts a receive.
    #[inline(always)]
    pub fn start(&self, buffer: Buffer) -> Plain {
        let mut engine = self.world.lock();
        if self.mark.has(Mark::REVOKED) {
            return refused(&mut engine, self.owner);
        }
        let op = engine.receive(self.pattern, buffer);
        let request = Plain::new(&mut engine, op, self.owner);
        if self.is_stalled() {
            mark::annotate(&mut engine, op, NOTE_STALLED, true);
        }
        request
    }

    /// The status of the message that a receive would take.
    pub fn probe(&self, patience: Patience) -> Result<Option<Status>> {
        self.search(patience, |engine| engine.probe(self.pattern).map(Status::from))
    }

    /// Takes the message that a receive would take, to be received later.
    pub fn claim(&self, patience: Patience) -> Result<Option<(Message, Status)>> {
        self.search(patience, |engine| {
            let claimed = engine.claim(self.pattern)?;
            let status = claimed.envelope().into();
            Some((Message { world: self.world, owner: self.owner, claimed }, status))
        })
    }

    fn search<T>(&self, patience: Patience, mut look: impl FnMut(&mut Engine) -> Option<T>) -> Result<Option<T>> {
        let mut found = None;
        self.world.until(patience, |engine| {
            let lost = |engine: &Engine, peer| Some(Err(crate::Error::of_peer(peer, engine.failure(peer)?)));
            found = (self.mark.check_not_revoked().err().map(Err))
                .or_else(|| look(engine).map(Ok))
                .or_else(|| lost(engine, self.pattern.source?))
                .or_else(|| self.is_stalled().then(|| Err(self.stall_error(engine))));
            found.is_some()
        });
        found.transpose()
    }
}

impl Message {
    /// Starts to receive it.
    pub fn start(self, buffer: Buffer) -> Plain {
        let mut engine = self.world.lock();
        let op = engine.receive_claimed(self.claimed, buffer);
        Plain::new(&mut engine, op, self.owner)
    }

    /// The C handle of its communicator.
    pub fn owner(&self) -> i32 {
        self.owner
    }
}
