//! Explaining a hang: each rank's [`Report`] on what it waits for, and how a command [`ask`]s for them.

mod history;
mod queries;
mod report;
mod snapshot;
mod trace;

use std::collections::BTreeMap;
use std::time::Duration;

pub use history::{Collective, Form, History};
pub use queries::Queries;
pub use report::{Connection, Frame, Guest, Label, Message, Report, Reports, Wait};
pub use snapshot::{Snapshot, ThreadClock, Waiter};
pub use trace::{MAX_FRAMES, Object, Trace};

use netmod_proto::{Error, ErrorKind, Pattern, Rank, Result};

use crate::oob::RunningJob;
use crate::tags::STATUS;

/// The name under which a rank waits in `Channel::close`.
pub const CLOSING: &str = "close";

/// The terms of the layer above the channel. It is asked on the service thread, with the channel unlocked.
pub trait Vocabulary: Send + Sync + 'static {
    /// What a receive's pattern means, or an arrived message's bits.
    fn incoming(&self, pattern: Pattern) -> Label;

    /// What the bits of a message for `peer` mean.
    fn outgoing(&self, peer: Rank, bits: u64) -> Label;

    /// The name of the call that closes the channel.
    fn closing_call(&self) -> &'static str;

    /// Adds to a finished report what only this layer knows, such as calls that are busy outside the channel.
    fn amend(&self, _report: &mut Report) {}

    /// The collectives that this rank has called last, given the rest of its report.
    #[doc(hidden)]
    fn histories(&self, _report: &Report) -> Vec<History> {
        Vec::new()
    }

    /// Whether another thread of the program may use the channel while the one that opened it waits.
    fn is_threaded(&self) -> bool {
        true
    }
}

/// Gathers the reports of `job`'s ranks, until all have answered or none has for `patience`. If the job is
/// saving a checkpoint, it waits for that first.
///
/// # Errors
/// If the job has ended or refuses, or all its ranks on this host are stopped.
pub fn ask(job: &RunningJob, patience: Duration) -> Result<Reports> {
    ask_with_stacks(job, patience, 0)
}

/// Like [`ask`], and has each wait come with the [`Trace`] of its innermost `frames`. Ranks of version 0.1 give none.
pub fn ask_with_stacks(job: &RunningJob, patience: Duration, frames: u16) -> Result<Reports> {
    job.between_waves(|| gather(job, patience, frames), |reports| reports.silent.is_empty())
}

fn gather(job: &RunningJob, patience: Duration, frames: u16) -> Result<Reports> {
    let open = || {
        let replies = job.command(STATUS, &frames.to_be_bytes());
        replies.map(|mut replies| (replies.next(Some(patience.max(queries::FIRST_REPLY))), replies))
    };
    let (first, mut replies) = match open()? {
        answered @ (Ok(Some(_)), _) => answered,
        // A rank may stop or die just after it has shown that it is awake. Another can then take the query.
        unanswered => open().unwrap_or(unanswered),
    };
    let first = first?.ok_or_else(|| Error::new(ErrorKind::Closed, format_args!("job {} has ended", job.id())))?;
    let mut gone: Vec<Rank> = serde_json::from_slice(&first).unwrap_or_default();
    gone.sort_unstable();
    let mut ranks = BTreeMap::new();
    while let Ok(Some(reply)) = replies.next(Some(patience)) {
        let report = serde_json::from_slice::<Report>(&reply).ok().filter(|report| report.rank.0 < job.size());
        ranks.extend(report.map(|report| (report.rank, report)));
    }
    let is_silent = |rank: &Rank| !ranks.contains_key(rank) && gone.binary_search(rank).is_err();
    let silent = (0..job.size()).map(Rank).filter(is_silent).collect();
    Ok(Reports { ranks: ranks.into_values().collect(), gone, silent })
}
