//! What the engine asks of the device that reaches the other ranks of its host, beyond what it asks of any.

use std::sync::atomic::AtomicU32;

use super::arrivals::Arrivals;
use crate::{
    Rank,
    device::{Device, Posted},
};

/// A device between the ranks of one host. Its short paths are one call each, with the engine's work inlined.
pub trait HostDevice: Device {
    /// Whether `peer` is one of those that it joins.
    fn reaches(&self, peer: Rank) -> bool;

    /// Whether those ranks outnumber their cores.
    fn is_crowded(&self) -> bool;

    /// Sends a message as the one packet [`Header::whole_message`](crate::device::Header::whole_message), unless it is
    /// too long for that.
    fn send_whole(&mut self, peer: Rank, seq: u32, bits: u64, bytes: &[u8]) -> Posted;

    /// Promises that the bytes at these addresses do not change before the next call. If they go to several peers
    /// meanwhile, the device may copy them only once.
    fn set_constant(&mut self, addresses: std::ops::Range<usize>);

    /// [`Device::poll`], for the engine's own inbox.
    fn poll_arrivals(&mut self, arrivals: &mut Arrivals) -> bool;

    /// Whether another rank seems to be waiting for the core that this thread is on.
    fn core_is_wanted(&self) -> bool;

    /// How many of the host's ranks are not blocked on it.
    fn awake_ranks(&self) -> usize;

    /// Gives a futex word that stays 1 until `needed` more messages, or any other packet, have come; or nothing, if
    /// there is something to poll for. The word is gone with the device, so only the kernel may read it.
    fn prepare_to_block(&mut self, needed: u32) -> Option<*const AtomicU32>;

    /// Wakes the thread that blocks on that word.
    fn unblock(&mut self);

    /// Tells senders that nobody blocks any more.
    fn end_blocking(&mut self);
}
