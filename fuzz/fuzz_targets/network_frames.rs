//! Whatever reaches a network device is read as packets or a greeting, or is refused in printable words.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| netmod::device::exercise_network(bytes));
