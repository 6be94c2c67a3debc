//! A Nemesis-style channel: virtual connections, packet handlers and Portals-style matching.
//!
//! A [`Channel`] joins the job that a launcher started, and sends and receives tagged messages. [`Channel::lock`] gives
//! its [`Engine`], into which a [`Handler`] plugs protocols of its own. A [`device::Device`] moves the packets.
//!
//! ```
//! use netmod::{Channel, Pattern, SendMode};
//!
//! let channel = Channel::join()?;
//! let incoming = channel.receive(Pattern { source: None, bits: 7, ignore: 0 }, 100)?;
//! channel.send(channel.rank(), 7, b"hello".to_vec(), SendMode::Standard)?.wait()?;
//! assert_eq!(incoming.wait()?.bytes, b"hello");
//! channel.close()?;
//! # Ok::<(), netmod::Error>(())
//! ```
//!
//! What this documentation does not show is there for Nemesia's other crates, and may change.
#![warn(missing_docs)]

#[doc(hidden)]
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
#[doc(hidden)]
pub mod rma;
mod runtime;
pub mod settings;
#[doc(hidden)]
pub mod shared;
pub mod status;
pub mod transport;
mod unix;
mod vc;

pub use buffer::{Buffer, Layout};
pub use channel::{Channel, Connected, Message, Request};
#[doc(hidden)]
pub use copy::copy_bytes;
pub use engine::Engine;
pub use error::{Error, ErrorKind, Result};
pub use ids::Rank;
pub use matching::Pattern;
pub use packet::{Kind, MAX_PAYLOAD, Malformed, Packet};
pub use protocol::{
    Awaited, BulkCounts, Claimed, Completion, Core, Envelope, Handler, HandlerId, OpId, Outcome, Pending, SavedMessage,
    SendMode, VcInfo,
};
#[doc(hidden)]
pub use runtime::spawn_without_signals;
pub use runtime::{Guard, Service};
pub use vc::{VcEvent, VcState};
