//! The `ofi` and `ofi-msg` devices, which reach other hosts through libfabric.
//!
//! Programs name `netmod`, which re-exports what they may rely on. The rest may change with any version.

mod callers;
mod connected;
mod datagram;
mod fabric;
pub mod guests;
pub mod ofi;
pub mod ofi_msg;
mod startup;
#[cfg(test)]
mod tests;

pub use fabric::leftovers::leftover_descriptors;
#[cfg(fuzzing)]
pub use fabric::{exercise, exercise_cpu_list};
#[cfg(fuzzing)]
pub use startup::exercise as exercise_ballots;
pub use startup::{open_agreed, open_for_guests, plan};
