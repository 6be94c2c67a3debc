//! The ranks and tags that name no one process or tag. Each ABI numbers them its own way, and `ch3-shim` has one.

use ch3_shim::Comm;
use ch3_shim::point_to_point::{Destination, Origin};
use ch3_shim::status::{ANY_SOURCE, ANY_TAG, PROC_NULL};

use crate::prelude::*;

/// The ABI's number and `ch3-shim`'s.
type Specials<const N: usize> = [(c_int, i32); N];

const RANKS: Specials<2> = [(MPI_ANY_SOURCE, ANY_SOURCE), (MPI_PROC_NULL, PROC_NULL)];
const TAGS: Specials<1> = [(MPI_ANY_TAG, ANY_TAG)];

/// `None` for a number that is special only to `ch3-shim`. Where the two agree, this compiles to nothing.
#[inline(always)]
fn inward<const N: usize>(specials: Specials<N>, value: c_int) -> Option<i32> {
    if value >= 0 || specials.iter().all(|(abi, shim)| abi == shim) {
        return Some(value);
    }
    match specials.iter().find(|special| special.0 == value) {
        Some(special) => Some(special.1),
        None => specials.iter().all(|special| special.1 != value).then_some(value),
    }
}

#[inline(always)]
fn outward<const N: usize>(specials: Specials<N>, value: i32) -> c_int {
    specials.iter().find(|(abi, shim)| abi != shim && *shim == value).map_or(value, |special| special.0)
}

/// A rank that may be `MPI_PROC_NULL`, for `ch3-shim`, which checks its range.
#[inline(always)]
pub fn rank(rank: c_int) -> Result<i32> {
    inward([RANKS[1]], rank).ok_or_else(|| error!(Rank, "rank {rank} is negative, and not MPI_PROC_NULL"))
}

/// Checks a send's rank and tag. `MPI_PROC_NULL` gives `None`.
pub fn destination(comm: &Comm, dest: c_int, tag: c_int) -> Result<Option<Destination>> {
    comm.destination(rank(dest)?, tag)
}

/// Checks a receive's rank and tag, either of which may be a wildcard. `MPI_PROC_NULL` gives `None`.
pub fn origin(comm: &Comm, source: c_int, tag: c_int) -> Result<Option<Origin>> {
    let tag = inward(TAGS, tag).ok_or_else(|| error!(Tag, "tag {tag} is negative, and not MPI_ANY_TAG"))?;
    let source = inward(RANKS, source).ok_or_else(|| error!(Rank, "rank {source} is negative, and no wildcard"))?;
    comm.origin(source, tag)
}

/// Like [`origin`], with no error, for a source that is a process or a wildcard.
#[inline(always)]
pub fn find_origin(comm: &Comm, source: c_int, tag: c_int) -> Option<Origin> {
    comm.find_origin(inward(RANKS, source)?, inward(TAGS, tag)?)
}

/// A status's source and tag, for the program.
#[inline(always)]
pub fn source_and_tag(status: &ch3_shim::Status) -> (c_int, c_int) {
    (outward(RANKS, status.source), outward(TAGS, status.tag))
}
