//! Whatever `/proc` and `/sys` say of the host's processors, of a card, or of a rank's control group and user is read or
//! passed over.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (text, folder) = (String::from_utf8_lossy(bytes), tempfile::tempdir_in("/dev/shm").unwrap());
    ch3_shim::hardware::exercise(bytes, folder.path());
    netmod::device::exercise_cpu_list(&text);
    netmod::job::exercise_cgroup(&text, folder.path());
    netmod::job::exercise_user_map(&text);
});
