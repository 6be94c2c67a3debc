//! Opening a job's network device, so that all ranks end up with the same provider and the same way of matching.
#![forbid(unsafe_code)]

mod opening;
mod vote;

use std::io::Write;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use netmod_launch::interface::Interface;
use netmod_launch::job::Job;
use netmod_proto::device::{Description, Device};
use netmod_proto::settings::{DeviceKind, Matching, Settings};
use netmod_proto::{Error, ErrorKind, Rank, Result};
use serde::de::DeserializeOwned;

pub use self::opening::{Opened, Wanted};
use self::vote::{Ballot, Decision};
use crate::fabric::Preference;
use crate::fabric::raw::EndpointType;
use crate::guests::Guestbook;

fn wanted(kind: DeviceKind, address: IpAddr, settings: &Settings, local_index: usize) -> Wanted {
    let endpoint = if kind == DeviceKind::OfiMsg { EndpointType::Connected } else { EndpointType::Datagram };
    Wanted {
        preference: Preference::new(address, settings.iface.as_deref(), local_index),
        matching: settings.matching,
        ..Wanted::alone(endpoint, SocketAddr::new(address, 0))
    }
}

fn wanted_by(job: &Job, kind: DeviceKind, settings: &Settings) -> Result<Wanted> {
    Ok(wanted_at(job.interface(settings)?.address(), job, kind, settings))
}

fn wanted_at(address: IpAddr, job: &Job, kind: DeviceKind, settings: &Settings) -> Wanted {
    let local_index = job.local_ranks().iter().position(|&rank| rank == job.rank()).unwrap_or(0);
    let wanted = wanted(kind, address, settings, local_index);
    Wanted { ranks: job.size(), own_name: job.describe(job.rank()), ..wanted }
}

/// What the first rank of a small job would use here, as the network device `kind`. It opens the provider to find out.
pub fn plan(interface: &Interface, settings: &Settings, kind: DeviceKind) -> Result<Description> {
    let Opened { mut description, failures, .. } =
        Wanted { ranks: 2, ..wanted(kind, interface.address(), settings, 0) }.open()?;
    description.notes.extend(failures);
    Ok(description)
}

/// Opens the device and publishes its address, with no fence. Since ranks cannot agree so, it matches by itself.
pub fn open_unagreed(kind: DeviceKind, job: &Arc<Job>, settings: &Settings) -> Result<Box<dyn Device>> {
    let opened = Wanted { matching: Matching::Own, ..wanted_by(job, kind, settings)? }.open()?;
    job.publish(kind.name(), &opened.address()?)?;
    opened.into_device(job, kind.name())
}

/// Opens a further device `kind` at `address`, for processes of other jobs. It matches by itself.
pub fn open_for_guests(
    kind: DeviceKind,
    address: IpAddr,
    job: &Job,
    settings: &Settings,
) -> Result<(Box<dyn Device>, Guestbook)> {
    Wanted { matching: Matching::Own, ..wanted_at(address, job, kind, settings) }.open()?.into_guest_device()
}

/// Opens the network device `kind`, on the best provider that opens on every rank.
///
/// Every rank must call it. It ends with a fence, and if a provider fails on one rank, all get the same error.
pub fn open_agreed(kind: DeviceKind, job: &Arc<Job>, settings: &Settings) -> Result<Box<dyn Device>> {
    let (mut wanted, mut warnings) = (wanted_by(job, kind, settings)?, Vec::new());
    // Each further round has fewer providers to try.
    for round in 0.. {
        let key = format!("ofi.address.{round}");
        let opened = wanted.open().and_then(|opened| job.publish(&key, &opened.address()?).map(|()| opened));
        let ballot = opened.as_ref().map(|opened| ballot(kind, opened, settings)).map_err(ToString::to_string);
        match vote(job, round, &ballot, &mut warnings)? {
            Decision::Agreed { capacity, .. } if !capacity.is_usable() => {
                return Err(Error::new(ErrorKind::Malformed, format_args!("no provider carries {capacity:?}")));
            }
            Decision::Agreed { capacity, own_because } => {
                let mut opened = opened?.adopt(capacity, own_because);
                if let Some(warning) = warnings.first() {
                    let line = format!("nemesia: {warning}; the job uses {} instead\n", opened.description.provider);
                    // A closed standard error is no reason to stop.
                    let _ = std::io::stderr().write_all(line.as_bytes());
                    opened.failures = warnings;
                }
                return opened.into_device(job, &key);
            }
            Decision::Retry(providers) => wanted.providers = Some(providers),
            Decision::Failed(message) => return Err(opened.err().unwrap_or(Error::new(ErrorKind::Device, message))),
        }
    }
    unreachable!("the rounds end with the providers")
}

fn ballot(kind: DeviceKind, opened: &Opened, settings: &Settings) -> Ballot {
    let of_another_card = format!("{} on ", opened.description.provider);
    Ballot {
        device: kind.name().into(),
        providers: opened.remaining.clone(),
        failure: opened.failures.first().cloned().filter(|failure| !failure.starts_with(&of_another_card)),
        capacity: opened.capacity,
        provider_matches: opened.description.provider_matches,
        reason: opened.description.reason.clone(),
        is_set: settings.matching != Matching::Auto,
    }
}

/// Takes two fences. Rank 0 adds to `warnings` why a better provider is not used.
fn vote(job: &Job, round: u32, own: &Result<Ballot, String>, warnings: &mut Vec<String>) -> Result<Decision> {
    let [ballot_key, decision_key] = ["ballot", "decision"].map(|what| format!("ofi.{what}.{round}"));
    job.publish(&ballot_key, &serde_json::to_vec(own).expect("a ballot is plain data"))?;
    job.fence()?;
    if job.rank() == Rank(0) {
        let ballot_of = |rank| read(job, Rank(rank), &ballot_key).unwrap_or_else(|error| Err(error.to_string()));
        let ballots: Vec<Result<Ballot, String>> = (0..job.size()).map(ballot_of).collect();
        let failure = |(rank, ballot): (u32, &Result<Ballot, _>)| {
            let failure = ballot.as_ref().ok()?.failure.as_ref()?;
            Some(format!("{}: {failure}", job.describe(Rank(rank))))
        };
        warnings.extend((0..).zip(&ballots).find_map(failure));
        let decision = vote::decide(&ballots, |rank| job.describe(rank));
        if let (Decision::Retry(shared), Some(Ok(Ballot { providers, .. }))) = (&decision, ballots.first()) {
            let best = ballots.iter().flatten().map(|it| &it.providers[0]).find(|&name| !shared.contains(name));
            warnings.push(format!("not every rank has the provider {}", best.unwrap_or(&providers[0])));
        }
        job.publish(&decision_key, &serde_json::to_vec(&decision).expect("a decision is plain data"))?;
    }
    job.fence()?;
    read(job, Rank(0), &decision_key)
}

fn read<T: DeserializeOwned>(job: &Job, rank: Rank, key: &str) -> Result<T> {
    serde_json::from_slice(&job.lookup(rank, key)?).map_err(|cause| {
        Error::new(ErrorKind::Malformed, format_args!("rank {rank} published an unreadable {key}: {cause}"))
    })
}

/// Takes arbitrary bytes as the ranks' ballots, and then as a message under the layout that comes of them.
#[cfg(any(test, fuzzing))]
pub fn exercise(bytes: &[u8]) {
    use netmod_proto::device::{Stamp, TagAndData};

    let ballots: Vec<Result<Ballot, String>> = serde_json::from_slice(bytes).unwrap_or_default();
    let decision = serde_json::from_slice(bytes).unwrap_or_else(|_| vote::decide(&ballots, |rank| rank.to_string()));
    if let Decision::Agreed { capacity, .. } = decision
        && capacity.is_usable()
        && let Some(layout) = opening::layout(capacity, ballots.len() as u32)
    {
        let word = |at: usize| bytes.iter().skip(at).fold(0, |word: u64, &byte| word.rotate_left(7) ^ u64::from(byte));
        let stamp = layout.decode(word(0), TagAndData { tag: word(1), data: word(2) });
        assert!(stamp.and_then(|stamp| stamp.len).is_none_or(|len| len as usize <= Stamp::LONGEST));
    }
}
