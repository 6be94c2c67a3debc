//! What comes from other jobs is read or refused: a port's name, a call at a port, a link's messages, a group's list, a
//! published name. So are the hints of a spawn.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    netmod::guests::exercise_port_name(bytes);
    netmod::guests::exercise_listener(bytes);
    netmod::guests::exercise_messages(bytes);
    ch3_shim::exercise_members(bytes);
    ch3_shim::dynamic::exercise_names(bytes);
    ch3_shim::dynamic::exercise_hints(bytes);
});
