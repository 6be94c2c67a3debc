//! Sends, receives and probes.
//!
//! Ranks and tags are checked once, into a [`Destination`] or an [`Origin`], which a persistent request keeps.

use std::sync::atomic::AtomicBool;

use netmod::{Buffer, Claimed, Engine, Pattern, Rank, SendMode};

use crate::completion::status_of;
use crate::envelope::{self, MAX_TAG, SOURCE_FIELD, TAG_FIELD};
use crate::request::Plain;
use crate::status::{ANY_SOURCE, ANY_TAG, PROC_NULL};
use crate::{Comm, Data, Error, Patience, Request, Result, Status, World, error};

/// Where a message goes.
#[derive(Clone, Copy)]
pub struct Destination {
    world: &'static World,
    owner: i32,
    peer: Rank,
    bits: u64,
}

/// The messages that a receive or a probe takes.
#[derive(Clone, Copy)]
pub struct Origin {
    world: &'static World,
    owner: i32,
    pattern: Pattern,
}

/// A message that a matched probe has taken out of the queue.
pub struct Message {
    world: &'static World,
    owner: i32,
    claimed: Claimed,
}

impl Comm {
    /// Checks a send's rank and tag. `MPI_PROC_NULL` gives `None`.
    #[inline]
    pub fn destination(&self, rank: i32, tag: i32) -> Result<Option<Destination>> {
        if tag as u32 > MAX_TAG {
            return Err(wrong_tag(tag));
        }
        let Some(peer) = self.peer(rank)? else { return Ok(None) };
        let bits = envelope::bits(self.contexts.of(rank as u32), self.rank, tag as u32);
        Ok(Some(Destination { world: self.world, owner: self.handle(), peer, bits }))
    }

    /// Checks a receive's rank and tag, which may be wildcards. `MPI_PROC_NULL` gives `None`.
    #[inline]
    pub fn origin(&self, rank: i32, tag: i32) -> Result<Option<Origin>> {
        let (tag, any_tag) = match tag {
            _ if tag as u32 <= MAX_TAG => (tag as u32, 0),
            ANY_TAG => (0, TAG_FIELD),
            _ => return Err(wrong_tag(tag)),
        };
        let (source, rank, any_source) = if rank == ANY_SOURCE {
            (None, 0, SOURCE_FIELD)
        } else {
            let Some(peer) = self.peer(rank)? else { return Ok(None) };
            (Some(peer), rank as u32, 0)
        };
        let bits = envelope::bits(self.contexts.mine(), rank, tag);
        let pattern = Pattern { source, bits, ignore: any_tag | any_source };
        Ok(Some(Origin { world: self.world, owner: self.handle(), pattern }))
    }

    #[inline]
    fn peer(&self, rank: i32) -> Result<Option<Rank>> {
        let peers = self.peers();
        match rank {
            _ if (rank as u32) < peers.size() => Ok(Some(peers.member(rank as u32))),
            PROC_NULL => Ok(None),
            _ => Err(wrong_rank(rank, peers.size())),
        }
    }
}

#[cold]
#[inline(never)]
fn wrong_tag(tag: i32) -> Error {
    error!(Tag, "tag {tag} is not between 0 and {MAX_TAG}")
}

#[cold]
#[inline(never)]
fn wrong_rank(rank: i32, size: u32) -> Error {
    error!(Rank, "rank {rank} is not between 0 and {}", size - 1)
}

impl Destination {
    /// Sends in standard mode if that takes no waiting, and says whether it did.
    #[inline]
    pub fn try_send(&self, data: &Data) -> bool {
        data.as_bytes().is_some_and(|bytes| self.world.lock().try_send(self.peer, self.bits, bytes))
    }

    /// Sends, and returns once the buffer may be reused.
    pub fn send(&self, buffer: Buffer, mode: SendMode) -> Result<()> {
        let mut engine = self.world.lock();
        let op = engine.send(self.peer, self.bits, buffer, mode);
        let mut engine = self.world.wait(engine, op);
        let completion = engine.finish(op);
        status_of(&engine, &completion).map(drop)
    }

    /// Starts a send. Even one that leaves at once keeps its operation, because it may yet be cancelled.
    #[inline]
    pub fn start(&self, buffer: Buffer, mode: SendMode) -> Plain {
        let mut engine = self.world.lock();
        let op = engine.send(self.peer, self.bits, buffer, mode);
        Plain::new(&mut engine, op, self.owner)
    }

    /// Sends a copy, and does not wait for it to leave.
    pub fn send_buffered(&self, data: &Data) -> Result<()> {
        self.start_buffered(data)?.abandon(&mut self.world.lock());
        Ok(())
    }

    /// Starts to send a copy.
    pub fn start_buffered(&self, data: &Data) -> Result<Request> {
        let send = self.start(self.world.buffered_copy(data)?, SendMode::Standard);
        Ok(Request::Buffered { send, cancelling: AtomicBool::new(false) })
    }
}

impl Origin {
    /// Receives a message.
    #[inline]
    pub fn receive(&self, buffer: Buffer) -> Result<Status> {
        let mut engine = self.world.lock();
        let op = engine.receive(self.pattern, buffer);
        let mut engine = self.world.wait(engine, op);
        let completion = engine.finish(op);
        status_of(&engine, &completion)
    }

    /// Starts a receive.
    #[inline]
    pub fn start(&self, buffer: Buffer) -> Plain {
        let mut engine = self.world.lock();
        let op = engine.receive(self.pattern, buffer);
        Plain::new(&mut engine, op, self.owner)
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
            found = look(engine).map(Ok).or_else(|| Some(Err(engine.failure(self.pattern.source?)?.clone().into())));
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
