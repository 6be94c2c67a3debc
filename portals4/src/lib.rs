//! `libportals.so`: the Portals 4 C interface, on the channel's matching engine and one-sided packets.
//!
//! `ffi` turns C arguments into values, `library` owns the channel, and `model` is Portals itself. Rust programs call
//! the library through `portals4-sys`.

mod ffi;
mod library;
mod model;
