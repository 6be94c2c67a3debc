//! Planes on real sockets, as threads of this process. Other hosts are reached over loopback.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use rustix::event::PollFlags;
use zerocopy::IntoBytes;

use crate::oob::driver::poller::wait_for;
use crate::oob::frame::{Frame, Greeting, Kind};
use crate::oob::{Cause, Event, Loss, MAX_MESSAGE, MAX_REQUEST, Plane, RankSocket, RunningJob, Tag};
use crate::status;
use crate::tags::STATUS;
use netmod_launch::job::Job;
use netmod_proto::WIRE_VERSION;
use netmod_proto::settings::Settings;
use netmod_proto::{ErrorKind, Rank};

const TAG: Tag = Tag::FIRST_USER;
const LONG: Duration = Duration::from_secs(60);

struct Member {
    job: Arc<Job>,
    plane: Plane,
    events: mpsc::Receiver<Event>,
    is_running: Arc<AtomicBool>,
}

impl Member {
    fn start(job: Arc<Job>) -> Self {
        let plane = Plane::new().unwrap();
        let (report, events) = mpsc::channel();
        plane.listen(TAG, move |event| drop(report.send(event)));
        let member = Self { job, plane: plane.clone(), events, is_running: Arc::new(AtomicBool::new(true)) };
        member.open();
        let is_running = member.is_running.clone();
        std::thread::spawn(move || {
            while is_running.load(Ordering::Relaxed) {
                plane.run();
                wait_for([plane.descriptor()], PollFlags::IN, Some(LONG));
            }
        });
        member
    }

    fn open(&self) {
        let settings = Settings::from_vars([("NEMESIA_IFACE", "lo")]).unwrap();
        self.plane.open(&self.job, &settings, || self.job.fence()).unwrap();
    }

    fn next(&self) -> Event {
        self.events.recv_timeout(LONG).unwrap()
    }
}

impl Drop for Member {
    fn drop(&mut self) {
        self.is_running.store(false, Ordering::Relaxed);
        self.plane.close();
    }
}

fn together<T: Send, R: Send>(items: impl IntoIterator<Item = T>, work: impl Fn(T) -> R + Sync) -> Vec<R> {
    std::thread::scope(|scope| {
        let threads: Vec<_> = items.into_iter().map(|item| scope.spawn(|| work(item))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

fn start(hosts: &[u32]) -> Vec<Member> {
    together(Job::in_process(hosts), Member::start)
}

#[test]
fn gathered_messages_cross_hosts_in_order_and_failures_come_back() {
    let ranks = start(&[0, 1, 0]);
    let big = vec![7; MAX_MESSAGE - 1];
    (0..8).for_each(|number| ranks[1].plane.post(Rank(2), TAG, &[&[number], &big]).unwrap());
    ranks[1].plane.send(Rank(2), TAG, &[b"last"]).unwrap();
    for payload in (0..8).map(|number| [&[number], &big[..]].concat()).chain([b"last".to_vec()]) {
        assert!(ranks[2].next() == Event::Message { origin: Rank(1), payload });
    }
    let refusal = |to, tag, parts: &[&[u8]]| ranks[1].plane.send(Rank(to), tag, parts).unwrap_err().kind();
    assert_eq!(refusal(2, Tag(99), &[]), ErrorKind::InvalidArgument);
    assert_eq!(refusal(2, Tag(0), &[]), ErrorKind::InvalidArgument);
    assert_eq!(refusal(2, TAG, &[&big, b"12"]), ErrorKind::InvalidArgument);
    assert_eq!(refusal(3, TAG, &[]), ErrorKind::Unreachable);
}

#[test]
fn the_tree_heals_round_a_dead_root() {
    let mut ranks = start(&[0, 0, 1, 1]);
    drop(ranks.remove(0));
    for member in &ranks {
        assert!(matches!(member.next(), Event::Gone(Loss { rank: Rank(0), cause: Cause::Died, .. })));
        assert_eq!(member.plane.root(), Rank(1));
    }
    let sum = |member: &mut Member| member.plane.sum_and_wait(TAG, 1, &[member.job.rank().0.into()], Some(LONG));
    assert_eq!(together(&mut ranks, sum), vec![Ok(vec![6]); 3]);
}

#[test]
fn suspending_and_rejoining_is_no_death() {
    let mut ranks = start(&[0, 0, 1]);
    together(&mut ranks, |member| {
        member.plane.sum_and_wait(TAG, 1, &[], Some(LONG)).unwrap();
        member.plane.suspend(LONG);
        assert_eq!(member.plane.post(Rank(0), TAG, &[]).unwrap_err().kind(), ErrorKind::Closed);
        member.job = member.job.next_generation().unwrap();
        member.open();
        assert_eq!(member.plane.sum_and_wait(TAG, 1, &[1], Some(LONG)), Ok(vec![3]));
        assert!(member.events.try_iter().all(|event| matches!(event, Event::Sum { .. })));
    });
}

#[test]
fn the_owner_finds_the_job_and_commands_it() {
    let ranks = start(&[0]);
    let job = RunningJob::find(Some(&ranks[0].job.id().to_string())).unwrap();
    let mut replies = job.command(TAG, b"question").unwrap();
    let Event::Command { client, request } = ranks[0].next() else { panic!("not a command") };
    assert_eq!(request, b"question");
    assert!(ranks[0].plane.reply(client, b"one"));
    assert!(ranks[0].plane.detach(client).unwrap().reply(b"two"));
    for expected in [Some(b"one".to_vec()), Some(b"two".to_vec()), None] {
        assert_eq!(replies.next(Some(LONG)), Ok(expected));
    }
    assert_eq!(job.command(Tag(99), b"").unwrap().next(Some(LONG)).unwrap_err().kind(), ErrorKind::Refused);
    assert!(job.command(TAG, &[0; MAX_REQUEST + 1]).is_err());
}

#[test]
fn bad_callers_are_dropped_and_delay_nobody() {
    let ranks = start(&[0, 1]);
    let job = &ranks[0].job;
    let address = String::from_utf8(job.lookup(Rank(0), "oob.address").unwrap()).unwrap();
    let call = |bytes: &[u8]| {
        let mut stream = TcpStream::connect(&address).unwrap();
        stream.set_read_timeout(Some(LONG)).unwrap();
        stream.write_all(bytes).unwrap();
        stream
    };
    let answer = |mut stream: TcpStream| {
        let mut bytes = Vec::new();
        stream.read_to_end(&mut bytes).unwrap();
        String::from_utf8_lossy(&bytes).into_owned()
    };
    let encoded = |kind, payload: &[u8]| {
        let mut bytes = Vec::new();
        Frame { destination: Rank(0), ..Frame::new(kind, Rank(1), TAG, payload.to_vec()) }.encode_into(&mut bytes);
        bytes
    };
    let good = Greeting {
        wire_version: WIRE_VERSION.into(),
        job: job.id().0.into(),
        generation: 0.into(),
        secret: job.secret(),
    };
    for (greeting, why) in [
        (Greeting { secret: [0; 16], ..good }, "secret"),
        (Greeting { job: good.job + 1, ..good }, "another job"),
        (Greeting { wire_version: good.wire_version + 1, ..good }, env!("CARGO_PKG_VERSION")),
    ] {
        assert!(answer(call(&encoded(Kind::Hello, greeting.as_bytes()))).contains(why), "{why}");
    }
    assert!(answer(call(&encoded(Kind::Command, b""))).contains("owner"));
    assert_eq!(answer(call(b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n")), "");
    assert_eq!(answer(call(&encoded(Kind::Hello, &[0; MAX_REQUEST + 1])[..20])), "");

    let mut silent: Vec<_> = (0..100).map(|nth| call(&encoded(Kind::Hello, b"")[..nth % 2 * 10])).collect();
    assert_eq!(answer(silent.remove(0)), "", "the oldest is pushed out");
    ranks[1].plane.send(Rank(0), TAG, &[b"still here"]).unwrap();
    assert_eq!(ranks[0].next(), Event::Message { origin: Rank(1), payload: b"still here".to_vec() });
}

#[test]
fn a_job_that_is_saving_is_found_and_a_command_waits_for_its_next_generation() {
    let mut member = start(&[0]).remove(0);
    let name = RankSocket::of(&member.job, Rank(0)).while_saving();
    let saving = netmod_launch::unix::listen(&name).unwrap();
    let find = || RunningJob::find(Some(&member.job.id().to_string())).unwrap();
    assert_eq!(find().local_ranks().count(), 1);
    member.plane.suspend(LONG);
    let job = find();
    assert_eq!((job.saving_socket(), job.local_ranks().next()), (Some(name), Some((Rank(0), std::process::id()))));

    let command = std::thread::spawn(move || job.command(TAG, b"later"));
    std::thread::sleep(Duration::from_millis(100));
    assert!(!command.is_finished());
    member.job = member.job.next_generation().unwrap();
    member.open();
    drop(saving);
    assert!(matches!(member.next(), Event::Command { request, .. } if request == b"later"));
    assert!(command.join().unwrap().is_ok());
}

#[test]
fn a_command_in_the_frame_of_the_first_release_is_taken() {
    let member = start(&[0]).remove(0);
    let socket = RankSocket::of(&member.job, Rank(0)).dial().unwrap();
    // Kind 11, no hops, tag 64, no ranks, version 1, and two bytes.
    rustix::io::write(&socket, b"\x0b\0\0\x40\0\0\0\0\0\0\0\0\0\0\0\x01\0\0\0\x02hi").unwrap();
    assert!(matches!(member.next(), Event::Command { request, .. } if request == b"hi"));
}

#[test]
fn a_status_query_that_a_rank_takes_and_never_answers_is_made_again() {
    let member = start(&[0]).remove(0);
    let (report, events) = mpsc::channel();
    member.plane.listen(STATUS, move |event| drop(report.send(event)));
    let job = RunningJob::find(Some(&member.job.id().to_string())).unwrap();
    let asking = std::thread::spawn(move || status::ask(&job, Duration::ZERO));
    let [_ignored, second] = [(); 2].map(|()| events.recv_timeout(LONG).unwrap());
    let Event::Command { client, .. } = second else { panic!("not a command") };
    assert!(member.plane.reply(client, b"[]"));
    assert_eq!(asking.join().unwrap().unwrap().silent, [Rank(0)]);
}
