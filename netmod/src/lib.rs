//! A Nemesis-style channel: virtual connections, packet handlers and Portals-style matching.

pub mod settings;
