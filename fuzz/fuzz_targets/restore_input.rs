//! Any text is read or refused as an image's surroundings, a setting for an image of format 1, or CRIU's log.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    ckpt::criu::exercise_surroundings(text.as_bytes());
    ckpt::criu::exercise_format_1(text);
    ckpt::criu::exercise_log(text);
});
