//! Whatever a PMI-1 launcher answers is read or refused.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| netmod::job::exercise_pmi(bytes));
