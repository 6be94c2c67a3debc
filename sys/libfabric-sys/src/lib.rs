//! Bindings to libfabric, loaded on first need.
