//! The job that this process is a rank of: who is where, and the exchange of addresses.
//!
//! A [`Job`] describes one *generation* and never changes. A checkpoint starts the next one, whose
//! hosts, addresses and secret may all differ. Start-up costs a few fences; every other fact is looked
//! up when it is first needed, so a rank's memory does not grow with the job.

mod containers;
mod exit;
mod handshake;
mod others;
mod stdio;
#[cfg(test)]
mod tests;

use std::fmt;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use rustc_hash::{FxHashMap, FxHashSet};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use self::containers::{Confinement, Summary};
use crate::interface::{Interface, Survey};
use crate::placement::Placement;
use crate::pmi::{self, Application, Key, LaunchError, Launcher, Membership};
use netmod_proto::settings::Settings;
use netmod_proto::{Error, ErrorKind, Rank, Result};

#[cfg(fuzzing)]
pub use self::containers::{exercise as exercise_containers, exercise_user_map};
#[doc(hidden)]
pub use self::others::digest;
#[cfg(fuzzing)]
pub use crate::cgroup::exercise as exercise_cgroup;
pub use crate::placement::HostId;
#[cfg(fuzzing)]
pub use crate::pmi::spawning::exercise as exercise_pmi;
pub use crate::pmi::{MAX_KEY, MAX_VALUE};

const HOST_NAME_KEY: &str = "job.host";
const CONFINEMENT_KEY: &str = "job.confinement";
const SUMMARY_KEY: &str = "job.containers";
const SURVEY_KEY: &str = "interfaces";

/// Names one launch of a job. It is no secret, and shows as eight hexadecimal digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct JobId(pub u32);

impl JobId {
    /// FNV-1a, because ranks built by different compilers must agree on the result.
    fn of_name(name: &str) -> Self {
        let step = |hash: u32, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
        Self(name.bytes().fold(0x811c_9dc5, step))
    }
}

impl fmt::Display for JobId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:08x}", self.0)
    }
}

/// One rank's view of one generation of its job.
pub struct Job {
    launcher: Arc<dyn Launcher>,
    id: JobId,
    rank: Rank,
    size: u32,
    generation: u32,
    placement: Arc<Placement>,
    local_ranks: Vec<Rank>,
    application: Application,
    /// How many ranks the launcher put on this host, in whichever containers.
    ranks_on_machine: usize,
    is_over_quota: bool,
    secret: OnceLock<[u8; 16]>,
    before_abort: OnceLock<Box<dyn Fn(i32) + Send + Sync>>,
    has_control_plane: AtomicBool,
    interface: OnceLock<Result<Interface>>,
    host_names: Mutex<FxHashMap<HostId, String>>,
    machines: Mutex<FxHashMap<HostId, u64>>,
}

impl Job {
    /// Joins the job that started this process, or makes a job of one rank if no launcher did. It waits until every
    /// rank has called it.
    pub fn join() -> Result<Arc<Job>> {
        let member = pmi::detect()?;
        stdio::buffer_as_on_a_terminal();
        Self::new(member, 0)?.find_containers()?.announce()
    }

    /// Makes a job whose ranks are threads of this process: rank `i` is on host `hosts[i]`, which
    /// is named `host-N`. Each rank needs its own thread, since a fence waits for all of them.
    pub fn in_process(hosts: &[u32]) -> Vec<Arc<Job>> {
        pmi::in_process(hosts)
            .map(|member| {
                Self::new(member, 0).and_then(Self::announce).expect("a fresh in-process store takes any key")
            })
            .collect()
    }

    /// Starts the next generation under the same launcher. Every rank must; each then publishes
    /// its addresses again and calls [`Job::fence`].
    #[doc(hidden)]
    pub fn next_generation(&self) -> Result<Arc<Job>> {
        let member = Membership {
            launcher: self.launcher.clone(),
            rank: self.rank,
            size: self.size,
            placement: self.placement.clone(),
            application: self.application,
        };
        let Self { ranks_on_machine, is_over_quota, .. } = *self;
        Self { ranks_on_machine, is_over_quota, ..Self::new(member, self.generation + 1)? }.announce()
    }

    /// Starts the next generation in a process that was restored from an image. It has a new id,
    /// and learns its placement afresh. It waits for every rank.
    ///
    /// `socket` leads to the new PMI-1 launcher. Give `None` if the restore put that socket at the
    /// number of [`Job::launcher_socket`], or if the job is one rank with no launcher.
    #[doc(hidden)]
    pub fn after_restart(&self, socket: Option<OwnedFd>) -> Result<Arc<Job>> {
        self.launcher.retire();
        let inherited = || self.launcher_socket().map(|fd| fd.try_clone_to_owned());
        let socket = socket.map(Ok).or_else(inherited).transpose();
        let member = match socket.map_err(LaunchError::Lost)? {
            Some(socket) => pmi::over_socket(socket, self.rank, self.size)?,
            None if self.size == 1 => pmi::alone(),
            None => return Err(LaunchError::NoSocketAfterRestart.into()),
        };
        // The new launcher has started one program in every rank's place.
        let member = Membership { application: self.application, ..member };
        Self::new(member, self.generation + 1)?.find_containers()?.announce()
    }

    fn new(member: Membership, generation: u32) -> Result<Self> {
        let local_ranks: Vec<_> =
            member.placement.ranks_on(member.placement.host_of(member.rank), member.size).collect();
        let job = Job {
            id: JobId::of_name(member.launcher.job_name()),
            rank: member.rank,
            size: member.size,
            generation,
            ranks_on_machine: local_ranks.len(),
            local_ranks,
            application: member.application,
            is_over_quota: false,
            placement: member.placement,
            launcher: member.launcher,
            secret: OnceLock::new(),
            before_abort: OnceLock::new(),
            has_control_plane: AtomicBool::new(false),
            interface: OnceLock::new(),
            host_names: Mutex::default(),
            machines: Mutex::default(),
        };
        if job.rank == Rank(0) {
            job.publish(handshake::KEY, &handshake::draw()?)?;
        }
        Ok(job)
    }

    /// Corrects the launcher's placement for the containers that ranks run in. It takes two fences.
    fn find_containers(mut self) -> Result<Self> {
        let own = Confinement::of_this_process();
        let summary = if self.size == 1 {
            Summary::of(&[own], &self.placement)
        } else {
            self.publish_json(CONFINEMENT_KEY, &own)?;
            self.fence()?;
            if self.rank == Rank(0) {
                let all: Result<Vec<_>> =
                    (0..self.size).map(|rank| self.lookup_json(Rank(rank), CONFINEMENT_KEY)).collect();
                self.publish_json(SUMMARY_KEY, &Summary::of(&all?, &self.placement))?;
            }
            self.fence()?;
            self.lookup_json(Rank(0), SUMMARY_KEY)?
        };
        self.is_over_quota = summary.is_over_quota(self.rank);
        if let Some(placement) = summary.placement() {
            self.local_ranks = placement.ranks_on(placement.host_of(self.rank), self.size).collect();
            self.placement = Arc::new(placement);
        }
        Ok(self)
    }

    /// Publishes this host's name, now that it is settled which rank does.
    fn announce(self) -> Result<Arc<Self>> {
        let name = self.launcher.host_name();
        let machine = digest(Confinement::without_quota().machine().as_bytes());
        if self.local_ranks[0] == self.rank {
            self.publish(HOST_NAME_KEY, name.as_bytes())?;
            if !self.is_on_one_host() {
                self.publish_json(others::MACHINE_KEY, &machine)?;
            }
        }
        pmi::lock(&self.machines).insert(self.host_of(self.rank), machine);
        pmi::lock(&self.host_names).insert(self.host_of(self.rank), name);
        Ok(Arc::new(self))
    }

    fn publish_json(&self, key: &str, value: &impl Serialize) -> Result<()> {
        self.publish(key, &serde_json::to_vec(value).expect("numbers and text can be written"))
    }

    fn lookup_json<T: DeserializeOwned>(&self, rank: Rank, key: &str) -> Result<T> {
        let damaged = |error| LaunchError::Protocol(format!("rank {}'s {key} is damaged: {error}", rank.0));
        Ok(serde_json::from_slice(&self.lookup(rank, key)?).map_err(damaged)?)
    }

    /// The id of this launch.
    pub fn id(&self) -> JobId {
        self.id
    }

    /// This process's rank.
    pub fn rank(&self) -> Rank {
        self.rank
    }

    /// How many ranks the job has.
    pub fn size(&self) -> u32 {
        self.size
    }

    /// How many times addresses have been exchanged before this one.
    pub fn generation(&self) -> u32 {
        self.generation
    }

    /// The host that `rank` runs on.
    pub fn host_of(&self, rank: Rank) -> HostId {
        self.placement.host_of(rank)
    }

    /// The ranks on `host`, in rising order.
    pub fn ranks_on(&self, host: HostId) -> impl Iterator<Item = Rank> {
        self.placement.ranks_on(host, self.size)
    }

    /// The ranks on this host, this one included, in rising order.
    pub fn local_ranks(&self) -> &[Rank] {
        &self.local_ranks
    }

    /// Whether every rank runs on this host.
    pub fn is_on_one_host(&self) -> bool {
        self.local_ranks.len() == self.size as usize
    }

    /// How many ranks share this machine's cores: those of this host, and those in other containers beside it.
    #[doc(hidden)]
    pub fn ranks_on_machine(&self) -> usize {
        self.ranks_on_machine
    }

    /// Whether this rank shares a control group's CPU quota with more ranks than it has cores for. A core may then be
    /// free, but the time spent polling on it is taken from the ranks that have work.
    #[doc(hidden)]
    pub fn is_over_quota(&self) -> bool {
        self.is_over_quota
    }

    /// `MPI_APPNUM`: which of the launcher's programs this rank runs, if the launcher says.
    #[doc(hidden)]
    pub fn application_number(&self) -> Option<u32> {
        self.application.number
    }

    /// `MPI_UNIVERSE_SIZE`: how many ranks could usefully run, if the launcher says.
    #[doc(hidden)]
    pub fn universe_size(&self) -> Option<u32> {
        self.application.universe_size.map(|size| size.max(self.size))
    }

    /// Notes that start-up has succeeded, so that the news of an abort will reach the other ranks without the launcher.
    #[doc(hidden)]
    pub fn note_control_plane_is_up(&self) {
        self.has_control_plane.store(true, Ordering::Relaxed);
    }

    /// Whether the launcher will end this rank when another aborts. If not, it should exit by itself without delay.
    #[doc(hidden)]
    pub fn launcher_ends_aborted_ranks(&self) -> bool {
        !self.launcher.drops_abort_code()
    }

    /// Whether the ranks are threads made by [`Job::in_process`].
    pub fn is_in_process(&self) -> bool {
        self.launcher.shares_process()
    }

    /// The name of the host that `rank` runs on. It is meant for messages, so it cannot fail: a
    /// name that the launcher does not give reads `host N`.
    pub fn host_name(&self, rank: Rank) -> String {
        let host = self.host_of(rank);
        if let Some(name) = pmi::lock(&self.host_names).get(&host) {
            return name.clone();
        }
        let publisher = self.placement.ranks_on(host, self.size).next();
        // Before the fence ends the launcher is busy with it, and would not know the name anyway.
        let publisher = publisher.filter(|_| self.secret.get().is_some());
        let Some(Ok(name)) = publisher.map(|rank| self.lookup(rank, HOST_NAME_KEY)) else {
            return format!("host {}", host.0);
        };
        let name = String::from_utf8_lossy(&name).into_owned();
        pmi::lock(&self.host_names).insert(host, name.clone());
        name
    }

    /// `rank 3 (node-b)`: how messages name a rank.
    pub fn describe(&self, rank: Rank) -> String {
        format!("rank {} ({})", rank.0, self.host_name(rank))
    }

    /// Random bytes that only this generation's ranks and their launcher know.
    ///
    /// # Panics
    /// Before the first [`Job::fence`].
    #[doc(hidden)]
    pub fn secret(&self) -> [u8; 16] {
        *self.secret.get().expect("the fence brings the secret")
    }

    /// The network interface to listen on. In a job on several hosts the first call is a fence of its
    /// own, so every rank must make it.
    pub fn interface(&self, settings: &Settings) -> Result<Interface> {
        self.interface.get_or_init(|| self.agree_on_interface(settings)).clone()
    }

    fn agree_on_interface(&self, settings: &Settings) -> Result<Interface> {
        if self.is_on_one_host() || self.is_in_process() {
            return Ok(Interface::within_host(settings)?);
        }
        let survey = Survey::take(settings)?;
        if self.local_ranks[0] == self.rank {
            self.publish(SURVEY_KEY, &survey.to_bytes())?;
        }
        self.fence()?;
        let mut hosts = FxHashSet::default();
        let publishers = (0..self.size).map(Rank).filter(|&rank| hosts.insert(self.host_of(rank)));
        survey.choose(publishers.map(|rank| self.lookup(rank, SURVEY_KEY)))
    }

    /// Offers `value` to the other ranks, who can read it after the next fence. A key is published
    /// once a generation, and is at most [`MAX_KEY`] letters, digits, dots, dashes and underscores.
    pub fn publish(&self, key: &str, value: &[u8]) -> Result<()> {
        if value.len() > MAX_VALUE {
            return Err(LaunchError::ValueTooLong(value.len()).into());
        }
        Ok(self.launcher.put(&self.key(self.rank, key)?, value)?)
    }

    /// Waits until every rank has called it. What was published before can then be looked up.
    pub fn fence(&self) -> Result<()> {
        self.launcher.fence()?;
        if self.secret.get().is_none() {
            let secret = handshake::secret_in(&self.lookup(Rank(0), handshake::KEY)?, self.rank)?;
            self.secret.get_or_init(|| secret);
        }
        Ok(())
    }

    /// What `rank` published under `key`. Each call asks the launcher.
    pub fn lookup(&self, rank: Rank, key: &str) -> Result<Vec<u8>> {
        let missing = || LaunchError::NotPublished { rank: rank.0, key: key.to_owned() };
        Ok(self.try_lookup(rank, key)?.ok_or_else(missing)?)
    }

    /// Like [`Job::lookup`], but a key that `rank` did not publish gives `None`.
    pub fn try_lookup(&self, rank: Rank, key: &str) -> Result<Option<Vec<u8>>> {
        let value = self.launcher.get(&self.key(rank, key)?)?;
        if let Some(len) = value.as_ref().map(Vec::len).filter(|&len| len > MAX_VALUE) {
            let message = format!("rank {rank} published {len} bytes under {key}; the limit is {MAX_VALUE}");
            return Err(Error::new(ErrorKind::Malformed, message));
        }
        Ok(value)
    }

    fn key(&self, owner: Rank, name: &str) -> Result<Key, LaunchError> {
        let allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"._-".contains(&byte);
        if name.len() > MAX_KEY || !name.bytes().all(allowed) {
            return Err(LaunchError::BadKey(name.to_owned()));
        }
        let name = format!("nemesia.{}.{name}", self.generation);
        Ok(Key { owner, name })
    }

    /// The socket to a PMI-1 launcher, which a checkpoint must treat as external to the image.
    pub fn launcher_socket(&self) -> Option<BorrowedFd<'_>> {
        self.launcher.socket()
    }

    /// Tells the launcher that this rank is ending in good order. Nothing can be looked up after.
    #[doc(hidden)]
    pub fn finalize(&self) -> Result<()> {
        Ok(self.launcher.finalize()?)
    }

    /// Prints `message`, unless it is empty, and ends every rank. `code` is the job's exit status.
    ///
    /// # Panics
    /// In a job made by [`Job::in_process`], instead of ending the process.
    pub fn abort(&self, code: i32, message: &str) -> ! {
        assert!(!self.is_in_process(), "aborted with {code}: {message}");
        self.before_abort.get().into_iter().for_each(|hook| hook(code));
        exit::print_and_wait(message);
        self.launcher.abort(code, self.has_control_plane.load(Ordering::Relaxed));
        exit::now(code)
    }

    /// Has [`Job::abort`] call `hook` first, with its code.
    #[doc(hidden)]
    pub fn before_abort(&self, hook: impl Fn(i32) + Send + Sync + 'static) {
        self.before_abort.get_or_init(|| Box::new(hook));
    }

    /// Prints `message`, and gives the launcher a moment to read it.
    #[doc(hidden)]
    pub fn say(&self, message: &str) {
        exit::print_and_wait(message);
    }

    /// Ends this rank alone, in a job that another has aborted.
    #[doc(hidden)]
    pub fn exit(&self, code: i32) -> ! {
        exit::now(code)
    }
}

impl fmt::Debug for Job {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Job")
            .field("id", &self.id)
            .field("rank", &self.rank)
            .field("size", &self.size)
            .field("generation", &self.generation)
            .finish_non_exhaustive()
    }
}
