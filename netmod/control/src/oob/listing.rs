//! Finding the ranks of this host in the system's list of Unix sockets.

use std::cmp::Reverse;

use netmod_launch::unix;
use netmod_proto::{Error, Result};

use super::socket::{self, Name, SAVING};

/// A socket that a rank listens on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Listed {
    pub name: Name,
    /// It is the one that stands in for the control socket while the rank saves a checkpoint.
    pub is_saving: bool,
}

impl Listed {
    /// Every user's, by job and rank, and for each rank the newest generation first.
    pub fn all() -> Result<Vec<Self>> {
        let list = std::fs::read("/proc/net/unix").map_err(Error::system("read /proc/net/unix"))?;
        Ok(Self::all_in(&String::from_utf8_lossy(&list)))
    }

    fn all_in(list: &str) -> Vec<Self> {
        let mut all = Vec::from_iter(list.lines().filter_map(|line| Self::parse(line.rsplit_once(" @")?.1)));
        all.sort_by_key(|Self { name, is_saving }| (name.job, name.rank, Reverse(name.generation), *is_saving));
        all.dedup();
        all
    }

    fn parse(text: &str) -> Option<Self> {
        let saving = text.strip_suffix(SAVING);
        Some(Self { name: Name::parse(saving.unwrap_or(text))?, is_saving: saving.is_some() })
    }

    /// The process that listens, if it is this user's. This dials it.
    pub fn own_pid(self) -> Option<i32> {
        let name = if self.is_saving { self.name.while_saving() } else { self.name.to_string() };
        Some(unix::peer(socket::dial_own(&name).ok()?).ok()?.pid)
    }
}

/// Any user may put any name in the list. Only one that a rank would give itself is taken.
#[cfg(any(test, fuzzing))]
pub fn exercise(list: &[u8]) -> usize {
    let list = String::from_utf8_lossy(list);
    let all = Listed::all_in(&list);
    assert!(all.iter().all(|listed| list.contains(&format!(" @{}", listed.name))));
    all.len()
}

#[cfg(test)]
#[test]
fn damaged_names_are_read_as_they_stand_or_passed_over() {
    let mut random = fastrand::Rng::with_seed(1);
    let whole = b"0: 2 0 1 @nemesia.control.0000ab12.1.4.3\n0: 2 0 1 @nemesia.control.0000ab12.1.4.2.saving\n";
    assert_eq!(exercise(whole), 2);
    for _ in 0..2000 {
        let mut list = *whole;
        list[random.usize(..whole.len())] = random.u8(b' '..=b'f');
        exercise(&list);
    }
}
