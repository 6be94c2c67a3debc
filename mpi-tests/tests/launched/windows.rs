//! One-sided communication through MPI's windows.

use mpi_tests::{Job, Network, c_program};

#[test]
fn every_flavour_and_epoch_works_in_memory_and_over_networks() {
    let program = c_program("windows");
    for (network, ranks) in [(Network::Shm, 1), (Network::Shm, 3), (Network::OFI, 3), (Network::TwoHosts, 4)] {
        Job::new(&program).ranks(ranks).on(network).seconds(300).succeeds();
    }
}

#[test]
fn a_wrong_access_or_synchronisation_gives_its_error_class_and_changes_nothing() {
    let program = c_program("window_errors");
    for network in [Network::Shm, Network::OFI] {
        Job::new(&program).ranks(2).on(network).succeeds();
    }
}
