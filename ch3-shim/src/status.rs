//! What a finished operation reports.

/// The rank that stands for any sender.
pub const ANY_SOURCE: i32 = -2;
/// The rank that stands for no process.
pub const PROC_NULL: i32 = -1;
/// The tag that stands for any tag.
pub const ANY_TAG: i32 = -1;

/// The envelope of a message, or the fate of a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Status {
    /// The sender's rank in the communicator.
    pub source: i32,
    /// The message's tag.
    pub tag: i32,
    /// The bytes that were received.
    pub bytes: usize,
    /// Whether the operation was cancelled.
    pub cancelled: bool,
}

impl Status {
    /// The status of an operation that received nothing.
    pub const EMPTY: Self = Self { source: ANY_SOURCE, tag: ANY_TAG, bytes: 0, cancelled: false };
    /// The status of a receive from no process.
    pub const FROM_NOBODY: Self = Self { source: PROC_NULL, ..Self::EMPTY };
}
