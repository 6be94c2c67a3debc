//! Two ranks' disagreement on a collective, as it travels and as the program is told.

use zerocopy::{FromBytes, Immutable, IntoBytes};

use super::roster::Roster;
use super::signature::{Signature, Tag};
use crate::{Class, Error, Result, fail};

/// For calls that make the same exchange, and so tell each other which they are: each rank's is an index into `names`.
pub fn check_same_call(names: &[&str], mut calls: impl Iterator<Item = usize>) -> Result<()> {
    let first = calls.next().unwrap_or_default();
    let Some((rank, other)) = (1..).zip(calls).find(|&(_, call)| call != first) else { return Ok(()) };
    let [first, other] = [first, other].map(|call| names.get(call).unwrap_or(&"something else"));
    fail!(NotSame, "mismatched collectives: rank 0 called {first}, but rank {rank} called {other}")
}

/// What a witness saw in one message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Mismatch {
    /// The collective that fails for it: the one that the witness was in.
    pub fails: Tag,
    /// The witness's call, which is an earlier one if the message was left over.
    pub witness: Party,
    pub sender: Party,
    /// The message's length.
    pub sent: u64,
    /// The length that the witness had room for, or [`NOT_RECEIVED`].
    pub room: u64,
}

pub const NOT_RECEIVED: u64 = u64::MAX;

/// A member, and one of its calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Party {
    pub member: u64,
    pub tag: Tag,
    pub signature: Signature,
}

impl Mismatch {
    /// Whether messages with this tag belong to a collective that has gone wrong.
    pub fn spoils(&self, tag: Tag) -> bool {
        tag == self.fails || tag == self.witness.tag
    }

    pub fn error(&self, roster: &Roster) -> Error {
        let Self { fails, witness, sender, sent, room } = *self;
        let [one, other] = [witness, sender].map(|party| roster.describe(party.member as u32));
        let [ours, theirs] = [witness, sender].map(|party| party.signature.describe(party.tag.form()));
        let (class, conflict) = if sender.tag != witness.tag {
            (Class::NotSame, format!("sent nothing for it, and went on to {theirs}"))
        } else if !witness.signature.is_same_call(sender.signature) {
            let root = witness.signature.name() == sender.signature.name() && sender.signature.root().is_none();
            (Class::NotSame, format!("called {theirs}{}", if root { " with another root" } else { "" }))
        } else {
            let room = if room == NOT_RECEIVED { String::new() } else { format!(" where there is room for {room}") };
            (Class::Truncate, format!("called {theirs} with another size, and sent {sent} bytes{room}"))
        };
        let when = if fails == witness.tag { "" } else { "before this call, " };
        Error::new(class, format_args!("mismatched collectives: {when}{one} called {ours}, but {other} {conflict}"))
    }
}
