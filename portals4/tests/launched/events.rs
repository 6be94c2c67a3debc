//! Event queues and counting events, and what ends a wait.

use std::ptr::null_mut;
use std::time::{Duration, Instant};

use crate::support::*;

#[test]
fn a_full_queue_loses_its_oldest_events_and_says_so() {
    on_both_ranks(MATCHING, |side| {
        side.offer(Memory::zeroed(0), PTL_ME_OP_PUT);
        let (md, mut event) = (side.bind(Memory::zeroed(0)), ptl_event_t::default());
        (0..70).for_each(|number| ok!(PtlPut(md, 0, 0, PTL_NO_ACK_REQ, side.other, PORTAL, 0, 0, null_mut(), number)));
        side.barrier();
        assert_eq!((code!(PtlEQGet(side.arrivals, &mut event)), event.hdr_data), (PTL_EQ_DROPPED, 6));
        assert_eq!((code!(PtlEQWait(side.arrivals, &mut event)), event.hdr_data), (PTL_OK, 7));
        assert_eq!(1u32, out!(PtlEQPoll([side.answers, side.arrivals].as_ptr(), 2, PTL_TIME_FOREVER, &mut event)));
        let began = Instant::now();
        assert_eq!(code!(PtlEQPoll(&side.answers, 1, 20, &mut event, &mut 0)), PTL_EQ_EMPTY);
        assert!(began.elapsed() >= Duration::from_millis(20));
        assert_eq!([(); 2].map(|()| code!(PtlEQFree(side.arrivals))), [PTL_OK, PTL_ARG_INVALID]);
        assert_eq!(code!(PtlEQAlloc(side.ni, u64::MAX, &mut 0)), PTL_NO_SPACE);
    });
}

#[test]
fn a_counter_ends_a_wait_when_it_reaches_its_test_or_counts_a_failure() {
    on_both_ranks(MATCHING, |side| {
        let (counters, mut reached) = ([side.counter(), side.counter()], count(0, 0));
        let mut poll = |timeout| {
            let mut which = 9;
            (code!(PtlCTPoll(counters.as_ptr(), [5, 7].as_ptr(), 2, timeout, &mut reached, &mut which)), which)
        };
        ok!(PtlCTSet(counters[1], count(4, 0)));
        ok!(PtlCTInc(counters[1], count(2, 0)));
        assert_eq!(poll(10), (PTL_CT_NONE_REACHED, 9));
        std::thread::spawn(move || ok!(PtlCTInc(counters[1], count(2, 0))));
        assert_eq!(poll(PATIENCE), (PTL_OK, 1));
        assert_eq!(reached.success, 8);
        ok!(PtlCTInc(counters[0], count(0, 1)));
        assert_eq!(await_count(counters[0], 100), (0, 1));
    });
}

#[test]
fn freeing_interrupts_a_wait_and_aborting_ends_them_all() {
    launched(|| {
        ok!(PtlInit());
        let side = Side::open(MATCHING, std::ptr::null());
        let wait_on = |counter| std::thread::spawn(move || code!(PtlCTWait(counter, 1, &mut count(0, 0))));
        // A thread that starts late finds the handle bad from the start, so try until one was waiting.
        let interrupted = (1..).map(|round| {
            let counter = side.counter();
            let waiter = wait_on(counter);
            std::thread::sleep(Duration::from_millis(5 * round));
            ok!(PtlCTFree(counter));
            waiter.join().unwrap()
        });
        assert_eq!(interrupted.into_iter().find(|&code| code != PTL_ARG_INVALID), Some(PTL_INTERRUPTED));
        let waiter = wait_on(side.counter());
        code!(PtlAbort());
        assert_eq!(
            [waiter.join().unwrap(), code!(PtlEQWait(side.arrivals, &mut Default::default()))],
            [PTL_ABORTED; 2]
        );
        code!(PtlFini());
    });
}
