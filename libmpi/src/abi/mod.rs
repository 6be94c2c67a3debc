//! MPICH's binary interface: its types and constants, under their C names.

mod constants;
mod types;

pub use constants::*;
pub use types::*;
