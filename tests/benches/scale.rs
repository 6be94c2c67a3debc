//! Memory and messages for each rank of a simulated job, and the size of an idle connection.

use channel_tests::LargeJob;
use netmod::device::{Device, Header, Inbox, Limits, Link, Payload, Posted, Sleep, Wake};
use netmod::{Engine, MAX_PAYLOAD, Rank, Result, VcState, settings::Settings};

const SIZES: [u32; 2] = [1_000, 10_000];

fn heap_bytes() -> f64 {
    // SAFETY: it only reads the allocator's counters.
    let counters = unsafe { libc::mallinfo2() };
    (counters.uordblks + counters.hblkhd) as f64
}

/// Connects at once and keeps nothing, so that only the engine's memory is counted.
struct Void;

impl Device for Void {
    fn name(&self) -> &'static str {
        "void"
    }

    fn limits(&self) -> Limits {
        Limits { payload: MAX_PAYLOAD, eager: MAX_PAYLOAD }
    }

    fn connect(&mut self, _peer: Rank) -> Result<Link> {
        Ok(Link::Ready)
    }

    fn send(&mut self, _peer: Rank, _header: &Header, _payload: Payload<'_>) -> Posted {
        Posted::Sent
    }

    fn poll(&mut self, _inbox: &mut dyn Inbox) -> bool {
        false
    }

    fn abandon(&mut self, _peer: Rank) {}

    fn prepare_sleep(&mut self, _wake: Wake) -> Sleep {
        Sleep::UntilWoken
    }
}

fn idle_connection_bytes(size: u32) -> f64 {
    let mut engine = Engine::new(Rank(0), size, &Settings::default(), Box::new(Void));
    let before = heap_bytes();
    for peer in (1..size).map(Rank) {
        engine.connect(peer);
        engine.progress();
        assert_eq!(engine.vc_state(peer), VcState::Active);
    }
    (heap_bytes() - before) / f64::from(size - 1)
}

fn main() {
    println!("| ranks | step | heap a rank after it | data packets a rank | control frames a rank |");
    println!("| --- | --- | --- | --- | --- |");
    for size in SIZES {
        let (empty, each) = (heap_bytes(), f64::from(size));
        let mut job = LargeJob::start(size, 1);
        for (name, step) in LargeJob::STEPS {
            let before = job.traffic();
            step(&mut job);
            let (kib, after) = ((heap_bytes() - empty) / each / 1024.0, job.traffic());
            let [packets, frames] = [after.0 - before.0, after.1 - before.1].map(|count| count as f64 / each);
            println!("| {size} | {name} | {kib:.1} KiB | {packets:.1} | {frames:.1} |");
        }
    }
    for size in SIZES {
        println!("an idle connection, among {size}: {:.0} bytes", idle_connection_bytes(size));
    }
}
