//! Those whom a device may talk with, where they are known before they call.
#![forbid(unsafe_code)]

use std::sync::Arc;

use netmod_launch::job::Job;
use netmod_proto::{Rank, Result};

use crate::fabric::greeting::{Greeting, Membership, Unwelcome};
use crate::fabric::lookup::AddressLookup;
use crate::guests::Guestbook;

pub enum Callers {
    /// The ranks of a job, which publish their addresses.
    Job(Arc<Job>, AddressLookup),
    /// Processes of other jobs.
    Guests(Guestbook),
}

impl Callers {
    /// The ranks of `job`, which publish their addresses under `key`.
    pub fn of_job(job: &Arc<Job>, key: &str) -> Self {
        Self::Job(job.clone(), AddressLookup::new(job.clone(), key))
    }

    /// What `peer` calls this process, and what it asks of a greeting.
    pub fn known_to(&self, peer: Rank) -> Result<(Rank, Membership)> {
        match self {
            Self::Job(job, _) => Ok((job.rank(), Membership::of(job))),
            Self::Guests(book) => book.contact(peer).map(|it| (it.rank, Membership::by_secret(it.secret))),
        }
    }

    /// What a caller must have in common with us.
    pub fn own_membership(&self) -> Membership {
        match self {
            Self::Job(job, _) => Membership::of(job),
            Self::Guests(book) => Membership::by_secret(book.secret),
        }
    }

    /// The rank of a caller whose greeting has been believed.
    pub fn identify(&self, greeting: &Greeting<'_>) -> Result<Rank, Unwelcome> {
        let is_known = match self {
            Self::Job(job, _) => greeting.sender.0 < job.size(),
            // The rank of a guest that has left may be another's by now.
            Self::Guests(book) => book.contact(greeting.sender).is_ok_and(|contact| {
                // On `ofi` a provider's name comes first.
                contact.address.splitn(2, |&byte| byte == b' ').last() == Some(greeting.address)
            }),
        };
        if is_known { Ok(greeting.sender) } else { Err(Unwelcome::Rank(greeting.sender)) }
    }

    /// The questions to the launcher, if there is one.
    #[inline]
    pub fn lookup(&mut self) -> Option<&mut AddressLookup> {
        if let Self::Job(_, lookup) = self { Some(lookup) } else { None }
    }
}
