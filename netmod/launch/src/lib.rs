//! The job that a rank belongs to, as its launcher describes it, and the network interface that its ranks agree on.
//!
//! Programs name `netmod`, which re-exports what they may rely on. The rest may change with any version.

mod cgroup;
pub mod interface;
pub mod job;
pub mod maps;
mod placement;
mod pmi;
pub mod spawn;
pub mod thread;
pub mod unix;

pub use pmi::lock;
