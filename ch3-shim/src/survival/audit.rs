//! Finding mismatched collectives by the messages that they leave waiting.
//!
//! A right program never pays for it on its way: the messages are read only once a wait has grown long, now and then
//! after a collective, and as the process finalizes.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::Ordering::Relaxed;

use netmod::{Core, Engine, Envelope, Pending, Rank};

use super::mark::Mark;
use super::mismatch::{Mismatch, NOT_RECEIVED, Party};
use super::roster::{Roster, Traffic};
use super::signature::{FORM_FIELD, Form, Signature, TAG_FIELDS, Tag};
use super::{FaultHandler, Survival};
use crate::{Error, envelope};

/// One audit reads no more messages than this, so that a deep queue does not slow each wait down.
const MOST_MESSAGES: usize = 4096;
/// So many tests in a row that find nothing new count as a long wait, and so does each doubling of that.
const IDLE_TESTS: u32 = 64;

/// Counts the tests since the engine last changed.
#[derive(Default)]
pub struct IdleTests {
    tested_at: u64,
    count: u32,
}

impl Survival {
    /// To be called by a wait that has grown long.
    #[cold]
    pub fn audit(&self, engine: &mut Engine) {
        if self.is_worth_an_audit(engine) {
            self.with(engine, FaultHandler::audit);
        }
    }

    /// To be called by each call that tests.
    #[inline]
    pub fn count_test(&self, engine: &mut Engine) {
        if self.is_worth_an_audit(engine) {
            self.with(engine, FaultHandler::count_test);
        }
    }

    /// The mismatch that some message shows, once all collectives are over.
    pub fn leftover(&self, engine: &mut Engine) -> Option<Error> {
        self.with(engine, |handler, core| {
            handler.waiting(core).into_iter().find_map(|(context, message)| {
                let roster = handler.roster_on(context).filter(|roster| !roster.mark.is_set())?;
                Some(handler.as_leftover(core, &roster, message)?.error(&roster))
            })
        })
    }

    #[inline]
    fn is_worth_an_audit(&self, engine: &Engine) -> bool {
        self.collectives.load(Relaxed) != 0 && engine.unexpected_count() != 0
    }
}

impl FaultHandler {
    #[inline(never)]
    fn count_test(&mut self, core: &mut Core) {
        let IdleTests { tested_at, count } = &mut self.idle_tests;
        let is_idle = std::mem::replace(tested_at, core.changes()) == core.changes();
        *count = if is_idle { count.wrapping_add(1) } else { 0 };
        if *count >= IDLE_TESTS && count.is_power_of_two() {
            self.audit(core);
        }
    }

    /// The messages of collectives that wait for a receive, each with its communicator's context.
    fn waiting(&self, core: &Core) -> Vec<(u32, Envelope)> {
        let messages = core.pending().filter_map(|pending| match pending {
            Pending::Unexpected { source, bits, len } => {
                Some((envelope::split(bits).0, Envelope { source, bits, len }))
            }
            _ => None,
        });
        messages.take(MOST_MESSAGES).filter(|(context, _)| context % 2 == 1).map(|(odd, it)| (odd - 1, it)).collect()
    }

    fn audit(&mut self, core: &mut Core) {
        let mut awaited = HashMap::new();
        for (context, message) in self.waiting(core) {
            let Some(roster) = self.roster_on(context).filter(|it| !it.mark.has(Mark::REVOKED | Mark::FAILED)) else {
                continue;
            };
            let awaited = awaited.entry(context).or_insert_with(|| roster.awaited_senders(core));
            let mismatch = (self.as_conflict(&roster, message))
                .or_else(|| self.as_leftover(core, &roster, message).filter(|_| roster.ledger.is_inside()))
                .or_else(|| roster.as_skipped(message).filter(|_| awaited.contains(&message.source)));
            let is_known =
                |handler: &mut Self, tag| handler.record(&roster).mismatches.iter().any(|it| it.fails == tag);
            if let Some(mismatch) = mismatch.filter(|mismatch| !is_known(self, mismatch.fails)) {
                self.broadcast_mismatch(core, &roster, mismatch);
            }
        }
    }

    /// The mismatch that the oldest message of a blocking collective shows, if that collective is over.
    pub(super) fn oldest_leftover(&mut self, core: &mut Core, roster: &Roster) -> Option<Mismatch> {
        if roster.size() == 1 || roster.mark.has(Mark::REVOKED | Mark::FAILED) {
            return None;
        }
        let oldest = core.probe(roster.pattern(Traffic::Collective, Form::Blocking as u64, FORM_FIELD))?;
        self.as_leftover(core, roster, oldest)
    }

    /// A message for a collective that this process is in, from another call.
    fn as_conflict(&mut self, roster: &Roster, message: Envelope) -> Option<Mismatch> {
        let sender = roster.sender_of(message)?;
        let signature = self.under_way(roster, sender.tag).filter(|ours| ours.bits() != sender.signature.bits())?;
        Some(roster.mismatch(sender.tag, (sender.tag, signature), sender, message))
    }

    /// A message for a blocking collective that this process has left. One that a known mismatch explains is dropped.
    fn as_leftover(&mut self, core: &mut Core, roster: &Roster, message: Envelope) -> Option<Mismatch> {
        let (sender, latest) = (roster.sender_of(message)?, roster.ledger.latest());
        let age = sender.tag.age(latest).filter(|_| sender.tag.form() == Form::Blocking)?;
        if age == 0 && roster.ledger.is_inside() {
            return None;
        }
        if self.record(roster).mismatches.iter().any(|known| known.spoils(sender.tag)) {
            core.discard_arrived(roster.pattern(Traffic::Collective, sender.tag.0, TAG_FIELDS));
            return None;
        }
        let signature = roster.ledger.signature(latest - age).unwrap_or(Signature::FORGOTTEN);
        Some(roster.mismatch(Tag::new(Form::Blocking, latest), (sender.tag, signature), sender, message))
    }
}

impl Roster {
    /// The processes from which the blocking collective under way lacks a message.
    fn awaited_senders(&self, core: &Core) -> HashSet<Rank> {
        let tag = Tag::new(Form::Blocking, self.ledger.latest());
        let mut unmatched = self.unmatched(core, Traffic::Collective);
        unmatched.retain(|it| it.is_receive && Tag::of_message(it.bits) == Some(tag));
        unmatched.iter().filter_map(|receive| receive.peer).collect()
    }

    /// A message for a later blocking collective. From an awaited sender, it shows that nothing more will come.
    fn as_skipped(&self, message: Envelope) -> Option<Mismatch> {
        let (sender, latest) = (self.sender_of(message)?, self.ledger.latest());
        let (tag, signature) = (Tag::new(Form::Blocking, latest), self.ledger.signature(latest)?);
        let is_later = sender.tag.form() == Form::Blocking && sender.tag.age(latest).is_none();
        is_later.then(|| self.mismatch(tag, (tag, signature), sender, message))
    }

    fn mismatch(&self, fails: Tag, (tag, signature): (Tag, Signature), sender: Party, message: Envelope) -> Mismatch {
        let witness = Party { member: self.me.into(), tag, signature };
        Mismatch { fails, witness, sender, sent: message.len as u64, room: NOT_RECEIVED }
    }
}
