//! Devices: what moves packets between ranks.
//!
//! A device delivers each accepted packet once, in any order, or reports the peer failed. It never blocks on a peer,
//! and one peer's full queue must not hold up another's. Order, matching, credits and queueing are the engine's.

#[cfg(fuzzing)]
pub use netmod_ofi::{exercise as exercise_network, exercise_ballots, exercise_cpu_list};
pub use netmod_ofi::{ofi, ofi_msg};
pub use netmod_proto::device::{
    BulkToken, Device, Header, Inbox, Limits, Link, Payload, Posted, Region, Sleep, WIRE_VERSION, Wake,
};
pub use netmod_proto::sim;
