//! The small names that the channel's parts share.

use std::fmt;

/// A peer: a process's number in its job.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
#[serde(transparent)]
pub struct Rank(pub u32);

impl Rank {
    /// The rank as an index into a table.
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

impl fmt::Display for Rank {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A packet's place in one direction of a virtual connection.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Seq(pub u64);

impl Seq {
    /// The part that travels in a header.
    #[inline]
    pub const fn on_wire(self) -> u32 {
        self.0 as u32
    }

    /// Takes this number and moves on to the next.
    #[inline]
    pub fn advance(&mut self) -> Seq {
        self.0 += 1;
        Seq(self.0 - 1)
    }
}
