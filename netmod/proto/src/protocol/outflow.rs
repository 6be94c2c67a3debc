//! Draining a connection's queue into its device.
//!
//! A packet is numbered only as the device accepts it, so a send that is cancelled in the queue leaves no gap. Whether a
//! message goes eagerly is decided at that moment too, with the credit of that moment.

use std::ops::Range;

use super::{
    Core, OpId, Outcome, Tagging, charge,
    op::{BulkPlan, Op, Phase},
    rendezvous,
};
use crate::{
    Kind, Rank,
    device::{BulkToken, Device, Limits, Payload, Posted, Stamp, TagToken},
    packet::{Flags, Header},
    vc::{Outgoing, Vc, VcState},
};

/// How many bytes one connection may send before the others, and polling, get their turn.
const TURN: usize = 256 << 10;
/// What a packet counts for in a turn, beyond its payload.
const PACKET_COST: usize = 256;
const SPARE_BACKLOGS: usize = 16;
/// A queue of more entries than this comes of a flood.
const LONG_QUEUE: usize = 1024;

/// What one turn of a connection achieved.
#[derive(Default)]
pub(crate) struct Drained {
    pub sent: bool,
    /// The device wants a flush.
    pub held: bool,
}

/// A device, as one connection sees it for one turn.
struct Uplink<'a> {
    device: &'a mut dyn Device,
    limits: Limits,
    tagging: Option<Tagging>,
    peer: Rank,
    spent: usize,
    held: bool,
}

impl Uplink<'_> {
    /// Numbers and sends one packet. `None` means that the device is full.
    #[inline]
    fn send(&mut self, vc: &mut Vc, header: Header, payload: Payload<'_>) -> Option<()> {
        let len = payload.len();
        let posted = self.device.send(self.peer, &Header { seq: vc.next_out.on_wire(), ..header }, payload);
        self.account(posted, len)?;
        vc.next_out.advance();
        Some(())
    }

    /// Numbers and sends one tagged message: `op`'s bytes, or with `None` the stand-in for an introduced one. Returns
    /// whether the device has kept the buffer.
    fn send_tagged(&mut self, vc: &mut Vc, id: OpId, op: &mut Op, len: Option<usize>) -> Option<bool> {
        let stamp = Stamp { bits: op.envelope.bits, seq: vc.next_out.on_wire(), len: len.map(|len| len as u32) };
        let (matcher, len) = (self.device.matcher()?, len.unwrap_or(0));
        let region = op.buffer.region(len).filter(|_| len > matcher.tag_limits().inject);
        let posted = match region {
            Some(region) => matcher.lend_to_send(self.peer, stamp, TagToken(id.index()), region),
            None => matcher.send_copy(self.peer, stamp, op.buffer.piece(0, len)),
        };
        self.account(posted, len)?;
        vc.next_out.advance();
        Some(region.is_some())
    }

    fn account(&mut self, posted: Posted, len: usize) -> Option<()> {
        self.held |= posted == Posted::Held;
        (posted != Posted::Full).then(|| self.spent += len + PACKET_COST)
    }

    /// Sends `op`'s buffer from `span`'s start towards its end for as long as the turn and the device allow, and returns
    /// how far it came. `header` makes a piece's header from its offset.
    #[inline]
    fn send_pieces(
        &mut self,
        vc: &mut Vc,
        op: &mut Op,
        span: Range<usize>,
        header: impl Fn(usize) -> Header,
    ) -> Option<usize> {
        let (piece, mut at) = (self.device.piece(span.end), span.start);
        loop {
            let len = piece.min(span.end - at);
            if self.send(vc, header(at), op.buffer.piece(at, len)).is_none() {
                return (at != span.start).then_some(at);
            }
            at += len;
            if at == span.end || self.spent >= TURN {
                return Some(at);
            }
        }
    }
}

/// Whether the front of a queue has more to send.
#[derive(PartialEq, Eq)]
enum Step {
    More,
    Over,
}

impl Core {
    /// Whether anything in `peer`'s queue may leave now.
    pub(crate) fn may_send(&mut self, peer: Rank) -> bool {
        let vc = self.vcs.entry(peer);
        let paused = vc.is_paused() || (self.pausing_new && vc.state == VcState::Inactive);
        let Some(backlog) = &vc.backlog else { return false };
        !backlog.past_pause.is_empty() || (!paused && !backlog.sends.is_empty()) || self.is_amid_message(peer)
    }

    /// An eager message that has begun to leave goes on through a pause, so that a marker never splits one.
    fn is_amid_message(&mut self, peer: Rank) -> bool {
        let front = self.vcs.entry(peer).backlog.as_ref().and_then(|backlog| backlog.sends.front());
        let Some(&Outgoing::Operation(id)) = front else { return false };
        self.ops.get_mut(id).is_some_and(|op| matches!(op.phase, Phase::Leaving { .. } | Phase::Introduced { .. }))
    }

    /// Gives `peer`'s queue one turn, and lists it again if it has more that may leave.
    pub(crate) fn drain(&mut self, peer: Rank, device: &mut dyn Device) -> Drained {
        let tagging = self.lending.tagging.filter(|_| device.matcher().is_some());
        let mut uplink = Uplink { limits: device.limits(), tagging, device, peer, spent: 0, held: false };
        let was_long = self.backlog(peer) > LONG_QUEUE;
        while self.may_send(peer) {
            if uplink.spent >= TURN || self.send_front(&mut uplink).is_none() {
                self.list(peer);
                break;
            }
        }
        if was_long && uplink.spent > 0 {
            self.signal();
        }
        let vc = self.vcs.entry(peer);
        if vc.queued() == 0 {
            // A queue that a flood made long is not worth keeping.
            let spare = vc.backlog.take().filter(|backlog| backlog.sends.capacity() <= LONG_QUEUE);
            self.spare_backlogs.extend(spare.filter(|_| self.spare_backlogs.len() < SPARE_BACKLOGS));
            vc.refresh();
            self.close_if_agreed(peer);
        }
        Drained { sent: uplink.spent > 0, held: uplink.held }
    }

    fn send_front(&mut self, uplink: &mut Uplink<'_>) -> Option<()> {
        let peer = uplink.peer;
        let overtake = !self.vcs.entry(peer).backlog.as_ref()?.past_pause.is_empty() && !self.is_amid_message(peer);
        let vc = self.vcs.entry(peer);
        let mut backlog = vc.backlog.take()?;
        let queue = if overtake { &mut backlog.past_pause } else { &mut backlog.sends };
        let step = match queue.front() {
            Some(Outgoing::Packet(header, bytes)) => {
                uplink.send(vc, *header, Payload::Bytes(bytes)).map(|()| Step::Over)
            }
            Some(&Outgoing::Operation(id)) => self.advance(id, uplink),
            None => None,
        };
        if step == Some(Step::Over) {
            queue.pop_front();
        }
        self.vcs.entry(peer).backlog = Some(backlog);
        step.map(drop)
    }

    /// Sends the next packet of operation `id`.
    fn advance(&mut self, id: OpId, uplink: &mut Uplink<'_>) -> Option<Step> {
        let Some(op) = self.ops.get_mut(id) else { return Some(Step::Over) };
        let vc = self.vcs.entry(uplink.peer);
        let (bits, len, seq) = (op.envelope.bits, op.envelope.len, vc.next_out);
        let plain = |kind, bits, arg: usize| Header::new(kind, Flags::empty(), bits, arg as u64);
        let eager = |at| if at == 0 { plain(Kind::EAGER, bits, len) } else { plain(Kind::EAGER_MORE, 0, at) };
        let tagging = uplink.tagging.filter(|tagging| tagging.covers(uplink.peer, bits));
        let longest = tagging.map_or(uplink.limits.eager, |tagging| tagging.limits.longest);
        let before = op.phase;
        match op.phase {
            Phase::Queued { synchronous: false } if len <= longest && vc.can_afford(charge(len)) => {
                op.phase = match tagging {
                    None => Phase::Leaving { seq, sent: uplink.send_pieces(vc, op, 0..len, eager)?, recalled: false },
                    Some(_) if uplink.send_tagged(vc, id, op, Some(len))? => {
                        self.tagged.sending.insert(id);
                        Phase::InTransit { seq, recalled: false }
                    }
                    Some(_) => Phase::Leaving { seq, sent: len, recalled: false },
                };
                vc.credit -= charge(len) as i32;
            }
            Phase::Queued { .. } => {
                let payload = rendezvous::encode(id, op.buffer.region(len).is_some());
                let (kind, phase) = match tagging {
                    Some(_) => (Kind::INTRODUCE, Phase::Introduced { seq, recalled: false }),
                    None => (Kind::ANNOUNCE, Phase::Announced { seq, recalled: false }),
                };
                uplink.send(vc, plain(kind, bits, len), Payload::Bytes(&payload))?;
                op.phase = phase;
            }
            Phase::Introduced { seq, recalled } => {
                uplink.send_tagged(vc, id, op, None)?;
                op.phase = Phase::Announced { seq, recalled };
            }
            Phase::Leaving { seq, sent, recalled } => {
                let sent = uplink.send_pieces(vc, op, sent..len, eager)?;
                op.phase = Phase::Leaving { seq, sent, recalled };
            }
            Phase::Clearing { kind, send, mut bulk } => {
                let total = len.min(op.buffer.len());
                if bulk == BulkPlan::Offered {
                    let region = op.buffer.region(total).filter(|region| !region.is_empty());
                    let token = BulkToken(id.index());
                    let expected =
                        region.is_some_and(|region| uplink.device.lend_to_receive(uplink.peer, token, region));
                    bulk = if expected { BulkPlan::Expected } else { BulkPlan::No };
                    op.phase = Phase::Clearing { kind, send, bulk };
                }
                let bulk = bulk == BulkPlan::Expected;
                let flags = if kind == Kind::CLEAR { Flags::empty() } else { Flags::URGENT };
                uplink.send(
                    vc,
                    Header::new(kind, flags, send, total as u64),
                    Payload::Bytes(&rendezvous::encode(id, bulk)),
                )?;
                op.phase = Phase::Landing { landed: 0, total, bulk };
            }
            Phase::Streaming { bits: receive, total, bulk: true, .. } if op.buffer.region(total).is_some() => {
                let token = BulkToken(receive as u32);
                // The receiver may use a token again before our device has reported the last transfer under it.
                if self.bulk.sending.contains_key(&(uplink.peer, token)) {
                    return None;
                }
                let posted = uplink.device.lend_to_send(uplink.peer, token, op.buffer.region(total)?);
                uplink.account(posted, 0)?;
                op.phase = Phase::InBulk;
                self.bulk.sending.insert((uplink.peer, token), id);
                self.bulk.started += u64::from(uplink.peer.0 < self.directory.job_size);
            }
            Phase::Streaming { kind, bits, sent, total, .. } => {
                let flags = if kind == Kind::BODY { Flags::empty() } else { Flags::URGENT };
                let sent = uplink.send_pieces(vc, op, sent..total, |at| Header::new(kind, flags, bits, at as u64))?;
                op.phase = Phase::Streaming { kind, bits, sent, total, bulk: false };
            }
            _ => {}
        }
        self.awaited_peers.note(uplink.peer, before, op.phase);
        Some(self.after_packet(id))
    }

    /// Concludes operation `id` if the packet that it has just sent was all that it waited for.
    fn after_packet(&mut self, id: OpId) -> Step {
        let op = &mut self.ops[id];
        match op.phase {
            Phase::Leaving { sent, .. } if sent < op.envelope.len => return Step::More,
            Phase::Streaming { sent, total, .. } if sent < total => return Step::More,
            Phase::Introduced { .. } => return Step::More,
            Phase::Leaving { recalled: true, .. } => op.phase = Phase::Recalling,
            Phase::Leaving { seq, .. } => self.conclude(id, Phase::Sent { seq }, Outcome::Done),
            Phase::Streaming { .. } => self.conclude(id, Phase::Idle, Outcome::Done),
            Phase::Landing { total: 0, .. } => self.conclude_receive(id),
            _ => {}
        }
        Step::Over
    }
}
