//! A Nemesis-style channel: virtual connections, packet handlers and Portals-style matching.

pub mod arithmetic;
mod buffer;
mod copy;
pub mod device;
mod error;
mod ids;
pub mod interface;
pub mod job;
pub mod matching;
pub mod oob;
mod packet;
mod pmi;
pub mod settings;
pub mod shared;

pub use buffer::{Buffer, Layout};
pub use error::{Error, ErrorKind, Result};
pub use ids::Rank;
pub use matching::Pattern;
pub use packet::{Kind, MAX_PAYLOAD, Malformed, Packet};
