//! The safe API, the lock and the service thread, with ranks as threads on the shm device.

use std::{sync::Barrier, time::Duration};

use channel_tests::{bytes, exactly, run_threads, settings};
use netmod::{Channel, ErrorKind, Rank, SendMode, settings::Settings};

fn sleepy() -> Settings {
    settings(&[("NEMESIA_SPIN", "20 us")])
}

fn send(channel: &Channel, peer: u32, bits: u64, bytes: Vec<u8>) {
    channel.send(Rank(peer), bits, bytes, SendMode::Standard).unwrap().wait().unwrap();
}

fn receive(channel: &Channel, peer: u32, bits: u64, len: usize) -> Vec<u8> {
    channel.receive(exactly(peer, bits), len).unwrap().wait().unwrap().bytes
}

#[test]
fn every_size_arrives_whole_through_many_laps_of_the_fastbox() {
    run_threads(&[0, 0], &sleepy(), |channel| {
        let sizes = (0..2200).chain([8191, 8192, 8193, 40_000, 262_144, 262_145, 3_000_001]).chain(0..2200);
        for len in sizes {
            match channel.rank().0 {
                0 => send(channel, 1, 0, bytes(len as u64, len)),
                _ => assert!(receive(channel, 0, 0, len) == bytes(len as u64, len), "wrong bytes at size {len}"),
            }
        }
    });
}

#[test]
fn more_senders_than_fastboxes_keep_their_order() {
    const SENDERS: u32 = 20;
    let message = |sender: u32, turn: u64| bytes(u64::from(sender) << 32 | turn, (turn as usize % 7).pow(6));
    run_threads(&[0; SENDERS as usize + 1], &sleepy(), |channel| {
        for turn in 0..100 {
            match channel.rank().0 {
                0 => (1..=SENDERS).for_each(|from| assert!(receive(channel, from, 0, 50_000) == message(from, turn))),
                me => send(channel, 0, 0, message(me, turn)),
            }
        }
    });
}

#[test]
fn a_rank_that_makes_no_call_still_answers_cancels_and_takes_messages() {
    let sender_is_through = Barrier::new(2);
    run_threads(&[0, 0], &Settings::default(), |channel| {
        if channel.rank().0 == 1 {
            let long = channel.receive(exactly(0, 1), 5_000_000).unwrap();
            sender_is_through.wait();
            assert!(long.wait().unwrap().bytes == bytes(1, 5_000_000));
            assert!(!channel.receive(exactly(0, 0), 1).unwrap().is_done_within(Duration::from_millis(10)));
            return;
        }
        for (len, mode) in [(1, SendMode::Standard), (1, SendMode::Synchronous), (1 << 20, SendMode::Standard)] {
            let unwanted = channel.send(Rank(1), 0, vec![0; len], mode).unwrap();
            unwanted.cancel();
            assert_eq!(unwanted.wait().unwrap_err().kind(), ErrorKind::Cancelled);
        }
        send(channel, 1, 1, bytes(1, 5_000_000));
        sender_is_through.wait();
    });
}

#[test]
fn sends_that_were_dropped_or_forgotten_arrive_while_their_rank_makes_no_call() {
    let receiver_is_through = Barrier::new(2);
    run_threads(&[0, 0], &Settings::default(), |channel| {
        for tag in 0..2 {
            if channel.rank().0 == 1 {
                assert!(receive(channel, 0, tag, 4_000_000) == bytes(tag, 4_000_000));
            } else {
                let request = channel.send(Rank(1), tag, bytes(tag, 4_000_000), SendMode::Standard).unwrap();
                [drop, std::mem::forget][tag as usize](request);
            }
        }
        receiver_is_through.wait();
    });
}

#[test]
fn threads_of_one_rank_wait_side_by_side() {
    run_threads(&[0, 0], &sleepy(), |channel| {
        let peer = 1 - channel.rank().0;
        let converse = |tag: u64| {
            for turn in 0..300 {
                let outgoing = channel.send(Rank(peer), tag, bytes(tag + turn, 100), SendMode::Synchronous).unwrap();
                assert_eq!(receive(channel, peer, tag, 100), bytes(tag + turn, 100));
                outgoing.wait().unwrap();
            }
        };
        std::thread::scope(|scope| {
            (1..4).for_each(|tag| drop(scope.spawn(move || converse(tag))));
            converse(0);
        });
    });
}

#[test]
fn errors_name_their_cause_and_leave_the_channel_usable() {
    run_threads(&[0], &Settings::default(), |channel| {
        let stranger = channel.send(Rank(1), 0, Vec::new(), SendMode::Standard).unwrap_err();
        assert_eq!(stranger.to_string(), "there is no rank 1 among 1");
        send(channel, 0, 0, vec![1; 10]);
        let short = channel.receive(exactly(0, 0), 4).unwrap().wait().unwrap_err();
        assert_eq!(short.to_string(), "a message of 10 bytes from rank 0 met a receive of 4");
        send(channel, 0, 0, vec![2]);
        assert_eq!(receive(channel, 0, 0, 4), [2]);
    });
}
