//! Who may be called, and who may call.

use std::net::SocketAddr;

use netmod_proto::{Error, ErrorKind, Rank, Result};

use super::dialer::Dialer;
use crate::callers::Callers;
use crate::fabric::greeting::{Greeting, Membership, Unwelcome};
use crate::fabric::lookup::AddressLookup;

/// Where a peer listens, and what it asks of a caller.
pub type Found = (SocketAddr, Membership);

/// Those whom a device may talk with. Their addresses are text.
pub enum Directory {
    Known(Callers),
    /// Anyone who knows the secret.
    Open(Dialer),
}

impl Directory {
    /// What `peer` calls this process.
    pub fn own_rank(&self, peer: Rank) -> Result<Rank> {
        match self {
            Self::Known(callers) => Ok(callers.known_to(peer)?.0),
            Self::Open(_) => Ok(Rank(0)),
        }
    }

    /// Whether our call is the one to take, when `peer` calls at the same time.
    pub fn has_precedence(&self, peer: Rank) -> bool {
        match self {
            Self::Known(Callers::Guests(book)) => book.contact(peer).is_ok_and(|contact| !contact.has_precedence),
            _ => self.own_rank(peer).is_ok_and(|own| own < peer),
        }
    }

    /// What a caller must have in common with us.
    pub fn own_membership(&self) -> Membership {
        match self {
            Self::Known(callers) => callers.own_membership(),
            Self::Open(dialer) => Membership::by_secret(dialer.own().secret),
        }
    }

    /// Finds `peer`. With `None`, that takes the launcher, and [`next_found`](Self::next_found) answers.
    pub fn find(&mut self, peer: Rank) -> Result<Option<Found>> {
        if !matches!(self, Self::Known(Callers::Guests(_))) && peer == self.own_rank(peer)? {
            return Err(unreachable("ofi-msg does not connect a rank to itself; add self to NEMESIA_DEVICES"));
        }
        match self {
            Self::Known(Callers::Job(_, lookup)) => lookup.ask(peer).map(|()| None),
            Self::Known(Callers::Guests(book)) => {
                let contact = book.contact(peer)?;
                let address = parse_address(&contact.address).ok_or_else(|| unreachable("its address is malformed"))?;
                Ok(Some((address, Membership::by_secret(contact.secret))))
            }
            Self::Open(dialer) => {
                let contact = dialer.contact(peer).ok_or_else(|| unreachable("no address was given for it"))?;
                Ok(Some((contact.address, Membership::by_secret(contact.secret))))
            }
        }
    }

    /// The launcher's next answer.
    pub fn next_found(&mut self) -> Option<(Rank, Result<Found>)> {
        let (peer, published) = self.lookup()?.next_answer()?;
        let address = published.and_then(|published| {
            published
                .as_deref()
                .and_then(parse_address)
                .ok_or_else(|| unreachable("it has no ofi-msg in its NEMESIA_DEVICES"))
        });
        Some((peer, address.map(|address| (address, self.own_membership()))))
    }

    /// The questions to the launcher, if there is one.
    pub fn lookup(&mut self) -> Option<&mut AddressLookup> {
        if let Self::Known(callers) = self { callers.lookup() } else { None }
    }

    /// The rank of a caller whose greeting has been believed.
    pub fn identify(&self, greeting: &Greeting<'_>) -> Result<Rank, Unwelcome> {
        match self {
            Self::Known(Callers::Job(job, _)) if greeting.sender == job.rank() => Err(Unwelcome::Rank(greeting.sender)),
            Self::Known(callers) => callers.identify(greeting),
            Self::Open(dialer) => {
                Ok(dialer.introduce(parse_address(greeting.address).ok_or(Unwelcome::Garbage)?, dialer.own().secret))
            }
        }
    }
}

fn unreachable(why: &str) -> Error {
    Error::new(ErrorKind::Unreachable, why)
}

fn parse_address(text: &[u8]) -> Option<SocketAddr> {
    str::from_utf8(text).ok()?.parse().ok()
}
