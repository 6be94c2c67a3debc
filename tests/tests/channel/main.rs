//! The channel as a whole.

mod cancel;
mod faults;
mod flow;
mod handlers;
mod interleavings;
mod lifecycle;
mod shared_memory;
mod traffic;
