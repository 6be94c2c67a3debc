//! Packed peers, handles, work requests and statuses.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| netmod::transport::hostile::unpack(bytes));
