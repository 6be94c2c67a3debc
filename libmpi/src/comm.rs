//! Communicator handles, and the calls that read, name or free one.

use std::sync::{Arc, OnceLock};

use ch3_shim::{Comm, Group, World};

use crate::event::Event;
use crate::prelude::*;
use crate::{info, raise};

static COMMS: Table<MPI_Comm, Arc<Comm>> = Table::new();

/// The communicator behind a handle.
#[inline]
pub fn get(handle: MPI_Comm) -> Result<&'static Arc<Comm>> {
    find(handle).ok_or_else(|| invalid(handle))
}

/// Like [`get`], with no error.
#[inline]
pub fn find(handle: MPI_Comm) -> Option<&'static Arc<Comm>> {
    COMMS.find(handle)
}

#[cold]
#[inline(never)]
fn invalid(handle: MPI_Comm) -> ch3_shim::Error {
    let is_predefined = [MPI_COMM_WORLD, MPI_COMM_SELF].contains(&handle);
    let not_yet = if is_predefined { crate::lifecycle::started().err() } else { world().err() };
    not_yet.unwrap_or_else(|| Kind::Comm.invalid(handle.number()))
}

/// Gives a communicator its handle.
pub fn publish(comm: Arc<Comm>) -> Result<MPI_Comm> {
    Event::CommunicatorCreated.raise(|| [comm.size(), comm.remote.as_ref().map_or(0, |it| it.size())].map(i64::from));
    COMMS.insert_with(|handle| {
        raise::register(handle, &comm);
        comm.list_for_status();
        comm
    })
}

/// `MPI_COMM_WORLD`. It is made once, because meeting the parents has already used some of its collectives' numbers.
pub fn of_world(world: &'static World) -> Arc<Comm> {
    static WORLD: OnceLock<Arc<Comm>> = OnceLock::new();
    WORLD.get_or_init(|| Arc::new(Comm::of_world(world))).clone()
}

pub fn predefine(world: &'static World) {
    for (handle, name, comm) in [
        (MPI_COMM_WORLD, "MPI_COMM_WORLD", of_world(world)),
        (MPI_COMM_SELF, "MPI_COMM_SELF", Arc::new(Comm::of_self(world))),
    ] {
        comm.name.set(name.into());
        comm.errhandler.set(raise::initial().unwrap_or_default());
        raise::register(handle, &comm);
        comm.list_for_status();
        COMMS.predefine(handle, comm);
    }
}

/// Deletes a communicator's attributes, and then its handle.
///
/// # Safety
/// The arguments must be [as the program passed them](crate::argument).
pub unsafe fn free(handle: MPI_Comm) -> Result<()> {
    get(handle)?.attributes.clear(handle.number())?;
    COMMS.remove(handle)?.retire();
    raise::unregister(handle);
    Ok(())
}

/// # Safety
/// The arguments must be [as the program passed them](crate::argument).
unsafe fn free_for_program(comm: Out<MPI_Comm>, first: impl FnOnce(&Comm) -> Result<()>) -> Result<()> {
    let handle = comm.get()?;
    ensure!(![MPI_COMM_WORLD, MPI_COMM_SELF].contains(&handle), Comm, "a predefined communicator cannot be freed");
    let freed = get(handle)?;
    let outcome = first(freed).map_err(|error| freed.blame(error));
    free(handle)?;
    comm.set(MPI_COMM_NULL).and(outcome)
}

/// The communicator of a call that has no request in which its revocation could show.
pub fn unrevoked(handle: MPI_Comm) -> Result<&'static Arc<Comm>> {
    get(handle).and_then(|comm| comm.check_not_revoked().map(|()| comm))
}

mpi_calls! {
    fn MPI_Comm_rank(comm: MPI_Comm, rank: Out<c_int>) on comm, unnamed {
        rank.set(get(comm)?.rank as c_int)
    }

    fn MPI_Comm_size(comm: MPI_Comm, size: Out<c_int>) on comm, unnamed {
        size.set(get(comm)?.size() as c_int)
    }

    fn MPI_Comm_test_inter(comm: MPI_Comm, flag: Out<c_int>) on comm {
        flag.set_flag(get(comm)?.remote.is_some())
    }

    fn MPI_Comm_remote_size(comm: MPI_Comm, size: Out<c_int>) on comm {
        size.set(get(comm)?.remote_group()?.size() as c_int)
    }

    fn MPI_Comm_free(comm: Out<MPI_Comm>) on comm {
        free_for_program(comm, |_| Ok(()))
    }

    fn MPI_Comm_disconnect(comm: Out<MPI_Comm>) on comm {
        let Comm { world, group, remote, .. } = &**get(comm.get()?)?;
        let (channel, guests) = (world.channel(), [group.guests(), remote.as_ref().map_or(&[], Group::guests)].concat());
        free_for_program(comm, Comm::disconnect)?;
        channel.await_parting(&guests);
        Ok(())
    }

    fn MPI_Comm_set_name(comm: MPI_Comm, comm_name: Text) on comm {
        get(comm)?.name.set(comm_name.bytes()?.trim_ascii_end().to_vec());
        Ok(())
    }

    fn MPI_Comm_get_name(comm: MPI_Comm, comm_name: Out<c_char>, resultlen: Out<c_int>) on comm {
        let name = if comm == MPI_COMM_NULL { "MPI_COMM_NULL".into() } else { get(comm)?.name.get() };
        resultlen.set(comm_name.set_text(name, MPI_MAX_OBJECT_NAME as usize)?)
    }

    fn MPI_Comm_set_info(comm: MPI_Comm, info: MPI_Info) on comm {
        get(comm)?.info.lock().update(&info::get(info)?);
        Ok(())
    }

    fn MPI_Comm_get_info(comm: MPI_Comm, info_used: Out<MPI_Info>) on comm {
        info_used.check()?.set(info::publish(get(comm)?.hints())?)
    }
}
