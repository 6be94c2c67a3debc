//! Start and end, interfaces, maps, the portal table and handles.

use std::ptr::{null, null_mut};

use crate::support::*;

#[test]
fn the_library_and_its_interfaces_count_their_users_and_start_again() {
    launched(|| {
        let open =
            |options, pid, ni: &mut u64| code!(PtlNIInit(PTL_IFACE_DEFAULT, options, pid, null(), null_mut(), ni));
        assert_eq!(open(MATCHING, PTL_PID_ANY, &mut 0), PTL_NO_INIT);
        ok!(PtlInit());
        ok!(PtlInit());
        code!(PtlFini());
        assert_eq!(open(MATCHING | PTL_NI_PHYSICAL, PTL_PID_ANY, &mut 0), PTL_ARG_INVALID);
        let [ni, same, other] = [MATCHING, MATCHING, PLAIN].map(|options| open_interface(options, null()));
        assert!(code!(PtlHandleIsEqual(ni, same)) != 0 && code!(PtlHandleIsEqual(ni, other)) == 0);
        let (_, pid) = physical(out!(PtlGetPhysId(ni)));
        let by_pid = |pid| open(PTL_NI_MATCHING | PTL_NI_PHYSICAL, pid, &mut 0);
        assert_eq!([1 - pid, 2, pid].map(by_pid), [PTL_PID_IN_USE, PTL_ARG_INVALID, PTL_OK]);

        let counter: u64 = out!(PtlCTAlloc(ni));
        ok!(PtlNIFini(ni));
        assert_eq!(ni, out!(PtlNIHandle(counter)));
        ok!(PtlNIFini(ni));
        assert_ne!(open_interface(MATCHING, null()), ni);
        assert_eq!(code!([PtlNIFini(ni), PtlCTFree(counter), PtlNIHandle(counter, &mut 0)]), [PTL_ARG_INVALID; 3]);
        code!(PtlFini());
        assert_eq!(code!(PtlNIFini(other)), PTL_NO_INIT);

        ok!(PtlInit());
        assert_eq!(code!(PtlNIFini(other)), PTL_ARG_INVALID);
        let side = Side::open(MATCHING, null());
        side.offer(Memory::zeroed(1), PTL_ME_OP_PUT);
        assert_eq!(side.put(0, b"x"), PTL_NI_OK);
        side.barrier();
        code!(PtlFini());
    });
}

#[test]
fn a_map_renames_the_ranks() {
    on_both_ranks(MATCHING, |side| {
        let own_rank = || code!(id_of(side.ni).rank);
        let mut map = [ptl_process_t::default(); 3];
        assert_eq!(2u64, out!(PtlGetMap(side.ni, 3, map.as_mut_ptr())));
        assert_eq!((physical(map[0]).1, physical(map[1]).1, own_rank()), (0, 1, side.rank));
        let stranger = ptl_process_t { phys: ptl_process_t__bindgen_ty_1 { nid: 9, pid: 0 } };
        assert_eq!(code!(PtlSetMap(side.ni, 1, &stranger)), PTL_ARG_INVALID);
        map.swap(0, 1);
        ok!(PtlSetMap(side.ni, 2, map.as_ptr()));
        assert_eq!(2u64, out!(PtlGetMap(side.ni, 1, &raw mut map[2])));
        assert_eq!((physical(map[2]).1, own_rank()), (1, 1 - side.rank));

        let memory = Memory::zeroed(1);
        side.offer(memory, PTL_ME_OP_PUT);
        let md = side.bind(Memory::of(&[10 + side.rank as u8]));
        let put = |to| code!(PtlPut(md, 0, 1, PTL_NO_ACK_REQ, rank(to), PORTAL, 0, 0, null_mut(), 0));
        assert_eq!([2, side.rank].map(put), [PTL_ARG_INVALID, PTL_OK]);
        let event = side.arrival(PTL_EVENT_PUT);
        assert_eq!((code!(event.initiator.rank), memory.bytes()), (side.rank, vec![11 - side.rank as u8]));
        assert_eq!((event.uid, event.uid), (out!(PtlGetUid(side.ni)), rustix::process::getuid().as_raw()));
    });
}

fn id_of(ni: u64) -> ptl_process_t {
    out!(PtlGetId(ni))
}

#[test]
fn physical_entries_match_on_node_and_process() {
    on_both_ranks(PTL_NI_MATCHING | PTL_NI_PHYSICAL, |side| {
        let (nid, pid) = physical(side.other);
        assert_eq!(physical(id_of(side.ni)), (nid, side.rank));
        let sources = [(nid + 1, PTL_PID_ANY), (PTL_NID_ANY, side.rank), (nid, PTL_PID_ANY), (PTL_NID_ANY, pid)];
        for (number, (nid, pid)) in sources.into_iter().enumerate() {
            let match_id = ptl_process_t { phys: ptl_process_t__bindgen_ty_1 { nid, pid } };
            let once = entry(Memory::zeroed(1), PTL_ME_OP_PUT | PTL_ME_USE_ONCE | QUIET);
            side.append(PTL_PRIORITY_LIST, ptl_me_t { match_id, ..once }, number);
        }
        side.barrier();
        assert_eq!([(); 3].map(|()| side.put(0, b"x")), [PTL_NI_OK, PTL_NI_OK, PTL_NI_DROPPED]);
        for number in [2, 3] {
            let event = side.arrival(PTL_EVENT_PUT);
            assert_eq!((event.user_ptr, physical(event.initiator)), (user(number), (nid, pid)));
        }
    });
}

#[test]
fn portals_are_allocated_once_and_freed_when_empty() {
    on_both_ranks(MATCHING, |side| {
        let allocate = |options, wanted| code!(PtlPTAlloc(side.ni, options, PTL_EQ_NONE, wanted, &mut 0));
        let refusals = [allocate(0, PORTAL), allocate(0, 256), allocate(1 << 9, 0), allocate(PTL_PT_FLOWCTRL, 0)];
        assert_eq!(refusals, [PTL_PT_IN_USE, PTL_ARG_INVALID, PTL_ARG_INVALID, PTL_PT_EQ_NEEDED]);
        assert!((0..255).all(|_| allocate(PTL_PT_ALLOC_DISABLED, PTL_PT_ANY) == PTL_OK));
        assert_eq!(allocate(0, PTL_PT_ANY), PTL_PT_FULL);
        let handle = side.offer(Memory::zeroed(1), PTL_ME_OP_PUT);
        assert_eq!(side.put_at(255, 0, 0, b"").ni_fail_type, PTL_NI_PT_DISABLED);
        assert_eq!(code!(PtlPTFree(side.ni, PORTAL)), PTL_PT_IN_USE);
        ok!(PtlMEUnlink(handle));
        assert_eq!([(); 2].map(|()| code!(PtlPTFree(side.ni, PORTAL))), [PTL_OK, PTL_ARG_INVALID]);
        side.barrier();
        assert_eq!(side.put(0, b"x"), PTL_NI_DROPPED);
    });
}

#[test]
fn limits_that_were_asked_for_are_kept() {
    launched(|| {
        ok!(PtlInit());
        let desired = ptl_ni_limits_t { max_cts: 1, max_list_size: 1, max_triggered_ops: 1, ..Default::default() };
        let (side, mut actual) = (Side::open(MATCHING, &desired), ptl_ni_limits_t::default());
        let _: u64 = out!(PtlNIInit(PTL_IFACE_DEFAULT, MATCHING, PTL_PID_ANY, null(), &mut actual));
        assert_eq!((actual.max_cts, actual.max_pt_index, actual.max_atomic_size), (1, 255, 4096));
        let (counter, me) = (side.counter(), entry(Memory::zeroed(1), QUIET));
        assert_eq!(code!(PtlCTAlloc(side.ni, &mut 0)), PTL_NO_SPACE);
        let append = |()| code!(PtlMEAppend(side.ni, PORTAL, &me, PTL_PRIORITY_LIST, null_mut(), &mut 0));
        assert_eq!([(); 2].map(append), [PTL_OK, PTL_LIST_TOO_LONG]);
        assert_eq!(
            [(); 2].map(|()| code!(PtlTriggeredCTInc(counter, count(1, 0), counter, 9))),
            [PTL_OK, PTL_NO_SPACE]
        );
        code!(PtlFini());
    });
}

#[test]
fn bad_arguments_are_refused_and_send_nothing() {
    on_both_ranks(MATCHING, |side| {
        let (memory, foreign) = (Memory::zeroed(8), out!(PtlCTAlloc(open_interface(PLAIN, null()))));
        let (md, counter, other) = (side.bind(memory), side.counter(), side.other);
        let put =
            |md, offset, len, ack, portal| code!(PtlPut(md, offset, len, ack, other, portal, 0, 0, null_mut(), 0));
        let append = |me: ptl_me_t, portal, list| code!(PtlMEAppend(side.ni, portal, &me, list, null_mut(), &mut 0));
        let codes = code!([
            put(md, 1, 8, PTL_ACK_REQ, PORTAL),
            put(md, u64::MAX, 2, PTL_ACK_REQ, PORTAL),
            put(md, 0, 8, 99, PORTAL),
            put(md, 0, 8, PTL_ACK_REQ, 256),
            put(counter, 0, 8, PTL_ACK_REQ, PORTAL),
            put(PTL_INVALID_HANDLE, 0, 8, PTL_ACK_REQ, PORTAL),
            append(entry(memory, 0), PORTAL + 1, PTL_PRIORITY_LIST),
            append(entry(memory, 0), PORTAL, 2),
            append(entry(memory, 1 << 30), PORTAL, PTL_PRIORITY_LIST),
            append(entry(Memory(null_mut(), 8), 0), PORTAL, PTL_PRIORITY_LIST),
            append(entry(Memory(memory.0, 1 << 40), PTL_IOVEC), PORTAL, PTL_PRIORITY_LIST),
            append(ptl_me_t { ct_handle: foreign, ..entry(memory, 0) }, PORTAL, PTL_PRIORITY_LIST),
            PtlLEAppend(side.ni, PORTAL, &list_entry(memory, 0), PTL_PRIORITY_LIST, null_mut(), &mut 0),
            PtlMEAppend(side.ni, PORTAL, &entry(memory, 0), PTL_PRIORITY_LIST, null_mut(), null_mut()),
            PtlMDBind(side.ni, null(), &mut 0),
            PtlMEUnlink(md),
            PtlEQGet(side.arrivals, null_mut()),
            PtlEQGet(counter, &mut Default::default()),
            PtlCTInc(counter, count(1, 1)),
            PtlTriggeredCTInc(counter, count(1, 0), foreign, 0),
            PtlNIStatus(side.ni, 3, &mut 0),
            PtlEndBundle(side.ni),
        ]);
        assert_eq!(codes, [PTL_ARG_INVALID; 22]);
        side.barrier();
        side.assert_no_events();
        assert_eq!((side.registers(), counted(counter)), ([0; 3], (0, 0)));
    });
}
