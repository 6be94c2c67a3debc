//! What goes wrong in a communicator, and how its members learn of it: deaths, revocation, mismatched collectives, and
//! the agreement by which survivors go on.
//!
//! All of it is one packet handler, so it works while the program computes. It ends an operation by cancelling it. Calls
//! come here only when their communicator's `Mark` is set, or when they have waited for long.

#![forbid(unsafe_code)]

mod agreement;
mod audit;
mod collectives;
#[doc(hidden)]
pub mod exercise;
mod failures;
pub(crate) mod mark;
mod mismatch;
mod notice;
mod revocation;
pub(crate) mod roster;
pub(crate) mod signature;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::AtomicU32;
use std::sync::{Arc, Weak};

use netmod::{Core, Engine, Handler, HandlerId, Kind, Malformed, Packet, Rank, VcEvent, VcState};

pub(crate) use agreement::{Decision, Vote};
pub(crate) use collectives::Setback;
use mismatch::Mismatch;
pub use mismatch::check_same_call;
use notice::Notice;
use roster::Roster;
pub use signature::{Form, Name};
use signature::{Signature, Tag};

use crate::Result;

const AGREEMENT: Kind = Kind(57);
const NOTICE: Kind = Kind(63);
/// How many notices are kept for a context whose communicator is yet to be made here, or is gone.
const EARLY_NOTICES: usize = 16;

/// A process's way to its [`FaultHandler`].
pub(crate) struct Survival {
    handler: HandlerId<FaultHandler>,
    /// How many collectives are under way. The engine's lock orders it.
    collectives: AtomicU32,
}

impl Survival {
    pub fn new(engine: &mut Engine) -> Result<Self> {
        Ok(Self {
            handler: engine.register([AGREEMENT, NOTICE], FaultHandler::default())?,
            collectives: AtomicU32::new(0),
        })
    }

    #[inline]
    pub fn with<T>(&self, engine: &mut Engine, action: impl FnOnce(&mut FaultHandler, &mut Core) -> T) -> T {
        engine.with_handler(self.handler, action)
    }
}

/// The handler.
#[derive(Default)]
pub(crate) struct FaultHandler {
    /// By the context that this process receives on. An entry stays until its context is used again.
    records: BTreeMap<u32, Record>,
    /// By context, each with its communicator's id.
    early: HashMap<u32, Vec<(u64, Notice)>>,
    agreements: agreement::Agreements,
    revocations: revocation::Revocations,
    inquiries: collectives::Inquiries,
    idle_tests: audit::IdleTests,
}

/// What is known of one communicator.
#[derive(Default)]
struct Record {
    roster: Weak<Roster>,
    /// Members, in the order in which their deaths became known here.
    failed: Vec<u32>,
    /// How many of those the program has acknowledged.
    acknowledged: usize,
    agreements_begun: u64,
    /// The collectives under way that are requests.
    started: BTreeMap<Tag, Signature>,
    /// The latest few.
    mismatches: Vec<Mismatch>,
}

impl FaultHandler {
    /// Starts to watch a new communicator, and tells it what has happened to it already.
    pub fn register(&mut self, core: &mut Core, roster: &Arc<Roster>) {
        roster.mark.clear();
        self.records.insert(roster.context, Record { roster: Arc::downgrade(roster), ..Record::default() });
        self.learn_failures(core, roster);
        let early = self.early.remove(&roster.context).unwrap_or_default();
        for (_, notice) in early.into_iter().filter(|&(id, _)| id == roster.id) {
            self.take_news(core, roster, notice);
        }
    }

    fn roster_on(&self, context: u32) -> Option<Arc<Roster>> {
        self.records.get(&context)?.roster.upgrade()
    }

    fn record(&mut self, roster: &Roster) -> &mut Record {
        self.records.get_mut(&roster.context).expect("a roster is registered as it is made")
    }

    fn on_notice(&mut self, core: &mut Core, from: Rank, id: u64, context: u32, notice: Notice) {
        let roster = self.roster_on(context).filter(|roster| roster.id == id && roster.member_of(from).is_some());
        match (notice, &roster) {
            (Notice::Heard { passes_it_on }, _) => self.revocations.heard(core, id, from, passes_it_on),
            (Notice::Inquiry { tag, asker }, _) => self.take_inquiry(core, roster.as_deref(), (from, id, asker), tag),
            (Notice::Outside { tag }, Some(roster)) => self.give_up_on(core, roster, from, tag),
            (Notice::Outside { .. }, None) => {}
            (Notice::Revoked | Notice::Mismatch(_), Some(roster)) => self.take_news(core, roster, notice),
            (Notice::Revoked | Notice::Mismatch(_), None) => {
                let early = self.early.entry(context).or_default();
                if !early.contains(&(id, notice)) {
                    early.truncate(EARLY_NOTICES - 1);
                    early.insert(0, (id, notice));
                }
            }
        }
        if notice == Notice::Revoked {
            Notice::Heard { passes_it_on: roster.is_some() }.send(core, from, id, 0);
        }
    }

    fn take_news(&mut self, core: &mut Core, roster: &Arc<Roster>, notice: Notice) {
        match notice {
            Notice::Mismatch(mismatch) => self.take_mismatch(core, roster, mismatch),
            _ => self.revoke(core, roster),
        }
    }
}

impl Handler for FaultHandler {
    fn on_packet(&mut self, core: &mut Core, from: Rank, packet: Packet<'_>) -> Result<(), Malformed> {
        if packet.kind == AGREEMENT {
            return self.agreements.on_packet(core, from, packet);
        }
        let (context, notice) = Notice::read(&packet)?;
        self.on_notice(core, from, packet.bits, context, notice);
        Ok(())
    }

    fn on_vc_event(&mut self, core: &mut Core, peer: Rank, event: VcEvent) {
        if event == VcEvent::Connected || core.is_ending() {
            return;
        }
        self.agreements.lose(core, peer);
        self.revocations.lose(core, peer);
        self.inquiries.lose(peer);
        if event == VcEvent::Failed {
            for roster in Vec::from_iter(self.records.values().filter_map(|record| record.roster.upgrade())) {
                self.add_failures(core, &roster, roster.member_of(peer));
            }
        }
    }
}

/// Sends a packet, unless the connection is closing: nothing may follow a close.
fn send(core: &mut Core, peer: Rank, packet: Packet<'_>) {
    if !core.is_ending() && core.vc_state(peer) != VcState::Closing {
        core.send_packet(peer, packet);
    }
}
