//! The MPI C interface, with MPICH's ABI.
