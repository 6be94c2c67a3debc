//! Tests that launch real jobs. One binary holds them all, so that Nemesia is installed once.

mod checkpoint;
mod collectives;
mod command;
mod interface;
mod manual;
mod networks;
mod semantics;
mod service;
mod toolchains;
mod windows;
