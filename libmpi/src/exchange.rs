//! A send and a receive in one call.

use ch3_shim::{Comm, Data, Request, Status};
use netmod::{Buffer, SendMode};

use crate::prelude::*;
use crate::receive::Incoming;
use crate::send::Outgoing;
use crate::transfer::Transfer;
use crate::{comm, request, status};

/// The checked arguments of both halves.
struct Exchange(Outgoing, Incoming);

impl Exchange {
    fn new(comm: &Comm, send: Transfer, receive: Transfer) -> Result<Self> {
        Ok(Self(Outgoing::new(comm, send)?, Incoming::new(comm, receive)?))
    }

    /// Starts to send what `source` makes of the send's data.
    fn start_send(&self, source: impl FnOnce(&Data) -> Buffer) -> Request {
        match &self.0.to {
            Some(to) => Request::Plain(to.start(source(&self.0.data), SendMode::Standard)),
            None => Request::finished(Status::EMPTY),
        }
    }

    fn start(&self, source: impl FnOnce(&Data) -> Buffer) -> Request {
        Request::Exchange(Box::new([self.start_send(source), self.1.start()]))
    }

    /// Runs both halves. A send that leaves at once needs no copy, and leaves only a receive to wait for.
    ///
    /// # Safety
    /// The arguments must be [as the program passed them](crate::argument).
    unsafe fn run(&self, source: impl FnOnce(&Data) -> Buffer, status: Out<MPI_Status>) -> Result<()> {
        let status = status.wanted()?;
        if self.0.try_send() {
            return status::deliver(self.1.receive(), status);
        }
        let (world, send) = (world()?, self.start_send(source));
        let received = self.1.receive();
        status::deliver(send.wait(world).and(received), status)
    }
}

/// The receive may overwrite the data before it has left.
fn copied(data: &Data) -> Buffer {
    data.to_vec().into()
}

mpi_calls! {
    fn MPI_Sendrecv, MPI_Sendrecv_c(
        sendbuf: *const c_void, sendcount: Count, sendtype: MPI_Datatype, dest: c_int, sendtag: c_int,
        recvbuf: *mut c_void, recvcount: Count, recvtype: MPI_Datatype, source: c_int, recvtag: c_int,
        comm: MPI_Comm, status: Out<MPI_Status>,
    ) on comm {
        let send = Transfer::new(sendbuf, sendcount, sendtype, dest, sendtag, comm);
        let receive = Transfer::new(recvbuf, recvcount, recvtype, source, recvtag, comm);
        Exchange::new(comm::unrevoked(comm)?, send, receive)?.run(Data::buffer, status)
    }

    fn MPI_Isendrecv, MPI_Isendrecv_c(
        sendbuf: *const c_void, sendcount: Count, sendtype: MPI_Datatype, dest: c_int, sendtag: c_int,
        recvbuf: *mut c_void, recvcount: Count, recvtype: MPI_Datatype, source: c_int, recvtag: c_int,
        comm: MPI_Comm, request: Out<MPI_Request>,
    ) on comm {
        let send = Transfer::new(sendbuf, sendcount, sendtype, dest, sendtag, comm);
        let receive = Transfer::new(recvbuf, recvcount, recvtype, source, recvtag, comm);
        let exchange = Exchange::new(comm::get(comm)?, send, receive)?;
        request.check()?.set(request::publish(exchange.start(Data::buffer))?)
    }

    fn MPI_Sendrecv_replace, MPI_Sendrecv_replace_c(
        buf: *mut c_void, count: Count, datatype: MPI_Datatype, dest: c_int, sendtag: c_int, source: c_int,
        recvtag: c_int, comm: MPI_Comm, status: Out<MPI_Status>,
    ) on comm {
        let send = Transfer::new(buf, count, datatype, dest, sendtag, comm);
        Exchange::new(comm::unrevoked(comm)?, send, send.with_peer(source, recvtag))?.run(copied, status)
    }

    fn MPI_Isendrecv_replace, MPI_Isendrecv_replace_c(
        buf: *mut c_void, count: Count, datatype: MPI_Datatype, dest: c_int, sendtag: c_int, source: c_int,
        recvtag: c_int, comm: MPI_Comm, request: Out<MPI_Request>,
    ) on comm {
        let send = Transfer::new(buf, count, datatype, dest, sendtag, comm);
        let exchange = Exchange::new(comm::get(comm)?, send, send.with_peer(source, recvtag))?;
        request.check()?.set(request::publish(exchange.start(copied))?)
    }
}
