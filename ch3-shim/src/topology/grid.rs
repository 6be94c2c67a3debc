//! Cartesian grids, numbered with the last axis changing fastest.

use crate::{Result, ensure};

/// One dimension of a grid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Axis {
    /// The number of ranks along it, at least 1.
    pub len: u32,
    /// Whether its ends are joined.
    pub periodic: bool,
}

impl Axis {
    fn wrap(self, coordinate: i64) -> Option<u32> {
        let wrapped = coordinate.rem_euclid(self.len.into());
        (self.periodic || wrapped == coordinate).then_some(wrapped as u32)
    }
}

/// A Cartesian grid. With no axes it has one rank.
#[derive(Clone, Debug)]
pub struct Grid(Vec<Axis>);

impl Grid {
    /// A grid, unless it has more than `ranks` places. As in MPICH, an axis may be empty; no rank is in such a grid.
    pub fn new(axes: Vec<Axis>, ranks: u32) -> Result<Self> {
        let size = axes.iter().fold(1u64, |size, axis| size.saturating_mul(axis.len.into()));
        ensure!(size <= ranks.into(), Arg, "the grid has {size} places, but the communicator only {ranks} ranks");
        Ok(Self(axes))
    }

    /// The dimensions.
    pub fn axes(&self) -> &[Axis] {
        &self.0
    }

    /// The number of ranks.
    pub fn size(&self) -> u32 {
        self.stride_before(0)
    }

    /// Where a rank lies.
    pub fn coordinates(&self, rank: u32) -> impl Iterator<Item = u32> {
        self.0.iter().scan(self.size(), move |stride, axis| {
            *stride /= axis.len;
            Some(rank / *stride % axis.len)
        })
    }

    /// The rank at these coordinates, which wrap around on periodic axes.
    pub fn rank_at(&self, coordinates: &[i32]) -> Result<u32> {
        self.0.iter().zip(coordinates).enumerate().try_fold(0, |rank, (index, (axis, &coordinate))| {
            let wrapped = axis.wrap(coordinate.into());
            ensure!(wrapped.is_some(), Arg, "coordinate {index} is {coordinate}, outside 0 to {}", axis.len - 1);
            Ok(rank * axis.len + wrapped.unwrap_or(0))
        })
    }

    /// The rank `distance` places from `rank` along an axis, unless that is past the border.
    pub fn shifted(&self, rank: u32, axis: usize, distance: i64) -> Option<u32> {
        let stride = self.stride_before(axis + 1);
        let here = rank / stride % self.0[axis].len;
        Some(rank - here * stride + self.0[axis].wrap(i64::from(here) + distance)? * stride)
    }

    /// The grid of the kept axes that passes through `rank`, with the lowest rank that lies on it.
    pub fn section(&self, rank: u32, keep: &[bool]) -> (Self, u32) {
        let axes = self.0.iter().copied().zip(keep.iter().copied());
        let places = axes.clone().zip(self.coordinates(rank));
        let corner = places.fold(0, |outer, ((axis, kept), here)| outer * axis.len + if kept { 0 } else { here });
        (Self(axes.filter_map(|(axis, kept)| kept.then_some(axis)).collect()), corner)
    }

    fn stride_before(&self, axis: usize) -> u32 {
        self.0[axis..].iter().map(|axis| axis.len).product()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cylinder() -> Grid {
        Grid::new(vec![Axis { len: 2, periodic: false }, Axis { len: 3, periodic: true }], 6).unwrap()
    }

    #[test]
    fn only_periodic_axes_wrap() {
        let grid = cylinder();
        assert!(grid.coordinates(5).eq([1, 2]));
        assert_eq!(grid.rank_at(&[1, -1]).unwrap(), 5);
        assert!(grid.rank_at(&[2, 0]).is_err());
        assert_eq!([grid.shifted(5, 1, 1), grid.shifted(5, 0, -1), grid.shifted(5, 0, 1)], [Some(3), Some(2), None]);
    }

    #[test]
    fn a_section_passes_through_its_rank() {
        for (keep, size, corner) in [([true, false], 2, 1), ([false, true], 3, 3), ([false, false], 1, 4)] {
            let section = cylinder().section(4, &keep);
            assert_eq!((section.0.size(), section.1), (size, corner));
        }
    }
}
