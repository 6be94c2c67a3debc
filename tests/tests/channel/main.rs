//! The channel as a whole.

mod cancel;
mod faults;
mod flow;
mod handlers;
mod interleavings;
mod shared_memory;
mod traffic;
