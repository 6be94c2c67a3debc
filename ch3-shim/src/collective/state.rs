//! What a communicator keeps for its collectives: its shape, recent schedules, and the numbers that keep calls apart.

#![forbid(unsafe_code)]

use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use super::algorithm::{self, Call, Kind, Shape};
use super::memory::Scratch;
use super::repeat::Repeats;
use super::run::Address;
use super::schedule::Schedule;
use super::team::Team;
use crate::{Comm, Lock, envelope};

const KEPT_SCHEDULES: usize = 8;
/// More scratch memory than this goes back to the allocator after each call.
const KEPT_SCRATCH: usize = 64 << 10;

/// Tells apart collectives that may be under way on one context at once. Within a lane, order does.
#[derive(Clone, Copy, Debug, Default)]
pub enum Lane {
    #[default]
    Blocking,
    Started(u32),
    Persistent(u32),
    /// Among some members only, with the program's tag.
    Subgroup(u32),
    /// Between the leaders of two groups, with the program's tag.
    Leaders(u32),
}

impl Lane {
    /// Receives name the sending process, so a lane can use the envelope's source field as well as its tag.
    #[inline]
    pub(super) fn bits(self) -> u64 {
        let (kind, number) = match self {
            Self::Blocking => (0, 0),
            Self::Started(number) => (1, number),
            Self::Persistent(number) => (2, number),
            Self::Subgroup(tag) => (3, tag),
            Self::Leaders(tag) => (4, tag),
        };
        kind << u32::BITS | u64::from(number)
    }
}

/// The match bits of the collectives that go with a context.
#[inline]
pub(super) fn context_bits(context: u32) -> u64 {
    envelope::bits(context + 1, 0, 0)
}

/// A communicator's part.
#[derive(Default)]
pub struct State {
    /// The lane of blocking calls.
    pub lane: Lane,
    numbered: AtomicU32,
    pub(super) cache: Lock<Cache>,
    pub(super) repeats: Repeats,
}

impl State {
    pub(super) fn next_lane(&self, kind: fn(u32) -> Lane) -> Lane {
        kind(self.numbered.fetch_add(1, Relaxed))
    }
}

#[derive(Default)]
pub(super) struct Cache {
    shape: Option<Box<Shape>>,
    /// Newest first.
    schedules: Vec<(Call, Arc<Schedule<Address>>)>,
    scratch: Scratch,
}

impl Cache {
    #[inline]
    pub fn prepare(&mut self, comm: &Comm, call: &Call) -> (&Arc<Schedule<Address>>, &mut Scratch) {
        let index =
            self.schedules.iter().position(|(known, _)| known == call).unwrap_or_else(|| self.build(comm, call));
        (&self.schedules[index].1, &mut self.scratch)
    }

    #[inline]
    pub fn trim(&mut self) {
        if self.scratch.len() > KEPT_SCRATCH {
            self.scratch = Scratch::default();
        }
    }

    #[cold]
    fn build(&mut self, comm: &Comm, call: &Call) -> usize {
        let shape = self.shape.get_or_insert_with(|| Box::new(shape_of(comm)));
        let topology =
            comm.topology.get().filter(|_| matches!(call.kind, Kind::NeighborAllgather | Kind::NeighborAlltoall));
        let neighbors = topology.map(|topology| topology.neighbors(comm.rank));
        let Schedule { steps, scratch } = algorithm::build(shape, neighbors.as_ref(), call);
        let steps = steps.iter().map(|step| step.addressed(|peer| address(comm, peer))).collect();
        self.schedules.truncate(KEPT_SCHEDULES - 1);
        self.schedules.insert(0, (call.clone(), Arc::new(Schedule { steps, scratch })));
        0
    }
}

fn address(comm: &Comm, peer: u32) -> Address {
    let (process, context) = match peer.checked_sub(comm.size()) {
        None => (comm.group.member(peer), comm.contexts.of_local(peer)),
        Some(remote) => (comm.peers().member(remote), comm.contexts.of(remote)),
    };
    Address { process, context: context_bits(context) }
}

fn shape_of(comm: &Comm) -> Shape {
    let remote = comm.remote.as_ref().map_or(0, |remote| remote.size());
    let Some(first_hosts) = &comm.world.first_hosts else {
        let team = Team::on_one_host(comm.size(), comm.rank);
        return Shape { by_rank: team.clone(), by_host: team, remote };
    };
    let hosts: Vec<_> = comm.group.members().map(|member| first_hosts[member.index()]).collect();
    Shape { by_rank: Team::by_rank(&hosts, comm.rank), by_host: Team::by_host(&hosts, comm.rank), remote }
}
