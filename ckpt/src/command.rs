//! Asking a running job for a checkpoint from outside it.

use std::path::Path;
use std::time::Duration;

use netmod::oob::{RunningJob, Tag};
use netmod::{Error, ErrorKind, Result};
use serde::{Deserialize, Serialize};

use crate::error::{OrCannot, system};
use crate::store::{Store, Wave};
use crate::wave::{Plan, Saved};

pub(crate) const TAG: Tag = Tag::of_checkpoints(19);

const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);

/// How long a stopped job gets to leave.
const EXIT_LIMIT: Duration = Duration::from_secs(30);

#[derive(Serialize, Deserialize)]
pub(crate) struct Request {
    pub stop: bool,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Reply {
    Started(Plan),
    Saved(Saved, Timing),
    Failed(String),
}

/// Where a wave's time went, as one rank saw it.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Timing {
    /// From the wave's start until the connections were empty and the devices closed.
    pub quiesce: Duration,
    /// Writing and syncing every rank's image, and the manifest.
    pub save: Duration,
    /// Exchanging addresses, opening the devices, and unpausing.
    pub resume: Duration,
}

/// How far a wave has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// Its number.
    pub wave: Wave,
    /// The ranks whose images are durable.
    pub ranks: u32,
    /// The bytes written so far.
    pub bytes: u64,
}

/// Saves `job`, and returns once the wave is durable; with `stop`, once the job has ended too.
pub fn request(job: &RunningJob, stop: bool, mut on_progress: impl FnMut(Progress)) -> Result<(Saved, Timing)> {
    let mut replies = job.command(TAG, &encode(&Request { stop }))?;
    let mut under_way = None;
    loop {
        let reply = match replies.next(Some(PROGRESS_INTERVAL)) {
            Ok(Some(reply)) => Some(serde_json::from_slice(&reply).or_failed_to("understand the job")?),
            Ok(None) => return Err(Error::new(ErrorKind::PeerFailed, "the job ended before the wave was complete")),
            Err(error) if error.kind() == ErrorKind::TimedOut => None,
            Err(error) => return Err(error),
        };
        match reply {
            Some(Reply::Started(plan)) => under_way = Some(plan),
            Some(Reply::Failed(cause)) => return Err(system(cause)),
            Some(Reply::Saved(saved, timing)) => {
                if stop {
                    // The rank's exit closes the socket. The wave is durable whatever happens now.
                    let _ = replies.next(Some(EXIT_LIMIT));
                }
                return Ok((saved, timing));
            }
            None => {}
        }
        if let Some(Plan { wave, folder, .. }) = &under_way {
            on_progress(progress(folder, *wave));
        }
    }
}

/// The ranks are cut off while they save, so their progress is read from the disk.
fn progress(store: &Path, wave: Wave) -> Progress {
    let (ranks, bytes) = Store::new(store).written(wave);
    Progress { wave, ranks, bytes }
}

pub(crate) fn encode(message: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(message).expect("a plan's folder is UTF-8, and nothing else can fail")
}
