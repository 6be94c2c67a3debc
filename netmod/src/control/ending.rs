//! The barriers of a graceful close. They are sums over the control plane, so they open no connection and close
//! round dead ranks.

use std::sync::atomic::Ordering::SeqCst;

use super::Control;
use crate::Channel;
use crate::oob::Tag;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stage {
    /// The rank has called `close`.
    Entered,
    /// It may close its connections. The root says so only between checkpoints.
    Released,
    /// Its connections are over.
    Ended,
}

impl Stage {
    pub(super) const ALL: [Self; 3] = [Self::Entered, Self::Released, Self::Ended];

    pub(super) fn tag(self) -> Tag {
        Tag(3 + self as u16)
    }
}

impl Control {
    pub fn reach(&self, stage: Stage) {
        self.stages_reached.fetch_max(stage as u8 + 1, SeqCst);
        self.repeat_stages();
    }

    /// Tells the plane of every stage reached. It refuses those that it knows of, and all while it is suspended; a
    /// new generation knows of none.
    pub fn repeat_stages(&self) {
        let Some(plane) = &self.plane else { return };
        for stage in &Stage::ALL[..self.stages_reached.load(SeqCst).into()] {
            let _ = plane.sum(stage.tag(), 1, &[]);
        }
    }

    /// Whether every living rank has reached `stage`.
    pub fn has_passed(&self, stage: Stage) -> bool {
        self.stages_passed.load(SeqCst) > stage as u8
    }
}

/// The sum with `tag` has come round.
pub(super) fn pass(channel: &Channel, tag: Tag) {
    let Some(stage) = Stage::ALL.into_iter().find(|stage| stage.tag() == tag) else { return };
    let control = channel.control();
    if let (Stage::Ended, Some(plane)) = (stage, &control.plane) {
        plane.close();
    }
    control.stages_passed.fetch_max(stage as u8 + 1, SeqCst);
    channel.lock().signal();
}
