//! Receives, probes and matched probes.

use std::sync::Arc;

use ch3_shim::point_to_point::{Message, Origin};
use ch3_shim::{Comm, Data, Patience, Request, Status};

use crate::prelude::*;
use crate::transfer::Transfer;
use crate::{comm, datatype, peer, request, status};

static MESSAGES: Table<MPI_Message, Message> = Table::new();

/// A receive's checked arguments.
pub struct Incoming {
    data: Data,
    /// `None` for `MPI_PROC_NULL`.
    from: Option<Origin>,
}

impl Incoming {
    pub fn new(comm: &Comm, receive: Transfer) -> Result<Self> {
        let from = peer::origin(comm, receive.rank, receive.tag)?;
        Ok(Self { data: receive.data()?, from })
    }

    pub fn receive(&self) -> Result<Status> {
        self.from.as_ref().map_or(Ok(Status::FROM_NOBODY), |from| from.receive(self.data.buffer()))
    }

    pub fn start(&self) -> Request {
        match &self.from {
            Some(from) => Request::Plain(from.start(self.data.buffer())),
            None => Request::finished(Status::FROM_NOBODY),
        }
    }
}

#[inline(never)]
fn receive_slow_path(receive: Transfer, status: Option<&mut MPI_Status>) -> Result<()> {
    status::deliver(Incoming::new(comm::unrevoked(receive.comm)?, receive)?.receive(), status)
}

#[inline(never)]
fn start_slow_path(receive: Transfer) -> Result<MPI_Request> {
    request::publish(Incoming::new(comm::get(receive.comm)?, receive)?.start())
}

fn persistent(receive: Transfer) -> Result<MPI_Request> {
    let comm = Arc::clone(comm::get(receive.comm)?);
    let receive = Incoming::new(&comm, receive)?;
    request::persistent(move || {
        // The context must stay this communicator's, even if the program frees it.
        let _held = &comm;
        Ok(receive.start())
    })
}

/// Says whether there is a message.
fn probe(patience: Patience, comm: MPI_Comm, source: c_int, tag: c_int, status: Out<MPI_Status>) -> Result<bool> {
    let from = peer::origin(comm::unrevoked(comm)?, source, tag)?;
    let Some(found) = from.map_or(Ok(Some(Status::FROM_NOBODY)), |from| from.probe(patience))? else {
        return Ok(false);
    };
    status.report(&found).map(|()| true)
}

/// Says whether there was a message.
///
/// # Safety
/// The arguments must be [as the program passed them](crate::argument).
unsafe fn claim(
    patience: Patience,
    comm: MPI_Comm,
    source: c_int,
    tag: c_int,
    message: Out<MPI_Message>,
    status: Out<MPI_Status>,
) -> Result<bool> {
    status.wanted()?;
    message.set(MPI_MESSAGE_NULL)?;
    let from = peer::origin(comm::unrevoked(comm)?, source, tag)?;
    let (handle, found) = match from.map(|from| from.claim(patience)).transpose()? {
        None => (MPI_MESSAGE_NO_PROC, Status::FROM_NOBODY),
        Some(None) => return Ok(false),
        Some(Some((claimed, found))) => (MESSAGES.insert(claimed)?, found),
    };
    message.set(handle)?;
    status.report(&found).map(|()| true)
}

/// # Safety
/// The arguments must be [as the program passed them](crate::argument).
unsafe fn start_matched(data: Result<Data>, message: Out<MPI_Message>) -> Result<Request> {
    world()?;
    let request = match message.get()? {
        handle if handle == MPI_MESSAGE_NO_PROC => data.map(|_| Request::finished(Status::FROM_NOBODY))?,
        handle => {
            ensure!(handle != MPI_MESSAGE_NULL, Request, "the message is the null handle");
            let owner = MESSAGES.get(handle)?.owner();
            let buffer = data.map_err(|error| error.raised_by(owner))?.buffer();
            Request::Plain(MESSAGES.remove(handle)?.start(buffer))
        }
    };
    message.set(MPI_MESSAGE_NULL).map(|()| request)
}

mpi_calls! {
    fn MPI_Recv, MPI_Recv_c(
        buf: *mut c_void, count: Count, datatype: MPI_Datatype, source: c_int, tag: c_int, comm: MPI_Comm,
        status: Out<MPI_Status>,
    ) on comm {
        let (receive, status) = (Transfer::new(buf, count, datatype, source, tag, comm), status.wanted()?);
        match receive.quick_receive() {
            Some((run, from)) => status::deliver(from.receive(run.buffer()), status),
            None => receive_slow_path(receive, status),
        }
    }

    fn MPI_Irecv, MPI_Irecv_c(
        buf: *mut c_void, count: Count, datatype: MPI_Datatype, source: c_int, tag: c_int, comm: MPI_Comm,
        request: Out<MPI_Request>,
    ) on comm, unnamed {
        let receive = Transfer::new(buf, count, datatype, source, tag, comm);
        request.check()?.set(match receive.quick_receive() {
            Some((run, from)) => request::publish_plain(from.start(run.buffer()))?,
            None => start_slow_path(receive)?,
        })
    }

    fn MPI_Recv_init, MPI_Recv_init_c(
        buf: *mut c_void, count: Count, datatype: MPI_Datatype, source: c_int, tag: c_int, comm: MPI_Comm,
        request: Out<MPI_Request>,
    ) on comm {
        request.check()?.set(persistent(Transfer::new(buf, count, datatype, source, tag, comm))?)
    }

    fn MPI_Probe(source: c_int, tag: c_int, comm: MPI_Comm, status: Out<MPI_Status>) on comm {
        probe(Patience::Wait, comm, source, tag, status).map(drop)
    }

    fn MPI_Iprobe(source: c_int, tag: c_int, comm: MPI_Comm, flag: Out<c_int>, status: Out<MPI_Status>) on comm {
        flag.set_flag(probe(Patience::Test, comm, source, tag, status)?)
    }

    fn MPI_Mprobe(
        source: c_int, tag: c_int, comm: MPI_Comm, message: Out<MPI_Message>, status: Out<MPI_Status>,
    ) on comm {
        claim(Patience::Wait, comm, source, tag, message, status).map(drop)
    }

    fn MPI_Improbe(
        source: c_int, tag: c_int, comm: MPI_Comm, flag: Out<c_int>, message: Out<MPI_Message>,
        status: Out<MPI_Status>,
    ) on comm {
        flag.check()?.set_flag(claim(Patience::Test, comm, source, tag, message, status)?)
    }

    fn MPI_Mrecv, MPI_Mrecv_c(
        buf: *mut c_void, count: Count, datatype: MPI_Datatype, message: Out<MPI_Message>, status: Out<MPI_Status>,
    ) {
        let status = status.wanted()?;
        status::deliver(start_matched(datatype::data(buf, count, datatype), message)?.wait(world()?), status)
    }

    fn MPI_Imrecv, MPI_Imrecv_c(
        buf: *mut c_void, count: Count, datatype: MPI_Datatype, message: Out<MPI_Message>, request: Out<MPI_Request>,
    ) {
        request.check()?.set(request::publish(start_matched(datatype::data(buf, count, datatype), message)?)?)
    }
}
