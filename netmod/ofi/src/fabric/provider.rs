//! What is known of libfabric's providers, and the order in which a device tries them.
#![forbid(unsafe_code)]

use std::net::SocketAddr;

use netmod_proto::Result;
use serde::{Deserialize, Serialize};

use super::cards::{Card, Preference};
use super::raw::{EndpointType, Info};
use super::tag;

/// The providers that run over the kernel's sockets, the fastest first. `psm3` does where it finds no card.
const OVER_SOCKETS: [&str; 7] = ["tcp", "net", "tcp;ofi_rxm", "net;ofi_rxm", "psm3", "sockets", "udp;ofi_rxd"];
/// These reach no other host, and the `shm` device serves this one.
const WITHIN_HOST: [&str; 2] = ["shm", "sm2"];

/// The default size of `rxm`'s buffers, in bytes. No provider that we use has a lower limit on a message.
const RXM_BUFFER: usize = 16 << 10;
/// No message is longer than this, which keeps clear of the 32-bit lengths in some cards and their libraries.
const LONGEST: usize = 1 << 30;

/// Whether `provider` is libfabric's own over TCP, with no other on top.
pub fn is_plain_tcp(provider: &str) -> bool {
    matches!(provider, "tcp" | "net")
}

/// Whether `provider` takes calls on a TCP socket, and acts only when it is polled.
///
/// These are also the only ones whose wait descriptor is trusted. That of `psm2` and `psm3` stays silent until they are
/// polled, `opx` has none, and the others' are untested.
pub fn is_polled_tcp(provider: &str) -> bool {
    is_plain_tcp(provider.trim_end_matches(";ofi_rxm"))
}

/// Whether a provider that drives a card still matches by searching and copying, as we do: `efa`, and the layers that
/// add tags to providers without them.
pub fn matches_in_software(provider: &str) -> bool {
    provider == "efa" || provider.contains(";ofi_")
}

/// Why `provider` is not used although it offers all that we need, if it is not.
pub fn refusal(provider: &str) -> Option<&'static str> {
    (provider == "sockets").then_some(
        "Nemesia refuses it, because it can deliver a send and never complete it, which hangs the job; \
         unset FI_PROVIDER to use TCP through another provider",
    )
}

/// What a provider can carry. All ranks keep to the least that any has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Capacity {
    /// The bits of a tag.
    pub tag_bits: u32,
    /// The bits of completion data.
    pub data_bits: u32,
    /// The longest message, in bytes.
    pub longest: usize,
}

impl Capacity {
    /// What `offer` is trusted with. Over TCP, `rxm` crashes if a connection closes during a message that is longer than
    /// its buffers: in libfabric 1.17 one that goes by rendezvous, in 2.6 one that goes in segments.
    pub fn of(offer: &Info) -> Self {
        let is_rxm_over_tcp = is_polled_tcp(offer.provider()) && !is_plain_tcp(offer.provider());
        let longest = if is_rxm_over_tcp { RXM_BUFFER } else { offer.max_message().min(LONGEST) };
        Self { tag_bits: offer.tag_bits(), data_bits: offer.data_bits(), longest }
    }

    /// Whether it is enough for this device, and no more than a tag can hold.
    pub fn is_usable(self) -> bool {
        (tag::FEWEST_BITS..=u64::BITS).contains(&self.tag_bits) && self.longest > 0
    }

    /// What both can carry.
    pub fn min(self, other: Self) -> Self {
        Self {
            tag_bits: self.tag_bits.min(other.tag_bits),
            data_bits: self.data_bits.min(other.data_bits),
            longest: self.longest.min(other.longest),
        }
    }
}

/// A provider that a device could use.
pub struct Candidate {
    /// Its name.
    pub name: String,
    /// Its offers, one for each card that this rank may use, in the order to try them.
    pub offers: Vec<Info>,
    /// Whether it runs over the kernel's sockets.
    pub is_over_sockets: bool,
    /// `NEMESIA_IFACE` names none of its cards, so it comes last.
    pub is_unnamed: bool,
}

impl Candidate {
    fn new(name: String, offers: Vec<Info>, preference: &Preference) -> Self {
        let base = name.split(';').next().unwrap_or_default();
        let is_emulated = |offer: &Info| match base {
            "psm3" => ["TCP-", "UDP-"].iter().any(|prefix| offer.fabric().starts_with(prefix)),
            "verbs" => ["rxe", "siw"].iter().any(|prefix| offer.card().starts_with(prefix)),
            _ => matches!(base, "tcp" | "net" | "sockets" | "udp"),
        };
        let cards = Vec::from_iter(offers.iter().map(Card::of));
        let is_unnamed = preference.is_bound() && preference.named_among(&cards).is_empty();
        let (is_over_sockets, order) = (offers.iter().any(is_emulated), preference.order(&cards));
        let mut offers = Vec::from_iter(offers.into_iter().map(Some));
        let offers = order.into_iter().filter_map(|at| offers[at].take()).collect();
        Self { name, offers, is_over_sockets, is_unnamed }
    }

    /// Lower is better. Providers that drive cards keep libfabric's order.
    fn place(&self, endpoint: EndpointType) -> (bool, Option<usize>) {
        // Where both exist, `net` is the newer code, which later took over the name `tcp`.
        let name = match (endpoint, self.name.as_str()) {
            (EndpointType::Connected, "net") => "tcp",
            (EndpointType::Connected, "tcp") => "net",
            (_, name) => name,
        };
        let among_sockets = OVER_SOCKETS.iter().position(|&known| known == name).unwrap_or(OVER_SOCKETS.len());
        (self.is_unnamed, self.is_over_sockets.then_some(among_sockets))
    }
}

/// The providers that can serve a device whose sockets use `address`, the best first. `FI_PROVIDER` narrows them.
pub fn candidates(endpoint: EndpointType, address: SocketAddr, preference: &Preference) -> Result<Vec<Candidate>> {
    let mut offers = Info::offers(endpoint, Some(address))?;
    offers.retain(Info::uses_ip);
    if endpoint == EndpointType::Datagram {
        let is_card = |offer: &Info| !OVER_SOCKETS.contains(&offer.provider()) && !is_polled_tcp(offer.provider());
        offers.extend(Info::offers(endpoint, None)?.into_iter().filter(|offer| !offer.uses_ip() || is_card(offer)));
    } else {
        // It offers a shared receive context, but cannot bind one to a completion queue.
        offers.retain(|offer| offer.provider() != "sockets");
    }
    offers.retain(|offer| {
        !WITHIN_HOST.contains(&offer.provider())
            && offer.tag_bits() >= tag::FEWEST_BITS
            && offer.max_message() >= RXM_BUFFER
    });
    let mut candidates = Vec::new();
    while let Some(name) = offers.first().map(|offer| offer.provider().to_owned()) {
        let own = offers.extract_if(.., |offer| offer.provider() == name).collect();
        candidates.push(Candidate::new(name, own, preference));
    }
    candidates.retain(|candidate| !candidate.offers.is_empty());
    candidates.sort_by_key(|candidate| candidate.place(endpoint));
    Ok(candidates)
}
