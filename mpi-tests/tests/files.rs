//! MPI-IO. Every job works in a folder of its own.

use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use mpi_tests::{Finished, Job, Network, Running, c_program, nemesia, scratch, stdout_of};
use rustix::process::Signal;

const RANKS: usize = 4;

fn part(name: &str) -> Job {
    static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| c_program("files"));
    Job::new(&*PROGRAM).ranks(RANKS).arg(name)
}

#[track_caller]
fn succeeds(job: &Job) {
    let folder = scratch();
    Finished::of(job.command().current_dir(&folder)).succeeded();
}

#[track_caller]
fn holds_everywhere(name: &str) {
    for network in [Network::Shm, Network::OFI, Network::TwoHosts] {
        succeeds(&part(name).on(network));
    }
}

#[test]
fn random_views_offsets_and_rank_counts_agree_with_an_array_of_bytes() {
    let program = c_program("file_views");
    let cases = env::var("MPI_TESTS_FILE_CASES").unwrap_or("60".into());
    for (seed, ranks) in (1..=7).enumerate() {
        let network = if ranks == 1 { Network::Shm } else { Network::ALL[seed % Network::ALL.len()] };
        succeeds(&Job::new(&program).ranks(ranks).on(network).arg(seed.to_string()).arg(&cases).seconds(900));
    }
}

#[test]
fn the_shared_pointer_loses_nothing_and_needs_no_file() {
    holds_everywhere("pointers");
}

#[test]
fn in_atomic_mode_a_read_sees_one_whole_write() {
    holds_everywhere("atomic");
}

#[test]
fn values_are_converted_to_external32_and_by_the_programs_functions() {
    holds_everywhere("representations");
}

#[test]
fn small_pieces_are_gathered_as_the_hints_say_and_gaps_are_never_written() {
    holds_everywhere("gathering");
}

#[test]
fn views_of_billions_of_pieces_and_writes_over_2_gib_work() {
    succeeds(&part("sizes"));
}

#[test]
fn non_blocking_calls_go_on_while_the_program_makes_no_call() {
    holds_everywhere("background");
}

#[test]
fn an_error_has_its_class_names_the_file_and_reaches_every_rank() {
    holds_everywhere("errors");
}

#[test]
fn after_a_death_every_survivors_calls_fail_and_none_hangs() {
    let mut random = fastrand::Rng::with_seed(1);
    for (victim, network) in [(0, Network::Shm), (2, Network::Shm), (1, Network::OFI), (3, Network::TwoHosts)] {
        let (folder, job) = (scratch(), part("survivors").on(network).launcher_arg("-disable-auto-cleanup"));
        let mut running = Running::start(job.command().current_dir(&folder));
        let pids = running.await_all("ready", RANKS);
        thread::sleep(Duration::from_micros(random.u64(..100_000)));
        running.signal(pids[victim], Signal::KILL);
        let finished = running.finish();
        assert!(finished.stdout.matches("survived").count() == RANKS - 1 && finished.status != Some(124), "{finished}");
    }
}

#[test]
fn status_names_the_call_and_the_file_even_of_a_rank_that_is_in_the_kernel() {
    let folder = scratch();
    let mut running = Running::start(part("stuck").command().current_dir(&folder));
    let (pids, start) = (running.await_all("ready", RANKS), Instant::now());
    loop {
        let text = stdout_of(nemesia().arg("status").arg(pids[0].to_string()));
        let mut headings = text.lines().filter(|line| line.contains(" pid")).peekable();
        if headings.peek().is_some() && headings.all(|line| line.contains("in MPI_File_write_at_all on results.dat")) {
            return assert!(text.contains(&pids[1].to_string()) && !text.contains("deadlock:"), "{text}");
        }
        assert!(start.elapsed() < Duration::from_secs(60), "{text}");
        thread::sleep(Duration::from_millis(100));
    }
}

#[test]
fn a_job_that_is_stopped_in_the_midst_of_file_calls_restarts_correctly() {
    let info = stdout_of(nemesia().arg("info").env("NEMESIA_IFACE", "lo"));
    if !info.lines().any(|line| line.contains("  transparent  ") && line.contains("  available")) {
        assert_ne!(env::var("CI").as_deref(), Ok("true"), "{info}");
        return std::io::Write::write_all(&mut std::io::stderr(), b"SKIPPED A FILE TEST: no CRIU\n").unwrap();
    }
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..env::var("MPI_TESTS_MOMENTS").map_or(2, |count| count.parse().unwrap()) {
        // CRIU would save Valgrind, not the rank.
        let (folder, mut job) = (scratch(), part("counting").without_valgrind().command());
        let mut running = Running::start(job.current_dir(&folder));
        let rank_0 = running.await_all("ready", RANKS)[0].to_string();
        thread::sleep(Duration::from_micros(random.u64(..100_000)));
        let run = |arguments: &[&str]| {
            let mut command = Command::new("timeout");
            command.arg("120").arg(nemesia().get_program()).args(arguments).current_dir(&folder);
            stdout_of(command.envs(job.get_envs().filter_map(|(name, value)| Some((name, value?)))))
        };
        run(&["checkpoint", &rank_0, "--stop"]);
        assert_eq!(running.finish().status, Some(75));
        // The restarted job gets a while to run before it is told to end.
        thread::scope(|scope| {
            let restart = scope.spawn(|| run(&["restart", "ckpt"]));
            let log_len = || fs::metadata(folder.path().join("log")).map_or(0, |log| log.len());
            let at_stop = log_len();
            while log_len() < at_stop + 100 && !restart.is_finished() {
                thread::sleep(Duration::from_millis(10));
            }
            fs::write(folder.path().join("gate"), "").unwrap();
            assert_eq!(restart.join().unwrap(), "counted right\n");
        });
    }
}
