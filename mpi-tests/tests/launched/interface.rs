//! The C interface: errors, requests and the tool interface.

use mpi_tests::{Job, Network, c_program};

#[test]
fn wrong_arguments_give_their_error_class_and_do_no_harm() {
    let program = c_program("bad_arguments");
    for network in [Network::Shm, Network::OFI] {
        Job::new(&program).ranks(2).on(network).succeeds();
    }
}

#[test]
fn by_default_an_error_ends_the_job_and_says_why() {
    let program = c_program("fatal_errors");
    for (mistake, message) in [
        ("early", "MPI_Init has not been called"),
        ("rank", "MPI_Send: invalid rank: rank 7 is not between 0 and 1"),
        ("abort", "the program called MPI_Abort with code 42"),
        ("late", "MPI_Finalize has been called"),
    ] {
        Job::new(&program).ranks(2).arg(mistake).run().failed_with(message);
    }
}

#[test]
fn requests_cancel_in_every_mode_and_outlive_their_communicator() {
    let program = c_program("requests");
    for network in [Network::Shm, Network::OFI] {
        Job::new(&program).ranks(2).on(network).succeeds();
    }
}

#[test]
fn tools_reach_settings_and_queue_depths() {
    Job::new(c_program("tool_interface")).ranks(1).env("NEMESIA_SPIN", "1ms").succeeds();
}

#[test]
fn datatypes_are_checked_and_decoded() {
    Job::new(c_program("datatypes")).ranks(1).succeeds();
}
