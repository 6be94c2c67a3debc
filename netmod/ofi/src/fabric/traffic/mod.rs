//! The data path to and from peers, once a connector has found them: their state, and what each completion means.
#![forbid(unsafe_code)]

mod bulk;
mod pace;
mod packets;
mod tagged;
mod unexpected;

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use netmod_proto::device::{BulkToken, Inbox, Stamp, TagAndData, TagLayout, TagToken, Tagged};
use netmod_proto::{Error, ErrorKind, Rank, Result};
use rustc_hash::FxHashMap;

use super::frame::{Credential, Frame};
use super::pool::Pool;
use super::provider::{self, Capacity};
use super::raw::{Block, Destination, Domain, Done, Endpoint, Errno, Operations, Refusal, Registrar};
use super::strangers::Strangers;
use super::tag::Tags;

/// How many receives for frames are kept posted.
const FRAME_RECEIVES: usize = 16;
/// How many receives are posted at most, however many the provider would take. Most search them one by one.
const MAX_RECEIVES: usize = 2048;
/// How many sends of our own blocks and of bulk the provider may hold for one peer, so that one that does not read
/// cannot use up its queue.
const SENDS_PER_PEER: u32 = 16;
/// How many unexpected messages can be taken from the provider at a time, however full its queue is.
const MAX_CLAIMS: usize = 8;
/// How many blocks for sending are registered at the start.
const RESERVED_BLOCKS: usize = 4;
/// How long a closing device waits for the receives that it has cancelled.
const CANCEL_PATIENCE: Duration = Duration::from_millis(20);

/// How to reach a peer.
pub struct PeerAddress {
    /// Where to send.
    pub to: Destination,
    /// What the peer wants to be shown.
    pub credential: Credential,
}

#[derive(Default)]
struct Peer {
    /// What it must show us.
    key: u64,
    /// Its number in the address vector, once it has been greeted.
    source: Option<u64>,
    /// `None` until it is connected, and again once it has failed or left.
    route: Option<PeerAddress>,
    /// Packets that the provider does not have yet.
    open: Option<Frame>,
    /// A copy of a program's message that the provider does not have yet.
    copy: Option<(TagAndData, Block)>,
    transfers: bulk::Transfers,
    /// How many sends count against [`SENDS_PER_PEER`].
    sends: u32,
    /// How many of the program's messages are being sent.
    messages: usize,
    /// How many of its unexpected messages are claimed, and not yet reported.
    claims: u32,
    pace: pace::Pace,
}

/// What a poll found that is the connector's business.
pub enum PeerEvent {
    /// Bytes that may be a greeting.
    Greeting(Vec<u8>),
    /// A message that lacks the key of the rank that it claims to be from.
    Stray(Option<Rank>),
    /// A peer has closed its device in good order.
    Left(Rank),
    /// A peer cannot be talked to any more.
    Lost(Rank, Error),
}

/// What an operation is for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    ReceiveFrame,
    /// A frame, or a copy of a program's message.
    SendBlock,
    /// A piece of a bulk transfer, or the rest of one, from this offset on.
    ReceiveBulk(BulkToken, usize),
    SendBulk(BulkToken),
    /// A piece that nobody wants any more.
    Discard,
    /// A receive that the engine has lent, with room for this many bytes.
    ReceiveMessage(TagToken, usize),
    SendMessage(TagToken),
    /// A program's message that the provider has copied.
    Inject,
    /// A peek for unexpected messages.
    Search,
    /// An unexpected message from the peer that had this key, or from a stranger.
    ReceiveUnexpected(Option<(Rank, u64)>),
}

/// The data path. Its fields close in this order, and `operations` must be the last.
pub struct Traffic {
    peers: FxHashMap<Rank, Peer>,
    receiver: Endpoint,
    /// The provider.
    pub domain: Domain,
    pool: Pool,
    /// Completions that have been read, and not yet acted on.
    done: VecDeque<Done<Purpose>>,
    /// What the connector has yet to hear.
    pub events: VecDeque<PeerEvent>,
    /// Where unwelcome callers are logged.
    pub strangers: Strangers,
    /// The peers that may have an open frame or a copy.
    holding: Vec<Rank>,
    /// The peers that may have pieces of bulk to send, or receives for them to post.
    streaming: Vec<Rank>,
    /// Blocks that are to be posted for receiving frames.
    unposted: Vec<Block>,
    /// How many more receives can be posted for bulk and for the engine.
    receive_room: usize,
    /// The limit on any one message, in bytes.
    longest: usize,
    /// Frames have no tag on connected endpoints, where libfabric 2's `tcp` crashes on a tagged message that finds no
    /// receive.
    frames_are_tagged: bool,
    is_tcp: bool,
    tags: Tags,
    /// `None` unless the provider matches the program's messages.
    matching: Option<tagged::Matching>,
    search: unexpected::Search,
    /// When to take back the receives for discarding, if there are any.
    discard_until: Option<Instant>,
    polls: u64,
    operations: Operations<Purpose>,
}

impl Traffic {
    /// Starts receiving on `receiver`. It fails if no memory can be registered.
    pub fn new(domain: Domain, receiver: Endpoint, strangers: Strangers) -> Result<Self> {
        let (capacity, receives) = (Capacity::of(&domain.info), domain.info.max_receives().min(MAX_RECEIVES));
        let mut pool = Pool::new(Registrar::new(&domain, &receiver));
        let frames = (0..FRAME_RECEIVES.min(receives.div_ceil(2))).map(|_| pool.take(0));
        let unposted = frames.collect::<Result<Vec<_>>>()?;
        pool.reserve(RESERVED_BLOCKS, 0)?;
        let mut traffic = Self {
            peers: FxHashMap::default(),
            receiver,
            pool,
            done: VecDeque::new(),
            events: VecDeque::new(),
            strangers,
            holding: Vec::new(),
            streaming: Vec::new(),
            receive_room: receives - unposted.len(),
            unposted,
            longest: capacity.longest,
            frames_are_tagged: !domain.info.is_connected(),
            is_tcp: provider::is_polled_tcp(domain.info.provider()),
            tags: Tags::new(capacity.tag_bits),
            matching: None,
            search: Default::default(),
            discard_until: None,
            polls: 0,
            operations: Operations::default(),
            domain,
        };
        traffic.post_receives();
        Ok(traffic)
    }

    /// Keeps to what all ranks' providers can do, and with a `layout` lets the provider match. It comes before any send.
    pub fn agree(&mut self, capacity: Capacity, layout: Option<TagLayout>) -> Result<()> {
        (self.longest, self.tags) = (capacity.longest, Tags::new(capacity.tag_bits));
        layout.map_or(Ok(()), |layout| self.start_matching(layout))
    }

    /// The endpoint that receives are posted to.
    pub fn receiver(&self) -> &Endpoint {
        &self.receiver
    }

    /// Starts to believe messages from `peer`, and returns the credential that they must show.
    pub fn admit(&mut self, peer: Rank) -> Result<Credential> {
        let mut key = [0; 8];
        rustix::rand::getrandom(&mut key, rustix::rand::GetRandomFlags::empty())
            .map_err(Error::system("draw a key"))?;
        let fresh = Peer { key: u64::from_le_bytes(key), ..Default::default() };
        Ok(Credential { rank: peer, key: self.peers.entry(peer).or_insert(fresh).key })
    }

    /// Lets packets go to a peer that has been admitted, or with `None` stops them.
    pub fn set_route(&mut self, peer: Rank, route: Option<PeerAddress>) {
        if let Some(state) = self.peers.get_mut(&peer) {
            state.route = route;
            let held = [state.open.take().map(|frame| frame.0), state.copy.take().map(|(_, block)| block)];
            held.into_iter().flatten().for_each(|block| self.pool.put_back(block));
        }
    }

    /// The route to `peer`, if packets can go there.
    pub fn route(&self, peer: Rank) -> Option<&PeerAddress> {
        self.peers.get(&peer)?.route.as_ref()
    }

    /// Every peer that has been admitted.
    pub fn peers(&self) -> Vec<Rank> {
        self.peers.keys().copied().collect()
    }

    /// Stops sending to `peer`, and lets the connector know why.
    #[cold]
    fn lose(&mut self, peer: Rank, kind: ErrorKind, cause: impl std::fmt::Display) {
        self.set_route(peer, None);
        self.events.push_back(PeerEvent::Lost(peer, Error::new(kind, cause)));
    }

    /// This end can hear nobody any more.
    #[cold]
    fn lose_all(&mut self, cause: impl std::fmt::Display) {
        for peer in Vec::from_iter(self.peers.keys().copied().filter(|&peer| self.route(peer).is_some())) {
            self.lose(peer, ErrorKind::PeerFailed, format_args!("the provider cannot receive: {cause}"));
        }
    }

    /// Deals with an operation for `peer` that the provider did not take.
    #[cold]
    fn refused(&mut self, peer: Rank, block: Option<Block>, refusal: Refusal) {
        block.into_iter().for_each(|block| self.pool.put_back(block));
        if let Refusal::Broken(cause) = refusal {
            self.lose(peer, ErrorKind::PeerFailed, format_args!("the provider refuses an operation: {cause}"));
        }
    }

    /// Lets the provider make progress, and returns whether [`poll`](Self::poll) has anything to act on.
    #[inline]
    pub fn reap(&mut self) -> bool {
        // Receives are posted again here, and not as they complete, when the application is waiting.
        self.post_receives();
        self.read_completions()
    }

    #[inline]
    fn read_completions(&mut self) -> bool {
        if self.done.is_empty()
            && let Err(cause) = self.operations.reap(&self.domain, &mut self.done)
        {
            self.queue_failed(cause);
        }
        !self.done.is_empty()
    }

    #[cold]
    fn queue_failed(&mut self, cause: Errno) {
        if cause == Errno::OVERRUN {
            self.lose_all(cause);
        } else if self.matching.is_some() && !self.is_tcp {
            // It is nearly always for a peer that has died, so the other peers are not to be failed for it.
            self.strangers.log_lost_message(cause);
        }
    }

    /// Reports a bounded number of completions, and returns whether there were any.
    #[inline]
    pub fn poll(&mut self, inbox: &mut dyn Inbox) -> bool {
        self.polls += 1;
        let mut any = self.reap() && self.complete_all(inbox);
        if self.matching.is_some() && self.search.is_due(self.polls) {
            any |= self.drain_unexpected(inbox);
        }
        if self.is_streaming() {
            self.stream();
        }
        any
    }

    /// Returns whether there was more than a search that found nothing.
    #[inline]
    fn complete_all(&mut self, inbox: &mut dyn Inbox) -> bool {
        let mut any = false;
        while let Some(mut done) = self.done.pop_front() {
            any |= done.purpose != Purpose::Search || done.error.is_none();
            self.complete(&mut done, inbox);
            match (done.purpose, done.block) {
                (Purpose::ReceiveFrame, Some(block)) => self.unposted.push(block),
                (Purpose::Discard, _) | (_, None) => {}
                (_, Some(block)) => self.pool.put_back(block),
            }
        }
        any
    }

    #[inline]
    fn complete(&mut self, done: &mut Done<Purpose>, inbox: &mut dyn Inbox) {
        match done.purpose {
            Purpose::ReceiveFrame => return self.frame_arrived(done, inbox),
            Purpose::Search => return self.searched(done),
            Purpose::ReceiveUnexpected(from) => return self.unexpected_arrived(from, done, inbox),
            Purpose::ReceiveBulk(..) | Purpose::Discard | Purpose::ReceiveMessage(..) => self.receive_room += 1,
            _ => {}
        }
        let Some((peer, state)) = done.peer.and_then(|peer| Some((peer, self.peers.get_mut(&peer)?))) else { return };
        state.sends -= u32::from(matches!(done.purpose, Purpose::SendBlock | Purpose::SendBulk(_)));
        state.messages -= usize::from(matches!(done.purpose, Purpose::SendMessage(_) | Purpose::Inject));
        let key = state.key;
        match (done.purpose, done.error) {
            (Purpose::ReceiveMessage(token, room), _) => self.message_arrived((peer, key), token, room, done, inbox),
            (_, Some(cause)) => self.connection_broke(peer, cause),
            (Purpose::SendMessage(token), _) => inbox.tagged(peer, Tagged::Sent(token)),
            (Purpose::SendBulk(token), _) => self.piece_sent(peer, token, inbox),
            (Purpose::ReceiveBulk(token, offset), _) => self.piece_landed(peer, token, offset, done.len, inbox),
            _ => {}
        }
    }

    /// The stamp of a program's message, if it shows that it is from the peer that was given `key`.
    #[inline]
    fn stamp_of(&self, (peer, key): (Rank, u64), carried: TagAndData) -> Option<Stamp> {
        let (layout, carried) = (self.matching?.layout, self.tags.unwrap(carried));
        layout.decode(key, carried).filter(|_| layout.sender(carried) == peer)
    }

    #[cold]
    fn connection_broke(&mut self, peer: Rank, cause: impl std::fmt::Display) {
        self.lose(peer, ErrorKind::PeerFailed, format_args!("the connection broke: {cause}"));
    }

    /// Whether the provider still has something of ours to send, with or without what is for forgotten peers.
    pub fn is_sending(&self, with_forgotten: bool) -> bool {
        self.operations.is_sending(with_forgotten)
    }

    /// Whether the provider has bytes to move, as far as we can tell.
    pub fn is_transferring(&self) -> bool {
        self.operations
            .has(|purpose| !matches!(purpose, Purpose::ReceiveFrame | Purpose::ReceiveMessage(..) | Purpose::Search))
    }

    /// Whether the provider may still touch one of `peer`'s regions.
    pub fn holds_region_of(&self, peer: Rank) -> bool {
        self.operations.holds_region_of(peer)
    }

    /// Stops talking with `peer`, asks for its receives back, and reports nothing more about it.
    pub fn forget(&mut self, peer: Rank) {
        self.set_route(peer, None);
        let state = self.peers.remove(&peer);
        self.operations.cancel(&self.receiver, |owner, _| owner == Some(peer));
        self.operations.disown(peer);
        self.done.iter_mut().for_each(|done| done.peer = done.peer.filter(|&owner| owner != peer));
        self.events
            .retain(|event| !matches!(event, PeerEvent::Left(about) | PeerEvent::Lost(about, _) if *about == peer));
        if let Some(state) = state {
            self.search.write_off(state.claims);
            self.discard_transfers(state);
        }
    }
}

impl Drop for Traffic {
    /// Closing the endpoint is enough for TCP. A card's registrations close first, so it must let go of them before.
    fn drop(&mut self) {
        if self.is_tcp {
            return;
        }
        self.operations.cancel(&self.receiver, |_, _| true);
        let deadline = Instant::now() + CANCEL_PATIENCE;
        while self.operations.is_cancelling() && Instant::now() < deadline {
            let _ = self.operations.reap(&self.domain, &mut self.done);
        }
    }
}
