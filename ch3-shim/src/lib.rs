//! The MPI device, in Rust types.
