//! User-level fault mitigation (ULFM), under the names that MPICH and Open MPI give it.

use std::sync::Arc;

use ch3_shim::{Comm, Patience, Request};

use crate::group::length;
use crate::prelude::*;
use crate::{comm, group, request};

/// An argument that is written as its request completes.
struct Later<T>(*mut T);

// SAFETY: the program lends it until then, to whichever thread completes the request.
unsafe impl<T> Send for Later<T> {}

impl<T: Copy> Later<T> {
    fn new(argument: Out<T>) -> Result<Self> {
        Ok(Self(argument.check()?.raw()))
    }

    fn set(self, value: T) {
        // SAFETY: it is not null, and is still lent.
        unsafe { self.0.write(value) }
    }
}

fn start_agreement(comm: MPI_Comm, flag: Out<c_int>) -> Result<Request> {
    let (comm, result) = (comm::get(comm)?, Later::new(flag)?);
    comm.start_agreement(flag.get()? as u32, move |agreed| result.set(agreed as c_int))
}

fn start_shrinking(comm: MPI_Comm, newcomm: Out<MPI_Comm>) -> Result<Request> {
    let (comm, result) = (comm::get(comm)?, Later::new(newcomm)?);
    newcomm.set(MPI_COMM_NULL)?;
    comm.start_shrinking(move |shrunk: Option<Comm>| {
        result.set(shrunk.map_or(Ok(MPI_COMM_NULL), |shrunk| comm::publish(Arc::new(shrunk)))?);
        Ok(())
    })
}

mpi_calls! {
    fn MPIX_Comm_revoke(comm: MPI_Comm) on comm {
        comm::get(comm)?.revoke()
    }

    fn MPIX_Comm_is_revoked(comm: MPI_Comm, flag: Out<c_int>) on comm {
        let comm = comm::get(comm)?;
        flag.set_flag(comm.world.until(Patience::Test, |_| comm.is_revoked()))
    }

    fn MPIX_Comm_get_failed(comm: MPI_Comm, failedgrp: Out<MPI_Group>) on comm {
        failedgrp.check()?.set(group::publish(comm::get(comm)?.failed()?)?)
    }

    fn MPIX_Comm_ack_failed(comm: MPI_Comm, num_to_ack: c_int, num_acked: Out<c_int>) on comm {
        num_acked.check()?.set(comm::get(comm)?.acknowledge(length("num_to_ack", num_to_ack)?)? as c_int)
    }

    fn MPIX_Comm_failure_ack(comm: MPI_Comm) on comm {
        comm::get(comm)?.acknowledge(usize::MAX).map(drop)
    }

    fn MPIX_Comm_failure_get_acked(comm: MPI_Comm, failedgrp: Out<MPI_Group>) on comm {
        failedgrp.check()?.set(group::publish(comm::get(comm)?.acknowledged()?)?)
    }

    fn MPIX_Comm_agree(comm: MPI_Comm, flag: Out<c_int>) on comm {
        start_agreement(comm, flag)?.wait(world()?).map(drop)
    }

    fn MPIX_Comm_iagree(comm: MPI_Comm, flag: Out<c_int>, request: Out<MPI_Request>) on comm {
        request.check()?.set(request::publish(start_agreement(comm, flag)?)?)
    }

    fn MPIX_Comm_shrink(comm: MPI_Comm, newcomm: Out<MPI_Comm>) on comm {
        start_shrinking(comm, newcomm)?.wait(world()?).map(drop)
    }

    fn MPIX_Comm_ishrink(comm: MPI_Comm, newcomm: Out<MPI_Comm>, request: Out<MPI_Request>) on comm {
        request.check()?.set(request::publish(start_shrinking(comm, newcomm)?)?)
    }
}
