//! Any text is refused as a wave's manifest, or gives one that has a rank and names no file outside the wave.
#![no_main]

use ckpt::store::Manifest;

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    // The checksum would keep nearly every input from the contents, so each is also tried under a true one.
    let head = format!(r#"{{"format":1,"xxh3":"{:016x}","contents":"#, twox_hash::XxHash3_64::oneshot(text));
    let sealed = [head.as_bytes(), text, b"}"].concat();
    for manifest in [text, &sealed].into_iter().filter_map(|text| Manifest::parse(text).ok()) {
        assert!(!manifest.ranks.is_empty());
        for file in manifest.ranks.iter().flat_map(|rank| &rank.files) {
            assert!(file.path.is_relative() && file.path.components().count() == 1 && file.bytes <= manifest.bytes());
        }
    }
});
