//! Jobs that lose a rank or a host.

use std::fs;
use std::thread::sleep;
use std::time::{Duration, Instant};

use mpi_tests::{Finished, Job, Namespaces, Network, Running, c_program, is_alive, scratch};
use rustix::process::Signal;

/// How many seeded kills run, unless `MPI_TESTS_KILLS` gives another number.
const KILLS: u64 = 12;
const NO_CLEANUP: &str = "-disable-auto-cleanup";

fn failure() -> Job {
    Job::new(c_program("failure")).seconds(60)
}

#[track_caller]
fn assert_one_message(finished: &Finished, parts: &[&str]) {
    finished.failed_with(parts[0]);
    let lines: Vec<_> = finished.stderr.lines().filter(|line| line.contains("rank ")).collect();
    assert!(lines.len() == 1 && parts.iter().all(|part| lines[0].contains(part)), "{parts:?} from\n{finished}");
}

#[track_caller]
fn assert_all_gone(pids: &[u32], finished: &Finished) {
    let deadline = Instant::now() + Duration::from_secs(30);
    while pids.iter().any(|&pid| is_alive(pid)) {
        assert!(Instant::now() < deadline, "a process is left of\n{finished}");
        sleep(Duration::from_millis(10));
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Moment {
    Starting,
    Working,
    WorkingWithErrorsReturned,
}

fn kill_a_rank(job: Job, seed: u64) {
    println!("seed {seed}");
    let mut random = fastrand::Rng::with_seed(seed);
    let network = Network::ALL[seed as usize % Network::ALL.len()];
    let moments = [Moment::Working, Moment::WorkingWithErrorsReturned];
    let moment = if seed % 7 == 6 { Moment::Starting } else { moments[seed as usize % 2] };
    let ranks = random.usize(3..=4);
    let victim = random.usize(..ranks);
    let is_alone_on_its_host = network == Network::TwoHosts && (ranks, victim) == (3, 2);
    let folder = scratch();
    let mut job = job.ranks(ranks).on(network).arg("traffic").arg(victim.to_string()).env("TMPDIR", folder.path());
    if moment == Moment::WorkingWithErrorsReturned {
        job = job.arg("survive").launcher_arg(NO_CLEANUP);
    }
    let mut running = Running::start(job.command().current_dir(folder.path()));
    let pids = running.await_all(if moment == Moment::Starting { "born" } else { "ready" }, ranks);
    // Most of this time goes to 16 MiB messages.
    sleep(Duration::from_micros(random.u64(..if moment == Moment::Starting { 5_000 } else { 200_000 })));
    let shared_files = files_mapped_from_dev_shm(&pids);
    running.signal(pids[victim], Signal::KILL);

    let finished = running.finish();
    let context = format!("seed {seed}, {moment:?}, victim {victim}\n{finished}");
    assert!(finished.status != Some(124) && !finished.stderr.contains("check failed"), "{context}");
    match moment {
        Moment::Starting => assert_ne!(finished.status, Some(0), "{context}"),
        // With no neighbour to hold its pipes, Hydra may be first, and then names the process itself.
        Moment::Working if is_alone_on_its_host && !finished.stderr.contains("nemesia:") => {
            assert!(
                finished.status != Some(0) && finished.stdout.contains(&format!("PID {} ", pids[victim])),
                "{context}"
            );
        }
        Moment::Working => assert_one_message(&finished, &[&format!("nemesia: rank {victim} ("), "died"]),
        Moment::WorkingWithErrorsReturned => {
            assert_eq!(finished.stdout.matches("finished").count(), ranks - 1, "{context}")
        }
    }
    assert_all_gone(&pids, &finished);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0, "a file is left by {context}");
    assert!(!shared_files.iter().any(|file| fs::exists(file).unwrap()), "one of {shared_files:?} is left by {context}");
}

fn files_mapped_from_dev_shm(pids: &[u32]) -> Vec<String> {
    let maps: String = pids.iter().filter_map(|pid| fs::read_to_string(format!("/proc/{pid}/maps")).ok()).collect();
    maps.lines().filter_map(|line| Some(line[line.find("/dev/shm/")?..].to_owned())).collect()
}

#[test]
fn a_kill_at_any_moment_leaves_no_hang_wrong_byte_file_or_process() {
    let kills = std::env::var("MPI_TESTS_KILLS").map_or(KILLS, |kills| kills.trim().parse().expect("a number"));
    let job = failure();
    (0..kills).for_each(|seed| kill_a_rank(job.clone(), seed));
}

#[test]
fn an_exit_without_finalize_ends_the_job_with_one_message() {
    assert_one_message(&failure().ranks(4).arg("vanish").run(), &["nemesia: rank 3 (", "died"]);
}

#[test]
fn survivors_go_on_and_finalize_even_if_the_dead_rank_left_a_child() {
    let finished = failure().ranks(4).arg("vanish").arg("survive").launcher_arg(NO_CLEANUP).run();
    assert_eq!(finished.stdout.matches("finished").count(), 3, "{finished}");
    assert!(finished.stdout.rfind("finished") < finished.stdout.find("child ends"), "{finished}");
}

#[test]
fn the_code_of_an_abort_is_the_jobs_status() {
    for job in [failure(), failure().on(Network::OfiMsg), failure().launcher_arg(NO_CLEANUP)] {
        let finished = job.ranks(3).arg("abort").arg("42").run();
        assert_one_message(&finished, &["rank 2 (", "MPI_Abort"]);
        assert_eq!(finished.status, Some(42), "{finished}");
    }
}

#[test]
fn a_rank_that_is_busy_or_stopped_is_not_taken_for_dead() {
    let job = failure().on(Network::TwoHosts).env("NEMESIA_SILENCE_TIMEOUT", "2s").arg("busy").arg("6");
    let mut running = Running::start(&mut job.command());
    let busy = running.await_all("ready", 2)[1];
    running.signal(busy, Signal::STOP);
    sleep(Duration::from_secs(3));
    running.signal(busy, Signal::CONT);
    running.finish().succeeded();
}

#[test]
fn a_cut_link_ends_the_job_with_both_hosts_named() {
    let job = failure().ranks(4).across(Namespaces::Plain).env("NEMESIA_SILENCE_TIMEOUT", "2s").arg("cut");
    let mut running = Running::start(&mut job.on(Network::OFI).command());
    let pids = running.await_all("ready", 4);
    let finished = running.finish();
    // Neither side can tell the other that it is ending the job, so each may say so.
    finished.failed_with("does not answer");
    let names_both = |line: &str| line.contains("(host-a)") && line.contains("(host-b)");
    assert!(matches!(finished.stderr.lines().filter(|line| names_both(line)).count(), 1 | 2), "{finished}");
    assert_all_gone(&pids, &finished);
}
