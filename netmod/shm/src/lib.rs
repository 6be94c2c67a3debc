//! The `shm` device: packets between the ranks of one host, through memory that they share.
//!
//! Each rank has a mailbox with a few fastboxes, which the peers that talk to it most take for themselves, and one
//! queue for the rest. A long message is a pipeline of pieces: the sender copies one in while the receiver copies
//! another out. The device never learns of a death by itself, but a death cannot wedge it.

mod alarm;
mod blocking;
mod control;
mod copier;
mod doorbell;
mod fastbox;
mod peers;
mod prefetch;
mod queue;
mod recv_queue;
mod segment;
mod send_ring;
mod setup;

use std::{
    os::fd::{AsFd, BorrowedFd},
    sync::atomic::{
        self,
        Ordering::{Acquire, Relaxed},
    },
    time::{Duration, Instant},
};

use control::{Control, View};
use doorbell::Doorbell;
use peers::{Peer, Peers};
use queue::{Head, Position};
use segment::Segment;
use send_ring::SendRing;
pub use setup::Announced;

use netmod_proto::device::{Device, Header, Inbox, Limits, Link, Payload, Posted, Sleep, Wake};
use netmod_proto::{Arrivals, HostDevice, Rank, Result};

/// The longest payload of a packet.
const PIECE: usize = 32 << 10;
/// A message up to this long is one piece.
const WHOLE: usize = 8 << 10;
const LIMITS: Limits = Limits { payload: PIECE, eager: 256 << 10 };
/// How many packets one poll takes from one fastbox, or from the queue.
const BATCH: usize = 32;
/// Where cores are short, a long message stays in its fastbox for so many polls while the rank waits for others. Its
/// receive often comes meanwhile, which saves copying it to the unexpected messages and out again.
const PATIENCE: u32 = 24;
/// A mailbox is often full for a moment. One that refuses this many tries in a row may have an owner who is away.
const REFUSALS: u32 = 256;
/// See [`alarm`].
const SECOND_LOOK: Duration = Duration::from_millis(1);
/// A ring can be lost if the system is short of socket buffers.
const LONGEST_SLEEP: Duration = Duration::from_secs(1);

struct Incoming {
    fastbox: fastbox::Receiver,
    sender: Rank,
    /// How many polls have left its next message where it is.
    passed_over: u32,
}

/// The device, once its memory is mapped.
pub struct Shm {
    peers: Peers,
    ranks: Vec<Rank>,
    place: u32,
    incoming: Vec<Incoming>,
    fastboxes_seen: u32,
    control: View<Control>,
    recv_queue: recv_queue::RecvQueue,
    head: Position,
    /// How many polls have found the head slot claimed and not filled.
    stalls: u32,
    /// The host has more ranks than cores, so they block when they wait.
    crowded: bool,
    send_ring: SendRing,
    doorbell: Doorbell,
    segment: Segment,
}

// SAFETY: its pointers all lead into the segment, which it owns and which any thread may use.
unsafe impl Send for Shm {}

impl Shm {
    fn new(segment: Segment, doorbell: Doorbell, ranks: &[Rank], rank: Rank) -> Self {
        let place = ranks.binary_search(&rank).expect("a rank is on its own host");
        let crowded = ranks.len() as u64 > segment.control(place).cores.load(Relaxed);
        Self {
            peers: Peers::new(&segment, ranks, place),
            ranks: ranks.to_vec(),
            place: place as u32,
            incoming: Vec::new(),
            fastboxes_seen: 0,
            control: segment.control(place),
            recv_queue: segment.recv_queue(place),
            head: Position::default(),
            stalls: 0,
            crowded,
            send_ring: SendRing::new(segment.send_ring(place), crowded),
            doorbell,
            segment,
        }
    }

    /// Returns false if the peer's doorbell is gone, as it is once the peer has died.
    #[cold]
    fn ring(&mut self, peer: Rank) -> bool {
        let name = self.peers.get(peer).map(|target| target.control.doorbell.load(Relaxed));
        name.is_some_and(|name| self.doorbell.ring(name))
    }

    #[inline(always)]
    fn poll_into(&mut self, inbox: &mut (impl Inbox + ?Sized)) -> bool {
        let mut active = false;
        if self.has_other_news() {
            active = self.poll_other_news(inbox);
        }
        for Incoming { fastbox, sender, passed_over } in &mut self.incoming {
            for taken in 0..BATCH {
                let Some(len) = fastbox.peek() else { break };
                if len >= WHOLE && self.crowded {
                    let may_stay = *passed_over < PATIENCE && fastbox.starts_message();
                    if may_stay && inbox.is_busy_elsewhere(*sender) {
                        *passed_over += 1;
                        break;
                    }
                    *passed_over = 0;
                }
                active = true;
                fastbox.expect_burst(taken, len);
                // The line for a reply can be on its way while the program reads this, unless that takes long.
                if taken == 0
                    && len <= fastbox::INLINE
                    && let Some(Peer { fastbox: Some(reply), .. }) = self.peers.get(*sender)
                {
                    reply.expect_push();
                }
                match fastbox.pop(len, |header, payload| inbox.packet(*sender, header, payload)) {
                    Ok(true) => {}
                    Ok(false) => break,
                    Err(fault) => {
                        inbox.failed(*sender, fault.into());
                        break;
                    }
                }
            }
        }
        if !active && self.send_ring.is_cold() && !self.crowded {
            self.send_ring.warm_up();
        }
        active
    }

    fn has_packets(&self) -> bool {
        matches!(self.recv_queue.head(self.head), Head::Ready(_))
            || self.control.fastboxes_open.0.load(Relaxed) != self.fastboxes_seen
            || self.incoming.iter().any(|incoming| incoming.fastbox.peek().is_some())
    }

    /// Whether there is a new fastbox, or something in the queue.
    #[inline(always)]
    fn has_other_news(&self) -> bool {
        self.control.fastboxes_open.0.load(Relaxed) != self.fastboxes_seen
            || self.recv_queue.head(self.head) != Head::Empty
    }

    #[inline(never)]
    fn poll_other_news(&mut self, inbox: &mut (impl Inbox + ?Sized)) -> bool {
        self.open_fastboxes();
        let start = self.head;
        for _ in 0..BATCH {
            match self.recv_queue.head(self.head) {
                Head::Empty => break,
                Head::Claimed(place) if !self.died_filling(place) => break,
                Head::Claimed(_) => {}
                Head::Ready(place) => match (self.ranks.get(place as usize), self.recv_queue.read(self.head)) {
                    (Some(&sender), Ok((header, payload))) => _ = inbox.packet(sender, &header, payload),
                    (Some(&sender), Err(fault)) => inbox.failed(sender, fault.into()),
                    (None, _) => {}
                },
            }
            (self.head, self.stalls) = (self.recv_queue.release(self.head), 0);
        }
        self.head != start
    }

    fn open_fastboxes(&mut self) {
        let open = self.control.fastboxes_open.0.load(Acquire);
        for index in (0..self.segment.plan.fastboxes).filter(|index| (open & !self.fastboxes_seen) >> index & 1 != 0) {
            let place = self.control.senders.0[index].load(Relaxed).wrapping_sub(1);
            if let Some(&sender) = self.ranks.get(place as usize) {
                let fastbox = fastbox::Receiver::new(
                    self.segment.fastbox(self.place as usize, index),
                    self.segment.send_ring(place as usize),
                );
                self.incoming.push(Incoming { fastbox, sender, passed_over: 0 });
            }
        }
        self.fastboxes_seen = open;
    }

    /// Whether the sender at `place`, which has claimed the head slot, will never touch it again.
    fn died_filling(&mut self, place: u32) -> bool {
        self.stalls += 1;
        let Some(&sender) = self.ranks.get(place as usize) else { return true };
        // A child that it forked may keep its doorbell, so a rank that was given up on long ago counts too.
        let given_up = self.peers.get(sender).and_then(|target| target.abandoned);
        let gone = given_up.is_some_and(|since| since.elapsed() > LONGEST_SLEEP)
            || (self.stalls.is_multiple_of(256) && !self.ring(sender));
        // It may have published just before it went.
        gone && self.recv_queue.head(self.head) == Head::Claimed(place)
    }
}

impl HostDevice for Shm {
    fn reaches(&self, peer: Rank) -> bool {
        self.ranks.binary_search(&peer).is_ok()
    }

    fn is_crowded(&self) -> bool {
        self.crowded
    }

    fn send_whole(&mut self, peer: Rank, seq: u32, bits: u64, bytes: &[u8]) -> Posted {
        // Made in each branch, so that the fastbox's can stay in registers.
        let (header, payload) = (|| Header::whole_message(seq, bits, bytes.len()), Payload::Bytes(bytes));
        let target = self.peers.get(peer).filter(|_| bytes.len() <= fastbox::PREFETCHED);
        let Some(Peer { fastbox: Some(fastbox), control, .. }) = target else {
            return if bytes.len() <= WHOLE { self.send(peer, &header(), payload) } else { Posted::Full };
        };
        if !fastbox.push(&header(), payload, &mut self.send_ring) {
            return Posted::Full;
        }
        if self.crowded {
            control.blocking.0.wake(true);
        }
        if alarm::trip(&control.alarm.0) {
            self.ring(peer);
        }
        Posted::Sent
    }

    fn set_constant(&mut self, addresses: std::ops::Range<usize>) {
        self.send_ring.set_constant(addresses);
    }

    fn poll_arrivals(&mut self, arrivals: &mut Arrivals) -> bool {
        self.poll_into(arrivals)
    }

    fn core_is_wanted(&self) -> bool {
        let core = self.control.blocking.0.note_core();
        let mut others = (0..self.ranks.len()).filter(|&place| place != self.place as usize);
        others.any(|place| self.segment.control(place).blocking.0.is_awake_on(core))
    }

    fn awake_ranks(&self) -> usize {
        (0..self.ranks.len()).filter(|&place| self.segment.control(place).blocking.0.is_awake()).count()
    }

    fn prepare_to_block(&mut self, needed: u32) -> Option<*const atomic::AtomicU32> {
        let word = std::ptr::from_ref(self.control.blocking.0.begin(needed));
        if self.has_packets() || self.has_other_news() {
            self.end_blocking();
            return None;
        }
        Some(word)
    }

    fn unblock(&mut self) {
        self.control.blocking.0.wake(false);
    }

    fn end_blocking(&mut self) {
        self.control.blocking.0.end();
    }
}

impl Device for Shm {
    fn name(&self) -> &'static str {
        "shm"
    }

    fn limits(&self) -> Limits {
        LIMITS
    }

    /// The receiver can start only once the first piece is in, but each piece costs a line's journey.
    fn piece(&self, total: usize) -> usize {
        (total / 4).next_power_of_two().clamp(WHOLE, PIECE)
    }

    fn connect(&mut self, _peer: Rank) -> Result<Link> {
        Ok(Link::Ready)
    }

    #[inline(never)]
    fn send(&mut self, peer: Rank, header: &Header, payload: Payload<'_>) -> Posted {
        let Some(target) = self.peers.get(peer) else { return Posted::Full };
        target.earn_fastbox(&self.segment, self.place);
        let sent = match &mut target.fastbox {
            Some(fastbox) => fastbox.push(header, payload, &mut self.send_ring),
            None => self.segment.recv_queue(target.place).push(self.place, header, payload),
        };
        if self.crowded {
            target.control.blocking.0.wake(sent && header.starts_message());
        }
        target.refusals = if sent { 0 } else { target.refusals.wrapping_add(1) };
        let urgent = if sent { header.is_urgent() } else { target.refusals.is_multiple_of(REFUSALS) };
        let tripped = if urgent { alarm::trip_urgently } else { alarm::trip };
        if tripped(&target.control.alarm.0) {
            self.ring(peer);
        }
        if sent { Posted::Sent } else { Posted::Full }
    }

    fn poll(&mut self, inbox: &mut dyn Inbox) -> bool {
        self.poll_into(inbox)
    }

    fn abandon(&mut self, peer: Rank) {
        self.incoming.retain(|incoming| incoming.sender != peer);
        if let Some(target) = self.peers.get(peer) {
            target.abandoned.get_or_insert_with(Instant::now);
        }
    }

    fn nudge(&mut self, peer: Rank) {
        if self.peers.get(peer).is_some_and(|target| alarm::trip_urgently(&target.control.alarm.0)) {
            self.ring(peer);
        }
    }

    fn descriptor(&self) -> Option<BorrowedFd<'_>> {
        Some(self.doorbell.as_fd())
    }

    fn prepare_sleep(&mut self, wake: Wake) -> Sleep {
        self.doorbell.silence();
        let changed =
            alarm::set(&self.control.alarm.0, if wake == Wake::Any { alarm::FOR_ANY } else { alarm::FOR_URGENT });
        if self.has_packets() {
            // The second look is owed from when we do fall asleep.
            alarm::set(&self.control.alarm.0, alarm::FOR_URGENT);
            Sleep::NotYet
        } else if self.has_other_news() || (changed && wake == Wake::Any) {
            Sleep::AtMost(SECOND_LOOK)
        } else {
            Sleep::AtMost(LONGEST_SLEEP)
        }
    }
}
