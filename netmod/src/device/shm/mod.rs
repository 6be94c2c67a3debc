//! The `shm` device: packets between the ranks of one host, through memory that they share.
//!
//! Each rank has a mailbox with a few fastboxes, which the peers that talk to it most take for themselves, and one
//! queue for the rest. A long message is a pipeline of pieces: the sender copies one in while the receiver copies
//! another out. The device never learns of a death by itself, but a death cannot wedge it.

mod alarm;
mod doorbell;
mod fastbox;
mod postbox;
mod queue;
mod segment;
mod setup;

use std::{
    os::fd::{AsFd, BorrowedFd},
    sync::atomic::{
        self,
        Ordering::{Acquire, Relaxed, Release},
    },
    time::{Duration, Instant},
};

use doorbell::Doorbell;
use queue::{Head, Turn};
use segment::{Control, Segment, View};
pub(crate) use setup::Announced;

use super::{Device, Header, Inbox, Limits, Link, Payload, Posted, Sleep, Wake};
use crate::{Rank, Result};

/// The longest payload of a packet.
const PIECE: usize = 16 << 10;
const LIMITS: Limits = Limits { payload: PIECE, eager: 128 << 10 };
/// How many packets one poll takes from one fastbox, or from the queue.
const BATCH: usize = 32;
/// Where fastboxes are scarce, a sender earns one by sending this many packets.
const TALKATIVE: u32 = 32;
/// See [`alarm`].
const SECOND_LOOK: Duration = Duration::from_millis(1);
/// A ring can be lost if the system is short of socket buffers.
const LONGEST_SLEEP: Duration = Duration::from_secs(1);

/// Our way to one rank of the host.
struct Outlet {
    fastbox: Option<fastbox::Sender>,
    control: View<Control>,
    place: usize,
    /// Packets to send through the queue before asking for a fastbox. At zero, we have asked.
    until_fastbox: u32,
    abandoned: Option<Instant>,
}

struct Inlet {
    fastbox: fastbox::Receiver,
    sender: Rank,
}

pub(crate) struct Shm {
    /// By rank, counted from the host's first; `None` for a rank on another host.
    outlets: Vec<Option<Box<Outlet>>>,
    ranks: Vec<Rank>,
    first: Rank,
    place: u32,
    inlets: Vec<Inlet>,
    fastboxes_seen: u32,
    control: View<Control>,
    postbox: postbox::Postbox,
    head: Turn,
    /// How many polls have found the head slot claimed and not filled.
    stalls: u32,
    doorbell: Doorbell,
    segment: Segment,
}

// SAFETY: its pointers all lead into the segment, which it owns and which any thread may use.
unsafe impl Send for Shm {}

impl Shm {
    fn new(segment: Segment, doorbell: Doorbell, ranks: &[Rank], rank: Rank) -> Self {
        let place = ranks.binary_search(&rank).expect("a rank is on its own host");
        let until_fastbox = if ranks.len() - 1 <= segment.plan.fastboxes { 1 } else { TALKATIVE };
        let mut outlets = Vec::new();
        for (to, peer) in ranks.iter().enumerate() {
            outlets.resize_with(peer.index() - ranks[0].index(), || None);
            let until_fastbox = if to == place { 0 } else { until_fastbox };
            let outlet =
                Outlet { fastbox: None, control: segment.control(to), place: to, until_fastbox, abandoned: None };
            outlets.push(Some(Box::new(outlet)));
        }
        Self {
            outlets,
            ranks: ranks.to_vec(),
            first: ranks[0],
            place: place as u32,
            inlets: Vec::new(),
            fastboxes_seen: 0,
            control: segment.control(place),
            postbox: segment.postbox(place),
            head: Turn::default(),
            stalls: 0,
            doorbell,
            segment,
        }
    }

    pub fn reaches(&self, peer: Rank) -> bool {
        self.ranks.binary_search(&peer).is_ok()
    }

    #[inline(always)]
    fn outlet(&mut self, peer: Rank) -> Option<&mut Outlet> {
        self.outlets.get_mut(peer.0.wrapping_sub(self.first.0) as usize)?.as_deref_mut()
    }

    /// Sends an ordinary packet if the peer's fastbox takes it.
    #[inline(always)]
    pub fn send_whole(&mut self, peer: Rank, header: &Header, payload: Payload<'_>) -> Posted {
        let Some(Outlet { fastbox: Some(fastbox), control, .. }) = self.outlet(peer) else {
            return if payload.len() <= PIECE { self.send(peer, header, payload) } else { Posted::Full };
        };
        if payload.len() > PIECE || !fastbox.push(header, payload) {
            return Posted::Full;
        }
        if alarm::trip(&control.alarm.0) {
            self.ring(peer);
        }
        Posted::Sent
    }

    /// Returns false if the peer's doorbell is gone, as it is once the peer has died.
    #[cold]
    fn ring(&mut self, peer: Rank) -> bool {
        let name = self.outlet(peer).map(|outlet| outlet.control.doorbell.0.load(Relaxed));
        name.is_some_and(|name| self.doorbell.ring(name))
    }

    fn earn_fastbox(&mut self, peer: Rank) {
        let Some(outlet) = self.outlet(peer).filter(|outlet| outlet.until_fastbox != 0) else { return };
        outlet.until_fastbox -= 1;
        if outlet.until_fastbox != 0 {
            return;
        }
        let place = outlet.place;
        let control = self.segment.control(place);
        let index = control.fastboxes_taken.0.fetch_add(1, Relaxed) as usize;
        if index < self.segment.plan.fastboxes {
            control.senders.0[index].store(self.place + 1, Relaxed);
            control.fastboxes_open.0.fetch_or(1 << index, Release);
            let fastbox = fastbox::Sender::new(self.segment.fastbox(place, index));
            self.outlet(peer).expect("it was there above").fastbox = Some(fastbox);
        }
    }

    #[inline(always)]
    pub fn poll_into(&mut self, inbox: &mut (impl Inbox + ?Sized)) -> bool {
        let mut active = false;
        if self.has_other_news() {
            active = self.poll_other_news(inbox);
        }
        for Inlet { fastbox, sender } in &mut self.inlets {
            for _ in 0..BATCH {
                let Some(len) = fastbox.peek() else { break };
                active = true;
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
        active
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
                    (Some(&sender), Ok((header, payload))) => drop(inbox.packet(sender, &header, payload)),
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
        let given_up = self.outlet(sender).and_then(|outlet| outlet.abandoned);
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

    fn connect(&mut self, _peer: Rank) -> Result<Link> {
        Ok(Link::Ready)
    }

    fn send(&mut self, peer: Rank, header: &Header, payload: Payload<'_>) -> Posted {
        self.earn_fastbox(peer);
        let Some(outlet) = self.outlet(peer) else { return Posted::Full };
        let place = outlet.place;
        let sent = match &mut outlet.fastbox {
            Some(fastbox) => fastbox.push(header, payload),
            None => self.segment.postbox(place).push(self.place, header, payload),
        };
        // A full mailbox is urgent too: its owner may be away.
        let control = self.segment.control(place);
        let tripped = if sent && !header.is_urgent() { alarm::trip } else { alarm::trip_urgently };
        if tripped(&control.alarm.0) {
            self.ring(peer);
        }
        if sent { Posted::Sent } else { Posted::Full }
    }

    fn poll(&mut self, inbox: &mut dyn Inbox) -> bool {
        self.poll_into(inbox)
    }

    fn abandon(&mut self, peer: Rank) {
        self.inlets.retain(|inlet| inlet.sender != peer);
        if let Some(outlet) = self.outlet(peer) {
            outlet.abandoned.get_or_insert_with(Instant::now);
        }
    }

    fn nudge(&mut self, peer: Rank) {
        if self.outlet(peer).is_some_and(|outlet| alarm::trip_urgently(&outlet.control.alarm.0)) {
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
        let head = self.postbox.head(self.head);
        if matches!(head, Head::Ready(_))
            || self.control.fastboxes_open.0.load(Relaxed) != self.fastboxes_seen
            || self.inlets.iter().any(|inlet| inlet.fastbox.peek().is_some())
        {
            // The second look is owed from when we do fall asleep.
            alarm::set(&self.control.alarm.0, alarm::FOR_URGENT);
            Sleep::NotYet
        } else if head != Head::Empty || (changed && wake == Wake::Any) {
            Sleep::AtMost(SECOND_LOOK)
        } else {
            Sleep::AtMost(LONGEST_SLEEP)
        }
    }
}
