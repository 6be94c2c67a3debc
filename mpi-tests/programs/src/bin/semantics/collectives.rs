//! The blocking collectives give what a loop over the ranks gives, from every root, for small and large data.

use mpi::collective::SystemOperation;
use mpi::topology::Color;
use mpi::traits::*;

use crate::{Ring, payload};

const COUNTS: [usize; 4] = [0, 1, 1001, 40_003];

pub fn reductions(ring: &Ring) {
    for count in COUNTS {
        let sum_over = |ranks: std::ops::Range<i32>| -> Vec<i64> {
            (0..count as i64).map(|index| ranks.clone().map(|rank| index * i64::from(rank + 1) - 7).sum()).collect()
        };
        let (mine, sum) = (sum_over(ring.me..ring.me + 1), SystemOperation::sum());
        let mut result = vec![0; count];
        ring.all.all_reduce_into(&mine[..], &mut result[..], sum);
        assert!(result == sum_over(0..ring.size));
        ring.all.scan_into(&mine[..], &mut result[..], sum);
        assert!(result == sum_over(0..ring.me + 1));
        ring.all.exclusive_scan_into(&mine[..], &mut result[..], sum);
        assert!(ring.me == 0 || result == sum_over(0..ring.me));
        for root in 0..ring.size {
            if root == ring.me {
                ring.all.this_process().reduce_into_root(&mine[..], &mut result[..], sum);
                assert!(result == sum_over(0..ring.size));
            } else {
                ring.all.process_at_rank(root).reduce_into(&mine[..], sum);
            }
        }
    }
}

/// Runs on the whole ring, and then on its even and its odd ranks, each numbered backwards.
pub fn movement(ring: &Ring) {
    let half = ring.all.split_by_color_with_key(Color::with_value(ring.me % 2), -ring.me).expect("it has a colour");
    assert_eq!(half.rank(), (ring.size - 1 - ring.me) / 2);
    for ring in [ring, &Ring::new(half)] {
        COUNTS.into_iter().for_each(|len| move_blocks(ring, len));
    }
}

fn move_blocks(ring: &Ring, len: usize) {
    let block = |from: i32, to: i32| payload(from, to as usize, len);
    let sent_by = |from| -> Vec<u8> { (0..ring.size).flat_map(|to| block(from, to)).collect() };
    let sent_to = |to| -> Vec<u8> { (0..ring.size).flat_map(|from| block(from, to)).collect() };
    let (mut one, mut all) = (vec![0u8; len], vec![0u8; len * ring.size as usize]);

    ring.all.all_to_all_into(&sent_by(ring.me)[..], &mut all[..]);
    assert!(all == sent_to(ring.me));
    ring.all.all_gather_into(&block(ring.me, 0)[..], &mut all[..]);
    assert!(all == sent_to(0));
    for rank in 0..ring.size {
        let root = ring.all.process_at_rank(rank);
        let mut broadcast = block(ring.me, ring.me);
        root.broadcast_into(&mut broadcast[..]);
        assert!(broadcast == block(rank, rank));
        if rank == ring.me {
            root.scatter_into_root(&sent_by(rank)[..], &mut one[..]);
            root.gather_into_root(&block(rank, rank)[..], &mut all[..]);
            assert!(all == sent_to(rank));
        } else {
            root.scatter_into(&mut one[..]);
            root.gather_into(&block(ring.me, rank)[..]);
        }
        assert!(one == block(rank, ring.me));
    }
}
