//! Opening the best provider that will open, and finding out who should match on it.

use std::net::SocketAddr;
use std::sync::Arc;

use netmod_launch::job::Job;
use netmod_proto::device::{Description, Device, TagLayout};
use netmod_proto::settings::Matching;
use netmod_proto::{Error, ErrorKind, Result};

use crate::callers::Callers;
use crate::connected::{Connections, Dialer, Directory};
use crate::datagram::Greeter;
use crate::fabric::network::Network;
use crate::fabric::provider::{self, Candidate, Capacity};
use crate::fabric::raw::{AddressVector, Destination, Domain, Endpoint, EndpointType, Info, Listener, Operations};
use crate::fabric::strangers::Strangers;
use crate::fabric::tag::Tags;
use crate::fabric::traffic::Traffic;
use crate::fabric::{Preference, leftovers, trial};
use crate::guests::Guestbook;

const OFI_MSG_IS_TCP: &str = "ofi-msg runs over TCP, even on a network with RDMA, because no card's provider has tagged \
                              messages on connected endpoints; ofi uses such cards";

/// What a device is to be opened for.
pub struct Wanted {
    /// Which of the two devices.
    pub endpoint: EndpointType,
    /// Where its sockets listen.
    pub address: SocketAddr,
    /// Which cards suit it.
    pub preference: Preference,
    /// `NEMESIA_MATCHING`.
    pub matching: Matching,
    /// The size of the job.
    pub ranks: u32,
    /// How messages name this process.
    pub own_name: String,
    /// The providers to try, in order; with `None`, all.
    pub providers: Option<Vec<String>>,
}

enum Listening {
    Datagram(AddressVector),
    Connected(Listener),
}

impl Listening {
    fn into_device(self, callers: Callers, traffic: Traffic, description: Description) -> Result<Box<dyn Device>> {
        match self {
            Self::Datagram(table) => Network::boxed(Greeter::new(callers, table, &traffic)?, traffic, description),
            Self::Connected(listener) => {
                Network::boxed(Connections::new(listener, Directory::Known(callers)), traffic, description)
            }
        }
    }
}

/// An open provider that is not yet a device.
pub struct Opened {
    listening: Listening,
    traffic: Traffic,
    /// What it is, and who this rank would have match.
    pub description: Description,
    /// What it can carry.
    pub capacity: Capacity,
    /// Its name, and those of the providers that could be tried after it.
    pub remaining: Vec<String>,
    /// Why each better provider did not open.
    pub failures: Vec<String>,
}

impl Wanted {
    /// A device at `address` that belongs to no job, and matches by itself.
    pub fn alone(endpoint: EndpointType, address: SocketAddr) -> Self {
        let (preference, own_name) = (Preference::new(address.ip(), None, 0), address.to_string());
        Self { endpoint, address, preference, matching: Matching::Own, ranks: 1, own_name, providers: None }
    }

    /// The providers that could serve, the best first.
    pub fn candidates(&self) -> Result<Vec<Candidate>> {
        let mut candidates = leftovers::note(|| provider::candidates(self.endpoint, self.address, &self.preference))?;
        if let Some(names) = &self.providers {
            candidates.retain(|candidate| names.contains(&candidate.name));
            candidates.sort_by_key(|candidate| names.iter().position(|name| *name == candidate.name));
        }
        Ok(candidates)
    }

    /// Opens the first candidate that will, on the first of its cards that will.
    pub fn open(&self) -> Result<Opened> {
        let candidates = self.candidates()?;
        let (names, mut failures) = (Vec::from_iter(candidates.iter().map(|it| it.name.clone())), Vec::new());
        for (at, mut candidate) in candidates.into_iter().enumerate() {
            for offer in std::mem::take(&mut candidate.offers) {
                let what = format!("{} on {}", candidate.name, offer.card());
                match leftovers::note(|| self.open_offer(&candidate, offer)) {
                    Ok(opened) => return Ok(Opened { remaining: names[at..].to_vec(), failures, ..opened }),
                    Err(cause) if cause.kind() == ErrorKind::Settings => return Err(cause),
                    Err(cause) => failures.push(format!("{what} did not open: {cause}")),
                }
            }
        }
        Err(Error::new(ErrorKind::Device, if failures.is_empty() { self.no_provider() } else { failures.join("; ") }))
    }

    fn no_provider(&self) -> String {
        let narrowed =
            std::env::var("FI_PROVIDER").map(|names| format!(" among FI_PROVIDER={names}")).unwrap_or_default();
        let kind = if self.endpoint == EndpointType::Datagram { "FI_EP_RDM" } else { "FI_EP_MSG" };
        format!(
            "no libfabric provider{narrowed} has tagged messages on {kind} at {}; \
             with FI_PROVIDER unset, `nemesia info` lists those that do",
            self.address.ip()
        )
    }

    /// Whether the provider should match if it can, and why.
    fn wish(&self, candidate: &Candidate) -> (bool, String) {
        let name = &candidate.name;
        match self.matching {
            _ if self.endpoint == EndpointType::Connected => (false, "ofi-msg always matches by itself".into()),
            Matching::Provider | Matching::Own => {
                (self.matching == Matching::Provider, format!("NEMESIA_MATCHING={}", self.matching))
            }
            _ if candidate.is_over_sockets => {
                (false, format!("{name} runs over sockets, where gathering small messages is faster"))
            }
            _ if provider::matches_in_software(name) => {
                (false, format!("{name} matches in software, and copies as we do"))
            }
            _ => (true, format!("{name} matches in the card or its driver")),
        }
    }

    fn open_offer(&self, candidate: &Candidate, offer: Info) -> Result<Opened> {
        if let Some(reason) = provider::refusal(&candidate.name) {
            return Err(Error::new(ErrorKind::Device, reason));
        }
        let (name, card, (mut provider_matches, mut reason)) =
            (&candidate.name, offer.card().into(), self.wish(candidate));
        let mut ready = None;
        if provider_matches {
            match self.open_for_matching(&offer)? {
                Ok(opened) => ready = Some(opened),
                Err(fault) if self.matching == Matching::Provider => {
                    let message =
                        format_args!("NEMESIA_MATCHING=provider, but {name} cannot match: {fault}; set auto or own");
                    return Err(Error::new(ErrorKind::Settings, message));
                }
                Err(fault) => (provider_matches, reason) = (false, format!("{name} cannot match: {fault}")),
            }
        }
        let (listening, receiver, domain) = ready.map_or_else(|| open_endpoint(offer), Ok)?;
        let notes = [
            (self.endpoint == EndpointType::Connected && candidate.is_over_sockets).then(|| OFI_MSG_IS_TCP.into()),
            candidate
                .is_unnamed
                .then(|| format!("NEMESIA_IFACE names no card of {name}, and no other provider opened")),
        ];
        let notes = notes.into_iter().flatten().collect();
        Ok(Opened {
            listening,
            capacity: Capacity::of(&domain.info),
            traffic: Traffic::new(domain, receiver, Strangers::new(self.own_name.clone()))?,
            description: Description { provider: name.clone(), card, provider_matches, reason, notes },
            remaining: Vec::new(),
            failures: Vec::new(),
        })
    }

    /// The inner error says why the provider cannot match.
    fn open_for_matching(&self, offer: &Info) -> Result<Result<(Listening, Endpoint, Domain), String>> {
        let Some(offer) = offer.for_matching()? else {
            return Ok(Err("it has no completion data, or no receives that name their source".into()));
        };
        let capacity @ Capacity { tag_bits, data_bits, .. } = Capacity::of(&offer);
        if layout(capacity, self.ranks).is_none() {
            return Ok(Err(format!(
                "{tag_bits} tag bits and {data_bits} of data are too few for {} ranks",
                self.ranks
            )));
        }
        if !offer.has_unstructured_tags() {
            return Ok(Err("its receives can ignore only whole fields of a tag".into()));
        }
        // Declared first, so that it is dropped after the endpoint.
        let mut operations = Operations::default();
        let (listening, endpoint, domain) = open_endpoint(offer)?;
        if let Listening::Datagram(table) = &listening
            && !provider::is_plain_tcp(domain.info.provider())
        {
            let ourselves = Destination { address: table.insert(&endpoint.name()?)?, endpoint: endpoint.clone() };
            if let Err(fault) = trial::run(&domain, ourselves, &mut operations) {
                return Ok(Err(fault));
            }
        }
        Ok(Ok((listening, endpoint, domain)))
    }
}

fn open_endpoint(offer: Info) -> Result<(Listening, Endpoint, Domain)> {
    let is_trusted = provider::is_polled_tcp(offer.provider());
    let domain = Domain::open(offer, is_trusted)?;
    if domain.info.is_connected() {
        let listener = Listener::open(&domain)?;
        let receiver = listener.receiver().clone();
        return Ok((Listening::Connected(listener), receiver, domain));
    }
    let (endpoint, table) = domain.datagram_endpoint()?;
    Ok((Listening::Datagram(table), endpoint, domain))
}

/// How a job of `ranks` ranks would lay its messages out; `None` if they do not fit.
pub(super) fn layout(capacity: Capacity, ranks: u32) -> Option<TagLayout> {
    TagLayout::new(Tags::new(capacity.tag_bits).message_bits(), capacity.data_bits, ranks)
}

impl Opened {
    /// Keeps to what the job has agreed on.
    pub fn adopt(mut self, capacity: Capacity, own_because: Option<String>) -> Self {
        self.capacity = capacity;
        if let Some(reason) = own_because.filter(|_| self.description.provider_matches) {
            (self.description.provider_matches, self.description.reason) = (false, reason);
        }
        self
    }

    /// What peers need to call it.
    pub fn address(&self) -> Result<Vec<u8>> {
        match &self.listening {
            Listening::Datagram(_) => Greeter::address_of(&self.traffic),
            Listening::Connected(listener) => Ok(listener.address().to_string().into_bytes()),
        }
    }

    /// The device of a rank of `job`, whose peers publish their [`address`](Self::address) under `key`.
    pub fn into_device(self, job: &Arc<Job>, key: &str) -> Result<Box<dyn Device>> {
        let Self { listening, mut traffic, mut description, capacity, failures, .. } = self;
        description.notes.extend(failures);
        let layout = layout(capacity, job.size()).filter(|_| description.provider_matches);
        description.provider_matches = layout.is_some();
        traffic.agree(capacity, layout)?;
        listening.into_device(Callers::of_job(job, key), traffic, description)
    }

    /// The device for processes of other jobs, and the book by which it knows them.
    pub fn into_guest_device(self) -> Result<(Box<dyn Device>, Guestbook)> {
        let book = Guestbook::new(self.address()?)?;
        let Self { listening, traffic, description, .. } = self;
        Ok((listening.into_device(Callers::Guests(book.clone()), traffic, description)?, book))
    }

    /// The `ofi-msg` device of a process in no job, which takes calls from those who know `secret`.
    pub fn into_listener(self, secret: [u8; 16]) -> Result<(Box<dyn Device>, Dialer)> {
        let Self { listening: Listening::Connected(listener), mut traffic, description, .. } = self else {
            unreachable!("only connected endpoints listen");
        };
        traffic.strangers = Strangers::new(listener.address().to_string());
        let dialer = Dialer::new(listener.address(), secret);
        let connections = Connections::new(listener, Directory::Open(dialer.clone()));
        Ok((Network::boxed(connections, traffic, description)?, dialer))
    }
}
