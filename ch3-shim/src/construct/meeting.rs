//! Making an intercommunicator of two groups whose leaders can talk, and linking the members that are of different jobs.

use std::cell::OnceCell;
use std::collections::HashSet;

use netmod::Rank;
use netmod::guests::{MAX_PORT_NAME, Meeting, Process};
use zerocopy::{FromBytes, Immutable, IntoBytes};

use crate::collective::ByteValue;
use crate::context::{EXHAUSTED, MAX_COMMUNICATORS};
use crate::envelope::MAX_RANKS;
use crate::{Class, Comm, Contexts, Error, Group, Result, ensure, error, fail};

/// How a leader gives the other leader bytes, and gets its own.
pub(crate) type Bridge<'a> = Box<dyn Fn(&[u8]) -> Result<Vec<u8>> + 'a>;

/// What a member tells both groups first.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Member {
    process: Process,
    context: u64,
    nonce: u64,
}

/// The members of both groups must be distinct, and each have a context. `own` is of a job with `size` ranks.
fn check_members<'a>(members: impl Iterator<Item = &'a Member>, own: &Process, size: u32) -> Result<()> {
    let mut seen = HashSet::new();
    for &Member { process, context, .. } in members {
        let has_context = context != u64::from(EXHAUSTED);
        ensure!(has_context, Other, "too many communicators: {process} has {MAX_COMMUNICATORS}; free some");
        let is_possible = Contexts::is_possible(context) && (process.rank < size || !process.shares_job_with(own));
        ensure!(is_possible, Other, "the remote leader's list of its group is malformed");
        ensure!(seen.insert(process.key()), Comm, "{process} is in both groups of the intercommunicator");
    }
    Ok(())
}

/// Takes arbitrary bytes as a list of members, the first of whom is of this job, which has 4 ranks.
#[doc(hidden)]
#[cfg(any(test, fuzzing))]
pub fn exercise(bytes: &[u8]) {
    let members = Vec::from_iter(bytes.chunks(size_of::<Member>()).filter_map(|it| Member::read_from_bytes(it).ok()));
    if members.first().is_some_and(|own| check_members(members.iter(), &own.process, 4).is_ok()) {
        assert!(members[0].process.rank < 4 && members.iter().all(|member| member.context < 1 << 18));
        assert_eq!(HashSet::<_>::from_iter(members.iter().map(|member| member.process.key())).len(), members.len());
    }
}

/// A member's address, or why it has failed.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct AddressOrError {
    has_failed: u8,
    len: u8,
    text: [u8; MAX_PORT_NAME],
}

impl AddressOrError {
    fn of(outcome: Result<String, &Error>) -> Self {
        let (has_failed, text) = (outcome.is_err().into(), outcome.unwrap_or_else(Error::to_string));
        let mut packed = Self { has_failed, len: text.len().min(MAX_PORT_NAME) as u8, text: [0; MAX_PORT_NAME] };
        packed.text.iter_mut().zip(text.bytes()).for_each(|(place, byte)| *place = byte);
        packed
    }

    fn text(&self) -> &[u8] {
        &self.text[..self.len.into()]
    }
}

/// The way from every member of one group to every member of the other.
struct Relay<'a> {
    comm: &'a Comm,
    leader: u32,
    /// At the leader only.
    bridge: Option<Result<Bridge<'a>>>,
    /// Why the leader could not pass a round on. It still comes to the next, since the other leader waits there.
    broadcast_error: OnceCell<Error>,
}

impl Relay<'_> {
    /// The values of this group, and those of the other.
    fn share<T: ByteValue>(&self, own: &T) -> Result<[Vec<T>; 2]> {
        let local = self.broadcast_error.get().cloned().map_or_else(|| self.comm.allgather(own), Err);
        // A leader whose group has failed sends nothing rather than leave the other waiting.
        let sent = local.as_ref().map_or(&[][..], |local| local.as_bytes());
        let fetched = self.bridge.as_ref().map(|bridge| bridge.as_ref().map_err(Clone::clone)?(sent));
        let (local, kept) = (local?, fetched.clone().and_then(Result::ok));
        let bytes = match self.comm.spread_outcome(self.leader, fetched) {
            Err(error) => {
                self.broadcast_error.get_or_init(|| error.clone());
                kept.ok_or(error)?
            }
            Ok(bytes) => bytes,
        };
        ensure!(!bytes.is_empty(), ProcFailed, "the remote group has lost a member, or its communicator is revoked");
        let remote: Option<Vec<T>> = bytes.chunks(size_of::<T>()).map(|it| T::read_from_bytes(it).ok()).collect();
        let remote = remote.filter(|remote| (1..=MAX_RANKS as usize).contains(&remote.len()));
        Ok([local, remote.ok_or_else(|| error!(Other, "the remote leader's list of its group is malformed"))?])
    }

    /// The other group's texts, unless any of the members in `members` has failed.
    fn share_outcome(&self, members: &[Vec<Member>; 2], own: Result<String, &Error>) -> Result<Vec<Vec<u8>>> {
        let outcomes = self.share(&AddressOrError::of(own))?;
        ensure!(outcomes[1].len() == members[1].len(), Other, "the remote group has changed its size");
        if let Some((member, outcome)) =
            members.iter().flatten().zip(outcomes.iter().flatten()).find(|(_, it)| it.has_failed != 0)
        {
            fail!(Other, "{} cannot connect: {}", member.process, String::from_utf8_lossy(outcome.text()));
        }
        Ok(outcomes[1].iter().map(|outcome| outcome.text().into()).collect())
    }

    fn link(&self, members: &[Vec<Member>; 2]) -> Result<Meeting> {
        let (world, others) = (self.comm.world, Vec::from_iter(members[1].iter().map(|member| member.process)));
        let meeting = world.on_helper_thread(move || Ok(world.channel().meet(&others)?));
        let addresses = self.share_outcome(members, meeting.as_ref().map(Meeting::address))?;
        let mut meeting = meeting?;
        let linked = world.on_helper_thread(move || Ok(meeting.link(&addresses).map(|()| meeting)?));
        self.share_outcome(members, linked.as_ref().map(|_| String::new()))?;
        linked
    }
}

impl Comm {
    /// An intercommunicator between this group and the one at the other end of the bridge, which only `leader` has.
    pub(crate) fn meet(&self, leader: u32, bridge: Option<Result<Bridge<'_>>>) -> Result<Self> {
        let (relay, contexts) =
            (Relay { comm: self, leader, bridge, broadcast_error: OnceCell::new() }, Contexts::reserve());
        let (channel, context) = (self.world.channel(), contexts.as_ref().map_or(EXHAUSTED, Contexts::mine));
        let own = Member { process: channel.process(channel.rank())?, context: context.into(), nonce: Self::nonce() };
        let members = relay.share(&own)?;
        check_members(members.iter().flatten(), &own.process, self.world.job().size())?;
        let is_one_job = members.iter().flatten().all(|member| member.process.shares_job_with(&own.process));
        let meeting = (!is_one_job).then(|| relay.link(&members)).transpose()?;
        relay.broadcast_error.into_inner().map_or(Ok(()), Err)?;
        let remote: Group = match &meeting {
            Some(meeting) => meeting.peers.iter().copied().collect(),
            None => members[1].iter().map(|member| Rank(member.process.rank)).collect(),
        };
        let contexts = contexts.expect("the members were checked");
        let [ours, theirs] =
            members.each_ref().map(|members| Vec::from_iter(members.iter().map(|member| member.context as u32)));
        contexts.learn(&ours, &theirs);
        let comm = self.child(self.group.clone(), Some(remote.in_session(self.group.session())), contexts);
        comm.identify(members[0].iter().map(|member| member.nonce), members[1].iter().map(|member| member.nonce));
        Ok(comm)
    }

    /// Gives every member what `root` has: some bytes, or an error.
    pub(crate) fn spread_outcome(&self, root: u32, outcome: Option<Result<Vec<u8>>>) -> Result<Vec<u8>> {
        // The last byte is the class of the error, or 0.
        let mut bytes = match &outcome {
            Some(Ok(bytes)) => [bytes, &[0][..]].concat(),
            Some(Err(error)) => [error.to_string().as_bytes(), &[error.class() as u8]].concat(),
            None => Vec::new(),
        };
        self.broadcast_vec(root, &mut bytes)?;
        outcome.unwrap_or_else(|| {
            let Some(code @ 1..) = bytes.pop() else { return Ok(bytes) };
            // A wrong argument of the root's is none of the others'.
            let shared = [Class::Port, Class::Spawn, Class::ProcFailed, Class::Revoked];
            let class = shared.into_iter().find(|&class| class as u8 == code).unwrap_or(Class::Other);
            Err(Error::new(class, format_args!("at rank {root}: {}", String::from_utf8_lossy(&bytes))))
        })
    }
}

#[cfg(test)]
#[test]
fn any_list_of_members_is_sound_or_refused() {
    let mut random = fastrand::Rng::with_seed(1);
    for members in [1, 2, 3].repeat(7000) {
        let byte = |_| if random.u8(..24) == 0 { random.u8(..8) } else { 0 };
        exercise(&Vec::from_iter((0..members * size_of::<Member>()).map(byte)));
    }
}
