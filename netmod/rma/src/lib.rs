//! One-sided operations: put, get and atomics that a target serves with no help from its application.
//!
//! [`Transfers`] moves the bytes, and a [`AccessPolicy`] says what keys mean. [`Rma`] has the policy for registered regions
//! with flushes and locks; `netmod::transport` and Portals have their own. Each has its own packet [`Kinds`].
//!
//! A peer's accesses take effect in the order in which it started them, and each is checked whole before any byte
//! changes. A get of more than [`MAX_INLINE`] bytes reads the memory as its pieces leave, so it may see later writes.
//!
//! A long contiguous put or get over a network is a *bulk* access: the side that receives its bytes pulls them, so that
//! the device can move them from one user's buffer into the other's. They bypass the connection's order, which the two
//! ends restore. Nothing here depends on a device, so operations under way survive a checkpoint.

mod access;
mod apply;
pub mod arithmetic;
mod attached;
mod bulk_queue;
mod bytes;
mod condition;
mod flush_habit;
mod handler;
pub mod hostile;
mod locks;
mod memory;
mod origin;
mod pipeline;
mod place;
mod regions;
mod registration;
mod request;
mod serve;
pub mod shared;
#[cfg(test)]
mod tests;
mod transfers;
mod vec_memory;
mod wire;

pub use access::{Access, AccessPolicy, Action, Grant, Key, Receipt, Refusal, Target, Verb};
pub use bytes::Bytes;
pub use condition::Condition;
pub use handler::Rma;
pub use locks::Lock;
pub use memory::{Memory, Span, Withdrawn, buffer_over};
pub use place::{MAX_RUNS, Run};
pub use regions::Permissions;
pub use regions::{Exposed, Regions, random_bytes};
pub use request::Request;
pub use transfers::Transfers;
pub use vec_memory::VecMemory;
pub use wire::{Kinds, MAX_INLINE, MAX_LABEL, PacketRole};
