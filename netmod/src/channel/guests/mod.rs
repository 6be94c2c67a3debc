//! Guests: processes of other jobs that this one is connected to.
//!
//! A guest has an entry in the engine's directory, under a rank past the job's that means nothing to anybody else. The
//! two processes have a *link*: a socket, whose end is the notice of a death, and a device for their packets. A
//! [`Meeting`] makes links, [`Tie`]s keep them, and a link ends once neither side has a tie or an operation on it.

mod directory;
mod gate;
mod link;
mod links;
mod meeting;
mod messages;
mod ports;

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crossbeam_queue::SegQueue;
pub use directory::{Directory, Guest, Process, Tie};
pub use gate::Pass;
pub use meeting::Meeting;
#[cfg(fuzzing)]
pub use messages::exercise as exercise_messages;
#[cfg(fuzzing)]
pub use netmod_control::port::exercise as exercise_port_name;
#[cfg(fuzzing)]
pub use netmod_control::port::exercise_listener;
use netmod_control::status::CLOSING;
pub use netmod_control::{
    line::{Line, Stop},
    port::MAX_LEN as MAX_PORT_NAME,
};
use netmod_launch::{job::Job, lock};
use netmod_proto::{Error, ErrorKind, Rank, Result};
pub use ports::{OpenPort, Reach};

use super::Channel;

/// How long a disconnect waits for the other side to let go of a link too.
const PARTING: Duration = Duration::from_secs(1);

/// A channel's guests.
#[derive(Default)]
pub(super) struct Guests {
    /// The job's first [`Job::launch`], which a restart leaves alone.
    launch: u64,
    directory: Directory,
    gate: Arc<gate::Gate>,
    /// It is taken before the engine, never after.
    links: Arc<Mutex<links::Links>>,
    /// The channel is closing, so ties no longer count.
    is_leaving: AtomicBool,
    /// For the supervisor: what became of guests whose loss ends the job, and the code of their abort.
    pub losses: SegQueue<(String, Option<i32>)>,
}

impl Guests {
    pub fn of(job: &Job) -> Self {
        Self { launch: job.launch(), directory: Directory::past(job.size()), ..Self::default() }
    }

    /// What tells the guests that this process aborts its job.
    pub fn abort_notice(&self) -> impl Fn(i32) + Send + Sync + use<> {
        let links = Arc::downgrade(&self.links);
        move |code| links.upgrade().into_iter().for_each(|links| links::tell_of_abort(&links, code))
    }
}

#[doc(hidden)]
impl Channel {
    pub fn guests(&self) -> &Directory {
        &self.control().guests.directory
    }

    /// Who `peer` is, in terms that hold in every job.
    pub fn process(&self, peer: Rank) -> Result<Process> {
        let Some(job) = self.job_of(peer) else {
            let unknown = || Error::new(ErrorKind::InvalidArgument, format_args!("there is no rank {peer}"));
            return self.guests().get(peer).map(|guest| guest.process).ok_or_else(unknown);
        };
        let launch = self.control().guests.launch;
        Ok(Process { launch, machine: job.machine_of(peer)?, job: job.id().0, rank: peer.0 })
    }

    /// Where `peer` stands in an order of processes that all jobs agree on.
    pub fn order_of(&self, peer: Rank) -> (u64, u32) {
        self.guests().get(peer).map_or((self.control().guests.launch, peer.0), |guest| guest.process.key())
    }

    /// Gives the links to those of `guests` that have no tie left a moment to end, so that the death of either side
    /// is no concern of the other's from then on.
    pub fn await_parting(&self, guests: &[Arc<Guest>]) {
        let have_parted = |_: &mut _| guests.iter().all(|guest| guest.is_tied() || !guest.is_linked());
        self.lock().wait_until_deadline(Some(Instant::now() + PARTING), have_parted);
    }

    /// Waits until no checkpoint is under way, and keeps any from starting while the pass lasts.
    pub fn bar_checkpoints(&self) -> Pass {
        self.control().guests.gate.enter()
    }

    /// Whether this process has guests, ports or published names.
    pub fn deals_with_other_jobs(&self) -> bool {
        self.control().guests.gate.is_anybody_inside()
    }

    /// Keeps new guests out for a checkpoint, or lets them in again. `false` if there are guests, ports or names.
    pub fn keep_guests_out(&self, is_kept_out: bool) -> bool {
        self.control().guests.gate.set_closed(is_kept_out)
    }

    /// Waits until every guest has let go of this process, is closing too, or has died.
    pub(super) fn part_from_guests(&self) {
        let guests = &self.control().guests;
        let linked = lock(&guests.links).guests();
        if !linked.is_empty() {
            guests.is_leaving.store(true, SeqCst);
            self.wake_services();
            let mut engine = self.lock();
            engine.name_call(CLOSING);
            engine.wait_until(|_| linked.iter().all(|guest| !guest.is_linked()));
        }
    }

    /// Hangs up on all guests, who take that for a death.
    pub(super) fn drop_guests(&self) {
        *lock(&self.control().guests.links) = links::Links::default();
    }
}
