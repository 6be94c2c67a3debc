//! A send is either cancelled or received, and never both.

use std::mem::MaybeUninit;

use mpi::ffi;
use mpi::request::{Request, Scope, WaitGuard, scope};
use mpi::traits::*;

use crate::{MIXED_SIZES, Ring, payload};

/// Cancels `request`, waits for it, and tells whether the cancel took effect. rsmpi's status cannot tell.
fn cancel<'a, D: ?Sized>(request: Request<'a, D, impl Scope<'a>>) -> bool {
    request.cancel();
    let (mut status, mut cancelled) = (MaybeUninit::uninit(), 0);
    // SAFETY: the request is complete before its buffer is free again, and the wait fills the status.
    unsafe {
        ffi::MPI_Wait(&mut request.into_raw().0, status.as_mut_ptr());
        ffi::MPI_Test_cancelled(status.as_ptr(), &mut cancelled);
    }
    cancelled != 0
}

/// With no receive posted, a cancel succeeds, and of three messages with one envelope the right one goes.
pub fn unreceived(ring: &Ring) {
    for len in MIXED_SIZES {
        let [first, second, third] = [0, 1, 2].map(|message| payload(ring.me, message, len));
        scope(|scope| {
            let _first = WaitGuard::from(ring.to().immediate_send(scope, &first[..]));
            let standard = ring.to().immediate_send(scope, &second[..]);
            let synchronous = ring.to().immediate_synchronous_send(scope, &second[..]);
            let _third = WaitGuard::from(ring.to().immediate_send(scope, &third[..]));
            assert!(cancel(standard) && cancel(synchronous), "a send of {len} bytes was not cancelled");
            ring.all.barrier();
            for message in [0, 2] {
                assert!(ring.from().receive_vec::<u8>().0 == payload(ring.previous, message, len));
            }
        });
    }
    let mut never = 0;
    assert!(scope(|scope| cancel(ring.from().immediate_receive_into(scope, &mut never))));
}

/// Cancels race with receives. The receiver must get exactly the messages whose cancel failed.
pub fn race(ring: &Ring) {
    for round in 0..70 {
        let len = MIXED_SIZES[round % 7];
        let (message, mut buffer) = (payload(ring.me, round, len), vec![0u8; len]);
        let arrived = scope(|scope| {
            let send = ring.to().immediate_send(scope, &message[..]);
            if round % 3 == 0 {
                ring.all.barrier();
            }
            let receive = ring.from().immediate_receive_into(scope, &mut buffer[..]);
            // The verdict travels apart, so that the receive above cannot match it.
            let (mine, mut verdicts) = (cancel(send), vec![false; ring.size as usize]);
            ring.all.all_gather_into(&mine, &mut verdicts[..]);
            if verdicts[ring.previous as usize] {
                assert!(cancel(receive), "a cancelled message of {len} bytes was received");
                false
            } else {
                receive.wait();
                true
            }
        });
        assert!(!arrived || buffer == payload(ring.previous, round, len));
        ring.all.barrier();
    }
}
