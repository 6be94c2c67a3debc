//! An endpoint's URL.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| netmod::transport::hostile::parse_url(text));
