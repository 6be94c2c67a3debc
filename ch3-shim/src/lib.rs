//! The MPI device, in Rust types: requests, send modes, communicators, datatypes, collectives and windows.

pub mod attribute;
pub mod buffered;
pub mod collective;
mod comm;
pub mod completion;
mod construct;
pub mod context;
pub mod datatype;
pub mod envelope;
pub mod errhandler;
mod error;
pub mod group;
pub mod info;
pub mod op;
pub mod point_to_point;
pub mod request;
pub mod status;
mod sync;
mod task;
pub mod topology;
mod vocabulary;
mod world;

pub use attribute::Attributes;
pub use comm::Comm;
pub use context::Contexts;
pub use datatype::{Data, Datatype};
pub use errhandler::Errhandler;
pub use error::{Cause, Class, Error, Result};
pub use group::Group;
pub use info::Info;
pub use op::{Op, Reducer};
pub use request::Request;
pub use status::Status;
pub use sync::Lock;
pub use task::{Running, Task};
pub use world::{Patience, World, name_call};
