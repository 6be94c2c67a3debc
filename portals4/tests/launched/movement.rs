//! Put and get, their events and their refusals.

use std::ptr::null_mut;

use crate::support::*;

fn pattern(len: usize, salt: u32) -> Vec<u8> {
    (0..len).map(|at| (at % 251) as u8 ^ salt as u8).collect()
}

#[test]
fn put_and_get_move_bytes_and_describe_themselves() {
    on_both_ranks(MATCHING, |side| {
        for len in [0, 8, 3 << 20] {
            let (window, sink, size) = (Memory::zeroed(len + 5), Memory::zeroed(len), len as u64);
            let me = ptl_me_t { match_bits: 0xab00, ignore_bits: 0xff, ..entry(window, BOTH_WAYS) };
            let handle = side.append(PTL_PRIORITY_LIST, me, 1);
            assert_eq!(side.arrival(PTL_EVENT_LINK).user_ptr, user(1));
            side.barrier();

            let md = side.bind_counted(Memory::of(&pattern(len + 2, side.rank)), 0, PTL_CT_NONE);
            ok!(PtlPut(md, 2, size, PTL_ACK_REQ, side.other, PORTAL, 0xab12, 5, user(2), 77));
            let (sent, ack) = (side.answer(PTL_EVENT_SEND), side.answer(PTL_EVENT_ACK));
            assert_eq!((sent.user_ptr, ack.user_ptr, ack.ni_fail_type), (user(2), user(2), PTL_NI_OK));
            assert_eq!((ack.mlength, ack.remote_offset, ack.ptl_list), (size, 5, PTL_PRIORITY_LIST));
            let put = side.arrival(PTL_EVENT_PUT);
            assert_eq!((put.start, put.user_ptr, put.hdr_data, put.match_bits), (window.at(5), user(1), 77, 0xab12));
            assert_eq!((put.rlength, put.mlength, put.remote_offset, put.pt_index), (size, size, 5, PORTAL));
            assert!(window.bytes()[5..] == pattern(len + 2, 1 - side.rank)[2..]);

            ok!(PtlGet(side.bind(sink), 0, size, side.other, PORTAL, 0xabff, 5, user(3)));
            let reply = side.answer(PTL_EVENT_REPLY);
            assert_eq!((reply.user_ptr, reply.mlength, side.arrival(PTL_EVENT_GET).mlength), (user(3), size, size));
            assert!(sink.bytes() == pattern(len + 2, side.rank)[2..]);
            ok!(PtlMEUnlink(handle));
            assert_eq!([(); 2].map(|()| code!(PtlMDRelease(md))), [PTL_OK, PTL_ARG_INVALID]);
        }
    });
}

#[test]
fn vectors_behave_as_one_run_at_both_ends() {
    on_both_ranks(PLAIN, |side| {
        let vector = |pieces: &[Memory]| {
            let elements: Vec<_> =
                pieces.iter().map(|piece| ptl_iovec_t { iov_base: piece.0, iov_len: piece.1 }).collect();
            Memory(elements.leak().as_mut_ptr().cast(), pieces.len() as u64)
        };
        let (data, pieces) = (pattern(60_000, 0), [3, 0, 20_000, 40_000].map(Memory::zeroed));
        let le = list_entry(vector(&pieces), PTL_IOVEC | PTL_LE_OP_PUT | PTL_LE_OP_GET | QUIET);
        let handle: u64 = out!(PtlLEAppend(side.ni, PORTAL, &le, PTL_PRIORITY_LIST, null_mut()));
        side.barrier();
        let sources = [&data[..7], &data[7..]].map(Memory::of);
        let md = side.bind_counted(vector(&sources), PTL_IOVEC | PTL_MD_EVENT_SEND_DISABLE, PTL_CT_NONE);
        ok!(PtlPut(md, 1, 59_999, PTL_ACK_REQ, side.other, PORTAL, 0xfeed, 4, null_mut(), 0));
        assert_eq!((side.answer(PTL_EVENT_ACK).mlength, side.arrival(PTL_EVENT_PUT).start), (59_999, pieces[2].at(1)));
        assert!(pieces.map(Memory::bytes).concat() == [&[0; 4], &data[1..]].concat());
        ok!(PtlGet(md, 5, 4, side.other, PORTAL, 0, 2, null_mut()));
        side.answer(PTL_EVENT_REPLY);
        assert_eq!(sources.map(Memory::bytes).concat()[4..10], [4, 0, 0, 1, 2, 9]);
        side.arrival(PTL_EVENT_GET);
        ok!(PtlLEUnlink(handle));
        side.barrier();
        assert_eq!(side.put(0, b"x"), PTL_NI_DROPPED);
    });
}

#[test]
fn a_long_message_is_cut_short_or_passes_on() {
    on_both_ranks(MATCHING, |side| {
        let (strict, guarded) = (Memory::zeroed(4), Memory::zeroed(8));
        side.offer(strict, PTL_ME_OP_PUT | PTL_ME_NO_TRUNCATE);
        side.offer(Memory(guarded.0, 6), BOTH_WAYS);
        let cases = [(2, vec![1; 50_000]), (100, vec![2; 5]), (0, vec![3; 4])];
        assert_eq!(cases.map(|(offset, bytes)| side.put_at(PORTAL, 0, offset, &bytes).mlength), [4, 0, 4]);
        let lengths = [(); 3].map(|()| side.arrival(PTL_EVENT_PUT)).map(|event| (event.rlength, event.mlength));
        assert_eq!(lengths, [(50_000, 4), (5, 0), (4, 4)]);
        assert_eq!((strict.bytes(), guarded.bytes()), (vec![3; 4], vec![0, 0, 1, 1, 1, 1, 0, 0]));
        let sink = Memory::of(&[9; 8]);
        ok!(PtlGet(side.bind(sink), 0, 8, side.other, PORTAL, 0, 1, null_mut()));
        assert_eq!((side.answer(PTL_EVENT_REPLY).mlength, sink.bytes()), (5, vec![0, 1, 1, 1, 1, 9, 9, 9]));
    });
}

#[test]
fn violations_reach_the_initiator_and_the_registers_and_change_nothing() {
    on_both_ranks(MATCHING, |side| {
        let (memory, uid): (_, u32) = (Memory::of(&[1; 8]), out!(PtlGetUid(side.ni)));
        let entries = [(PTL_ME_OP_GET, uid), (PTL_ME_OP_PUT, uid + 1), (PTL_ME_OP_PUT, uid)];
        for (match_bits, (options, uid)) in (0..).zip(entries) {
            side.append(
                PTL_PRIORITY_LIST,
                ptl_me_t { match_bits, uid, ..entry(memory, options | PTL_ME_USE_ONCE | QUIET) },
                0,
            );
        }
        side.barrier();
        let failures = [0, 0, 1, 3].map(|bits| side.put(bits, &[2; 20_000]));
        assert_eq!(failures, [PTL_NI_OP_VIOLATION, PTL_NI_OP_VIOLATION, PTL_NI_PERM_VIOLATION, PTL_NI_DROPPED]);
        ok!(PtlGet(side.bind(Memory::zeroed(8)), 0, 8, side.other, PORTAL, 2, 0, null_mut()));
        assert_eq!(side.answer(PTL_EVENT_REPLY).ni_fail_type, PTL_NI_OP_VIOLATION);
        side.barrier();
        side.assert_no_events();
        assert_eq!((side.registers(), memory.bytes()), ([1, 1, 3], vec![1; 8]));
        side.barrier();
        assert_eq!(side.put(2, b"x"), PTL_NI_OK);
    });
}

#[test]
fn each_kind_of_acknowledgement_counts_what_it_should() {
    on_both_ranks(MATCHING, |side| {
        let silent = entry(Memory::zeroed(8), PTL_ME_OP_PUT | PTL_ME_ACK_DISABLE | QUIET);
        side.append(PTL_PRIORITY_LIST, ptl_me_t { match_bits: 2, ..silent }, 0);
        side.offer(Memory::zeroed(6), PTL_ME_OP_PUT);
        let acks = PTL_MD_EVENT_SEND_DISABLE | PTL_MD_EVENT_CT_ACK | PTL_MD_EVENT_CT_BYTES;
        let sends = PTL_MD_EVENT_SUCCESS_DISABLE | PTL_MD_EVENT_CT_SEND | PTL_MD_EVENT_CT_BYTES;
        for (options, ack, bits, expected) in [
            (acks, PTL_CT_ACK_REQ, 0, (6, 0)),
            (acks, PTL_CT_ACK_REQ, 1, (0, 1)),
            (acks, PTL_OC_ACK_REQ, 1, (1, 0)),
            (acks, PTL_NO_ACK_REQ, 0, (0, 0)),
            (acks, PTL_ACK_REQ, 2, (0, 0)),
            (sends, PTL_ACK_REQ, 0, (8, 0)),
        ] {
            let counter = side.counter();
            let md = side.bind_counted(Memory::zeroed(8), options, counter);
            ok!(PtlPut(md, 0, 8, ack, side.other, PORTAL, bits, 0, null_mut(), 0));
            side.barrier();
            assert_eq!(counted(counter), expected);
            assert_eq!(code!(PtlEQGet(side.answers, &mut Default::default())), PTL_EQ_EMPTY);
        }
    });
}

#[test]
fn a_bundle_of_volatile_puts_arrives_whole_and_in_order() {
    on_both_ranks(MATCHING, |side| {
        let (log, byte, counter) = (Memory::zeroed(10_000), Memory::zeroed(1), side.counter());
        let options = PTL_ME_OP_PUT | PTL_ME_MANAGE_LOCAL | PTL_ME_EVENT_CT_COMM | PTL_ME_EVENT_COMM_DISABLE | QUIET;
        side.append(PTL_PRIORITY_LIST, ptl_me_t { ct_handle: counter, ..entry(log, options) }, 0);
        side.barrier();
        let md = side.bind_counted(byte, PTL_MD_VOLATILE | PTL_MD_EVENT_SEND_DISABLE, PTL_CT_NONE);
        ok!(PtlStartBundle(side.ni));
        for value in pattern(10_000, 0) {
            byte.store(&[value]);
            ok!(PtlPut(md, 0, 1, PTL_NO_ACK_REQ, side.other, PORTAL, 0, 0, null_mut(), 0));
        }
        ok!(PtlEndBundle(side.ni));
        assert_eq!(await_count(counter, 10_000), (10_000, 0));
        assert!(log.bytes() == pattern(10_000, 0));
        side.assert_no_events();
    });
}

#[test]
fn operations_complete_while_the_target_makes_no_call() {
    on_both_ranks(MATCHING, |side| {
        let window = Memory::zeroed(1 << 20);
        side.offer(window, BOTH_WAYS);
        if side.rank == 1 {
            while Memory(window.0, 1).bytes() != b"!" {
                std::thread::sleep(std::time::Duration::from_millis(1));
            }
            return;
        }
        let (data, sink) = (pattern((1 << 20) - 1, 0), Memory::zeroed((1 << 20) - 1));
        side.put_at(PORTAL, 0, 1, &data);
        ok!(PtlGet(side.bind(sink), 0, sink.1, side.other, PORTAL, 0, 1, null_mut()));
        side.answer(PTL_EVENT_REPLY);
        assert!(sink.bytes() == data);
        side.put(0, b"!");
    });
}
