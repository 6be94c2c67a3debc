//! The channel: an engine that threads can share, with a job behind it and a service thread beside it.
#![forbid(unsafe_code)]

mod connect;
mod ending;
mod failure;
mod request;
mod startup;

use std::{
    panic::AssertUnwindSafe,
    sync::{Arc, Mutex, PoisonError, atomic::AtomicBool},
    thread::JoinHandle,
};

pub use connect::Connected;
pub use request::{Message, Request};

use crate::{
    Engine, Error, ErrorKind, Guard, Rank, Result, Service,
    control::{self, Control},
    job::Job,
    runtime::{self, Runtime},
    settings::Settings,
};

struct Shared {
    runtime: Runtime,
    rank: Rank,
    size: u32,
    settings: Settings,
    job: Mutex<Option<Arc<Job>>>,
    service_thread: Mutex<Option<JoinHandle<()>>>,
    closed: AtomicBool,
    control: Control,
}

impl Shared {
    fn stop_service_thread(&self) {
        self.control.custody.release();
        self.runtime.stop();
        let thread = self.service_thread.lock().unwrap_or_else(PoisonError::into_inner).take();
        if let Some(thread) = thread.filter(|thread| thread.thread().id() != std::thread::current().id()) {
            let _ = thread.join();
        }
    }
}

/// Ends the service thread, which would otherwise keep the channel alive, when the application's last handle goes.
struct Owner(Arc<Shared>);

impl Drop for Owner {
    fn drop(&mut self) {
        self.0.stop_service_thread();
        if let Some(plane) = &self.0.control.plane {
            plane.close();
            plane.forget_listeners();
        }
    }
}

/// One rank's end of a job's channel. Clones are the same channel, and any thread may use it.
///
/// Dropping the last clone without [`close`](Self::close) looks to the other ranks like a death.
#[derive(Clone)]
pub struct Channel {
    shared: Arc<Shared>,
    _owner: Option<Arc<Owner>>,
}

impl Channel {
    /// A channel over an engine of your own making, with no job behind it.
    pub fn from_engine(engine: Engine, settings: Settings) -> Result<Self> {
        Self::start(engine, settings, None, Control::default())
    }

    fn start(engine: Engine, settings: Settings, job: Option<Arc<Job>>, control: Control) -> Result<Self> {
        let crowded = engine.is_crowded();
        let shared = Arc::new(Shared {
            rank: engine.rank(),
            size: engine.size(),
            runtime: Runtime::new(engine, settings.spin)?,
            settings,
            job: Mutex::new(job),
            service_thread: Mutex::new(None),
            closed: AtomicBool::new(false),
            control,
        });
        let served = Self { shared: shared.clone(), _owner: None };
        control::supervise(&served);
        let thread = runtime::spawn_without_signals("nemesia", move || {
            // Without this thread every sleeping wait would hang, and say nothing.
            if std::panic::catch_unwind(AssertUnwindSafe(|| runtime::serve(&served))).is_err() {
                std::process::abort();
            }
        });
        *shared.service_thread.lock().unwrap_or_else(PoisonError::into_inner) =
            Some(thread.map_err(Error::system("start the service thread"))?);
        if crowded {
            runtime::stop_preempting();
        }
        Ok(Self { _owner: Some(Arc::new(Owner(shared.clone()))), shared })
    }

    /// This process's rank.
    #[inline]
    pub fn rank(&self) -> Rank {
        self.shared.rank
    }

    /// How many ranks there are.
    #[inline]
    pub fn size(&self) -> u32 {
        self.shared.size
    }

    /// The settings that it was opened with.
    pub fn settings(&self) -> &Settings {
        &self.shared.settings
    }

    /// The job's current generation.
    ///
    /// # Panics
    /// If the channel was made [`from_engine`](Self::from_engine).
    pub fn job(&self) -> Arc<Job> {
        self.job_if_any().expect("a channel made from an engine has no job")
    }

    fn job_if_any(&self) -> Option<Arc<Job>> {
        self.shared.job.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Takes the engine. For the thread that opened the channel this is nearly free.
    ///
    /// # Panics
    /// If this thread has it already.
    #[inline(always)]
    pub fn lock(&self) -> Guard<'_> {
        self.shared.runtime.lock()
    }

    /// Has the service thread run `service` from now until the channel closes.
    pub fn add_service(&self, service: Box<dyn Service>) {
        self.shared.runtime.add_service(service);
    }

    /// Has every service run soon. It takes no lock, so a handler may call it.
    pub fn wake_services(&self) {
        self.shared.runtime.wake_services();
    }

    /// What does [`wake_services`](Self::wake_services) without keeping the channel alive, for a handler to keep.
    pub(crate) fn service_waker(&self) -> impl Fn() + Send + Sync + Clone + use<> {
        let shared = Arc::downgrade(&self.shared);
        move || {
            if let Some(shared) = shared.upgrade() {
                shared.runtime.wake_services();
            }
        }
    }

    /// `cause`, from [`Core::failure`](crate::Core::failure), as a sentence that names both ranks and their hosts. It may
    /// ask the launcher, so do not hold the lock.
    pub fn explain(&self, peer: Rank, cause: Error) -> Error {
        let job = self.job_if_any();
        let name = |rank| job.as_ref().map_or_else(|| format!("rank {rank}"), |job| job.describe(rank));
        let verb = match cause.kind() {
            ErrorKind::PeerFailed | ErrorKind::Malformed => "lost",
            _ => "cannot reach",
        };
        cause.context(format_args!("{}: {verb} {}", name(self.rank()), name(peer)))
    }

    pub(crate) fn control(&self) -> &Control {
        &self.shared.control
    }

    pub(crate) fn runtime(&self) -> &Runtime {
        &self.shared.runtime
    }
}

impl std::fmt::Debug for Channel {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Channel(rank {} of {})", self.rank(), self.size())
    }
}
