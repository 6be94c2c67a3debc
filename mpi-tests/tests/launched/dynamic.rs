//! Jobs that spawn others, and that connect to others.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use mpi_tests::{
    Finished, Job, Namespaces, Network, Running, c_program, loopback, nemesia, repository, scratch, stdout_of,
};

const SECONDS: u32 = 120;

static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| c_program("dynamic"));

fn case(name: &str) -> Job {
    Job::new(&*PROGRAM).arg(name).seconds(SECONDS)
}

/// The case as a program with no launcher.
fn alone(name: &str) -> Command {
    let mut command = Command::new("timeout");
    command.arg(SECONDS.to_string()).arg(&*PROGRAM).arg(name).envs(loopback()).env("NEMESIA_SPIN", "50us");
    command.stdin(Stdio::null());
    command
}

fn spans(job: Job) {
    let folder = scratch();
    assert_eq!(job.arg(folder.path().canonicalize().unwrap()).succeeds(), "4 processes\n");
}

#[test]
fn every_kind_of_call_works_between_parents_and_children() {
    [Network::Shm, Network::OFI, Network::OfiMsg].into_iter().for_each(|network| spans(case("spanning").on(network)));
}

#[test]
fn hydra_spawns_on_one_host_and_on_the_hosts_that_are_named() {
    spans(case("spanning").under_hydra());
    spans(case("spanning").on(Network::TwoHosts).across(Namespaces::Plain));
}

#[test]
fn a_program_with_no_launcher_spawns_and_joins() {
    let folder = scratch();
    assert_eq!(stdout_of(alone("spanning").arg(folder.path().canonicalize().unwrap())), "3 processes\n");
    assert_eq!(stdout_of(&mut alone("join")), "joined\njoined\n");
}

#[test]
fn a_launch_chooses_the_first_error_handler() {
    case("initial").succeeds();
    case("initial").env("NEMESIA_INITIAL_ERRHANDLER", "ignore").run().failed_with("\"ignore\" is not mpi_errors_");
}

fn names_in(state: &Path) -> usize {
    state.join("nemesia/names").read_dir().unwrap().count()
}

#[test]
fn a_wrong_program_port_or_name_is_an_error_that_says_why() {
    let state = scratch();
    case("errors").env("XDG_STATE_HOME", state.path()).succeeds();
    stdout_of(alone("errors").env("XDG_STATE_HOME", state.path()));
    assert_eq!(names_in(state.path()), 0);
}

#[test]
fn jobs_that_were_started_apart_meet_by_name_and_part_for_good() {
    let state = scratch();
    let job = |name| case(name).env("XDG_STATE_HOME", state.path());
    let mut server = Running::start(&mut job("server").command());
    server.await_all("ready", 2);
    // Neither job has a network device.
    assert_eq!(job("client").under_hydra().run().stdout.lines().next(), Some("4 processes"));
    assert!(server.finish().succeeded().ends_with("4 processes\n"));
    assert_eq!(names_in(state.path()), 0);
}

#[test]
fn jobs_on_two_hosts_find_the_addresses_that_reach_each_other() {
    let state = scratch();
    let script = r#""$0" server | { read -r _ && "$TWO_HOSTS" --on host-b "$0" client; cat; }"#;
    let mut command = Command::new("timeout");
    command.arg(SECONDS.to_string()).arg(repository().join("scripts/two-hosts"));
    command.args(["--decoy", "bash", "-o", "pipefail", "-c", script]).arg(&*PROGRAM);
    command.envs(loopback()).env("NEMESIA_SPIN", "50us").env("XDG_STATE_HOME", state.path());
    assert_eq!(stdout_of(&mut command), "2 processes\n2 processes\n");
}

#[test]
fn a_childs_death_or_abort_ends_its_parent_unless_that_handles_errors() {
    Finished::of(&mut alone("death")).failed_with("died: it crashed");
    let aborted = Finished::of(&mut alone("abort"));
    assert_eq!(aborted.status, Some(7), "{aborted}");
    case("death").run().failed_with("killed by SIGKILL");
    for network in [Network::Shm, Network::OFI] {
        let finished = case("survive").on(network).run();
        assert_eq!(finished.stdout, "survived\nsurvived\n", "{finished}");
    }
}

#[test]
fn children_that_have_parted_end_or_abort_while_their_parent_goes_on() {
    let finished = case("parting").ranks(1).run();
    assert_eq!((&*finished.stdout, finished.status), ("parted\n", Some(3)), "{finished}");
}

#[test]
fn status_names_a_deadlock_between_two_jobs() {
    let mut running = Running::start(&mut case("deadlock").ranks(1).command());
    let (pids, deadline) = (running.await_all("ready", 2), Instant::now() + Duration::from_secs(30));
    let parts = ["rank 1 below: rank 0 of the connected job ", "MPI_COMM_PARENT", "deadlock: rank 0 waits for rank 1"];
    loop {
        let text = stdout_of(nemesia().arg("status").arg(pids[0].to_string()));
        if parts.iter().all(|part| text.contains(part)) {
            break;
        }
        assert!(Instant::now() < deadline, "expected {parts:#?} in\n{text}");
        std::thread::sleep(Duration::from_millis(100));
    }
}

#[test]
fn a_wave_is_refused_while_jobs_are_connected_and_is_saved_after() {
    for network in [Network::Shm, Network::OFI] {
        let folder = scratch();
        case("checkpoint").on(network).env("NEMESIA_CKPT_DIR", folder.path()).succeeds();
    }
}

#[test]
fn two_hundred_rounds_of_spawn_and_disconnect_leave_memory_and_descriptors_flat() {
    // Freed blocks would count as in use while a thread's cache holds them, or Valgrind does.
    let job = case("rounds").arg("200").ranks(1).env("GLIBC_TUNABLES", "glibc.malloc.tcache_count=0");
    let output = job.env("VALGRIND_OPTS", "--freelist-vol=0").succeeds();
    let numbers: Vec<usize> = output.split_whitespace().map(|number| number.parse().unwrap()).collect();
    let ([heap_halfway, halfway @ ..], [heap, at_end @ ..]) = numbers.split_at(4) else { panic!("{output}") };
    assert_eq!(halfway, at_end, "descriptors, mappings and the launcher's descriptors");
    // The smallest block, lost in each of the last hundred rounds, would come to 3,200 bytes.
    assert!(*heap < heap_halfway + 3000, "{output}");
}
