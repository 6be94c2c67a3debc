//! MPICH's streams. One that is no GPU's only promises that its calls are made one at a time, which the library has no
//! use for, so a stream is just a handle and its communicator is a duplicate.

use ch3_shim::Comm;

use crate::construct::give;
use crate::prelude::*;
use crate::{comm, info};

static STREAMS: Table<MPIX_Stream, ()> = Table::new();

fn check(stream: MPIX_Stream) -> Result<()> {
    if stream == MPIX_STREAM_NULL { Ok(()) } else { STREAMS.get(stream).copied() }
}

mpi_calls! {
    #[only("mpich")]
    fn MPIX_Stream_create(info: MPI_Info, stream: Out<MPIX_Stream>) {
        if let Some(kind) = info::get(info)?.text("type") {
            fail!(UnsupportedOperation, "a stream of type {kind} needs a GPU, and Nemesia has no support for GPUs");
        }
        stream.check()?.set(STREAMS.insert(())?)
    }

    #[only("mpich")]
    fn MPIX_Stream_free(stream: Out<MPIX_Stream>) {
        STREAMS.remove(stream.get()?)?;
        stream.set(MPIX_STREAM_NULL)
    }

    #[only("mpich")]
    fn MPIX_Stream_comm_create(comm: MPI_Comm, stream: MPIX_Stream, newcomm: Out<MPI_Comm>) on comm {
        check(stream)?;
        give(newcomm, || Comm::duplicate(comm::get(comm)?).map(Some))
    }

    #[only("mpich")]
    fn MPIX_Stream_progress(stream: MPIX_Stream) {
        check(stream)?;
        world()?.until(ch3_shim::Patience::Test, |_| false);
        Ok(())
    }

    /// The service thread runs all the time.
    #[only("mpich")]
    fn MPIX_Start_progress_thread(stream: MPIX_Stream) {
        check(stream)
    }

    #[only("mpich")]
    fn MPIX_Stop_progress_thread(stream: MPIX_Stream) {
        check(stream)
    }
}
