//! Checks what MPI promises of messages, on any number of ranks. Rank 0 prints each check that all ranks passed.
//!
//! Usage: `semantics [CHECK...]`; every check by default.

mod cancel;
mod collectives;
mod matching;
mod transfer;

use mpi::Threading;
use mpi::topology::{Rank, SimpleCommunicator};
use mpi::traits::*;

type Check = fn(&Ring);

const CHECKS: [(&str, Check); 10] = [
    ("order", matching::order),
    ("wildcards", matching::wildcards),
    ("sizes", transfer::sizes),
    ("truncation", transfer::truncation),
    ("threads", transfer::threads),
    ("fork", transfer::fork_and_system),
    ("cancel", cancel::unreceived),
    ("cancel-race", cancel::race),
    ("reductions", collectives::reductions),
    ("movement", collectives::movement),
];

/// A communicator, and this rank's neighbours in it. A rank that is alone is its own neighbour.
pub struct Ring {
    all: SimpleCommunicator,
    me: Rank,
    size: Rank,
    next: Rank,
    previous: Rank,
}

impl Ring {
    fn new(all: SimpleCommunicator) -> Self {
        let (me, size) = (all.rank(), all.size());
        Self { all, me, size, next: (me + 1) % size, previous: (me + size - 1) % size }
    }

    fn to(&self) -> impl Destination {
        self.all.process_at_rank(self.next)
    }

    fn from(&self) -> impl Source {
        self.all.process_at_rank(self.previous)
    }
}

/// Bytes that differ with the sender, the message and the offset, and have no short period.
fn payload(sender: Rank, message: usize, len: usize) -> Vec<u8> {
    let seed = (sender as u64) << 48 ^ (message as u64) << 28;
    (0..len as u64).map(|offset| ((seed + offset).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56) as u8).collect()
}

/// Sizes that take each protocol: in the header, eager, in pieces, and by rendezvous.
const MIXED_SIZES: [usize; 7] = [1, 300_000, 0, 40, 20_000, 1000, 70_000];

fn main() {
    // Unwinding would finalize MPI, and so wait for the ranks that are waiting for this one.
    std::panic::set_hook(Box::new(|panic| {
        eprintln!("{panic}");
        std::process::abort()
    }));
    let (universe, level) = mpi::initialize_with_threading(Threading::Multiple).expect("MPI starts once");
    assert_eq!(level, Threading::Multiple);
    assert!(mpi::environment::library_version().unwrap().starts_with("Nemesia"));

    let wanted: Vec<_> = std::env::args().skip(1).collect();
    for (name, check) in CHECKS.iter().filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|word| word == name)) {
        let ring = Ring::new(universe.world().duplicate());
        check(&ring);
        ring.all.barrier();
        assert!(ring.all.any_process().immediate_probe().is_none(), "{name} left a message behind");
        if ring.me == 0 {
            println!("{name}");
        }
    }
}
