//! What the launcher does not know of a host's ranks: that containers keep some apart, or ration their CPU time.
//!
//! Ranks reach each other's memory through Unix sockets with abstract names, and only as one user. So ranks of another
//! network namespace or user count as another host. Each rank publishes its [`Confinement`], and rank 0 a [`Summary`].
#![forbid(unsafe_code)]

use std::fs;

use netmod_proto::Rank;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::cgroup;
use crate::interface::network_stack;
use crate::placement::Placement;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Confinement {
    network_stack: String,
    user: u32,
    /// The control group that limits the rank, and its number of cores.
    quota: Option<(u64, u32)>,
}

impl Confinement {
    pub fn of_this_process() -> Self {
        Self { quota: cgroup::quota().map(|quota| (quota.group, quota.cores)), ..Self::without_quota() }
    }

    pub fn without_quota() -> Self {
        let user = rustix::process::geteuid().as_raw();
        Self {
            network_stack: network_stack().unwrap_or_default(),
            user: outer_user(&fs::read_to_string("/proc/self/uid_map").unwrap_or_default(), user).unwrap_or(user),
            quota: None,
        }
    }

    /// The same for processes that can share memory.
    pub fn machine(&self) -> String {
        format!("{}/{}", self.network_stack, self.user)
    }
}

/// Who `user` is outside its user namespace: each rank may be root in one of its own.
fn outer_user(map: &str, user: u32) -> Option<u32> {
    map.lines().find_map(|line| {
        let mut numbers = line.split_whitespace().map(|word| word.parse::<u32>().ok());
        let (inner, outer, count) = (numbers.next()??, numbers.next()??, numbers.next()??);
        outer.checked_add(user.checked_sub(inner).filter(|&offset| offset < count)?)
    })
}

/// In a job without containers it is empty, however large the job.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Summary {
    /// Each rank's host, if that is not as the launcher says.
    hosts: Option<Vec<u32>>,
    /// Runs of ranks, each as its first and last, that outnumber the cores of the quota that they share.
    over_quota: Vec<(u32, u32)>,
}

impl Summary {
    /// `ranks` holds every rank's confinement, and `placement` is the launcher's.
    pub fn of(ranks: &[Confinement], placement: &Placement) -> Self {
        let (mut numbers, mut first_on_host, mut sharers) =
            (FxHashMap::default(), FxHashMap::default(), FxHashMap::default());
        let (mut hosts, mut is_split) = (Vec::new(), false);
        let host_of = |rank| placement.host_of(Rank(rank));
        for (rank, confinement) in (0..).zip(ranks) {
            let next = numbers.len() as u32;
            let number = *numbers.entry((host_of(rank), &confinement.network_stack, confinement.user)).or_insert(next);
            is_split |= *first_on_host.entry(host_of(rank)).or_insert(number) != number;
            hosts.push(number);
            *sharers.entry((host_of(rank), confinement.quota)).or_insert(0) += 1;
        }
        let mut over_quota: Vec<(u32, u32)> = Vec::new();
        for (rank, Confinement { quota, .. }) in (0..).zip(ranks) {
            if quota.is_some_and(|(_, cores)| sharers[&(host_of(rank), *quota)] > cores) {
                match over_quota.last_mut() {
                    Some((_, last)) if *last + 1 == rank => *last = rank,
                    _ => over_quota.push((rank, rank)),
                }
            }
        }
        Self { hosts: is_split.then_some(hosts), over_quota }
    }

    /// The placement to use in place of the launcher's.
    pub fn placement(&self) -> Option<Placement> {
        Placement::from_hosts(self.hosts.as_deref()?)
    }

    pub fn is_over_quota(&self, rank: Rank) -> bool {
        self.over_quota.iter().any(|&(first, last)| (first..=last).contains(&rank.0))
    }
}

/// Takes arbitrary bytes as the ranks' confinements, and as rank 0's summary of them.
#[cfg(any(test, fuzzing))]
pub fn exercise(bytes: &[u8]) {
    let ranks: Vec<Confinement> = serde_json::from_slice(bytes).unwrap_or_default();
    let of_ranks = || Summary::of(&ranks, &Placement::from_hosts(&[0, 0, 1]).expect("there are ranks"));
    if let Some(placement) = serde_json::from_slice(bytes).unwrap_or_else(|_| of_ranks()).placement() {
        assert!(placement.ranks_on(placement.host_of(Rank(2)), 4).any(|rank| rank == Rank(2)));
    }
}

/// Takes any text as the start of a map of users. A line that is not understood must not hide the last one.
#[cfg(any(test, fuzzing))]
pub fn exercise_user_map(start: &str) {
    for user in [0, 1000, u32::MAX] {
        assert_eq!(outer_user(&format!("{start}\n{user} 7 1\n"), user), outer_user(start, user).or(Some(7)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_damaged_summary_still_puts_a_rank_on_its_own_host() {
        let mut random = fastrand::Rng::with_seed(1);
        let summary = r#"{"hosts":[0,1,1,4294967294],"over_quota":[[0,2]]}"#;
        let ranks = r#"[{"network_stack":"a","user":0,"quota":[1,1]},{"network_stack":"b","user":0,"quota":[1,1]}]"#;
        for whole in [summary, ranks].repeat(2000) {
            let mut bytes = Vec::from(whole);
            bytes[random.usize(..whole.len())] = random.u8(b' '..=b'9');
            exercise(&bytes);
        }
    }

    /// A network stack, a user and a quota.
    type Described = (&'static str, u32, Option<(u64, u32)>);

    fn summary(hosts: &[u32], ranks: &[Described]) -> Summary {
        let confine = |&(stack, user, quota): &(&str, _, _)| Confinement { network_stack: stack.into(), user, quota };
        Summary::of(&ranks.iter().map(confine).collect::<Vec<_>>(), &Placement::from_hosts(hosts).unwrap())
    }

    #[test]
    fn a_host_is_split_by_network_namespace_and_by_user_and_hosts_are_never_merged() {
        let [a, b, other_user] = [("a", 0, None), ("b", 0, None), ("a", 7, None)];
        assert_eq!(summary(&[0, 0, 1, 1], &[a, a, b, b]), Summary::default());
        assert_eq!(summary(&[0, 0, 0, 0, 1], &[a, b, other_user, a, a]).hosts, Some(vec![0, 1, 2, 0, 3]));
    }

    #[test]
    fn a_quota_is_divided_among_the_ranks_that_share_it() {
        let [shared, own, half] = [(1, 1), (2, 1), (3, 0)].map(|quota| ("a", 0, Some(quota)));
        assert_eq!(summary(&[0, 0, 0, 0, 1], &[shared, shared, own, half, shared]).over_quota, [(0, 1), (3, 3)]);
    }

    #[test]
    fn a_line_of_the_user_map_that_overflows_or_is_cut_short_is_passed_over() {
        assert_eq!(outer_user("0 4294967295 4294967295\n0 1\n", 5), None);
        let (words, mut random) = (["0 ", "1000 ", "4294967295 ", "-1 ", "x", "\n"], fastrand::Rng::with_seed(1));
        for _ in 0..2000 {
            exercise_user_map(&String::from_iter((0..8).filter_map(|_| random.choice(words))));
        }
    }

    #[test]
    fn root_of_a_user_namespace_is_the_user_who_made_it() {
        let map = "         0       1000          1\n         1     100000      65536\n";
        assert_eq!([0, 5, 70_000].map(|user| outer_user(map, user)), [Some(1000), Some(100_004), None]);
    }
}
