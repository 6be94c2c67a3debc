//! Whatever reaches a network device is read as packets, a greeting or the ranks' ballots, or is refused in printable words.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    netmod::device::exercise_network(bytes);
    netmod::device::exercise_ballots(bytes);
});
