//! Parts of arrays with many dimensions: a box, or one process's share of a distributed array.

use super::map::{Map, product};
use crate::{Result, ensure};

/// Which index of an array changes fastest in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// The last.
    C,
    /// The first.
    Fortran,
}

/// One dimension of a subarray.
#[derive(Clone, Copy, Debug)]
pub struct Slice {
    /// The array's length.
    pub size: isize,
    /// The subarray's length.
    pub subsize: isize,
    /// The subarray's first index.
    pub start: isize,
}

/// How the indices of one dimension are dealt to processes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Distribution {
    /// One block each.
    Block,
    /// Blocks in turn.
    Cyclic,
    /// All to one.
    None,
}

/// One dimension of a distributed array.
#[derive(Clone, Copy, Debug)]
pub struct Axis {
    /// The array's length.
    pub size: isize,
    /// How it is dealt.
    pub distribution: Distribution,
    /// The length of a block, if not the default.
    pub block: Option<isize>,
    /// The length of the grid of processes.
    pub processes: isize,
}

/// Nests the dimensions, fastest first. `select` picks from a row of what it is given, whose extent comes with it.
fn nest<T>(
    element: &Map,
    order: Order,
    mut dimensions: Vec<(isize, T)>,
    select: impl Fn(&Map, isize, T) -> Result<Map>,
) -> Result<Map> {
    ensure!(!dimensions.is_empty(), Dims, "an array needs at least one dimension");
    if order == Order::C {
        dimensions.reverse();
    }
    dimensions.into_iter().try_fold(element.clone(), |inner, (size, dimension)| {
        let extent = inner.extent()?;
        let row = product(size, extent)?;
        select(&inner, extent, dimension)?.resized(0, row)
    })
}

pub fn subarray(element: &Map, order: Order, slices: &[Slice]) -> Result<Map> {
    for (index, &Slice { size, subsize, start }) in slices.iter().enumerate() {
        ensure!(
            (0..=size).contains(&subsize) && (0..=size - subsize).contains(&start),
            Arg,
            "in dimension {index}, {subsize} elements from index {start} do not fit in {size}"
        );
    }
    let dimensions = slices.iter().map(|slice| (slice.size, slice)).collect();
    nest(element, order, dimensions, |inner, extent, slice| inner.block(slice.subsize, slice.start * extent))
}

pub fn distributed(element: &Map, order: Order, axes: &[Axis], processes: isize, rank: isize) -> Result<Map> {
    ensure!((0..processes).contains(&rank), Rank, "rank {rank} is not among {processes} processes");
    let grid = axes.iter().try_fold(1_isize, |grid, axis| grid.checked_mul(axis.processes).filter(|&it| it > 0));
    ensure!(grid == Some(processes), Arg, "the grid's dimensions do not multiply to {processes} processes");
    let mut later = processes;
    let dimensions = axes.iter().enumerate().map(|(index, axis)| {
        // The grid of processes is in C's order, whatever the array's is.
        later /= axis.processes;
        Ok((axis.size, (axis, axis.block_length(index)?, rank / later % axis.processes)))
    });
    nest(element, order, dimensions.collect::<Result<_>>()?, |inner, extent, (axis, block, coordinate)| {
        let first = block.saturating_mul(coordinate).min(axis.size);
        let cycle = block.saturating_mul(axis.processes);
        let (cycles, rest) = ((axis.size - first) / cycle, (axis.size - first) % cycle);
        let whole = inner.block(block.min(axis.size), first * extent)?.repeated(cycles, cycle.min(axis.size) * extent);
        Map::sequence([whole, inner.block(rest.min(block), (axis.size - rest) * extent)])
    })
}

impl Axis {
    fn block_length(&self, index: usize) -> Result<isize> {
        let Self { size, processes, .. } = *self;
        ensure!(size >= 0, Arg, "dimension {index} has the negative size {size}");
        let least = ((size as usize).div_ceil(processes as usize) as isize).max(1);
        let (default, least) = match self.distribution {
            Distribution::Block => (least, least),
            Distribution::Cyclic => (1, 1),
            Distribution::None => {
                ensure!(processes == 1, Arg, "dimension {index} is not distributed, but has {processes} processes");
                return Ok(least);
            }
        };
        let block = self.block.unwrap_or(default);
        ensure!(block >= least, Arg, "dimension {index} needs blocks of at least {least} elements, not {block}");
        Ok(block)
    }
}
