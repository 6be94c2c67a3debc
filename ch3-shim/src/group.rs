//! Ordered sets of processes.
//!
//! A group whose members are evenly spaced, as the world and most of its parts are, takes constant memory. Every
//! constructor finds that form when it applies, so equal groups have equal representations. A group with
//! processes of other jobs is always a list, and keeps their numbers from being given to others.

use std::sync::{Arc, OnceLock};

use netmod::Rank;
use netmod::guests::{Directory, Guest};

use crate::{Result, ensure};

/// The process's guests, once it has joined its job.
pub(crate) static GUESTS: OnceLock<Directory> = OnceLock::new();

/// An ordered set of processes. Cloning is cheap.
#[derive(Clone, Debug)]
pub struct Group {
    size: u32,
    members: Members,
    /// The C handle of the session that it comes from, or 0.
    session: i32,
}

#[derive(Clone, Debug)]
enum Members {
    Spaced { first: u32, stride: i32 },
    Listed(Arc<List>),
}

#[derive(Debug)]
struct List {
    members: Box<[Rank]>,
    /// Ranks in the order of their members, made at the first reverse look-up.
    by_member: OnceLock<Box<[u32]>>,
    guests: Box<[Arc<Guest>]>,
}

/// How two groups relate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likeness {
    /// The same members in the same order.
    Identical,
    /// The same members in another order.
    Similar,
    /// Different members.
    Unequal,
}

impl Group {
    /// The group with no members.
    pub const fn empty() -> Self {
        Self::world(0)
    }

    /// All of a job's `size` processes, in order.
    pub const fn world(size: u32) -> Self {
        Self { size, members: Members::Spaced { first: 0, stride: 1 }, session: 0 }
    }

    /// The group of one process of this job.
    pub const fn single(member: Rank) -> Self {
        Self { size: 1, members: Members::Spaced { first: member.0, stride: 1 }, session: 0 }
    }

    /// The C handle of the session that it comes from, or 0. Groups and communicators that are made from it keep it.
    pub fn session(&self) -> i32 {
        self.session
    }

    /// The same members, in this session.
    #[must_use]
    pub fn in_session(self, session: i32) -> Self {
        Self { session, ..self }
    }

    /// The number of members.
    #[inline]
    pub fn size(&self) -> u32 {
        self.size
    }

    /// The process with this rank, which must be below [`size`](Self::size).
    #[inline(always)]
    pub fn member(&self, rank: u32) -> Rank {
        debug_assert!(rank < self.size);
        match &self.members {
            Members::Spaced { first, stride } => Rank(first.wrapping_add(rank.wrapping_mul(*stride as u32))),
            Members::Listed(list) => list.members[rank as usize],
        }
    }

    /// The members, in the order of their ranks.
    pub fn members(&self) -> impl ExactSizeIterator<Item = Rank> + Clone + '_ {
        (0..self.size).map(|rank| self.member(rank))
    }

    /// The members that are of other jobs.
    pub fn guests(&self) -> &[Arc<Guest>] {
        if let Members::Listed(list) = &self.members { &list.guests } else { &[] }
    }

    /// The rank of a process, if it is a member.
    pub fn rank_of(&self, process: Rank) -> Option<u32> {
        match &self.members {
            Members::Spaced { first, stride } => {
                let (distance, stride) = (i64::from(process.0) - i64::from(*first), i64::from(*stride));
                let rank = u32::try_from(distance / stride).ok()?;
                (distance % stride == 0 && rank < self.size).then_some(rank)
            }
            Members::Listed(list) => {
                let member = |rank: &u32| list.members[*rank as usize].0;
                let ranks = list.by_member.get_or_init(|| {
                    let mut ranks: Box<[u32]> = (0..self.size).collect();
                    ranks.sort_unstable_by_key(member);
                    ranks
                });
                ranks.binary_search_by_key(&process.0, member).ok().map(|at| ranks[at])
            }
        }
    }

    /// Whether a process is a member.
    pub fn contains(&self, process: Rank) -> bool {
        self.rank_of(process).is_some()
    }

    /// Compares members and their order.
    pub fn compare(&self, other: &Self) -> Likeness {
        if self.size != other.size {
            Likeness::Unequal
        } else if self.members().eq(other.members()) {
            Likeness::Identical
        } else if self.members().all(|member| other.contains(member)) {
            Likeness::Similar
        } else {
            Likeness::Unequal
        }
    }

    /// `rank`, if a member has it.
    #[inline]
    pub fn check_rank(&self, rank: i32) -> Result<u32> {
        ensure!((rank as u32) < self.size, Rank, "rank {rank} is not in a group of {}", self.size);
        Ok(rank as u32)
    }

    /// The members with these ranks, which must differ, in this order.
    pub fn select(&self, ranks: impl IntoIterator<Item = i32>) -> Result<Self> {
        let mut taken = vec![false; self.size as usize];
        let take = |rank| {
            let rank = self.check_rank(rank)?;
            ensure!(!std::mem::replace(&mut taken[rank as usize], true), Rank, "rank {rank} is named twice");
            Ok(self.member(rank))
        };
        Ok(ranks.into_iter().map(take).collect::<Result<Self>>()?.in_session(self.session))
    }

    /// Like [`select`](Self::select), for ranks given as first, last and stride.
    pub fn select_ranges(&self, ranges: &[[i32; 3]]) -> Result<Self> {
        let span = |first: i32, last: i32| i64::from(last) - i64::from(first);
        for &[first, last, stride] in ranges {
            let reaches = stride != 0 && span(first, last) * i64::from(stride.signum()) >= 0;
            ensure!(reaches, Arg, "a stride of {stride} does not lead from {first} to {last}");
        }
        self.select(ranges.iter().flat_map(|&[first, last, stride]| {
            (0..=span(first, last) / i64::from(stride))
                .map(move |step| (i64::from(first) + step * i64::from(stride)) as i32)
        }))
    }

    /// This group's members, then those of `other` that it lacks.
    pub fn union(&self, other: &Self) -> Self {
        let members = self.members().chain(other.members().filter(|&member| !self.contains(member)));
        Self::from_iter(members).in_session(if self.size == 0 { other.session } else { self.session })
    }

    /// This group's members that are also in `other`.
    pub fn intersection(&self, other: &Self) -> Self {
        Self::from_iter(self.members().filter(|&member| other.contains(member))).in_session(self.session)
    }

    /// This group's members that are not in `other`.
    pub fn difference(&self, other: &Self) -> Self {
        Self::from_iter(self.members().filter(|&member| !other.contains(member))).in_session(self.session)
    }
}

/// Collects distinct processes.
impl FromIterator<Rank> for Group {
    fn from_iter<I: IntoIterator<Item = Rank>>(members: I) -> Self {
        let members: Box<[Rank]> = members.into_iter().collect();
        let size = members.len() as u32;
        let gap = |pair: &[Rank]| pair[1].0.wrapping_sub(pair[0].0) as i32;
        let guests: Box<[_]> = members.iter().filter_map(|&member| GUESTS.get()?.get(member)).collect();
        let members = match *members {
            [] => return Self::empty(),
            [only] if guests.is_empty() => return Self::single(only),
            [first, ..] if guests.is_empty() && members.windows(2).all(|pair| gap(pair) == gap(&members)) => {
                Members::Spaced { first: first.0, stride: gap(&members) }
            }
            _ => Members::Listed(Arc::new(List { members, by_member: OnceLock::new(), guests })),
        };
        Self { size, members, session: 0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn group(members: &[u32]) -> Group {
        members.iter().copied().map(Rank).collect()
    }

    #[test]
    fn ranks_translate_both_ways_in_every_form() {
        for members in [&[][..], &[4], &[0, 1, 2], &[1, 4, 7], &[9, 6, 3, 0], &[5, 0, 7, 2]] {
            let group = group(members);
            assert!(group.members().map(|member| member.0).eq(members.iter().copied()));
            for process in 0..12 {
                let expected = members.iter().position(|&member| member == process);
                assert_eq!(group.rank_of(Rank(process)), expected.map(|rank| rank as u32));
            }
        }
    }

    #[test]
    fn evenly_spaced_members_are_not_listed() {
        assert!(matches!(group(&[9, 6, 3]).members, Members::Spaced { first: 9, stride: -3 }));
    }

    #[test]
    fn a_selection_refuses_what_is_outside_or_named_twice() {
        let ten = Group::world(10);
        let chosen = ten.select_ranges(&[[9, 2, -3], [0, 0, 5]]).unwrap();
        assert_eq!(chosen.compare(&group(&[9, 6, 3, 0])), Likeness::Identical);
        for range in [[0, i32::MAX, 1], [-1, 3, 1], [0, 3, 0], [3, 0, 1]] {
            assert!(ten.select_ranges(&[range]).is_err());
        }
        assert_eq!(ten.select([1, 1]).unwrap_err().class(), crate::Class::Rank);
    }

    #[test]
    fn set_operations_keep_the_first_groups_order() {
        let (left, right) = (group(&[5, 0, 7]), group(&[7, 1, 5]));
        assert_eq!(left.union(&right).compare(&group(&[5, 0, 7, 1])), Likeness::Identical);
        assert_eq!(left.intersection(&right).compare(&group(&[5, 7])), Likeness::Identical);
        assert_eq!(left.difference(&right).compare(&group(&[0])), Likeness::Identical);
        assert_eq!(left.compare(&group(&[0, 5, 7])), Likeness::Similar);
        assert_eq!(left.compare(&right), Likeness::Unequal);
    }
}
