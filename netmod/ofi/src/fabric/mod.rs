//! What the `ofi` and `ofi-msg` devices share: all but the way in which peers find each other.

mod backlog;
mod cards;
pub mod frame;
pub mod greeting;
pub mod leftovers;
pub mod lookup;
pub mod network;
mod pool;
pub mod provider;
pub mod raw;
pub mod strangers;
pub mod tag;
pub mod traffic;
pub mod trial;
pub mod wait_set;

pub use cards::Preference;
#[cfg(fuzzing)]
pub use cards::exercise as exercise_cpu_list;

/// Reads arbitrary bytes as a frame and as a greeting, as if they had come from the network.
#[cfg(any(test, fuzzing))]
pub fn exercise(bytes: &[u8]) {
    if let Some((_, packets)) = frame::Packets::of(bytes) {
        let read = packets.flatten().map(|(header, payload)| size_of_val(&header) + payload.len());
        assert!(read.sum::<usize>() < bytes.len());
    }
    let membership = greeting::Membership::by_secret([0; 16]);
    match greeting::Greeting::check(bytes, &membership) {
        Ok(read) => assert_eq!(greeting::Greeting::check(&read.encode(&membership), &membership), Ok(read)),
        Err(reason) => assert!(!reason.to_string().contains(char::is_control)),
    }
}
