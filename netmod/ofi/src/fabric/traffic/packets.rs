//! Packets, which travel in frames, and greetings. A frame that is not sent at once waits for the next flush.

use std::time::Instant;

use netmod_proto::device::{Header, Inbox, Payload, Posted};
use netmod_proto::{ErrorKind, Rank};

use super::{Peer, PeerAddress, PeerEvent, Purpose, SENDS_PER_PEER, Traffic};
use crate::fabric::frame::{Credential, Frame, Packets};
use crate::fabric::raw::{Destination, Done, Label, Memory, Refusal};
use crate::fabric::tag;

/// A frame this long is worth a system call of its own.
const FULL_ENOUGH: usize = 32 << 10;
/// How often a provider that has no room is offered a peer's last frame.
const LAST_TRIES: u32 = 16;

impl Traffic {
    /// The largest payload of a packet.
    pub fn max_payload(&self) -> usize {
        Frame::max_payload(self.longest)
    }

    fn packets_label(&self) -> Label {
        if self.frames_are_tagged { Label::Tag(tag::PACKETS) } else { Label::Untagged }
    }

    /// See [`Device::send`](netmod_proto::device::Device::send).
    #[inline]
    pub fn send(&mut self, peer: Rank, header: &Header, payload: Payload<'_>) -> Posted {
        let is_full = |state: &Peer| state.open.as_ref().is_some_and(|frame| !frame.fits(payload.len(), self.longest));
        if self.peers.get(&peer).is_some_and(is_full) && !self.push_out(peer) {
            return Posted::Full;
        }
        let Some(state) = self.peers.get_mut(&peer) else { return Posted::Full };
        let Some(route) = &state.route else { return Posted::Full };
        let was_open = state.open.is_some();
        if !was_open {
            state.open = self.pool.take(0).ok().map(|block| Frame::new(block, &route.credential.to_bytes()));
        }
        let Some(frame) = &mut state.open else { return Posted::Full };
        frame.push(header, payload);
        let may_wait = state.pace.may_wait(was_open, self.polls, Instant::now) && frame.0.len < FULL_ENOUGH;
        if !may_wait && self.push_out(peer) {
            return Posted::Sent;
        }
        if !was_open && self.holding.last() != Some(&peer) {
            self.holding.push(peer);
        }
        Posted::Held
    }

    /// Hands what is held for `peer` to the provider, and returns whether nothing is left.
    pub fn push_out(&mut self, peer: Rank) -> bool {
        let for_packets = self.packets_label();
        let Some(state) = self.peers.get_mut(&peer) else { return true };
        let Some(route) = &state.route else { return true };
        while state.sends < SENDS_PER_PEER {
            let copy = state.copy.take().map(|(carried, block)| (Label::TagAndData(carried), block));
            let Some((label, block)) = copy.or_else(|| Some((for_packets, state.open.take()?.0))) else { break };
            match (self.operations.send(peer, &route.to, label, Purpose::SendBlock, Memory::Block(block)), label) {
                (Ok(()), Label::TagAndData(_)) => state.sends += 1,
                (Ok(()), _) => {
                    state.sends += 1;
                    state.pace.note_frame(self.polls, Instant::now());
                }
                (Err((memory, Refusal::Later)), _) => {
                    match label {
                        Label::TagAndData(carried) => state.copy = memory.into_block().map(|block| (carried, block)),
                        _ => state.open = memory.into_block().map(Frame),
                    }
                    return false;
                }
                (Err((memory, refusal)), _) => {
                    self.refused(peer, memory.into_block(), refusal);
                    return true;
                }
            }
        }
        state.copy.is_none() && state.open.is_none()
    }

    /// Does what can be done without waiting to get out what is held for a peer that is about to be forgotten. It may be
    /// the end of a closing handshake.
    pub fn push_out_last(&mut self, peer: Rank) {
        for _ in 0..LAST_TRIES {
            // Its sends are about to be disowned, so they need no counting.
            self.peers.entry(peer).and_modify(|state| state.sends = 0);
            if self.push_out(peer) || self.operations.reap(&self.domain, &mut self.done).is_err() {
                return;
            }
        }
    }

    /// See [`Device::flush`](netmod_proto::device::Device::flush).
    #[inline]
    pub fn flush(&mut self) -> bool {
        if !self.holding.is_empty() {
            let mut holding = std::mem::take(&mut self.holding);
            holding.sort_unstable();
            holding.dedup();
            holding.retain(|&peer| !self.push_out(peer));
            self.holding = holding;
        }
        !self.holding.is_empty()
    }

    /// Returns whether the provider took them.
    fn send_bytes(&mut self, peer: Rank, to: &Destination, label: Label, bytes: &[u8]) -> bool {
        let Some(state) = self.peers.get_mut(&peer).filter(|state| state.sends < SENDS_PER_PEER) else { return false };
        let Ok(block) = self.pool.take(0) else { return false };
        let memory = Memory::Block(Frame::new(block, bytes).0);
        let posted = self.operations.send(peer, to, label, Purpose::SendBlock, memory).map(|()| state.sends += 1);
        posted.map_err(|(memory, refusal)| self.refused(peer, memory.into_block(), refusal)).is_ok()
    }

    /// Sends a greeting to a peer that has been admitted, and returns whether the provider took it.
    pub fn greet(&mut self, peer: Rank, to: &Destination, greeting: &[u8]) -> bool {
        self.peers.entry(peer).and_modify(|state| state.source = Some(to.address));
        self.send_bytes(peer, to, Label::Tag(tag::GREETING), greeting)
    }

    /// Tells `peer` that we are closing in good order, after all that it was sent. Returns whether that is done.
    pub fn announce_close(&mut self, peer: Rank) -> bool {
        let is_flushed = self.push_out(peer);
        let Some(PeerAddress { to, credential }) = self.route(peer) else { return true };
        let (to, empty_frame) = (to.clone(), credential.to_bytes());
        is_flushed && self.send_bytes(peer, &to, self.packets_label(), &empty_frame)
    }

    #[inline]
    pub(super) fn post_receives(&mut self) {
        while let Some(mut block) = self.unposted.pop() {
            block.len = Frame::CAPACITY.min(self.longest);
            let (any, memory) = (self.frames_are_tagged.then(|| self.tags.any_frame()), Memory::Block(block));
            if let Err((memory, refusal)) =
                self.operations.receive(None, &self.receiver, any, Purpose::ReceiveFrame, memory)
            {
                if let Refusal::Broken(cause) = refusal {
                    self.lose_all(cause);
                }
                return self.unposted.extend(memory.into_block());
            }
        }
    }

    #[inline]
    pub(super) fn frame_arrived(&mut self, done: &mut Done<Purpose>, inbox: &mut dyn Inbox) {
        let Some(block) = done.block.as_mut().filter(|_| done.error.is_none()) else { return };
        let frame = &block.room()[..done.len.min(Frame::CAPACITY)];
        if self.frames_are_tagged && self.tags.is_greeting(done.carried.tag) {
            return self.events.push_back(PeerEvent::Greeting(frame.to_vec()));
        }
        let is_valid = |shown: Credential| self.peers.get(&shown.rank).is_some_and(|state| state.key == shown.key);
        let (sender, packets) = match Packets::of(frame) {
            Some((shown, packets)) if is_valid(shown) => (shown.rank, packets),
            stray => return self.events.push_back(PeerEvent::Stray(stray.map(|(shown, _)| shown.rank))),
        };
        if packets.is_empty() {
            self.set_route(sender, None);
            self.events.push_back(PeerEvent::Left(sender));
        }
        for packet in packets {
            match packet {
                // The whole frame is delivered even so: its buffer is needed again.
                Ok((header, payload)) => _ = inbox.packet(sender, &header, payload),
                Err(malformed) => self.lose(sender, ErrorKind::Malformed, malformed),
            }
        }
    }
}
