//! The types, constants and functions of `portals4.h`, as bindgen reads them.
#![allow(non_camel_case_types, missing_docs, clippy::undocumented_unsafe_blocks)]

include!(concat!(env!("OUT_DIR"), "/portals4.rs"));

#[cfg(feature = "link")]
#[link(name = "portals")]
unsafe extern "C" {}
