use std::sync::Arc;

use super::*;
use crate::Bytes;
use crate::arithmetic::{Kernel, Operation, Scalar};
use netmod_proto::sim::Network;
use netmod_proto::{Buffer, Core, Engine, ErrorKind, HandlerId, OpId, Rank, settings::Settings};

mod bulk;

const HOME: Rank = Rank(0);

/// Three ranks on a network that delays, reorders and pushes back. Regions are at rank 0.
struct World {
    network: Network,
    ranks: Vec<(Engine, HandlerId<Rma>)>,
}

impl World {
    fn new(seed: u64) -> Self {
        Self::on(Network::new(3, seed))
    }

    fn on(network: Network) -> Self {
        let with_handler = |mut engine| (Rma::register(&mut engine).unwrap(), engine);
        let ranks = network.engines(&Settings::default()).into_iter().map(with_handler);
        Self { ranks: ranks.map(|(id, engine)| (engine, id)).collect(), network }
    }

    fn at<R>(&mut self, rank: usize, action: impl FnOnce(&mut Rma, &mut Core) -> R) -> R {
        let (engine, id) = &mut self.ranks[rank];
        engine.with_handler(*id, action)
    }

    fn expose(&mut self, bytes: Vec<u8>, permissions: Permissions) -> (Arc<Bytes>, Key) {
        let memory = Bytes::new(bytes);
        (memory.clone(), self.at(0, |rma, _| rma.expose(memory, permissions)))
    }

    fn ends(&mut self, rank: usize, op: OpId) -> bool {
        (0..2000).any(|_| {
            self.ranks.iter_mut().for_each(|(engine, _)| _ = engine.progress());
            self.ranks[rank].0.is_done(op)
        })
    }

    fn finish(&mut self, rank: usize, op: OpId) -> Result<(), Refusal> {
        assert!(self.ends(rank, op));
        self.at(rank, |rma, core| rma.finish(core, op))
    }

    fn run(&mut self, rank: usize, start: impl FnOnce(&mut Rma, &mut Core) -> OpId) -> Result<(), Refusal> {
        let op = self.at(rank, start);
        self.finish(rank, op)
    }

    /// Posts an access and flushes it.
    fn access(&mut self, rank: usize, target: Target<'_>, action: Action<'_>) -> Result<(), Refusal> {
        self.at(rank, |rma, core| rma.post(core, &target, action)).unwrap();
        let outcome = self.run(rank, |rma, core| rma.flush(core, HOME, target.key));
        assert!(self.at(rank, |rma, _| rma.is_locally_complete(HOME, target.key)));
        outcome
    }

    fn lock(&mut self, rank: usize, key: Key, lock: Lock) -> OpId {
        self.at(rank, |rma, core| rma.lock(core, HOME, key, lock))
    }

    fn unlock(&mut self, rank: usize, key: Key) -> Result<(), Refusal> {
        self.run(rank, |rma, core| rma.unlock(core, HOME, key))
    }
}

fn at(key: Key, offset: u64) -> Target<'static> {
    Target { peer: HOME, key, offset, runs: &[] }
}

fn contents(memory: &dyn Memory) -> Vec<u8> {
    let mut bytes = vec![0; memory.len() as usize];
    memory.read(0, &mut bytes);
    bytes
}

fn sink(len: usize) -> (Arc<Bytes>, Buffer) {
    let memory = Bytes::new(vec![0; len]);
    (memory.clone(), buffer_over(memory, 0, len))
}

#[test]
fn accesses_agree_with_a_model_that_moves_one_byte_at_a_time() {
    const SIZE: usize = 100_000;
    for seed in 0..12 {
        let (mut world, mut random) = (World::new(seed), fastrand::Rng::with_seed(seed));
        let mut model: Vec<u8> = (0..SIZE).map(|_| random.u8(..)).collect();
        let (memory, key) = world.expose(model.clone(), Permissions::all());
        for _ in 0..25 {
            // Six-byte elements straddle both packets and blocks.
            let kinds =
                [(Operation::Sum, Scalar::U32), (Operation::MaxLoc, Scalar::I16AtI32), (Operation::Keep, Scalar::U16)];
            let (operation, scalar) = kinds[random.usize(..3)];
            let len = 12 * [0, 1, 30, 677, 678, 2000][random.usize(..6)];
            let half = len as u64 / 2;
            let strided = [
                Run { offset: 0, len: 3, stride: -4, count: half / 3 },
                Run { offset: 9, len: 0, stride: 1, count: 5 },
                Run { offset: 100, len: half, stride: 0, count: 1 },
            ];
            let (offset, runs) = (random.u64(30_000..60_000), if random.bool() { &strided[..] } else { &[] });
            let block = |run: Run, index| (0..run.len).map(move |byte| run.offset + run.stride * index + byte as i64);
            let shifts = runs.iter().flat_map(|&run| (0..run.count as i64).flat_map(move |index| block(run, index)));
            let shifts: Vec<i64> = if runs.is_empty() { (0..len as i64).collect() } else { shifts.collect() };
            let places: Vec<usize> = shifts.iter().map(|shift| (offset as i64 + shift) as usize).collect();
            let old: Vec<u8> = places.iter().map(|&place| model[place]).collect();
            let data: Vec<u8> = (0..len).map(|_| random.u8(..)).collect();
            let mut combined = old.clone();
            Kernel::new(operation, scalar).unwrap().update(&mut combined, &data);
            let (fetched, result) = sink(len);
            let (action, new, reads) = match random.u8(..4) {
                0 => (Action::Put(data.clone().into()), data, false),
                1 => (Action::Get(result), old.clone(), true),
                2 => (Action::Accumulate { operation, scalar, data: data.into() }, combined, false),
                _ => (Action::Fetch { operation, scalar, data: data.into(), result }, combined, true),
            };
            world.access(random.usize(..3), Target { runs, ..at(key, offset) }, action).unwrap();
            places.iter().zip(new).for_each(|(&place, byte)| model[place] = byte);
            assert!(contents(&*memory) == model && (!reads || contents(&*fetched) == old), "seed {seed}");
        }
    }
}

#[test]
fn a_flush_covers_every_put_and_reports_each_refusal_once_however_regular_the_program_is() {
    for seed in 0..20 {
        let (mut world, mut random) = (World::new(seed), fastrand::Rng::with_seed(seed));
        let regions = [0; 2].map(|_| world.expose(vec![0], Permissions::all()));
        let (mut values, mut is_refused) = ([0; 2], [false; 2]);
        let mut rarely = |among| random.usize(..among) == 0;
        for value in 1..200 {
            let (written, is_outside) = (usize::from(rarely(6)), rarely(6));
            let target = at(regions[written].1, is_outside.into());
            world.at(1, |rma, core| rma.post(core, &target, Action::Put(vec![value].into()))).unwrap();
            is_refused[written] |= is_outside;
            values[written] = if is_outside { values[written] } else { value };
            for _ in 0..if rarely(3) { 100 } else { 0 } {
                world.ranks.iter_mut().for_each(|(engine, _)| _ = engine.progress());
            }
            if !rarely(6) {
                let flushed = usize::from(rarely(6));
                let outcome = world.run(1, |rma, core| rma.flush(core, HOME, regions[flushed].1));
                assert_eq!(outcome.is_err(), std::mem::take(&mut is_refused[flushed]), "seed {seed}");
                assert_eq!(regions.each_ref().map(|(memory, _)| contents(&**memory)[0]), values, "seed {seed}");
            }
        }
    }
}

#[test]
fn a_put_and_its_flush_are_one_packet_once_they_are_a_habit() {
    let mut world = World::new(1);
    let (_, key) = world.expose(vec![0], Permissions::all());
    let sent = [0; 4].map(|_| {
        world.access(1, at(key, 0), Action::Put(vec![1].into())).unwrap();
        world.network.packets_sent(Rank(1))
    });
    assert_eq!(sent, [2, 3, 4, 5]);
}

#[test]
fn a_swap_happens_exactly_when_its_condition_holds() {
    use Condition::*;
    let mut world = World::new(1);
    // What a target of 0 becomes, given the value 9 and the operands -1, 0 and 1.
    let cases = [(Equal, [0, 9, 0]), (NotEqual, [9, 0, 9]), (AtMost, [9, 9, 0]), (Less, [9, 0, 0])];
    for (condition, results) in
        cases.into_iter().chain([(AtLeast, [0, 9, 9]), (Greater, [0, 0, 9]), (Masked, [9, 0, 1])])
    {
        for (operand, expected) in [255, 0, 1].into_iter().zip(results) {
            let (memory, key) = world.expose(vec![0], Permissions::all());
            let result = vec![5].into();
            let swap = Action::Swap { condition, scalar: Scalar::I8, operand: &[operand], value: &[9], result };
            world.access(1, at(key, 0), swap).unwrap();
            assert_eq!(contents(&*memory), [expected], "{condition:?} {operand}");
        }
    }
}

#[test]
fn a_refused_access_changes_nothing_and_the_target_runs_on() {
    let mut world = World::new(2);
    let (open, key) = world.expose(vec![1; 50_000], Permissions::all());
    let (read_only, read_key) = world.expose(vec![1; 50_000], Permissions::READ);
    let (_, write_key) = world.expose(vec![1; 50_000], Permissions::WRITE);
    let (_, stale) = world.expose(vec![1; 50_000], Permissions::all());
    _ = world.at(0, |rma, core| rma.withdraw(core, stale));
    for len in [8, 30_000] {
        let last_is_outside = [Run { offset: 0, len: len / 2, stride: 50_000, count: 2 }];
        let wraps = [Run { offset: i64::MIN, len: len / 2, stride: i64::MAX, count: 2 }];
        let cases = [
            (at(key, 50_001 - len), Refusal::OutOfBounds),
            (at(key, u64::MAX), Refusal::OutOfBounds),
            (Target { runs: &last_is_outside, ..at(key, 0) }, Refusal::OutOfBounds),
            (Target { runs: &wraps, ..at(key, 0) }, Refusal::OutOfBounds),
            (at(stale, 0), Refusal::NoTarget),
            (at(Key(key.0 ^ 1), 0), Refusal::NoTarget),
        ];
        let buffer = || Buffer::from(vec![2; len as usize]);
        for (target, refusal) in cases {
            assert_eq!(world.access(1, target, Action::Put(buffer())), Err(refusal));
            assert_eq!(world.access(1, target, Action::Get(buffer())), Err(refusal));
        }
        assert_eq!(world.access(1, at(read_key, 0), Action::Put(buffer())), Err(Refusal::NotPermitted));
        let get = world.run(1, |rma, core| rma.request(core, &at(write_key, 0), Action::Get(buffer())).unwrap());
        assert_eq!(get, Err(Refusal::NotPermitted));
    }
    assert!([&open, &read_only].iter().all(|memory| contents(&***memory) == [1; 50_000]));
    assert_eq!(world.access(1, at(key, 49_999), Action::Put(vec![3].into())), Ok(()));
    assert_eq!(contents(&*open)[49_999], 3);
}

#[test]
fn an_access_that_makes_no_sense_is_refused_at_its_origin() {
    let bytes = |len| Buffer::from(vec![0; len]);
    let sum = |scalar, data| Action::Accumulate { operation: Operation::Sum, scalar, data };
    let cases = [
        (sum(Scalar::U32, bytes(6)), "whole number of elements"),
        (sum(Scalar::I32AtI32, bytes(8)), "no meaning"),
        (Action::Fetch { operation: Operation::Sum, scalar: Scalar::U8, data: bytes(1), result: bytes(2) }, "differ"),
        (Action::Put(bytes(3)), "runs and the origin's buffer differ"),
    ];
    for (action, cause) in cases {
        let runs = [Run { offset: 0, len: 2, stride: 4, count: 2 }];
        let error = Request::new(&Target { runs: &runs, ..at(Key(1), 0) }, action).err().unwrap();
        assert!(error.kind() == ErrorKind::InvalidArgument && error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn locks_are_granted_in_order_and_a_dead_holder_frees_its_own() {
    let mut world = World::new(3);
    let (_, key) = world.expose(vec![], Permissions::all());
    assert_eq!(world.unlock(1, key), Err(Refusal::NotLocked));
    for rank in [1, 0] {
        let shared = world.lock(rank, key, Lock::Shared);
        world.finish(rank, shared).unwrap();
    }
    let again = world.lock(1, key, Lock::Shared);
    assert_eq!(world.finish(1, again), Err(Refusal::AlreadyLocked));
    let exclusive = world.lock(2, key, Lock::Exclusive);
    world.unlock(0, key).unwrap();
    assert!(!world.ends(2, exclusive));
    let late = world.lock(0, key, Lock::Shared);
    assert!(!world.ends(0, late), "a reader must not starve a writer");
    world.unlock(1, key).unwrap();
    world.finish(2, exclusive).unwrap();
    assert!(!world.ends(0, late));
    world.network.kill(Rank(2));
    world.finish(0, late).unwrap();
}

#[test]
fn a_long_get_sees_nothing_of_the_next_lock_holder() {
    let mut world = World::new(4);
    let (_, key) = world.expose(vec![1; 400_000], Permissions::all());
    let first = world.lock(1, key, Lock::Exclusive);
    world.finish(1, first).unwrap();
    let second = world.lock(2, key, Lock::Exclusive);
    let (fetched, result) = sink(400_000);
    world.at(1, |rma, core| rma.post(core, &at(key, 0), Action::Get(result))).unwrap();
    let unlock = world.at(1, |rma, core| rma.unlock(core, HOME, key));
    world.finish(2, second).unwrap();
    world.access(2, at(key, 399_999), Action::Put(vec![2].into())).unwrap();
    world.finish(1, unlock).unwrap();
    assert!(contents(&*fetched) == [1; 400_000]);
}

#[test]
fn operations_on_a_dead_target_fail() {
    let mut world = World::new(5);
    let (_, key) = world.expose(vec![0; 200_000], Permissions::all());
    let start = |action| move |rma: &mut Rma, core: &mut Core| rma.request(core, &at(key, 0), action).unwrap();
    let ops = [Action::Put, Action::Get].map(|action| world.at(1, start(action(vec![0; 200_000].into()))));
    world.network.kill(HOME);
    assert_eq!(ops.map(|op| world.finish(1, op)), [Err(Refusal::PeerLost); 2]);
    assert_eq!(world.access(1, at(key, 0), Action::Put(vec![0].into())), Err(Refusal::PeerLost));
}

#[test]
fn a_dynamic_region_has_exactly_what_is_attached() {
    let mut world = World::new(6);
    let mut bytes = [0u8; 32];
    let (start, key) = (bytes.as_mut_ptr(), world.at(0, |rma, _| rma.expose_dynamic(Permissions::all())));
    // SAFETY: `bytes` outlives every access, and is read only after the last.
    let mut attach =
        |offset, len| world.at(0, |rma, _| rma.attach(key, unsafe { Span::new(start.add(offset), len) })).is_ok();
    assert_eq!(
        [attach(0, 8), attach(8, 8), attach(24, 8), attach(12, 8), attach(20, 5)],
        [true, true, true, false, false]
    );
    let (base, put) = (start.addr() as u64, |byte| Action::Put(vec![byte; 8].into()));
    assert_eq!(world.access(1, at(key, base + 4), put(1)), Ok(()));
    assert_eq!(world.access(1, at(key, base + 12), put(2)), Err(Refusal::OutOfBounds));
    let over_the_hole = [Run { offset: 0, len: 4, stride: 28, count: 2 }];
    assert_eq!(world.access(1, Target { runs: &over_the_hole, ..at(key, base) }, put(3)), Ok(()));
    assert!(world.at(0, |rma, _| rma.detach(key, start)).unwrap().is_free());
    assert!(world.at(0, |rma, _| rma.detach(key, start)).is_err());
    assert_eq!(world.access(1, at(key, base), put(4)), Err(Refusal::OutOfBounds));
    assert_eq!(bytes[..], [&[3; 4][..], &[1; 8], &[0; 16], &[3; 4]].concat());
}

#[test]
fn no_packets_panic_a_target_or_change_what_they_may_not() {
    (0..3000).for_each(|seed| hostile::feed(&hostile::plausible_script(seed)));
}
