//! The process's place in its job, which MPI and Portals share: one channel, with its checkpoints.
//!
//! The first to start joins the job, and the last to end leaves it. A job cannot be joined twice, and Portals may start
//! again after `PtlFini`, as may a session after another, so a process that has used either stays until it exits.
//! So does one whose program can open a session. `libportals.so` passes its calls on to the Portals that is here.

use std::sync::OnceLock;

use ch3_shim::{Lock, MpiVocabulary, World};
use netmod::Channel;
use portals4_core::{Calls, Host};

use crate::prelude::*;
use crate::{fortran, lifecycle, session_import, tool};

/// What needs the job.
#[derive(Clone, Copy, PartialEq)]
pub enum Member {
    /// `MPI_Init`
    Mpi,
    /// One open session.
    Session,
    /// The sessions that may yet be opened.
    LaterSessions,
    Portals,
}

impl Member {
    fn uses_mpi(self) -> bool {
        matches!(self, Self::Mpi | Self::Session)
    }
}

enum Membership {
    Outside,
    Joined { world: &'static World, members: Vec<Member> },
    Left,
}

static MEMBERSHIP: Lock<Membership> = Lock::new(Membership::Outside);

/// Joins the job, unless another member has.
pub fn join(member: Member) -> Result<&'static World> {
    let mut membership = MEMBERSHIP.lock();
    if matches!(*membership, Membership::Outside) {
        *membership = Membership::Joined { world: open()?, members: Vec::new() };
    }
    let Membership::Joined { world, ref mut members } = *membership else {
        let first = if member == Member::Portals { "call PtlInit" } else { "open a session" };
        fail!(Other, "the process has left its job: {first} once before MPI_Finalize");
    };
    members.push(member);
    lifecycle::set_joined(Some(world));
    if member == Member::Session {
        lifecycle::mark_session();
        stay_until_exit(members);
    }
    if member.uses_mpi() {
        fortran::share_addresses();
        lifecycle::set_in_use(Some(world));
    }
    Ok(world)
}

/// Leaves the job, unless another member still needs it.
pub fn leave(member: Member) -> Result<()> {
    let mut membership = MEMBERSHIP.lock();
    let Membership::Joined { world, ref mut members } = *membership else { return Ok(()) };
    let Some(place) = members.iter().position(|&other| other == member) else { return Ok(()) };
    members.swap_remove(place);
    if member == Member::Mpi && session_import::needs_sessions() {
        stay_until_exit(members);
    }
    if members.is_empty() {
        *membership = Membership::Left;
        drop(membership);
        ch3_shim::dynamic::finish(world);
        #[cfg(feature = "ckpt")]
        crate::checkpoint::finish();
        mpi_profile::finish(world.channel(), || world.finalize())?;
        lifecycle::set_in_use(None);
        lifecycle::set_joined(None);
    } else if member.uses_mpi() && !members.iter().any(|other| other.uses_mpi()) {
        ch3_shim::dynamic::finish(world);
        // The lock keeps another thread from opening a session, whose receives this would cancel.
        world.quiesce();
        lifecycle::set_in_use(None);
    } else if member == Member::Mpi {
        drop(membership);
        world.finish_requests(0);
    }
    Ok(())
}

fn stay_until_exit(members: &mut Vec<Member>) {
    static PROCESS: OnceLock<u32> = OnceLock::new();
    extern "C" fn leave_at_exit() {
        // A forked child was never in the job.
        if PROCESS.get() == Some(&std::process::id())
            && let Err(error) = crate::call::guarded(|| leave(Member::LaterSessions))
        {
            eprintln!("nemesia: leaving the job at exit: {error}");
        }
    }
    if !members.contains(&Member::LaterSessions) {
        members.push(Member::LaterSessions);
        PROCESS.get_or_init(std::process::id);
        // SAFETY: the function takes no arguments, and does not unwind.
        unsafe { libc::atexit(leave_at_exit) };
    }
}

fn open() -> Result<&'static World> {
    crate::raise::initial()?;
    let world = World::new(Channel::join_under(tool::fix_settings())?)?;
    world
        .channel()
        .set_vocabulary(MpiVocabulary { amend: mpi_io::activity::amend, is_threaded: lifecycle::may_be_concurrent });
    portals4_core::serve(world.channel())?;
    #[cfg(feature = "ckpt")]
    crate::checkpoint::attach(world)?;
    crate::dynamic::meet_parents(world)?;
    mpi_profile::start(world.channel());
    Ok(world)
}

/// What `libportals.so` looks for.
#[unsafe(no_mangle)]
extern "C" fn nemesia_portals_1() -> &'static Calls {
    portals4_core::calls(Host { join: || Ok(join(Member::Portals).map(drop)?), leave: || Ok(leave(Member::Portals)?) })
}
