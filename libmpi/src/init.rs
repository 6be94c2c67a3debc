//! Starting and ending MPI, and the level of thread support.

use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};

use ch3_shim::World;
use netmod::Channel;
use netmod::job::Job;

use crate::prelude::*;
use crate::{comm, fortran, info, tool};

const THREAD_LEVELS: [&str; 4] =
    ["MPI_THREAD_SINGLE", "MPI_THREAD_FUNNELED", "MPI_THREAD_SERIALIZED", "MPI_THREAD_MULTIPLE"];

struct Started {
    world: &'static World,
    /// Only reported: every level gets the same, thread-safe library.
    thread_level: c_int,
    main_thread: libc::pthread_t,
}

static STARTED: OnceLock<Started> = OnceLock::new();
static FINALIZED: AtomicBool = AtomicBool::new(false);

#[inline]
fn started() -> Result<&'static Started> {
    let Some(started) = STARTED.get() else { fail!(Other, "MPI_Init has not been called") };
    ensure!(!FINALIZED.load(Acquire), Other, "MPI_Finalize has been called");
    Ok(started)
}

/// The runtime, between `MPI_Init` and `MPI_Finalize`.
#[inline]
pub fn world() -> Result<&'static World> {
    Ok(started()?.world)
}

/// Whether `MPI_Init` has been called.
pub fn has_started() -> bool {
    STARTED.get().is_some()
}

/// Ends the job with this status, and says why.
pub fn abort(status: c_int, message: &str) -> ! {
    if let Ok(world) = world() {
        let job = world.job();
        let speaker = format!("{}: ", job.describe(job.rank()));
        job.abort(status, &format!("{speaker}{}", message.replacen(&speaker, "", 1)));
    }
    eprintln!("nemesia: {message}");
    std::process::exit(status)
}

fn this_thread() -> libc::pthread_t {
    // SAFETY: it has no preconditions.
    unsafe { libc::pthread_self() }
}

fn init(thread_level: c_int) -> Result<()> {
    ensure!(!has_started(), Other, "MPI can be initialized only once");
    let Some(level_name) = THREAD_LEVELS.get(thread_level as usize) else {
        fail!(Arg, "{thread_level} is no level of thread support");
    };
    let world = World::new(Channel::open(Job::join()?, tool::settings()?)?)?;
    comm::predefine(world);
    fortran::share_addresses();
    #[cfg(feature = "ckpt")]
    crate::checkpoint::attach(world)?;
    info::describe_job(world.job().size(), level_name)?;
    STARTED.get_or_init(|| Started { world, thread_level, main_thread: this_thread() });
    Ok(())
}

mpi_calls! {
    fn MPI_Init(_argc: *mut c_int, _argv: *mut *mut *mut c_char) {
        init(MPI_THREAD_SINGLE)
    }

    fn MPI_Init_thread(_argc: *mut c_int, _argv: *mut *mut *mut c_char, required: c_int, provided: Out<c_int>) {
        init(required)?;
        provided.optional().map_or(Ok(()), |provided| provided.set(required))
    }

    fn MPI_Finalize() {
        let world = world()?;
        // Libraries clean up from these callbacks, and may still communicate.
        for handle in [MPI_COMM_SELF, MPI_COMM_WORLD] {
            comm::get(handle)?.attributes.clear(handle)?;
        }
        #[cfg(feature = "ckpt")]
        crate::checkpoint::finish();
        world.finalize()?;
        comm::free(MPI_COMM_SELF)?;
        comm::free(MPI_COMM_WORLD)?;
        FINALIZED.store(true, Release);
        Ok(())
    }

    fn MPI_Initialized(flag: Out<c_int>) {
        flag.set_flag(has_started())
    }

    fn MPI_Finalized(flag: Out<c_int>) {
        flag.set_flag(FINALIZED.load(Acquire))
    }

    fn MPI_Query_thread(provided: Out<c_int>) {
        provided.set(started()?.thread_level)
    }

    fn MPI_Is_thread_main(flag: Out<c_int>) {
        flag.set_flag(started()?.main_thread == this_thread())
    }

    fn MPI_Abort(_comm: MPI_Comm, errorcode: c_int) -> c_int {
        abort(errorcode, &format!("the program called MPI_Abort with code {errorcode}"))
    }
}
