//! Process topologies: grids, graphs, and graphs of which each rank knows only its own edges.
//!
//! Ranks are never reordered.

#![forbid(unsafe_code)]

mod factor;
mod grid;

pub use factor::fill_dimensions;
pub use grid::{Axis, Grid};

/// A communicator's topology.
#[derive(Debug)]
pub enum Topology {
    /// From `MPI_Cart_create` or `MPI_Cart_sub`.
    Grid(Grid),
    /// From `MPI_Graph_create`: the neighbours of every rank.
    Graph(Vec<Vec<u32>>),
    /// From `MPI_Dist_graph_create` or its adjacent form.
    Adjacent(Adjacent),
}

/// The edges that end or begin at this rank.
#[derive(Debug, Default)]
pub struct Adjacent {
    /// The edges that end here.
    pub sources: Vec<Edge>,
    /// The edges that begin here.
    pub destinations: Vec<Edge>,
    /// Whether the program gave weights.
    pub weighted: bool,
}

/// An edge, seen from one of its ends.
#[derive(Clone, Copy, Debug)]
pub struct Edge {
    /// The other end.
    pub rank: u32,
    /// Its weight, or 1.
    pub weight: u32,
}

/// Whom a neighbourhood collective talks to, in the order of its blocks. `None` lies past a grid's border.
#[derive(Debug)]
pub(crate) struct Neighbors {
    pub sources: Vec<Option<u32>>,
    pub destinations: Vec<Option<u32>>,
    pub in_opposite_pairs: bool,
}

impl Topology {
    /// The numbers of `rank`'s sources and destinations.
    pub fn degrees(&self, rank: u32) -> (u32, u32) {
        let (sources, destinations) = match self {
            Self::Grid(grid) => (2 * grid.axes().len(), 2 * grid.axes().len()),
            Self::Graph(graph) => (graph[rank as usize].len(), graph[rank as usize].len()),
            Self::Adjacent(edges) => (edges.sources.len(), edges.destinations.len()),
        };
        (sources as u32, destinations as u32)
    }

    pub(crate) fn neighbors(&self, rank: u32) -> Neighbors {
        let both_ways = |ranks: Vec<_>| (ranks.clone(), ranks);
        let ends = |edges: &[Edge]| edges.iter().map(|edge| Some(edge.rank)).collect();
        let (sources, destinations) = match self {
            Self::Grid(grid) => both_ways(
                (0..grid.axes().len()).flat_map(|axis| [-1, 1].map(|step| grid.shifted(rank, axis, step))).collect(),
            ),
            Self::Graph(graph) => both_ways(graph[rank as usize].iter().copied().map(Some).collect()),
            Self::Adjacent(edges) => (ends(&edges.sources), ends(&edges.destinations)),
        };
        Neighbors { sources, destinations, in_opposite_pairs: matches!(self, Self::Grid(_)) }
    }
}
