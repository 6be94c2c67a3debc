//! Whatever a PMI-1 launcher answers, or ranks publish there about their containers, is read or refused.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    netmod::job::exercise_pmi(bytes);
    netmod::job::exercise_containers(bytes);
});
