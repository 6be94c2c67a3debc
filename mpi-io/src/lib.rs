//! MPI's files, in Rust types.
//!
//! A [`File`] is opened by a communicator. Its [`View`] turns a position in a rank's stream of bytes into offsets in the
//! file. A read or write (`transfer`) cuts the program's data into parts, converted if need be (`stream`), and moves
//! each alone (`independent`) or through a few ranks (`two_phase`). Only `storage` touches the file system.
//!
//! No call writes a byte that it was not given, so none needs a file lock.

mod access;
pub mod activity;
mod agreement;
mod background;
mod coordinator;
mod coverage;
mod file;
mod hints;
mod independent;
mod memory;
mod mode;
pub mod pieces;
pub mod representation;
mod storage;
mod stream;
mod traffic;
mod transfer;
mod two_phase;
mod view;

pub use access::{Call, Place, Whence};
#[cfg(fuzzing)]
pub use coordinator::feed;
pub use file::{Displacement, File, Opening};
#[cfg(fuzzing)]
pub use hints::exercise as exercise_hints;
pub use mode::{Direction, Mode};
pub use representation::Representation;
pub use storage::delete;
pub use view::View;
