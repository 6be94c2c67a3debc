//! The control plane: a radix tree of sockets apart from the data path.
//!
//! It carries notices of failure, the coordination of checkpoints, and the `nemesia` command's requests. A
//! [`Plane`] is one rank's end of it, and a [`RunningJob`] is a command's. Links are Unix sockets within a host and
//! TCP between hosts. The kernel reports a link's end, so an idle plane has no timer, and a rank that is only busy
//! or stopped is never taken for dead. The tree heals round any rank that is lost, the root included.

mod command;
mod connection;
mod driver;
mod frame;
mod link;
mod listing;
mod plane;
mod program;
mod router;
#[doc(hidden)]
pub mod sim;
pub(crate) mod socket;
mod sums;
#[cfg(test)]
mod tests;
mod tree;

pub use command::{Replier, Replies, RunningJob};
#[cfg(fuzzing)]
pub use listing::exercise as exercise_listing;
pub use plane::Plane;
#[cfg(fuzzing)]
pub use program::exercise as exercise_command_line;
#[doc(hidden)]
pub use program::program_of;
#[doc(hidden)]
pub use socket::Name as RankSocket;

use frame::Fate;
use netmod_proto::{Error, ErrorKind, Rank, Result};

/// The longest message or reply, in bytes.
pub const MAX_MESSAGE: usize = 256 << 10;

/// The longest request of a command, in bytes. No more is read from a caller that is not known to be a rank.
pub const MAX_REQUEST: usize = 8 << 10;

/// The bytes that may wait for one link or one command. Past them, messages are refused.
pub const MAX_QUEUED: usize = 4 << 20;

/// The children of a rank in a whole tree. It is the last barrier's tree, whose signals so need no other link.
const RADIX: u32 = netmod_proto::Core::BARRIER_RADIX;

/// The version of a command's frames. It is apart from the ranks' own, since a job that is restarted from a wave runs
/// the library that it was saved with, and must still answer today's command.
const COMMAND_VERSION: u32 = 1;

/// Selects a message's listener.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Tag(pub(crate) u16);

impl Tag {
    const NONE: Self = Self(0);
    /// The first tag that no part of Nemesia uses.
    pub const FIRST_USER: Self = Self(64);

    /// The tag with this number.
    ///
    /// # Panics
    /// If it is below 64: 0 is invalid, 1 to 15 are the channel's own, and the rest are kept for Nemesia's other parts.
    pub const fn new(number: u16) -> Self {
        assert!(number >= Self::FIRST_USER.0, "control tags below 64 are Nemesia's own");
        Self(number)
    }

    /// One of the checkpoint's tags, 16 to 31.
    #[doc(hidden)]
    pub const fn of_checkpoints(number: u16) -> Self {
        assert!(number >= 16 && number < 32);
        Self(number)
    }

    fn is_reserved(self) -> bool {
        self != Self::NONE && self < Self::FIRST_USER
    }
}

/// What a listener is told.
#[derive(Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// A message or a broadcast has arrived.
    Message {
        /// Its sender.
        origin: Rank,
        /// Its parts, joined.
        payload: Vec<u8>,
    },
    /// A message of [`Plane::post`] has come back.
    Undelivered {
        /// The rank that it was for.
        destination: Rank,
        /// Why it did not get there.
        error: Error,
    },
    /// Every living rank has given its values to [`Plane::sum`].
    Sum {
        /// The round that they gave.
        round: u64,
        /// The wrapping sum of each value.
        totals: Vec<u64>,
    },
    /// The job's owner asks for something, through [`RunningJob::command`].
    Command {
        /// Where replies go.
        client: Client,
        /// What is asked.
        request: Vec<u8>,
    },
    /// A rank is no longer in the job. Every listener is told.
    Gone(Loss),
}

/// A command that is waiting for replies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Client(u64);

/// How a rank came to be out of the job.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Loss {
    /// The rank that is gone.
    pub rank: Rank,
    /// The rank that noticed.
    pub witness: Rank,
    /// What it noticed.
    pub cause: Cause,
}

/// What showed that a rank is gone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cause {
    /// Its process ended, or its sockets closed.
    Died,
    /// Its host answered nothing for `NEMESIA_SILENCE_TIMEOUT`.
    Silent,
    /// It announced a suspension, and the deadline passed.
    Overdue,
    /// It closed its channel by force, and said so.
    Left,
}

impl Fate {
    fn into_result(self, destination: Rank) -> Result<()> {
        let (kind, why) = match self {
            Fate::Delivered => return Ok(()),
            Fate::NoRoute => (ErrorKind::Unreachable, "there is no route: it is gone, or not in the job"),
            Fate::Loop => (ErrorKind::Unreachable, "the message went round in a routing loop"),
            Fate::InvalidTag => (ErrorKind::InvalidArgument, "the tag is invalid: nothing listens to it there"),
            Fate::QueueFull => (ErrorKind::Refused, "a queue on the way is full"),
            Fate::Unknown => (ErrorKind::PeerFailed, "a rank on the way died, before or after passing it on"),
        };
        Err(Error::new(kind, format_args!("cannot deliver a control message to rank {destination}: {why}")))
    }
}

/// Feeds arbitrary bytes to a rank, as if a neighbour had sent them.
#[cfg(any(test, fuzzing))]
pub fn exercise(mut bytes: &[u8]) {
    let mut router = router::Router::new(Rank(1), 20, 2);
    router.sum(Tag(1), (1, vec![1]));
    router.handle_link_up(Rank(0));
    while let Ok(Some(frame)) = frame::Frame::decode(bytes, MAX_MESSAGE) {
        let mut encoded = Vec::new();
        frame.encode_into(&mut encoded);
        bytes = bytes.strip_prefix(&encoded[..]).expect("a frame encodes to the bytes that it came from");
        let _ = router.handle_frame(Rank(0), frame);
        assert!(router.tree().is_alive(Rank(1)) && router.tree().is_alive(router.tree().root()));
    }
}
