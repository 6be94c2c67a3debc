//! Connecting, refusing, closing and opening again.

use std::io::Write;
use std::net::TcpStream;

use super::*;
use crate::fabric::lookup::AddressLookup;
use crate::fabric::raw::Listener;
use crate::ofi_msg::Dialer;
use netmod_proto::ErrorKind;

const SECRET: [u8; 16] = *b"sixteen bytes...";

#[test]
fn ranks_that_all_call_each_other_at_once_are_each_connected_once() {
    const SIZE: u32 = 4;
    for (setup, seed) in Setup::all().flat_map(|setup| (0..5).map(move |seed| (setup.clone(), seed))) {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut nodes = setup.ranks(SIZE);
        let mut pairs: Vec<_> =
            (0..SIZE).flat_map(|a| (0..SIZE).map(move |b| (a, b))).filter(|(a, b)| a != b).collect();
        random.shuffle(&mut pairs);
        for &(from, to) in &pairs {
            nodes[from as usize].device.connect(Rank(to)).unwrap();
            (0..seed).for_each(|_| _ = nodes[random.usize(..SIZE as usize)].poll());
        }
        run_until(&mut nodes, |nodes| nodes.iter().all(|node| node.seen.connected.len() >= SIZE as usize - 1));
        pairs.iter().for_each(|&(from, to)| exchange(&mut nodes, (from as usize, from), (to as usize, to)));
        run_a_while(&mut nodes);
        for node in &nodes {
            assert_eq!((node.seen.connected.len(), &node.seen.failed[..]), (SIZE as usize - 1, &[][..]));
        }
    }
}

#[test]
fn a_rank_without_the_device_is_named_as_such() {
    for setup in Setup::all() {
        let jobs = Job::in_process(&[0, 1]);
        let mut nodes = std::thread::scope(|scope| {
            scope.spawn(|| jobs[1].fence().unwrap());
            setup.open(&jobs[..1])
        });
        assert_eq!(nodes[0].device.connect(Rank(1)), Ok(Link::Pending));
        run_until(&mut nodes, |nodes| !nodes[0].seen.failed.is_empty());
        let (_, error) = &nodes[0].seen.failed[0];
        assert!(error.kind() == ErrorKind::Unreachable && error.to_string().contains("NEMESIA_DEVICES"), "{error}");
    }
}

#[test]
fn devices_close_and_reopen_and_leave_no_descriptor_or_thread() {
    if in_own_process().is_some() {
        return;
    }
    let census = || ["/proc/self/fd", "/proc/self/task"].map(|folder| std::fs::read_dir(folder).unwrap().count());
    for setup in Setup::all() {
        let before = census();
        let mut jobs = Job::in_process(&[0, 1, 2]);
        for _ in 0..3 {
            let mut nodes = setup.open(&jobs);
            nodes[0].device.connect(Rank(1)).unwrap();
            run_until(&mut nodes, |nodes| nodes[..2].iter().all(|node| !node.seen.connected.is_empty()));
            exchange(&mut nodes, (0, 0), (1, 1));
            nodes[2].device.connect(Rank(0)).unwrap();
            nodes[0].poll();
            drop(nodes);
            run_until(&mut [], |_| census()[1] == before[1]);
            assert_eq!(census(), before);
            jobs = jobs.iter().map(|job| job.next_generation().unwrap()).collect();
        }
    }
}

fn listeners<const N: usize>(setup: &Setup) -> (Vec<Node>, Vec<Dialer>) {
    let listen = |_| setup.wanted().open().unwrap().into_listener(SECRET).unwrap();
    (0..N).map(listen).map(|(device, dialer)| (Node::new(device), dialer)).unzip()
}

/// Has node `from` call `address`, and gives its rank for it, or the failure.
fn call(
    nodes: &mut [Node],
    dialers: &[Dialer],
    from: usize,
    address: SocketAddr,
    secret: [u8; 16],
) -> Result<Rank, Error> {
    let peer = dialers[from].introduce(address, secret);
    nodes[from].device.connect(peer)?;
    let failure = |seen: &Seen| seen.failed.iter().find(|(rank, _)| *rank == peer).map(|(_, cause)| cause.clone());
    run_until(nodes, |nodes| nodes[from].seen.connected.contains(&peer) || failure(&nodes[from].seen).is_some());
    failure(&nodes[from].seen).map_or(Ok(peer), Err)
}

#[test]
fn with_no_job_callers_get_fresh_ranks_and_their_ends_are_told_apart() {
    for setup in Setup::connected() {
        let (mut nodes, dialers) = listeners::<3>(&setup);
        for caller in [1, 2] {
            assert_eq!(call(&mut nodes, &dialers, caller, dialers[0].address(), SECRET), Ok(Rank(1)));
            run_until(&mut nodes, |nodes| nodes[0].seen.connected.len() == caller);
            assert_eq!(dialers[0].address_of(Rank(caller as u32)), Some(dialers[caller].address()));
            exchange(&mut nodes, (caller, caller as u32), (0, 1));
            exchange(&mut nodes, (0, 1), (caller, caller as u32));
        }
        nodes.pop();
        run_until(&mut nodes, |nodes| !nodes[0].seen.failed.is_empty());
        nodes[1].device.abandon(Rank(1));
        run_until(&mut nodes, |nodes| nodes[0].seen.failed.len() == 2);
        let ends: Vec<_> = nodes[0].seen.failed.iter().map(|(peer, cause)| (peer.0, cause.kind())).collect();
        assert_eq!(ends, [(2, ErrorKind::Closed), (1, ErrorKind::PeerFailed)]);
    }
}

#[test]
fn a_process_can_call_itself() {
    for setup in Setup::connected() {
        let (mut nodes, dialers) = listeners::<1>(&setup);
        assert_eq!(call(&mut nodes, &dialers, 0, dialers[0].address(), SECRET), Ok(Rank(1)));
        exchange(&mut nodes, (0, 2), (0, 1));
    }
}

#[test]
fn a_port_with_no_listener_is_named() {
    for setup in Setup::connected() {
        let (mut nodes, dialers) = listeners::<1>(&setup);
        let silent =
            rustix::net::socket(rustix::net::AddressFamily::INET, rustix::net::SocketType::STREAM, None).unwrap();
        rustix::net::bind(&silent, &LOOPBACK).unwrap();
        let address: SocketAddr = rustix::net::getsockname(&silent).unwrap().try_into().unwrap();
        let error = call(&mut nodes, &dialers, 0, address, SECRET).unwrap_err();
        assert!(error.kind() == ErrorKind::Unreachable && error.to_string().contains(&address.to_string()), "{error}");
    }
}

#[test]
fn a_wrong_secret_is_refused_with_the_reason_and_logged_once() {
    if let Some(log) = in_own_process() {
        return assert_eq!(
            log.matches("does not have the listener's secret").count(),
            Setup::connected().count(),
            "{log}"
        );
    }
    for setup in Setup::connected() {
        let (mut nodes, dialers) = listeners::<2>(&setup);
        for _ in 0..5 {
            let error = call(&mut nodes, &dialers, 1, dialers[0].address(), [0; 16]).unwrap_err();
            assert!(error.kind() == ErrorKind::Refused && error.to_string().contains("secret"), "{error}");
        }
        assert_eq!(nodes[0].seen.connected, []);
        call(&mut nodes, &dialers, 1, dialers[0].address(), SECRET).unwrap();
    }
}

#[test]
fn calls_from_another_job_are_dropped_and_logged_once() {
    if let Some(log) = in_own_process() {
        return assert_eq!(log.matches("rank 0 (host-0): dropped a call").count(), Setup::all().count(), "{log}");
    }
    for setup in Setup::all() {
        let ours = Job::in_process(&[0]);
        let mut nodes = setup.open(&ours);
        // The other job's last rank had the address that ours has now.
        let theirs = Job::in_process(&[0, 1, 2]);
        let key = nodes[0].device.name();
        theirs[2].publish(key, &ours[0].lookup(Rank(0), key).unwrap()).unwrap();
        nodes.extend(std::thread::scope(|scope| {
            scope.spawn(|| theirs[2].fence().unwrap());
            setup.open(&theirs[..2])
        }));
        nodes[1..].iter_mut().for_each(|node| assert_eq!(node.device.connect(Rank(2)), Ok(Link::Pending)));
        (0..5).for_each(|_| run_a_while(&mut nodes));
        if setup.0 == EndpointType::Connected {
            let is_refused = |node: &Node| node.seen.failed.iter().any(|(_, cause)| cause.kind() == ErrorKind::Refused);
            run_until(&mut nodes, |nodes| nodes[1..].iter().all(is_refused));
        }
        assert!(nodes.iter().all(|node| node.seen.connected.is_empty()) && nodes[0].seen.failed.is_empty());
    }
}

#[test]
fn garbage_half_a_header_and_silence_delay_nobody() {
    for setup in Setup::all() {
        let jobs = Job::in_process(&[0, 1]);
        let mut nodes = setup.open(&jobs);
        let _strangers = [&noise(1, 5000)[..], &[3, 0, 0], &[]].map(|bytes| {
            let mut stream = TcpStream::connect(address_of(&setup, &jobs[0])).unwrap();
            stream.write_all(bytes).unwrap();
            run_a_while(&mut nodes);
            stream
        });
        nodes[1].device.connect(Rank(0)).unwrap();
        run_until(&mut nodes, |nodes| !nodes[1].seen.connected.is_empty());
        exchange(&mut nodes, (1, 1), (0, 0));
        assert_eq!((&nodes[0].seen.connected[..], &nodes[0].seen.failed[..]), (&[Rank(1)][..], &[][..]));
    }
}

#[test]
fn an_address_leaves_the_lookups_thread_without_a_block_of_its_heap() {
    for setup in Setup::all() {
        let jobs = Job::in_process(&[0, 1]);
        let key = setup.open(&jobs)[0].device.name();
        let mut lookup = AddressLookup::new(jobs[0].clone(), key);
        lookup.ask(Rank(1)).unwrap();
        let mut answer = None;
        run_until(&mut [], |_| {
            answer = lookup.next_answer();
            answer.is_some()
        });
        let address = answer.unwrap().1.unwrap().unwrap();
        assert_eq!((address.to_vec(), address.spilled()), (jobs[1].lookup(Rank(1), key).unwrap(), false));
    }
}

fn address_of(setup: &Setup, job: &Job) -> SocketAddr {
    match setup.0 {
        EndpointType::Connected => {
            String::from_utf8(job.lookup(job.rank(), "ofi-msg").unwrap()).unwrap().parse().unwrap()
        }
        EndpointType::Datagram => {
            crate::fabric::raw::socket_address(&job.lookup(job.rank(), "ofi").unwrap()[setup.1.len() + 1..]).unwrap()
        }
    }
}

#[test]
fn connection_data_over_the_providers_limit_is_refused() {
    for setup in Setup::connected() {
        let domain = setup.domain();
        let listener = Listener::open(&domain).unwrap();
        let error = listener.connect(&domain, listener.address(), &[0; 257]).err().unwrap();
        assert!(error.to_string().contains("257 bytes of connection data are more than the 256"), "{error}");
    }
}
