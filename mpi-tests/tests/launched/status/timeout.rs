//! `nemesia run --hang-timeout`.

use mpi_tests::{Job, Network, c_program};

fn job(how: &str) -> Job {
    Job::new(c_program("hang")).arg(how).launcher_arg("--hang-timeout=300ms").seconds(60)
}

#[test]
fn a_job_in_which_all_wait_prints_its_status_and_ends() {
    for network in [Network::Shm, Network::TwoHosts] {
        let finished = job("tag").ranks(3).on(network).run();
        let parts = ["near miss: rank 1 waits for tag 7", "hang.c:", "every rank has waited for 300ms"];
        assert!(finished.status == Some(124) && parts.iter().all(|it| finished.stderr.contains(it)), "{finished}");
        assert_eq!(finished.stderr.matches("ending the job").count(), 1, "{finished}");
    }
}

#[test]
fn a_rank_that_polls_for_a_lock_in_shared_memory_is_waiting_too() {
    let finished = job("lock").run();
    assert!(finished.status == Some(124) && finished.stderr.contains("in MPI_Win_lock for "), "{finished}");
}

#[test]
fn a_job_goes_on_while_one_rank_is_outside_mpi() {
    job("late").ranks(3).succeeds();
}

#[test]
fn a_job_goes_on_while_a_thread_computes() {
    Job::new(c_program("hang")).arg("threads").ranks(1).launcher_arg("--hang-timeout=1s").succeeds();
}

#[test]
fn a_job_that_cannot_print_its_status_still_ends() {
    // Valgrind turns `vfork` into `fork`, so a rank would not hear that the command is missing.
    let finished = job("ring").without_valgrind().env("NEMESIA_COMMAND", "/no/such/command").run();
    let says_why = finished.stderr.contains("no status, since /no/such/command");
    assert!(says_why && finished.stderr.contains("ending the job") && finished.status == Some(124), "{finished}");
}

#[test]
fn a_job_goes_on_while_messages_move_beside_a_thread_that_waits() {
    Job::new(c_program("hang")).arg("listener").launcher_arg("--hang-timeout=1s").succeeds();
}
