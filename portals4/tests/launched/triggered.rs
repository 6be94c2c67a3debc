//! Triggered operations.

use std::ptr::null_mut;

use crate::support::*;

#[test]
fn operations_start_in_the_order_of_their_thresholds_with_the_bytes_of_that_moment() {
    on_both_ranks(MATCHING, |side| {
        let (values, results, other) = (Memory::zeroed(4), Memory::zeroed(3), side.other);
        let (trigger, replies) = (side.counter(), side.counter());
        side.offer(Memory::zeroed(1), BOTH_WAYS);
        let (from, into) = (side.bind(values), side.bind_counted(results, PTL_MD_EVENT_CT_REPLY, replies));
        let (no, kind, mut operand) = (PTL_NO_ACK_REQ, PTL_UINT8_T, 21u8);
        ok!(PtlTriggeredGet(into, 2, 1, other, PORTAL, 0, 0, null_mut(), trigger, 4));
        let expected = (&raw const operand).cast();
        ok!(PtlTriggeredSwap(
            into,
            1,
            from,
            3,
            1,
            other,
            PORTAL,
            0,
            0,
            null_mut(),
            0,
            expected,
            PTL_CSWAP,
            kind,
            trigger,
            3
        ));
        code!((&raw mut operand).write_volatile(0));
        ok!(PtlTriggeredAtomic(from, 1, 1, no, other, PORTAL, 0, 0, null_mut(), 0, PTL_SUM, kind, trigger, 2));
        ok!(PtlTriggeredFetchAtomic(
            into,
            0,
            from,
            2,
            1,
            other,
            PORTAL,
            0,
            0,
            null_mut(),
            0,
            PTL_PROD,
            kind,
            trigger,
            2
        ));
        ok!(PtlTriggeredPut(from, 0, 1, no, other, PORTAL, 0, 0, null_mut(), 0, trigger, 1));
        values.store(&[5, 2, 3, 40]);
        side.barrier();
        side.assert_no_events();
        side.barrier();
        ok!(PtlCTSet(trigger, count(3, 1)));
        assert_eq!((await_count(replies, 3), results.bytes()), ((3, 0), vec![7, 21, 40]));
    });
}

#[test]
fn an_arrival_starts_a_chain_at_a_rank_that_makes_no_call() {
    on_both_ranks(MATCHING, |side| {
        let (memory, [arrived, relay, reset]) = (Memory::zeroed(1), [(); 3].map(|()| side.counter()));
        side.append(
            PTL_PRIORITY_LIST,
            ptl_me_t { ct_handle: arrived, ..entry(memory, PTL_ME_OP_PUT | PTL_ME_EVENT_CT_COMM | QUIET) },
            0,
        );
        if side.rank == 0 {
            side.barrier();
            side.put(0, b"?");
            assert_eq!((await_count(arrived, 1), memory.bytes()), ((1, 0), b"?".to_vec()));
            side.put(0, b"!");
            return;
        }
        ok!(PtlTriggeredCTInc(relay, count(5, 0), arrived, 1));
        ok!(PtlTriggeredCTSet(reset, count(7, 8), relay, 5));
        ok!(PtlTriggeredPut(
            side.bind(memory),
            0,
            1,
            PTL_NO_ACK_REQ,
            side.other,
            PORTAL,
            0,
            0,
            null_mut(),
            0,
            reset,
            15
        ));
        side.barrier();
        while memory.bytes() != b"!" {
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
        assert_eq!([relay, reset].map(counted), [(5, 0), (7, 8)]);
    });
}

#[test]
fn a_cancelled_operation_never_starts_and_one_that_is_due_starts_at_once() {
    on_both_ranks(MATCHING, |side| {
        side.offer(Memory::zeroed(0), PTL_ME_OP_PUT);
        let (md, trigger) = (side.bind(Memory::zeroed(0)), side.counter());
        let put = |number| {
            ok!(PtlTriggeredPut(md, 0, 0, PTL_NO_ACK_REQ, side.other, PORTAL, 0, 0, null_mut(), number, trigger, 1))
        };
        put(1);
        assert_eq!(code!(PtlMDRelease(md)), PTL_IN_USE);
        ok!(PtlCTCancelTriggered(trigger));
        ok!(PtlCTInc(trigger, count(1, 0)));
        put(2);
        ok!(PtlMDRelease(md));
        assert_eq!(side.arrival(PTL_EVENT_PUT).hdr_data, 2);
    });
}
