//! Sends in every mode, and the buffer for buffered ones.
//!
//! A ready send is a standard one, which the standard allows.

use std::sync::Arc;

use ch3_shim::buffered::Attached;
use ch3_shim::point_to_point::Destination;
use ch3_shim::{Comm, Data, Request, Status};
use netmod::SendMode;

use crate::prelude::*;
use crate::{comm, datatype, request};

#[derive(Clone, Copy)]
enum Mode {
    Direct(SendMode),
    Buffered,
}

const STANDARD: Mode = Mode::Direct(SendMode::Standard);
const SYNCHRONOUS: Mode = Mode::Direct(SendMode::Synchronous);

/// A send's checked arguments.
pub struct Outgoing {
    pub data: Data,
    /// `None` for `MPI_PROC_NULL`.
    pub to: Option<Destination>,
}

impl Outgoing {
    #[inline(always)]
    pub fn new(comm: &Comm, data: Data, dest: c_int, tag: c_int) -> Result<Self> {
        Ok(Self { data, to: comm.destination(dest, tag)? })
    }

    /// Sends in standard mode if that takes no waiting, and says whether it did.
    #[inline(always)]
    pub fn try_send(&self) -> bool {
        self.to.as_ref().is_none_or(|to| to.try_send(&self.data))
    }

    #[inline(always)]
    fn send(&self, mode: Mode, call: &'static str) -> Result<()> {
        let Some(to) = &self.to else { return Ok(()) };
        match mode {
            Mode::Direct(SendMode::Standard) if self.try_send() => Ok(()),
            Mode::Direct(mode) => {
                ch3_shim::name_call(call);
                to.send(self.data.buffer(), mode)
            }
            Mode::Buffered => to.send_buffered(&self.data),
        }
    }

    #[inline(always)]
    fn start(&self, mode: Mode) -> Result<Request> {
        match (&self.to, mode) {
            (None, _) => Ok(Request::finished(Status::EMPTY)),
            (Some(to), Mode::Direct(mode)) => Ok(Request::Plain(to.start(self.data.buffer(), mode))),
            (Some(to), Mode::Buffered) => to.start_buffered(&self.data),
        }
    }
}

macro_rules! send_calls {
    ($($mode:expr => $send:ident $send_c:ident, $start:ident $start_c:ident, $init:ident $init_c:ident;)*) => {$(
        mpi_calls! {
            fn $send, $send_c(
                buf: *const c_void, count: Count, datatype: MPI_Datatype, dest: c_int, tag: c_int, comm: MPI_Comm,
            ) on comm, unnamed {
                Outgoing::new(comm::get(comm)?, datatype::data(buf, count, datatype)?, dest, tag)?.send($mode, CALL)
            }

            fn $start, $start_c(
                buf: *const c_void, count: Count, datatype: MPI_Datatype, dest: c_int, tag: c_int, comm: MPI_Comm,
                request: Out<MPI_Request>,
            ) on comm, unnamed {
                let send = Outgoing::new(comm::get(comm)?, datatype::data(buf, count, datatype)?, dest, tag)?;
                request.check()?.set(request::publish(send.start($mode)?)?)
            }

            fn $init, $init_c(
                buf: *const c_void, count: Count, datatype: MPI_Datatype, dest: c_int, tag: c_int, comm: MPI_Comm,
                request: Out<MPI_Request>,
            ) on comm {
                let comm = Arc::clone(comm::get(comm)?);
                let send = Outgoing::new(&comm, datatype::data(buf, count, datatype)?, dest, tag)?;
                let start = move || send.start($mode).map_err(|error| comm.blame(error));
                request.check()?.set(request::persistent(start)?)
            }
        }
    )*};
}

send_calls! {
    STANDARD => MPI_Send MPI_Send_c, MPI_Isend MPI_Isend_c, MPI_Send_init MPI_Send_init_c;
    STANDARD => MPI_Rsend MPI_Rsend_c, MPI_Irsend MPI_Irsend_c, MPI_Rsend_init MPI_Rsend_init_c;
    SYNCHRONOUS => MPI_Ssend MPI_Ssend_c, MPI_Issend MPI_Issend_c, MPI_Ssend_init MPI_Ssend_init_c;
    Mode::Buffered => MPI_Bsend MPI_Bsend_c, MPI_Ibsend MPI_Ibsend_c, MPI_Bsend_init MPI_Bsend_init_c;
}

mpi_calls! {
    fn MPI_Buffer_attach, MPI_Buffer_attach_c(buffer: *mut c_void, size: Count) {
        let Ok(size) = usize::try_from(size) else { fail!(Arg, "the size is {size}, which is negative") };
        ensure!(size == 0 || !buffer.is_null(), Buffer, "the buffer is a null pointer");
        world()?.attach_buffer(Attached { address: buffer as usize, size })
    }

    fn MPI_Buffer_detach, MPI_Buffer_detach_c(buffer_addr: Out<c_void>, size: Out<Count>) {
        let (buffer_addr, size) = (buffer_addr.cast().check()?, size.check()?);
        let attached = world()?.detach_buffer();
        buffer_addr.set(attached.address)?;
        size.set(attached.size.try_into().unwrap_or(MPI_UNDEFINED.into()))
    }
}
