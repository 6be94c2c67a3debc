//! Sends in every mode.
//!
//! A ready send is a standard one, which the standard allows.

use std::sync::Arc;

use ch3_shim::point_to_point::Destination;
use ch3_shim::{Comm, Data, Request, Status};
use netmod::SendMode;

use crate::prelude::*;
use crate::transfer::Transfer;
use crate::{buffer, comm, peer, request};

#[derive(Clone, Copy, PartialEq)]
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
    pub fn new(comm: &Comm, send: Transfer) -> Result<Self> {
        let to = peer::destination(comm, send.rank, send.tag)?;
        Ok(Self { data: send.data()?, to })
    }

    /// Sends in standard mode if that takes no waiting, and says whether it did.
    pub fn try_send(&self) -> bool {
        self.to.as_ref().is_none_or(|to| self.data.as_bytes().is_some_and(|bytes| to.try_send(bytes)))
    }

    fn start(&self, comm: &Comm, mode: Mode) -> Result<Request> {
        match (&self.to, mode) {
            (None, _) => Ok(Request::finished(Status::EMPTY)),
            (Some(to), Mode::Direct(mode)) => Ok(Request::Plain(to.start(self.data.buffer(), mode))),
            (Some(to), Mode::Buffered) => buffer::start_send(comm, to, &self.data),
        }
    }
}

#[inline(always)]
fn send(send: Transfer, mode: Mode, call: &'static str) -> Result<()> {
    let is_sent = mode == STANDARD
        && send.quick_send().is_some_and(
            #[inline(always)]
            |(run, to)| to.try_send(run.bytes()),
        );
    if is_sent { Ok(()) } else { send_slow_path(send, mode, call) }
}

#[inline(never)]
fn send_slow_path(send: Transfer, mode: Mode, call: &'static str) -> Result<()> {
    ch3_shim::name_call(call);
    let comm = comm::unrevoked(send.comm)?;
    let Outgoing { data, to: Some(to) } = Outgoing::new(comm, send)? else { return Ok(()) };
    match mode {
        Mode::Direct(mode) => to.send(data.buffer(), mode),
        Mode::Buffered => {
            buffer::start_send(comm, &to, &data)?.abandon(&mut comm.world.lock());
            Ok(())
        }
    }
}

#[inline(always)]
fn start(send: Transfer, mode: Mode) -> Result<MPI_Request> {
    match (mode, send.quick_send()) {
        (Mode::Direct(mode), Some((run, to))) => request::publish_plain(to.start(run.buffer(), mode)),
        _ => start_slow_path(send, mode),
    }
}

#[inline(never)]
fn start_slow_path(send: Transfer, mode: Mode) -> Result<MPI_Request> {
    let comm = comm::get(send.comm)?;
    request::publish(Outgoing::new(comm, send)?.start(comm, mode)?)
}

fn persistent(send: Transfer, mode: Mode) -> Result<MPI_Request> {
    let comm = Arc::clone(comm::get(send.comm)?);
    let send = Outgoing::new(&comm, send)?;
    request::persistent(move || send.start(&comm, mode).map_err(|error| comm.blame(error)))
}

macro_rules! send_calls {
    ($($mode:expr => $send:ident $send_c:ident, $start:ident $start_c:ident, $init:ident $init_c:ident;)*) => {$(
        mpi_calls! {
            fn $send, $send_c(
                buf: *const c_void, count: Count, datatype: MPI_Datatype, dest: c_int, tag: c_int, comm: MPI_Comm,
            ) on comm, unnamed {
                send(Transfer::new(buf, count, datatype, dest, tag, comm), $mode, CALL)
            }

            fn $start, $start_c(
                buf: *const c_void, count: Count, datatype: MPI_Datatype, dest: c_int, tag: c_int, comm: MPI_Comm,
                request: Out<MPI_Request>,
            ) on comm, unnamed {
                let send = Transfer::new(buf, count, datatype, dest, tag, comm);
                request.check()?.set(start(send, $mode)?)
            }

            fn $init, $init_c(
                buf: *const c_void, count: Count, datatype: MPI_Datatype, dest: c_int, tag: c_int, comm: MPI_Comm,
                request: Out<MPI_Request>,
            ) on comm {
                let send = Transfer::new(buf, count, datatype, dest, tag, comm);
                request.check()?.set(persistent(send, $mode)?)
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
