//! Collectives between a topology's neighbours.

use ch3_shim::Comm;
use ch3_shim::collective::{Collective, Kind, Memory};

use super::buffers::{NO_ROOT, even, typed, varied};
use crate::prelude::*;

/// Each closure is given its number of neighbours.
fn with_neighbors(
    kind: Kind,
    comm: &Comm,
    send: impl FnOnce(u32) -> Result<Memory>,
    receive: impl FnOnce(u32) -> Result<Memory>,
) -> Result<Collective> {
    let Some(topology) = comm.topology.get() else { fail!(Topology, "the communicator has no topology") };
    let (sources, destinations) = topology.degrees(comm.rank);
    Ok(Collective::new(kind, NO_ROOT, Some(send(destinations)?), receive(sources)?))
}

collectives! {
    fn MPI_Neighbor_allgather, MPI_Neighbor_allgather_c; MPI_Ineighbor_allgather, MPI_Ineighbor_allgather_c;
        MPI_Neighbor_allgather_init, MPI_Neighbor_allgather_init_c(
        sendbuf: *const c_void, sendcount: Count, sendtype: MPI_Datatype,
        recvbuf: *mut c_void, recvcount: Count, recvtype: MPI_Datatype,
    ) |comm| {
        let send = |degree: u32| even(sendbuf, sendcount, sendtype, degree.min(1));
        with_neighbors(Kind::NeighborAllgather, comm, send, |degree| even(recvbuf, recvcount, recvtype, degree))?
    }

    fn MPI_Neighbor_allgatherv, MPI_Neighbor_allgatherv_c; MPI_Ineighbor_allgatherv, MPI_Ineighbor_allgatherv_c;
        MPI_Neighbor_allgatherv_init, MPI_Neighbor_allgatherv_init_c(
        sendbuf: *const c_void, sendcount: Count, sendtype: MPI_Datatype,
        recvbuf: *mut c_void, recvcounts: In<Count>, displs: In<Displ>, recvtype: MPI_Datatype,
    ) |comm| {
        let send = |degree: u32| even(sendbuf, sendcount, sendtype, degree.min(1));
        let receive = |degree| varied(recvbuf, recvcounts, displs, recvtype, degree);
        with_neighbors(Kind::NeighborAllgather, comm, send, receive)?
    }

    fn MPI_Neighbor_alltoall, MPI_Neighbor_alltoall_c; MPI_Ineighbor_alltoall, MPI_Ineighbor_alltoall_c;
        MPI_Neighbor_alltoall_init, MPI_Neighbor_alltoall_init_c(
        sendbuf: *const c_void, sendcount: Count, sendtype: MPI_Datatype,
        recvbuf: *mut c_void, recvcount: Count, recvtype: MPI_Datatype,
    ) |comm| {
        let send = |degree| even(sendbuf, sendcount, sendtype, degree);
        with_neighbors(Kind::NeighborAlltoall, comm, send, |degree| even(recvbuf, recvcount, recvtype, degree))?
    }

    fn MPI_Neighbor_alltoallv, MPI_Neighbor_alltoallv_c; MPI_Ineighbor_alltoallv, MPI_Ineighbor_alltoallv_c;
        MPI_Neighbor_alltoallv_init, MPI_Neighbor_alltoallv_init_c(
        sendbuf: *const c_void, sendcounts: In<Count>, sdispls: In<Displ>, sendtype: MPI_Datatype,
        recvbuf: *mut c_void, recvcounts: In<Count>, rdispls: In<Displ>, recvtype: MPI_Datatype,
    ) |comm| {
        let send = |degree| varied(sendbuf, sendcounts, sdispls, sendtype, degree);
        let receive = |degree| varied(recvbuf, recvcounts, rdispls, recvtype, degree);
        with_neighbors(Kind::NeighborAlltoall, comm, send, receive)?
    }

    fn MPI_Neighbor_alltoallw, MPI_Neighbor_alltoallw_c; MPI_Ineighbor_alltoallw, MPI_Ineighbor_alltoallw_c;
        MPI_Neighbor_alltoallw_init, MPI_Neighbor_alltoallw_init_c(
        sendbuf: *const c_void, sendcounts: In<Count>, sdispls: In<MPI_Aint>, sendtypes: In<MPI_Datatype>,
        recvbuf: *mut c_void, recvcounts: In<Count>, rdispls: In<MPI_Aint>, recvtypes: In<MPI_Datatype>,
    ) |comm| {
        let send = |degree| typed(sendbuf, sendcounts, sdispls, sendtypes, degree);
        let receive = |degree| typed(recvbuf, recvcounts, rdispls, recvtypes, degree);
        with_neighbors(Kind::NeighborAlltoall, comm, send, receive)?
    }
}
