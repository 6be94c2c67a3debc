//! Packets, bulk transfers and sleep, between ranks that are connected.

use super::*;
use netmod_proto::device::{Sleep, Wake};
use netmod_proto::{Buffer, ErrorKind};

/// More than the kernel buffers for a socket, so that a transfer stops halfway when its receiver does.
const LARGE: usize = 64 << 20;

/// The strict provider refuses calls by chance, and its descriptor is not used.
fn on_tcp() -> impl Iterator<Item = Setup> {
    Setup::all().filter(|setup| provider::is_polled_tcp(&setup.1))
}

#[test]
fn packets_of_every_size_arrive_once_and_unchanged() {
    const COUNT: u64 = 600;
    let payload = |number: u64, largest| {
        let limit = [0, 9, 200, 5000, largest][number as usize % 5];
        noise(number, if number < 5 { limit } else { fastrand::Rng::with_seed(number).usize(..=limit) })
    };
    for setup in Setup::all() {
        let mut nodes = setup.star(4);
        let (mut next, largest) = ([0; 4], nodes[0].device.limits().payload);
        run_until(&mut nodes, |nodes| {
            for (node, next) in nodes.iter_mut().zip(&mut next).skip(1) {
                while *next < COUNT && node.send(0, *next, &payload(*next, largest)) != Posted::Full {
                    *next += 1;
                }
            }
            nodes[0].seen.packets.len() as u64 >= 3 * COUNT
        });
        run_a_while(&mut nodes);
        nodes[0].seen.packets.sort();
        let expected =
            (1..4).flat_map(|rank| (0..COUNT).map(move |number| (Rank(rank), number, payload(number, largest))));
        assert!(nodes[0].seen.packets.iter().cloned().eq(expected));
    }
}

#[test]
fn more_frames_than_there_are_receives_wait_for_a_late_reader() {
    for setup in Setup::all() {
        let mut nodes = setup.star(4);
        for (number, node) in (0..200).flat_map(|number| (1..4).map(move |node| (number, node))) {
            run_until(&mut nodes[node..=node], |nodes| {
                !nodes[0].poll() && nodes[0].send(0, number, b"x") != Posted::Full
            });
        }
        run_until(&mut nodes, |nodes| nodes[0].seen.packets.len() == 600);
    }
}

#[test]
fn a_packet_after_a_poll_leaves_at_once() {
    for setup in on_tcp() {
        let mut nodes = setup.star(2);
        for number in 0..20 {
            nodes[1].poll();
            assert_eq!(nodes[1].send(0, number, b"now"), Posted::Sent);
            run_until(&mut nodes[..1], |nodes| nodes[0].seen.packets.len() as u64 > number);
        }
    }
}

#[test]
fn a_peer_that_does_not_read_holds_up_no_other() {
    for setup in Setup::all() {
        let mut nodes = setup.star(3);
        let (mut accepted, mut refusals, payload) = (0, 0, vec![1; nodes[0].device.limits().payload]);
        run_until(&mut nodes[..1], |nodes| {
            match nodes[0].send(2, 0, &payload) {
                Posted::Full => refusals += 1,
                _ => (accepted, refusals) = (accepted + 1, 0),
            }
            assert!(accepted * payload.len() < LARGE, "nothing bounds what is held for one peer");
            refusals == 100
        });
        exchange(&mut nodes[..2], (0, 0), (1, 1));
        run_until(&mut nodes, |nodes| nodes[2].seen.packets.len() == accepted);
    }
}

fn with_bulk() -> impl Iterator<Item = Setup> {
    Setup::all().filter(|setup| setup.1 != "tcp;ofi_rxm")
}

fn expect(node: &mut Node, from: u32, token: u32, buffer: &Buffer) {
    assert!(node.device.lend_to_receive(Rank(from), BulkToken(token), buffer.region(buffer.len()).unwrap()));
}

fn send_bulk(node: &mut Node, to: u32, token: u32, buffer: &Buffer) {
    assert_ne!(
        node.device.lend_to_send(Rank(to), BulkToken(token), buffer.region(buffer.len()).unwrap()),
        Posted::Full
    );
}

#[test]
fn bulk_lands_in_the_region_of_its_token() {
    let transfers = [(0, 1), (1, 70_000), (u32::MAX, 19 << 20), (7, 2 * 520_192)];
    for setup in with_bulk() {
        let from = transfers.map(|(token, len)| Buffer::from(noise(token.into(), len)));
        let into = transfers.map(|(_, len)| Buffer::from(vec![0; len]));
        let mut nodes = setup.star(2);
        transfers.iter().zip(&into).for_each(|((token, _), into)| expect(&mut nodes[0], 1, *token, into));
        transfers.iter().zip(&from).rev().for_each(|((token, _), from)| send_bulk(&mut nodes[1], 0, *token, from));
        run_until(&mut nodes, |nodes| nodes[0].seen.landed.len() == 4 && nodes[1].seen.sent.len() == 4);
        assert!(transfers.iter().all(|&(token, len)| nodes[0].seen.landed.contains(&(Rank(1), BulkToken(token), len))));
        assert!(into.map(Buffer::into_vec) == from.map(Buffer::into_vec));
    }
}

/// Rank 0 of three, with a transfer from rank 2 and one to it both stopped halfway.
fn stalled(setup: &Setup, buffers: &[Buffer; 4]) -> Vec<Node> {
    let mut nodes = setup.star(3);
    expect(&mut nodes[0], 2, 1, &buffers[0]);
    expect(&mut nodes[2], 0, 1, &buffers[1]);
    send_bulk(&mut nodes[0], 2, 1, &buffers[2]);
    send_bulk(&mut nodes[2], 0, 1, &buffers[3]);
    for _ in 0..2 {
        nodes.iter_mut().for_each(|node| _ = node.poll());
    }
    assert!(nodes.iter().all(|node| node.seen.landed.is_empty()));
    nodes
}

#[test]
fn an_abandoned_peers_regions_are_never_touched_again() {
    for setup in with_bulk() {
        let buffers = [0, 0, 1, 1].map(|byte| Buffer::from(vec![byte; LARGE]));
        let mut nodes = stalled(&setup, &buffers);
        nodes[0].device.abandon(Rank(2));
        let [landing, far_landing, source, _far_source] = buffers;
        let [mut landing, mut source] = [landing, source].map(Buffer::into_vec);
        landing.fill(2);
        source.fill(2);
        run_a_while(&mut nodes);
        assert!(nodes[0].seen.landed.is_empty() && nodes[0].seen.sent.is_empty());
        match &nodes[0].seen.failed[..] {
            [] => exchange(&mut nodes, (0, 0), (1, 1)),
            [(Rank(1), cause)] if setup.0 == EndpointType::Datagram => assert_eq!(cause.kind(), ErrorKind::Device),
            failed => panic!("{failed:?}"),
        }
        nodes[2].device.abandon(Rank(0));
        assert!(!landing.contains(&1) && !far_landing.into_vec().contains(&2));
    }
}

#[test]
fn giving_up_a_silent_peer_returns_at_once_and_a_later_poll_reports_the_release() {
    for setup in with_bulk().filter(|setup| setup.0 == EndpointType::Datagram) {
        let buffers = [0, 0, 1, 1].map(|byte| Buffer::from(vec![byte; LARGE]));
        let mut nodes = stalled(&setup, &buffers);
        assert!(!nodes[0].device.start_abandon(Rank(2)));
        assert_ne!(nodes[0].device.prepare_sleep(Wake::Any), Sleep::UntilWoken);
        run_until(&mut nodes[..1], |nodes| nodes[0].seen.released == [Rank(2)]);
        let [landing, _far_landing, _source, _far_source] = buffers;
        let mut landing = landing.into_vec();
        landing.fill(2);
        run_a_while(&mut nodes);
        assert!(!landing.contains(&1) && nodes[0].seen.landed.is_empty() && nodes[0].seen.sent.is_empty());
        nodes.clear();
    }
}

#[test]
fn a_peer_that_dies_in_a_transfer_costs_no_other_its_connection() {
    for setup in with_bulk() {
        let buffers = [0, 0, 1, 1].map(|byte| Buffer::from(vec![byte; LARGE]));
        let mut nodes = stalled(&setup, &buffers);
        nodes.pop();
        nodes[0].device.abandon(Rank(2));
        exchange(&mut nodes, (0, 0), (1, 1));
        exchange(&mut nodes, (1, 1), (0, 0));
        assert!(nodes[0].seen.failed.is_empty());
    }
}

#[test]
fn a_peer_that_dies_with_many_transfers_expected_costs_nothing_even_to_a_rank_that_polls_seldom() {
    for setup in with_bulk().filter(|setup| setup.0 == EndpointType::Datagram) {
        let buffers = [(); 6].map(|()| Buffer::from(vec![0; 32 * 520_192]));
        let mut nodes = setup.star(3);
        (0..).zip(&buffers).for_each(|(token, buffer)| expect(&mut nodes[0], 2, token, buffer));
        nodes.pop();
        assert!(!nodes[0].device.start_abandon(Rank(2)));
        std::thread::sleep(Duration::from_millis(1100));
        run_until(&mut nodes, |nodes| nodes[0].seen.released == [Rank(2)]);
        exchange(&mut nodes, (1, 1), (0, 0));
        assert_eq!(nodes[0].seen.failed, []);
    }
}

#[test]
fn a_peer_that_dies_among_packets_costs_no_other_its_connection() {
    for setup in Setup::all() {
        let mut nodes = setup.star(3);
        let payload = vec![1; nodes[0].device.limits().payload];
        for (from, to) in [(0, 2), (2, 0)] {
            let mut refusals = 0;
            run_until(&mut nodes[from..=from], |nodes| {
                refusals += u32::from(nodes[0].send(to, 0, &payload) == Posted::Full);
                refusals == 50
            });
        }
        nodes.pop();
        run_a_while(&mut nodes);
        nodes[0].device.abandon(Rank(2));
        exchange(&mut nodes, (0, 0), (1, 1));
        exchange(&mut nodes, (1, 1), (0, 0));
    }
}

#[test]
fn what_was_accepted_leaves_before_the_device_closes() {
    for setup in Setup::all() {
        let mut nodes = setup.star(2);
        (0..100).for_each(|number| assert_ne!(nodes[1].send(0, number, b"last"), Posted::Full));
        nodes.pop();
        run_until(&mut nodes, |nodes| nodes[0].seen.packets.len() == 100);
        run_a_while(&mut nodes);
        assert_eq!(nodes[0].seen.failed, []);
    }
}

fn fall_asleep(node: &mut Node) {
    run_until(std::slice::from_mut(node), |nodes| {
        nodes[0].device.prepare_sleep(Wake::Any) != Sleep::NotYet && !rings(&nodes[0], Duration::from_millis(5))
    });
}

#[test]
fn the_descriptor_is_quiet_until_a_call_or_a_packet_comes() {
    for setup in on_tcp() {
        let mut nodes = setup.ranks(2);
        fall_asleep(&mut nodes[0]);
        nodes[1].device.connect(Rank(0)).unwrap();
        let (sleeper, caller) = nodes.split_at_mut(1);
        run_until(caller, |_| rings(&sleeper[0], Duration::ZERO));
        run_until(&mut nodes, |nodes| nodes.iter().all(|node| !node.seen.connected.is_empty()));
        for number in 0..3 {
            fall_asleep(&mut nodes[0]);
            nodes[1].poll();
            assert_eq!(nodes[1].send(0, number, b"wake up"), Posted::Sent);
            assert!(rings(&nodes[0], DEADLINE));
            assert_eq!(nodes[0].device.prepare_sleep(Wake::Any), Sleep::NotYet);
            run_until(&mut nodes, |nodes| nodes[0].seen.packets.len() as u64 > number);
        }
    }
}
