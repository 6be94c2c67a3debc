//! How the `ofi` device connects, on its one reliable datagram endpoint (`FI_EP_RDM`).
//!
//! Two ranks are connected once each has the other's greeting. Either may speak first, or both.
#![forbid(unsafe_code)]

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use netmod_proto::device::{Inbox, Sleep};
use netmod_proto::{Error, ErrorKind, Rank, Result};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::callers::Callers;
use crate::fabric::greeting::{Greeting, Unwelcome, printable};
use crate::fabric::lookup::{AddressLookup, Published};
use crate::fabric::network::{Connector, Disconnect};
use crate::fabric::raw::{AddressVector, Destination, socket_address};
use crate::fabric::traffic::{PeerAddress, PeerEvent, Traffic};
use crate::fabric::wait_set::SHORT_NAP;

/// The longest pause between two tries to greet a peer.
const MAX_RETRY_PAUSE: Duration = Duration::from_millis(250);

/// A greeting that the provider has not taken yet, as it does not until it has a connection of its own.
struct Unsent {
    peer: Rank,
    bytes: Vec<u8>,
    since: Instant,
    due: Instant,
}

/// Connects ranks by exchanging greetings.
pub struct Greeter {
    callers: Callers,
    table: AddressVector,
    name: Vec<u8>,
    /// The number in `table` of each peer that has been greeted, or is to be.
    known: FxHashMap<Rank, u64>,
    /// Peers that were abandoned, whose late frames are no news.
    abandoned: FxHashSet<Rank>,
    unsent: Vec<Unsent>,
}

impl Greeter {
    pub fn new(callers: Callers, table: AddressVector, traffic: &Traffic) -> Result<Self> {
        let (known, abandoned, unsent) = Default::default();
        Ok(Self { callers, table, name: traffic.receiver().name()?, known, abandoned, unsent })
    }

    /// What a rank publishes: its provider's name, a space, and its endpoint's address.
    pub fn address_of(traffic: &Traffic) -> Result<Vec<u8>> {
        Ok([traffic.domain.info.provider().as_bytes(), b" ", &traffic.receiver().name()?].concat())
    }

    /// Greets `peer` at what it `published`, unless it has greeted us meanwhile.
    fn call(&mut self, peer: Rank, published: Published, traffic: &mut Traffic) -> Result<()> {
        if self.known.contains_key(&peer) {
            return Ok(());
        }
        let unreachable = |why: String| Error::new(ErrorKind::Unreachable, why);
        let published = published?.ok_or_else(|| unreachable("it has no ofi in its NEMESIA_DEVICES".into()))?;
        let (mut parts, ours) = (published.splitn(2, |&byte| byte == b' '), traffic.domain.info.provider());
        match (parts.next().map(printable).unwrap_or_default(), parts.next()) {
            (theirs, Some(name)) if theirs == ours => self.greet(peer, name, traffic),
            (theirs, _) => Err(unreachable(format!(
                "it uses libfabric's provider {theirs} and this rank {ours}; name one for both in FI_PROVIDER"
            ))),
        }
    }

    fn destination(&self, peer: Rank, traffic: &Traffic) -> Destination {
        Destination { endpoint: traffic.receiver().clone(), address: self.known[&peer] }
    }

    fn greet(&mut self, peer: Rank, name: &[u8], traffic: &mut Traffic) -> Result<()> {
        let (sender, membership) = self.callers.known_to(peer)?;
        let greeting = Greeting { sender, credential: traffic.admit(peer)?, address: &self.name };
        if !self.known.contains_key(&peer) {
            self.known.insert(peer, self.table.insert(name)?);
        }
        let now = Instant::now();
        self.unsent.push(Unsent { peer, bytes: greeting.encode(&membership), since: now, due: now });
        self.retry(traffic);
        Ok(())
    }

    /// Each try at a peer that is gone costs a new socket, so tries grow rarer.
    fn retry(&mut self, traffic: &mut Traffic) {
        let (now, mut unsent) = (Instant::now(), std::mem::take(&mut self.unsent));
        unsent.retain_mut(|it| {
            if now < it.due {
                return true;
            }
            it.due = now + ((now - it.since) / 8).min(MAX_RETRY_PAUSE);
            !traffic.greet(it.peer, &self.destination(it.peer, traffic), &it.bytes)
        });
        self.unsent = unsent;
    }

    fn hear(&mut self, bytes: &[u8], traffic: &mut Traffic, inbox: &mut dyn Inbox) -> Result<(), Unwelcome> {
        let greeting = Greeting::check(bytes, &self.callers.own_membership())?;
        let (sender, Greeting { credential, address, .. }) = (self.callers.identify(&greeting)?, greeting);
        let earlier = traffic.route(sender).map(|route| route.credential);
        if earlier == Some(credential) {
            return Ok(());
        }
        // A new credential from a known peer means that it has forgotten us, and needs our greeting again.
        let needs_answer = earlier.is_some() || !self.known.contains_key(&sender);
        match if needs_answer { self.greet(sender, address, traffic) } else { Ok(()) } {
            Ok(()) => {
                traffic.set_route(sender, Some(PeerAddress { to: self.destination(sender, traffic), credential }));
                inbox.connected(sender);
            }
            Err(cause) => inbox.failed(sender, cause),
        }
        Ok(())
    }
}

impl Connector for Greeter {
    const NAME: &str = "ofi";
    const ANNOUNCES_CLOSE: bool = false;

    fn address(&self) -> Option<SocketAddr> {
        socket_address(&self.name)
    }

    fn dial(&mut self, peer: Rank, traffic: &mut Traffic) -> Result<()> {
        match &mut self.callers {
            _ if self.known.contains_key(&peer) => Ok(()),
            Callers::Job(_, lookup) => lookup.ask(peer),
            Callers::Guests(book) => {
                let address = book.contact(peer)?.address;
                self.call(peer, Ok(Some(address.into())), traffic)
            }
        }
    }

    #[inline]
    fn poll(&mut self, traffic: &mut Traffic, inbox: &mut dyn Inbox) -> bool {
        if !self.unsent.is_empty() {
            self.retry(traffic);
        }
        let mut any = !traffic.events.is_empty();
        while let Some((peer, published)) = self.callers.lookup().and_then(AddressLookup::next_answer) {
            self.call(peer, published, traffic).unwrap_or_else(|cause| inbox.failed(peer, cause));
            any = true;
        }
        while let Some(event) = traffic.events.pop_front() {
            match event {
                PeerEvent::Greeting(bytes) => {
                    self.hear(&bytes, traffic, inbox).unwrap_or_else(|reason| traffic.strangers.log(None, &reason));
                }
                PeerEvent::Stray(Some(rank)) if self.abandoned.contains(&rank) => {}
                PeerEvent::Stray(_) => traffic.strangers.log(None, &Unwelcome::Garbage),
                PeerEvent::Left(_) => {}
                PeerEvent::Lost(peer, cause) => inbox.failed(peer, cause),
            }
        }
        any
    }

    fn disconnect(&mut self, peer: Rank) -> Disconnect {
        self.unsent.retain(|it| it.peer != peer);
        self.callers.lookup().into_iter().for_each(|lookup| lookup.forget(peer));
        self.abandoned.extend(self.known.remove(&peer).map(|_| peer));
        Disconnect::Draining
    }

    fn prepare_sleep(&mut self, _: &Traffic) -> Sleep {
        let next = self.unsent.iter().map(|it| it.due.saturating_duration_since(Instant::now())).min();
        let next = self.callers.lookup().filter(|lookup| lookup.is_waiting()).map(|_| SHORT_NAP).or(next);
        next.map_or(Sleep::UntilWoken, |pause| Sleep::AtMost(pause.max(SHORT_NAP)))
    }
}
