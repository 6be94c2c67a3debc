//! Saving a flush its packet, in a program that flushes after each short write.
//!
//! Once a flush has followed a single access, the next such write asks for an answer. Answers come in the order of their
//! requests, so that one says all that the answer to a flush behind it would.
#![forbid(unsafe_code)]

use netmod_proto::{OpId, Rank};

use crate::Key;

/// A region of a peer.
pub type Remote = (Rank, Key);

/// What spares a flush its question.
pub enum Shortcut {
    None,
    /// The last access has been answered.
    Answered,
    /// [`FlushHabit::answered`] will give the flush's operation back.
    Awaited,
}

/// A write that has asked for an answer.
struct Confirmed {
    remote: Remote,
    number: u32,
    is_answered: bool,
}

#[derive(Default)]
pub struct FlushHabit {
    /// Since the last flush.
    accesses: u32,
    flushes_each: bool,
    /// The last access, if it is such a write and no flush has followed it.
    latest: Option<Confirmed>,
    /// The flush that waits for the answer to the write of that number.
    waiting: Option<(u32, OpId)>,
    numbers: u32,
}

impl FlushHabit {
    /// Notes an access. One that is to ask for an answer gets a number.
    #[inline]
    pub fn access(&mut self, remote: Remote, is_short_write: bool) -> Option<u32> {
        self.accesses = self.accesses.saturating_add(1);
        self.numbers = self.numbers.wrapping_add(1);
        let asks = is_short_write && self.flushes_each && self.accesses == 1;
        self.latest = asks.then_some(Confirmed { remote, number: self.numbers, is_answered: false });
        asks.then_some(self.numbers)
    }

    /// Notes the flush that is to end `op`.
    #[inline]
    pub fn flush(&mut self, remote: Remote, op: OpId) -> Shortcut {
        self.flushes_each = std::mem::take(&mut self.accesses) == 1;
        match self.latest.take().filter(|write| write.remote == remote) {
            Some(write) if write.is_answered => Shortcut::Answered,
            Some(write) if self.waiting.is_none() => {
                self.waiting = Some((write.number, op));
                Shortcut::Awaited
            }
            _ => Shortcut::None,
        }
    }

    /// Notes the answer to write `number`, and gives the flush that waits for it.
    #[inline]
    pub fn answered(&mut self, number: u32) -> Option<OpId> {
        self.latest.iter_mut().for_each(|write| write.is_answered |= write.number == number);
        self.waiting.take_if(|(awaited, _)| *awaited == number).map(|(_, op)| op)
    }
}
