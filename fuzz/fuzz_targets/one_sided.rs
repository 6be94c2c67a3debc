//! One-sided packets, at the target of windows and at an endpoint.
#![no_main]

libfuzzer_sys::fuzz_target!(|script: &[u8]| {
    netmod::rma::hostile::feed(script);
    netmod::transport::hostile::feed(script);
});
