//! What `nemesia status` reads to find a job: any command line gives it a name, and any list of sockets is read.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    netmod::oob::exercise_command_line(bytes);
    netmod::oob::exercise_listing(bytes);
});
