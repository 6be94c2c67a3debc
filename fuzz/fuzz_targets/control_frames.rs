//! Whatever a neighbour sends on the control plane, a rank's router goes on.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| netmod::oob::exercise(bytes));
