//! The MPI device, in Rust types: requests, send modes, communicators, datatypes, collectives and windows.

pub mod attribute;
pub mod datatype;
mod comm;
pub mod collective;
pub mod context;
pub mod envelope;
pub mod errhandler;
mod error;
pub mod group;
pub mod info;
pub mod op;
pub mod status;
pub mod buffered;
pub mod completion;
pub mod point_to_point;
pub mod request;
mod sync;
mod task;
mod world;
pub mod topology;

pub use attribute::Attributes;
pub use datatype::{Data, Datatype};
pub use comm::Comm;
pub use context::Contexts;
pub use errhandler::Errhandler;
pub use error::{Cause, Class, Error, Result};
pub use group::Group;
pub use info::Info;
pub use op::{Op, Reducer};
pub use status::Status;
pub use sync::Lock;
pub use request::Request;
pub use task::{Running, Task};
pub use world::{Patience, World};
