//! A Nemesis-style channel: virtual connections, packet handlers and Portals-style matching.

pub mod arithmetic;
mod buffer;
mod channel;
mod control;
mod copy;
pub mod device;
mod engine;
mod error;
mod ids;
pub mod interface;
pub mod job;
pub mod matching;
pub mod oob;
mod packet;
mod pmi;
mod protocol;
pub mod rma;
mod runtime;
pub mod settings;
pub mod shared;
pub mod transport;
pub mod status;
mod vc;

pub use buffer::{Buffer, Layout};
pub use channel::{Channel, Connected, Message, Request};
pub use engine::{Engine, Handler, HandlerId};
pub use error::{Error, ErrorKind, Result};
pub use ids::Rank;
pub use matching::Pattern;
pub use packet::{Kind, MAX_PAYLOAD, Malformed, Packet};
pub use protocol::{
    Awaited, BulkCounts, Claimed, Completion, Core, Envelope, OpId, Outcome, Pending, SavedMessage, SendMode, VcInfo,
};
pub use runtime::{Guard, Service, Waiter};
pub use vc::{VcEvent, VcState};
