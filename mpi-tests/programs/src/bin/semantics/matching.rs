//! Which receive gets which message.

use mpi::request::{WaitGuard, scope};
use mpi::traits::*;

use crate::{MIXED_SIZES, Ring, payload};

/// Messages with one envelope arrive in order, though their sizes send them different ways.
pub fn order(ring: &Ring) {
    let messages = |sender| -> Vec<_> { (0..70).map(|n| payload(sender, n, MIXED_SIZES[n % 7])).collect() };
    let (outgoing, expected) = (messages(ring.me), messages(ring.previous));
    for receives_first in [true, false] {
        let mut incoming: Vec<_> = expected.iter().map(|message| vec![0u8; message.len()]).collect();
        scope(|scope| {
            let send = || -> Vec<_> {
                outgoing.iter().map(|message| WaitGuard::from(ring.to().immediate_send(scope, &message[..]))).collect()
            };
            let _early_sends = (!receives_first).then(send);
            ring.all.barrier();
            let buffers = incoming.iter_mut();
            let _receives: Vec<_> = buffers
                .map(|buffer| WaitGuard::from(ring.from().immediate_receive_into(scope, &mut buffer[..])))
                .collect();
            ring.all.barrier();
            let _late_sends = receives_first.then(send);
        });
        assert!(incoming == expected, "out of order, with receives first: {receives_first}");
    }
}

pub fn wildcards(ring: &Ring) {
    the_earliest_posted_receive_wins(ring);
    ring.all.barrier();
    any_source_keeps_each_senders_order(ring);
}

fn the_earliest_posted_receive_wins(ring: &Ring) {
    let (anyone, sender) = (ring.all.any_process(), ring.from());
    let mut got = [-1; 5];
    scope(|scope| {
        let [a, b, c, d, e] = &mut got;
        let receives = [
            sender.immediate_receive_into_with_tag(scope, a, 9),
            anyone.immediate_receive_into_with_tag(scope, b, 5),
            sender.immediate_receive_into(scope, c),
            sender.immediate_receive_into_with_tag(scope, d, 5),
            anyone.immediate_receive_into(scope, e),
        ];
        ring.all.barrier();
        for (number, tag) in (0..).zip([5, 5, 7, 5, 9]) {
            ring.to().send_with_tag::<i32>(&number, tag);
        }
        let envelopes = receives.map(|receive| receive.wait()).map(|status| (status.source_rank(), status.tag()));
        assert_eq!(envelopes, [9, 5, 5, 5, 7].map(|tag| (ring.previous, tag)));
    });
    assert_eq!(got, [4, 0, 1, 3, 2]);
}

fn any_source_keeps_each_senders_order(ring: &Ring) {
    const EACH: usize = 21;
    let outgoing: Vec<_> = (0..EACH).map(|n| payload(ring.me, n, MIXED_SIZES[n % 7])).collect();
    let root = ring.all.process_at_rank(0);
    scope(|scope| {
        let send = |(tag, message)| WaitGuard::from(root.immediate_send_with_tag(scope, Vec::as_slice(message), tag));
        let _sends: Vec<_> = (0..).zip(&outgoing).map(send).collect();
        let mut counts = vec![0; ring.size as usize];
        while ring.me == 0 && counts.iter().any(|&count| count < EACH) {
            let (message, status) = ring.all.any_process().receive_vec::<u8>();
            let count = &mut counts[status.source_rank() as usize];
            assert_eq!(status.tag() as usize, *count);
            assert!(message == payload(status.source_rank(), *count, MIXED_SIZES[*count % 7]));
            *count += 1;
        }
    });
}
