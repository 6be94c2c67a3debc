//! Any text is read or refused as the launcher's line, a list of hosts, a finding of `nemesia check`, or a request to the
//! PMI bridge.
#![no_main]
#![allow(dead_code)]

// These are parts of a program, so there is no library to take them from.
#[path = "../../cli/src/check/finding.rs"]
mod finding;
#[path = "../../cli/src/mpiexec/hosts.rs"]
mod hosts;
#[path = "../../cli/src/mpiexec/options.rs"]
mod options;
#[path = "../../cli/src/checkpoints/bridge/request.rs"]
mod request;

libfuzzer_sys::fuzz_target!(|text: &str| {
    options::exercise(text);
    hosts::exercise(text);
    finding::Finding::read(&format!("nemesia-check {text}"));
    request::Request::parse(text);
});
