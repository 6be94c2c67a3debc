//! A send and a receive in one call.

use ch3_shim::{Data, Request, Status};
use netmod::{Buffer, SendMode};

use crate::prelude::*;
use crate::receive::Incoming;
use crate::send::Outgoing;
use crate::{comm, datatype, request, status};

/// The checked arguments of both halves.
struct Exchange(Outgoing, Incoming);

/// A half's rank and tag.
type Partner = (c_int, c_int);

impl Exchange {
    #[inline]
    fn new(comm: MPI_Comm, sent: Data, to: Partner, received: Data, from: Partner) -> Result<Self> {
        let comm = comm::get(comm)?;
        Ok(Self(Outgoing::new(comm, sent, to.0, to.1)?, Incoming::new(comm, received, from.0, from.1)?))
    }

    /// Starts both halves, sending what `source` makes of the send's data.
    fn start(&self, source: impl FnOnce(&Data) -> Buffer) -> Request {
        let send = match &self.0.to {
            Some(to) => Request::Plain(to.start(source(&self.0.data), SendMode::Standard)),
            None => Request::finished(Status::EMPTY),
        };
        Request::Exchange(Box::new([send, self.1.start()]))
    }

    /// Runs both halves. A send that leaves at once needs no copy, and leaves only a receive to wait for.
    fn run(&self, source: impl FnOnce(&Data) -> Buffer, status: Out<MPI_Status>) -> Result<()> {
        let status = status.wanted()?;
        let result = if self.0.try_send() { self.1.receive() } else { self.start(source).wait(world()?) };
        status::deliver(result, status)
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
        let sent = datatype::data(sendbuf, sendcount, sendtype)?;
        let received = datatype::data(recvbuf, recvcount, recvtype)?;
        Exchange::new(comm, sent, (dest, sendtag), received, (source, recvtag))?.run(Data::buffer, status)
    }

    fn MPI_Isendrecv, MPI_Isendrecv_c(
        sendbuf: *const c_void, sendcount: Count, sendtype: MPI_Datatype, dest: c_int, sendtag: c_int,
        recvbuf: *mut c_void, recvcount: Count, recvtype: MPI_Datatype, source: c_int, recvtag: c_int,
        comm: MPI_Comm, request: Out<MPI_Request>,
    ) on comm {
        let sent = datatype::data(sendbuf, sendcount, sendtype)?;
        let received = datatype::data(recvbuf, recvcount, recvtype)?;
        let exchange = Exchange::new(comm, sent, (dest, sendtag), received, (source, recvtag))?;
        request.check()?.set(request::publish(exchange.start(Data::buffer))?)
    }

    fn MPI_Sendrecv_replace, MPI_Sendrecv_replace_c(
        buf: *mut c_void, count: Count, datatype: MPI_Datatype, dest: c_int, sendtag: c_int, source: c_int,
        recvtag: c_int, comm: MPI_Comm, status: Out<MPI_Status>,
    ) on comm {
        let data = datatype::data(buf, count, datatype)?;
        Exchange::new(comm, data.clone(), (dest, sendtag), data, (source, recvtag))?.run(copied, status)
    }

    fn MPI_Isendrecv_replace, MPI_Isendrecv_replace_c(
        buf: *mut c_void, count: Count, datatype: MPI_Datatype, dest: c_int, sendtag: c_int, source: c_int,
        recvtag: c_int, comm: MPI_Comm, request: Out<MPI_Request>,
    ) on comm {
        let data = datatype::data(buf, count, datatype)?;
        let exchange = Exchange::new(comm, data.clone(), (dest, sendtag), data, (source, recvtag))?;
        request.check()?.set(request::publish(exchange.start(copied))?)
    }
}
