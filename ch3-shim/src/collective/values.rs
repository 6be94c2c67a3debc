//! Collectives on Rust values, for the library's own use. All but the barrier are for intracommunicators.

use std::sync::Arc;

use zerocopy::{FromBytes, Immutable, IntoBytes};

use super::started::Prepared;
use super::{Collective, Form, Kind, Memory, Root};
use crate::plan::schedule::Sizes;
use crate::{Comm, Request, Result, ensure};

/// The most bytes that a member makes room for on the root's word.
const MAX_LIST: usize = 1 << 30;

/// A value that is nothing but its bytes.
pub trait ByteValue: Copy + Send + FromBytes + IntoBytes + Immutable + 'static {}

impl<T: Copy + Send + FromBytes + IntoBytes + Immutable + 'static> ByteValue for T {}

/// A collective in place on blocks of `block` values.
///
/// # Safety
/// `values` must have as many blocks as `kind` needs, and be left alone until the collective has ended.
unsafe fn in_place<T: ByteValue>(kind: Kind, root: u32, values: &mut [T], block: usize) -> Collective {
    // SAFETY: the caller's promise, and any bytes are a `T`.
    let memory = unsafe { Memory::bytes(values.as_mut_ptr().cast(), Sizes::Even(block * size_of::<T>())) };
    Collective::new(kind, Root::Rank(root), None, memory)
}

impl Comm {
    /// Returns once every member has called it.
    pub fn barrier(&self) -> Result<()> {
        Collective::barrier().run(self)
    }

    /// Gives every member the root's `values`. All must pass as many.
    pub fn broadcast<T: ByteValue>(&self, root: u32, values: &mut [T]) -> Result<()> {
        self.check_intra()?;
        let len = values.len();
        // SAFETY: a broadcast has one block, and it ends here.
        unsafe { in_place(Kind::Broadcast, root, values, len) }.run(self)
    }

    /// Gives every member the root's `values`, up to 1 GiB of them.
    pub fn broadcast_vec<T: ByteValue>(&self, root: u32, values: &mut Vec<T>) -> Result<()> {
        let mut len = [values.len()];
        self.broadcast(root, &mut len)?;
        ensure!(len[0] <= MAX_LIST / size_of::<T>(), Other, "rank {root} has a list of over {MAX_LIST} bytes");
        values.resize(len[0], T::new_zeroed());
        self.broadcast(root, values)
    }

    /// Every member's value, by rank.
    pub fn allgather<T: ByteValue>(&self, value: &T) -> Result<Vec<T>> {
        self.check_intra()?;
        let mut values = vec![*value; self.size() as usize];
        // SAFETY: there is a block for each rank, and the collective ends here.
        unsafe { in_place(Kind::Allgather, 0, &mut values, 1) }.run(self)?;
        Ok(values)
    }

    /// Starts an [`allgather`](Self::allgather) on this view of `owner`, and hands the result to `then`.
    pub(crate) fn start_allgather<T: ByteValue>(
        self: &Arc<Self>,
        owner: &Arc<Self>,
        value: T,
        mut then: impl FnMut(&[T]) -> Result<()> + Send + 'static,
    ) -> Result<Request> {
        let mut values = vec![value; self.size() as usize];
        // SAFETY: there is a block for each rank, and the request keeps the closure that owns them.
        let collective = unsafe { in_place(Kind::Allgather, 0, &mut values, 1) };
        let prepared = Prepared::new(collective, self, owner, Form::Started);
        let owner = owner.clone();
        Arc::new(prepared).start(move || then(&values).map_err(|error| owner.blame(error)))
    }

    /// Gives each rank its list, and gets the lists for this rank, one after another.
    pub(crate) fn alltoall<T: ByteValue>(&self, outgoing: &[Vec<T>]) -> Result<Vec<T>> {
        assert!(self.remote.is_none() && outgoing.len() == self.size() as usize);
        let mut lens: Vec<usize> = outgoing.iter().map(|list| list.as_bytes().len()).collect();
        let send_sizes = Sizes::uneven(lens.iter().copied());
        // SAFETY: there is a block for each rank, and the collective ends here.
        unsafe { in_place(Kind::Alltoall, 0, &mut lens, 1) }.run(self)?;
        let (sent, receive_sizes) = (outgoing.concat(), Sizes::uneven(lens));
        let mut received = vec![T::new_zeroed(); receive_sizes.start(self.size()) / size_of::<T>()];
        // SAFETY: each vector holds its sizes, and the collective ends here.
        let (send, receive) = unsafe {
            (
                Memory::bytes(sent.as_ptr().cast(), send_sizes),
                Memory::bytes(received.as_mut_ptr().cast(), receive_sizes),
            )
        };
        Collective::new(Kind::Alltoall, Root::Rank(0), Some(send), receive).run(self)?;
        Ok(received)
    }
}
