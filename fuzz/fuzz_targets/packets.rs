//! Whatever packets a peer sends, only its own connection can fail.
#![no_main]

libfuzzer_sys::fuzz_target!(|script: &[u8]| {
    channel_tests::feed_packets(script);
});
