//! Rank 0's side of a wave. It alone decides what happens in an epoch: a wave of either kind, or the job's end.

use super::{Action, Epoch, Image, Notice, Outcome, Plan, Purpose, Saved};
use crate::store::ImageKind;

#[derive(Debug)]
enum Phase {
    Idle,
    Reserving(ImageKind),
    Collecting { plan: Plan, reports: u32, failure: Option<String>, stop: bool },
    Concluding { kind: ImageKind, stop: bool },
    Ended,
}

#[derive(Debug)]
pub(crate) struct Coordinator {
    size: u32,
    epoch: Epoch,
    phase: Phase,
}

impl Coordinator {
    pub(super) fn new(size: u32) -> Self {
        Self { size, epoch: Epoch::default(), phase: Phase::Idle }
    }

    fn is_free_in(&self, epoch: Epoch) -> bool {
        matches!(self.phase, Phase::Idle) && epoch == self.epoch
    }

    fn begin(&mut self, kind: ImageKind) -> Action {
        self.phase = Phase::Reserving(kind);
        Action::Reserve(kind)
    }

    fn finish(&mut self, kind: ImageKind, outcome: Outcome) -> Action {
        self.phase = Phase::Idle;
        self.epoch.0 += 1;
        Action::ToAll(Notice::Outcome(kind, outcome))
    }

    pub(super) fn requested(&mut self, epoch: Epoch) -> Option<Action> {
        self.is_free_in(epoch).then(|| self.begin(ImageKind::Transparent))
    }

    pub(super) fn all_arrived(&mut self, epoch: Epoch, total: u64) -> Option<Action> {
        let purposes = [Purpose::Save, Purpose::Reload, Purpose::End];
        let common = purposes.into_iter().find(|purpose| purpose.share() * u64::from(self.size) == total);
        self.is_free_in(epoch).then(|| match common {
            Some(Purpose::Save) => self.begin(ImageKind::Registered),
            Some(Purpose::Reload) => self.finish(ImageKind::Registered, Outcome::Reloaded),
            Some(Purpose::End) => {
                self.phase = Phase::Ended;
                Action::ToAll(Notice::End)
            }
            None => {
                let (saving, reloading) = (total % Purpose::Reload.share(), total / Purpose::Reload.share());
                let cause = format!(
                    "every rank must make the same call, but of {} ranks {saving} save, {reloading} restore, \
                     and the rest end",
                    self.size
                );
                self.finish(ImageKind::Registered, Outcome::Failed(cause))
            }
        })
    }

    pub fn reserved(&mut self, plan: Result<Plan, String>) -> Option<Action> {
        let Phase::Reserving(kind) = self.phase else { return None };
        Some(match plan {
            Ok(plan) => {
                self.phase = Phase::Collecting { plan: plan.clone(), reports: 0, failure: None, stop: false };
                Action::ToAll(Notice::Start(plan))
            }
            Err(cause) => self.finish(kind, Outcome::Failed(cause)),
        })
    }

    pub(super) fn reported(&mut self, image: Image, wants_stop: bool) -> Option<Action> {
        let Phase::Collecting { plan, reports, failure, stop } = &mut self.phase else { return None };
        *reports += 1;
        *stop |= wants_stop;
        if let Image::Failed(cause) = &image {
            failure.get_or_insert_with(|| cause.clone());
        }
        if *reports < self.size {
            return None;
        }
        let kind = plan.kind;
        if image == Image::Restored {
            return Some(self.finish(kind, Outcome::Restarted));
        }
        let conclude = Action::Conclude { plan: plan.clone(), failure: failure.take() };
        self.phase = Phase::Concluding { kind, stop: *stop };
        Some(conclude)
    }

    pub fn concluded(&mut self, saved: Result<Saved, String>) -> Option<Action> {
        let Phase::Concluding { kind, stop } = self.phase else { return None };
        Some(self.finish(kind, saved.map_or_else(Outcome::Failed, |saved| Outcome::Committed { saved, stop })))
    }
}
