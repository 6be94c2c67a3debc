//! The CPU quota that a control group, of version 1 or 2, sets for this process.
#![forbid(unsafe_code)]

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

/// A limit that the processes of one control group share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Quota {
    /// How many processes can run all the time within it.
    pub cores: u32,
    /// The group's inode, which is the same however a container has mounted it.
    pub group: u64,
}

/// The tightest quota of this process's group and of those above it.
pub(crate) fn quota() -> Option<Quota> {
    quota_in(&fs::read_to_string("/proc/self/cgroup").ok()?, Path::new("/sys/fs/cgroup"))
}

fn quota_in(memberships: &str, mounts: &Path) -> Option<Quota> {
    let with_cpu = memberships.lines().filter_map(|line| {
        let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
        let has_cpu = controllers.is_empty() || controllers.split(',').any(|name| name == "cpu");
        has_cpu.then(|| (mounts.join(controllers), Path::new(group.trim_start_matches('/'))))
    });
    // A container may have its own group mounted as the root, so that only the top one of these folders exists.
    let folders = with_cpu.flat_map(|(mount, group)| group.ancestors().map(move |group| mount.join(group)));
    folders.filter_map(|folder| quota_of(&folder)).min_by_key(|quota| quota.cores)
}

fn quota_of(folder: &Path) -> Option<Quota> {
    let read = |name| fs::read_to_string(folder.join(name)).ok();
    let text = read("cpu.max").or_else(|| Some(read("cpu.cfs_quota_us")? + &read("cpu.cfs_period_us")?))?;
    // No limit is written as `max` or as -1.
    let mut numbers = text.split_whitespace().map(|word| word.parse::<u64>().ok());
    let cores = numbers.next()??.checked_div(numbers.next()??)?;
    Some(Quota { cores: cores.try_into().ok()?, group: fs::metadata(folder).ok()?.ino() })
}

/// Takes any text as a process's groups, and as the limit of the root of `mounts`. That is above every group, so a
/// quota found there always counts.
#[cfg(any(test, fuzzing))]
pub fn exercise(text: &str, mounts: &Path) {
    fs::write(mounts.join("cpu.max"), text).unwrap();
    let found = quota_in(&format!("{text}\n0::/a/b"), mounts);
    assert!(quota_of(mounts).is_none_or(|root| found.is_some_and(|found| found.cores <= root.cores)));
}

#[cfg(test)]
#[test]
fn the_roots_quota_counts_whatever_else_is_listed() {
    let (mounts, mut random) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(1));
    let words = ["0 ", "250000 ", "18446744073709551615 ", "max ", "-1 ", "\n0::", "\n4:cpu:", "/a", "\0"];
    for _ in 0..500 {
        exercise(&String::from_iter((0..5).filter_map(|_| random.choice(words))), mounts.path());
    }
}

#[cfg(test)]
#[test]
fn the_tightest_quota_above_a_process_counts_in_either_version() {
    let mounts = tempfile::tempdir().unwrap();
    for (file, text) in [
        ("a/cpu.max", "250000 100000\n"),
        ("a/b/cpu.max", "max 100000\n"),
        ("a/b/c/cpu.max", "400000 100000\n"),
        ("free/cpu.max", "max 100000\n"),
        ("cpu,cpuacct/cpu.cfs_quota_us", "50000\n"),
        ("cpu,cpuacct/cpu.cfs_period_us", "100000\n"),
    ] {
        fs::create_dir_all(mounts.path().join(file).parent().unwrap()).unwrap();
        fs::write(mounts.path().join(file), text).unwrap();
    }
    let cores = |memberships| quota_in(memberships, mounts.path()).map(|quota| quota.cores);
    assert_eq!(cores("0::/a/b/c\n"), Some(2));
    assert_eq!(cores("0::/free\n"), None);
    assert_eq!(cores("5:cpuset:/a\n4:cpu,cpuacct:/docker/1234\n0::/\n"), Some(0));
}
