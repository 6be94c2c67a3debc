//! The `shm` device: packets between the ranks of one host, through memory that they share.
//!
//! Each rank has a mailbox with a few fastboxes, which the peers that talk to it most take for themselves, and one
//! queue for the rest. A long message is a pipeline of pieces: the sender copies one in while the receiver copies
//! another out. The device never learns of a death by itself, but a death cannot wedge it.

mod alarm;
mod courier;
mod doorbell;
mod doze;
mod fastbox;
mod outlet;
mod postbox;
mod prefetch;
mod queue;
mod segment;
mod setup;

use std::{
    os::fd::{AsFd, BorrowedFd},
    sync::atomic::{
        self,
        Ordering::{Acquire, Relaxed},
    },
    time::{Duration, Instant},
};

use doorbell::Doorbell;
pub(crate) use doze::Doze;
use outlet::{Outlet, Outlets};
use queue::{Head, Turn};
use segment::{Control, Segment, View};
pub(crate) use setup::Announced;

use super::{Device, Header, Inbox, Limits, Link, Payload, Posted, Sleep, Wake};
use crate::{Rank, Result};

/// The longest payload of a packet.
const PIECE: usize = 32 << 10;
/// A message up to this long is one piece.
const WHOLE: usize = 8 << 10;
const LIMITS: Limits = Limits { payload: PIECE, eager: 256 << 10 };
/// How many packets one poll takes from one fastbox, or from the queue.
const BATCH: usize = 32;
/// A mailbox is often full for a moment. One that refuses this many tries in a row may have an owner who is away.
const REFUSALS: u32 = 256;
/// See [`alarm`].
const SECOND_LOOK: Duration = Duration::from_millis(1);
/// A ring can be lost if the system is short of socket buffers.
const LONGEST_SLEEP: Duration = Duration::from_secs(1);

struct Inlet {
    fastbox: fastbox::Receiver,
    sender: Rank,
}

pub(crate) struct Shm {
    outlets: Outlets,
    ranks: Vec<Rank>,
    place: u32,
    inlets: Vec<Inlet>,
    fastboxes_seen: u32,
    control: View<Control>,
    postbox: postbox::Postbox,
    head: Turn,
    /// How many polls have found the head slot claimed and not filled.
    stalls: u32,
    /// The host has more ranks than cores, so they doze.
    crowded: bool,
    /// The peer that was last sent a long payload, until its fastbox is ready for the next.
    warming: Option<Rank>,
    doorbell: Doorbell,
    segment: Segment,
}

// SAFETY: its pointers all lead into the segment, which it owns and which any thread may use.
unsafe impl Send for Shm {}

impl Shm {
    fn new(segment: Segment, doorbell: Doorbell, ranks: &[Rank], rank: Rank) -> Self {
        let place = ranks.binary_search(&rank).expect("a rank is on its own host");
        Self {
            outlets: Outlets::new(&segment, ranks, place),
            ranks: ranks.to_vec(),
            place: place as u32,
            inlets: Vec::new(),
            fastboxes_seen: 0,
            control: segment.control(place),
            postbox: segment.postbox(place),
            head: Turn::default(),
            stalls: 0,
            crowded: ranks.len() as u64 > segment.control(place).cores.load(Relaxed),
            warming: None,
            doorbell,
            segment,
        }
    }

    #[inline]
    pub fn is_crowded(&self) -> bool {
        self.crowded
    }

    pub fn reaches(&self, peer: Rank) -> bool {
        self.ranks.binary_search(&peer).is_ok()
    }

    /// Sends an ordinary packet if the peer's fastbox takes it.
    #[inline(always)]
    pub fn send_whole(&mut self, peer: Rank, header: &Header, payload: Payload<'_>) -> Posted {
        let outlet = self.outlets.get(peer).filter(|_| payload.len() <= fastbox::PREFETCHED);
        let Some(Outlet { fastbox: Some(fastbox), control, .. }) = outlet else {
            return if payload.len() <= WHOLE { self.send(peer, &{ *header }, payload) } else { Posted::Full };
        };
        if !fastbox.push(header, payload) {
            return Posted::Full;
        }
        if self.crowded {
            control.bed.0.disturb(true);
        }
        if alarm::trip(&control.alarm.0) {
            self.ring(peer);
        }
        Posted::Sent
    }

    /// Returns false if the peer's doorbell is gone, as it is once the peer has died.
    #[cold]
    fn ring(&mut self, peer: Rank) -> bool {
        let name = self.outlets.get(peer).map(|outlet| outlet.control.doorbell.load(Relaxed));
        name.is_some_and(|name| self.doorbell.ring(name))
    }

    #[inline(always)]
    pub fn poll_into(&mut self, inbox: &mut (impl Inbox + ?Sized)) -> bool {
        let mut active = false;
        if self.has_other_news() {
            active = self.poll_other_news(inbox);
        }
        for Inlet { fastbox, sender } in &mut self.inlets {
            for taken in 0..BATCH {
                let Some(len) = fastbox.peek() else { break };
                active = true;
                // The line for a reply can be on its way while the program reads this, unless that takes long.
                if taken == 0
                    && len <= fastbox::INLINE
                    && let Some(Outlet { fastbox: Some(reply), .. }) = self.outlets.get(*sender)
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
        if let Some(peer) = self.warming.filter(|_| !active) {
            self.warm_up(peer);
        }
        active
    }

    /// Takes back lines that the peer has read, so that the next message to it is copied at the speed of our own cache.
    #[inline(never)]
    fn warm_up(&mut self, peer: Rank) {
        let fastbox = self.outlets.get(peer).and_then(|outlet| outlet.fastbox.as_mut());
        self.warming = fastbox.is_some_and(fastbox::Sender::warm_up).then_some(peer);
    }

    fn has_packets(&self) -> bool {
        matches!(self.postbox.head(self.head), Head::Ready(_))
            || self.control.fastboxes_open.0.load(Relaxed) != self.fastboxes_seen
            || self.inlets.iter().any(|inlet| inlet.fastbox.peek().is_some())
    }

    /// Gets ready to doze until `needed` more messages have come, unless there is something to poll for.
    pub fn lie_down(&mut self, needed: u32) -> Option<Doze> {
        let doze = self.control.bed.0.lie_down(needed);
        if self.has_packets() || self.has_other_news() {
            self.control.bed.0.get_up();
            return None;
        }
        Some(doze)
    }

    pub fn get_up(&mut self) {
        self.control.bed.0.get_up();
    }

    /// Ends this rank's doze.
    pub fn rouse(&mut self) {
        self.control.bed.0.disturb(false);
    }

    /// Whether another rank seems to be waiting for the core that this thread is on.
    pub fn core_is_wanted(&self) -> bool {
        let core = self.control.bed.0.note_core();
        let mut others = (0..self.ranks.len()).filter(|&place| place != self.place as usize);
        others.any(|place| self.segment.control(place).bed.0.is_awake_on(core))
    }

    /// Whether there is a new fastbox, or something in the queue.
    #[inline(always)]
    fn has_other_news(&self) -> bool {
        self.control.fastboxes_open.0.load(Relaxed) != self.fastboxes_seen
            || self.postbox.head(self.head) != Head::Empty
    }

    #[inline(never)]
    fn poll_other_news(&mut self, inbox: &mut (impl Inbox + ?Sized)) -> bool {
        self.open_inlets();
        let start = self.head;
        for _ in 0..BATCH {
            match self.postbox.head(self.head) {
                Head::Empty => break,
                Head::Claimed(place) if !self.died_filling(place) => break,
                Head::Claimed(_) => {}
                Head::Ready(place) => match (self.ranks.get(place as usize), self.postbox.read(self.head)) {
                    (Some(&sender), Ok((header, payload))) => _ = inbox.packet(sender, &header, payload),
                    (Some(&sender), Err(fault)) => inbox.failed(sender, fault.into()),
                    (None, _) => {}
                },
            }
            (self.head, self.stalls) = (self.postbox.release(self.head), 0);
        }
        self.head != start
    }

    fn open_inlets(&mut self) {
        let open = self.control.fastboxes_open.0.load(Acquire);
        for index in (0..self.segment.plan.fastboxes).filter(|index| (open & !self.fastboxes_seen) >> index & 1 != 0) {
            let place = self.control.senders.0[index].load(Relaxed).wrapping_sub(1);
            if let Some(&sender) = self.ranks.get(place as usize) {
                let fastbox = fastbox::Receiver::new(self.segment.fastbox(self.place as usize, index));
                self.inlets.push(Inlet { fastbox, sender });
            }
        }
        self.fastboxes_seen = open;
    }

    /// Whether the sender at `place`, which has claimed the head slot, will never touch it again.
    fn died_filling(&mut self, place: u32) -> bool {
        self.stalls += 1;
        let Some(&sender) = self.ranks.get(place as usize) else { return true };
        // A child that it forked may keep its doorbell, so a rank that was given up on long ago counts too.
        let given_up = self.outlets.get(sender).and_then(|outlet| outlet.abandoned);
        let gone = given_up.is_some_and(|since| since.elapsed() > LONGEST_SLEEP)
            || (self.stalls.is_multiple_of(256) && !self.ring(sender));
        // It may have published just before it went.
        gone && self.postbox.head(self.head) == Head::Claimed(place)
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
        let Some(outlet) = self.outlets.get(peer) else { return Posted::Full };
        outlet.earn_fastbox(&self.segment, self.place);
        if payload.len() > fastbox::PREFETCHED && !self.crowded {
            self.warming = Some(peer);
        }
        let sent = match &mut outlet.fastbox {
            Some(fastbox) => fastbox.push(header, payload),
            None => self.segment.postbox(outlet.place).push(self.place, header, payload),
        };
        if self.crowded {
            outlet.control.bed.0.disturb(sent && header.kind == crate::Kind::EAGER);
        }
        outlet.refusals = if sent { 0 } else { outlet.refusals.wrapping_add(1) };
        let urgent = if sent { header.is_urgent() } else { outlet.refusals.is_multiple_of(REFUSALS) };
        let tripped = if urgent { alarm::trip_urgently } else { alarm::trip };
        if tripped(&outlet.control.alarm.0) {
            self.ring(peer);
        }
        if sent { Posted::Sent } else { Posted::Full }
    }

    fn poll(&mut self, inbox: &mut dyn Inbox) -> bool {
        self.poll_into(inbox)
    }

    fn abandon(&mut self, peer: Rank) {
        self.inlets.retain(|inlet| inlet.sender != peer);
        if let Some(outlet) = self.outlets.get(peer) {
            outlet.abandoned.get_or_insert_with(Instant::now);
        }
    }

    fn nudge(&mut self, peer: Rank) {
        if self.outlets.get(peer).is_some_and(|outlet| alarm::trip_urgently(&outlet.control.alarm.0)) {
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
