//! Whatever ranks report is diagnosed and shown as text, and a rank can report whatever its files are called.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    nemesia_status::exercise(bytes);
    netmod::status::Trace::exercise_maps(bytes);
});
