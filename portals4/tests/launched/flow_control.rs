//! Portals that are disabled, by a call or for want of something.

use std::ptr::null_mut;

use crate::support::*;

#[test]
fn running_out_of_entries_events_or_headers_disables_the_portal_and_loses_no_event() {
    launched(|| {
        ok!(PtlInit());
        let side = Side::open(MATCHING, &ptl_ni_limits_t { max_unexpected_headers: 2, ..Default::default() });
        // In each case two messages fit.
        for (portal, queue_size, list, entries, options) in [
            (10, 9, PTL_PRIORITY_LIST, 2, PTL_ME_USE_ONCE),
            (11, 2, PTL_PRIORITY_LIST, 1, 0),
            (12, 9, PTL_OVERFLOW_LIST, 1, 0),
        ] {
            let queue = out!(PtlEQAlloc(side.ni, queue_size));
            let _: u32 = out!(PtlPTAlloc(side.ni, PTL_PT_FLOWCTRL, queue, portal));
            let me = entry(Memory::zeroed(1), options | PTL_ME_OP_PUT | QUIET);
            let append = |list| ok!(PtlMEAppend(side.ni, portal, &me, list, null_mut(), &mut 0));
            let put = |()| side.put_at(portal, 0, 0, b"x").ni_fail_type;
            (0..entries).for_each(|_| append(list));
            side.barrier();
            assert_eq!([(); 4].map(put), [PTL_NI_OK, PTL_NI_OK, PTL_NI_PT_DISABLED, PTL_NI_PT_DISABLED]);
            side.barrier();
            let events =
                [PTL_EVENT_PUT, PTL_EVENT_PUT, PTL_EVENT_PT_DISABLED].map(|kind| next_in(queue, kind).pt_index);
            assert_eq!((events, code!(PtlEQGet(queue, &mut Default::default()))), ([portal; 3], PTL_EQ_EMPTY));
            append(PTL_PRIORITY_LIST);
            ok!(PtlPTEnable(side.ni, portal));
            side.barrier();
            assert_eq!(put(()), PTL_NI_OK);
        }
        side.barrier();
        assert_eq!(side.registers(), [6, 0, 0]);
        code!(PtlFini());
    });
}

#[test]
fn a_portal_that_is_disabled_by_a_call_refuses_messages_and_posts_no_event() {
    on_both_ranks(MATCHING, |side| {
        ok!(PtlPTDisable(side.ni, PORTAL));
        side.offer(Memory::zeroed(1), PTL_ME_OP_PUT);
        assert_eq!(side.put(0, b"x"), PTL_NI_PT_DISABLED);
        side.barrier();
        side.assert_no_events();
        ok!(PtlPTEnable(side.ni, PORTAL));
        side.barrier();
        assert_eq!(side.put(0, b"x"), PTL_NI_OK);
    });
}
