//! Collectives. One description of a call yields its blocking, non-blocking and persistent forms, in both widths.

/// Takes the names of the three forms, the parameters before the communicator, and a body that gives a `Collective`.
macro_rules! collectives {
    ($(
        fn $($blocking:ident),+; $($started:ident),+; $($persistent:ident),+ ($($parameters:tt)*) |$comm:ident| $body:block
    )*) => {$(
        mpi_calls! {
            fn $($blocking),+ ($($parameters)* comm: MPI_Comm) on comm {
                let $comm = $crate::comm::get(comm)?;
                Collective::run(&$body, $comm)
            }

            fn $($started),+ ($($parameters)* comm: MPI_Comm, request: Out<MPI_Request>) on comm {
                let $comm = $crate::comm::get(comm)?;
                request.check()?.set($crate::request::publish(Collective::start($body, $comm)?)?)
            }

            fn $($persistent),+ ($($parameters)* comm: MPI_Comm, info: MPI_Info, request: Out<MPI_Request>) on comm {
                let $comm = $crate::comm::get(comm)?;
                $crate::info::get(info)?;
                request.check()?.set($crate::request::persistent(Collective::persist($body, $comm))?)
            }
        }
    )*};
}

mod buffers;
mod movement;
mod neighbor;
mod reduction;
