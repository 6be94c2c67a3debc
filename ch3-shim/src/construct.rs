//! Making communicators.
//!
//! Every constructor is an exchange in which each member tells the context that it has reserved, or that it has none
//! left. All see the same table, so all succeed or all fail.

mod meeting;

use std::sync::Arc;

pub(crate) use meeting::Bridge;
#[cfg(fuzzing)]
pub use meeting::exercise;
use netmod::Rank;
use zerocopy::{FromBytes, Immutable, IntoBytes};

use crate::context::{EXHAUSTED, MAX_COMMUNICATORS};
use crate::plan::state::TagSpace;
use crate::survival::check_same_call;
use crate::topology::{Adjacent, Edge, Topology};
use crate::{Comm, Contexts, Group, Request, Result, ensure, fail};

/// In place of a colour: the process joins no new communicator.
const NO_COLOR: u32 = u32::MAX;

/// Why a communicator is made. All ways make the same exchange, so only this tells one from another.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub enum Purpose {
    Duplicate,
    Split,
    Create,
    Merge,
    Topology,
    Window,
    File,
}

impl Purpose {
    const CALLS: [&str; 7] = [
        "MPI_Comm_dup",
        "a function that splits a communicator",
        "MPI_Comm_create",
        "MPI_Intercomm_merge",
        "a function that makes a topology",
        "a function that makes a window",
        "MPI_File_open",
    ];
}

/// What a process tells the others.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Offer {
    /// It travels as the [`Purpose`]. A receiver then fills in its own number for the sender: see [`named`].
    process: u32,
    context: u32,
    color: u32,
    key: i32,
    nonce: u64,
}

fn check(offers: &[Offer]) -> Result<()> {
    check_same_call(&Purpose::CALLS, offers.iter().map(|offer| offer.process as usize))?;
    match offers.iter().position(|offer| offer.context == EXHAUSTED && offer.color != NO_COLOR) {
        Some(rank) => fail!(Other, "too many communicators: rank {rank} has {MAX_COMMUNICATORS}; free some"),
        None => Ok(()),
    }
}

/// The offers of `group`'s members, each with its process as it is numbered here.
fn named(offers: &[Offer], group: &Group) -> Vec<Offer> {
    offers.iter().zip(group.members()).map(|(&offer, member)| Offer { process: member.0, ..offer }).collect()
}

fn group_of(offers: &[Offer]) -> Group {
    offers.iter().map(|offer| Rank(offer.process)).collect()
}

impl Comm {
    /// A communicator with the same groups and topology. Attributes and hints are the caller's to copy.
    pub fn duplicate(&self) -> Result<Self> {
        self.duplicate_for(Purpose::Duplicate)
    }

    /// A [`duplicate`](Self::duplicate) that a window or a file keeps for itself.
    pub fn duplicate_for(&self, purpose: Purpose) -> Result<Self> {
        let copy = self.split_for(purpose, Some(0), 0)?.expect("every member has the same colour");
        Ok(copy.with_topology_of(self))
    }

    /// Starts to [`duplicate`](Self::duplicate). The copy must not be used before the request succeeds.
    pub fn start_duplicate(self: &Arc<Self>) -> Result<(Option<Arc<Self>>, Request)> {
        let (contexts, offer) = self.offer(Purpose::Duplicate, 0, 0);
        let copy = contexts.map(|contexts| self.child(self.group.clone(), self.remote.clone(), contexts));
        let copy = copy.map(|copy| Arc::new(copy.with_topology_of(self)));
        let everyone = if self.remote.is_some() { Arc::new(self.joined()) } else { self.clone() };
        let (unfinished, members) = (copy.clone(), everyone.group.clone());
        let request = everyone.start_allgather(self, offer, move |offers| {
            check(offers)?;
            let copy = unfinished.as_ref().expect("an offer without a context fails the check");
            let (local, remote) = copy.sides(named(offers, &members));
            copy.learn(&local, &remote);
            Ok(())
        })?;
        Ok((copy, request))
    }

    /// One communicator for each colour, ordered by key and then by rank. A process gets none if it has no colour, or if
    /// nobody in an intercommunicator's other group has its colour.
    pub fn split(&self, color: Option<u32>, key: i32) -> Result<Option<Self>> {
        self.split_for(Purpose::Split, color, key)
    }

    fn split_for(&self, purpose: Purpose, color: Option<u32>, key: i32) -> Result<Option<Self>> {
        let (contexts, mut offers) = self.exchange(purpose, color.unwrap_or(NO_COLOR), key)?;
        let (Some(color), Some(contexts)) = (color, contexts) else { return Ok(None) };
        offers.retain(|offer| offer.color == color);
        offers.sort_by_key(|offer| offer.key);
        let (local, remote) = self.sides(offers);
        Ok((self.remote.is_none() || !remote.is_empty()).then(|| self.assemble(contexts, &local, &remote)))
    }

    /// One communicator for each host, of those who `join`.
    pub fn split_by_host(&self, join: bool, key: i32) -> Result<Option<Self>> {
        self.split(join.then(|| self.host_number()), key)
    }

    /// A number for this process's host, which the members of both groups have in common with those on theirs only.
    pub fn host_number(&self) -> u32 {
        if self.group.guests().is_empty() && self.peers().guests().is_empty() {
            let job = self.world.job();
            return job.host_of(job.rank()).0;
        }
        let joined = self.remote.is_some().then(|| self.joined());
        let everyone = joined.as_ref().unwrap_or(self);
        let hosts = self.world.hosts_of(&everyone.group);
        hosts.iter().take_while(|&&host| host != hosts[everyone.rank as usize]).count() as u32
    }

    /// A communicator for each of the disjoint groups that the members name. All members call this.
    pub fn create(&self, group: &Group) -> Result<Option<Self>> {
        self.check_subgroup(group)?;
        let rank = group.rank_of(self.group.member(self.rank));
        let color =
            rank.and_then(|_| if self.remote.is_some() { Some(0) } else { self.group.rank_of(group.member(0)) });
        self.split_for(Purpose::Create, color, rank.unwrap_or(0) as i32)
    }

    /// A communicator for `group`, whose members alone need call this. `tag` tells concurrent calls apart.
    pub fn create_among(&self, group: &Group, tag: u32) -> Result<Option<Self>> {
        self.check_intra()?;
        self.check_subgroup(group)?;
        if !group.contains(self.group.member(self.rank)) {
            return Ok(None);
        }
        let contexts = group.members().filter_map(|member| Some(self.contexts.of(self.group.rank_of(member)?)));
        self.view(group.clone(), contexts.collect(), TagSpace::Subgroup(tag)).duplicate().map(Some)
    }

    /// Like [`create_among`](Self::create_among) on the world, where `group` may have processes of connected jobs too.
    pub fn create_from(&self, group: &Group, tag: u32) -> Result<Option<Self>> {
        if !group.contains(self.group.member(self.rank)) {
            return Ok(None);
        }
        self.everywhere(group, TagSpace::Subgroup(tag))?.duplicate().map(Some)
    }

    /// Like [`connect`](Self::connect), with the `world` for a bridge. The `other` leader may be of a connected job.
    pub fn connect_over(
        &self,
        world: &Self,
        leader: u32,
        other: impl FnOnce() -> Result<Rank>,
        tag: u32,
    ) -> Result<Self> {
        self.meet(leader, (self.rank == leader).then(|| world.bridge_over(other()?, tag)))
    }

    /// The way to the `other` leader, on the contexts of this world.
    pub(crate) fn bridge_over(&self, other: Rank, tag: u32) -> Result<Bridge<'static>> {
        let pair = [self.group.member(self.rank), other];
        ensure!(pair[0] != pair[1], Rank, "the remote leader is the local leader");
        self.everywhere(&pair.into_iter().collect(), TagSpace::Blocking)?.bridge_to(1, tag)
    }

    /// A view of `group` on the world's contexts, which every process of every job has.
    fn everywhere(&self, group: &Group, tag_space: TagSpace) -> Result<Self> {
        if let Some(guest) = group.guests().iter().find(|guest| !guest.is_tied()) {
            fail!(Group, "{guest} is in the group, but no communicator connects this process to it");
        }
        Ok(self.view(group.clone(), Vec::new(), tag_space))
    }

    /// An intercommunicator between this group and another. Only `leader` calls `bridge`, which gives a communicator
    /// that holds the other group's leader, that leader's rank in it, and a tag.
    pub fn connect<'a>(&self, leader: u32, bridge: impl FnOnce() -> Result<(&'a Self, u32, u32)>) -> Result<Self> {
        self.check_intra()?;
        let bridge = (self.rank == leader).then(|| bridge().and_then(|(comm, other, tag)| comm.bridge_to(other, tag)));
        self.meet(leader, bridge)
    }

    /// Both groups of an intercommunicator as one, with the `high` one last.
    pub fn merge(&self, high: bool) -> Result<Self> {
        self.remote_group()?;
        let (contexts, mut offers) = self.exchange(Purpose::Merge, 0, high.into())?;
        offers.sort_by_key(|offer| offer.key);
        Ok(self.assemble(contexts.expect("the offers were checked"), &offers, &[]))
    }

    /// A communicator of the first `size` ranks, with a topology.
    pub fn arrange(&self, size: u32, topology: Topology) -> Result<Option<Self>> {
        self.check_intra()?;
        let comm = self.split_for(Purpose::Topology, (self.rank < size).then_some(0), 0)?;
        Ok(comm.map(|comm| comm.with_topology(topology)))
    }

    /// Gives the communicator its topology, if it has none.
    #[must_use]
    pub fn with_topology(self, topology: Topology) -> Self {
        self.topology.get_or_init(|| Arc::new(topology));
        self
    }

    /// Tells both ends of each edge about it. Any rank may name any edge, with its source.
    pub fn deliver_edges(&self, edges: impl Iterator<Item = (u32, Edge)>, weighted: bool) -> Result<Adjacent> {
        self.check_intra()?;
        let mut outgoing = vec![Vec::new(); self.size() as usize];
        for (source, Edge { rank: destination, weight }) in edges {
            outgoing[destination as usize].push([0, source, weight]);
            outgoing[source as usize].push([1, destination, weight]);
        }
        let mut ends = [Vec::new(), Vec::new()];
        for [end, rank, weight] in self.alltoall(&outgoing)? {
            ends[end as usize].push(Edge { rank, weight });
        }
        let [sources, destinations] = ends;
        Ok(Adjacent { sources, destinations, weighted })
    }

    fn check_subgroup(&self, group: &Group) -> Result<()> {
        match group.members().position(|member| !self.group.contains(member)) {
            Some(rank) => fail!(Group, "rank {rank} of the group is not in the communicator"),
            None => Ok(()),
        }
    }

    fn with_topology_of(self, original: &Self) -> Self {
        if let Some(topology) = original.topology.get() {
            self.topology.get_or_init(|| topology.clone());
        }
        self
    }

    fn offer(&self, purpose: Purpose, color: u32, key: i32) -> (Option<Contexts>, Offer) {
        let contexts = (color != NO_COLOR).then(Contexts::reserve).flatten();
        let context = contexts.as_ref().map_or(EXHAUSTED, Contexts::mine);
        (contexts, Offer { process: purpose as u32, context, color, key, nonce: Self::nonce() })
    }

    /// Every member's offer, of both groups, in the same order on all.
    fn exchange(&self, purpose: Purpose, color: u32, key: i32) -> Result<(Option<Contexts>, Vec<Offer>)> {
        let (contexts, offer) = self.offer(purpose, color, key);
        let joined = self.remote.is_some().then(|| self.joined());
        let everyone = joined.as_ref().unwrap_or(self);
        let offers = everyone.allgather(&offer)?;
        check(&offers)?;
        Ok((contexts, named(&offers, &everyone.group)))
    }

    /// The local group's offers, and the remote group's.
    fn sides(&self, offers: Vec<Offer>) -> (Vec<Offer>, Vec<Offer>) {
        offers.into_iter().partition(|offer| self.remote.is_none() || self.group.contains(Rank(offer.process)))
    }

    fn assemble(&self, contexts: Contexts, local: &[Offer], remote: &[Offer]) -> Self {
        let group_of = |offers| group_of(offers).in_session(self.group.session());
        let comm = self.child(group_of(local), (!remote.is_empty()).then(|| group_of(remote)), contexts);
        comm.learn(local, remote);
        comm
    }

    /// Takes in what the members of a new communicator have offered.
    fn learn(&self, local: &[Offer], remote: &[Offer]) {
        let [ours, theirs] = [local, remote].map(|offers| Vec::from_iter(offers.iter().map(|offer| offer.context)));
        self.contexts.learn(&ours, &theirs);
        self.identify(local.iter().map(|offer| offer.nonce), remote.iter().map(|offer| offer.nonce));
    }

    /// Both groups of an intercommunicator as one, in an order that both agree on.
    fn joined(&self) -> Self {
        let local = self.group.members().zip((0..).map(|rank| self.contexts.of_local(rank)));
        let remote = self.peers().members().zip((0..self.peers().size()).map(|rank| self.contexts.of(rank)));
        let mut members: Vec<_> = local.chain(remote).collect();
        if self.world.precedes(self.peers().member(0), self.group.member(0)) {
            members.rotate_left(self.size() as usize);
        }
        let (group, contexts): (Vec<_>, _) = members.into_iter().unzip();
        self.view(group.into_iter().collect(), contexts, TagSpace::Blocking)
    }

    /// The way to `other`, which leads another group.
    fn bridge_to(&self, other: u32, tag: u32) -> Result<Bridge<'static>> {
        let me = (self.group.member(self.rank), self.contexts.mine());
        let other = (self.peers().member(other), self.contexts.of(other));
        ensure!(me.0 != other.0, Rank, "the remote leader is the local leader");
        let pair = if self.world.precedes(me.0, other.0) { [me, other] } else { [other, me] };
        let (pair, contexts): (Vec<_>, _) = pair.into_iter().unzip();
        let pair = self.view(pair.into_iter().collect(), contexts, TagSpace::Leaders(tag));
        Ok(Box::new(move |ours| {
            let mut outgoing = [ours.to_vec(), ours.to_vec()];
            outgoing[pair.rank as usize].clear();
            pair.alltoall(&outgoing)
        }))
    }

    /// Some members as an intracommunicator, for collectives that travel on this one's contexts.
    fn view(&self, group: Group, contexts: Vec<u32>, tag_space: TagSpace) -> Self {
        let mut view = self.child(group, None, self.contexts.borrow(&contexts));
        view.collectives.tag_space = tag_space;
        view
    }
}
