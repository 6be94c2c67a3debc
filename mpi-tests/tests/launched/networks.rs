//! Jobs on two hosts with a real link between them, and what the network devices say to bad settings.

use mpi_tests::{Job, Namespaces, Network, c_program, rust_program};

use crate::semantics::CHECKS;

const DEVICES: [&str; 2] = ["self,shm,ofi", "self,shm,ofi-msg"];

fn on_two_hosts(devices: &str, namespaces: Namespaces) -> Job {
    Job::new(rust_program("semantics")).ranks(4).across(namespaces).env("NEMESIA_DEVICES", devices)
}

#[track_caller]
fn passes(job: Job) {
    assert_eq!(job.seconds(300).succeeds().lines().collect::<Vec<_>>().join(" "), CHECKS);
}

#[test]
fn four_ranks_on_two_hosts_pass_on_both_devices() {
    DEVICES.into_iter().for_each(|devices| passes(on_two_hosts(devices, Namespaces::Plain)));
}

#[test]
fn a_bridge_with_the_same_address_on_both_hosts_is_passed_over() {
    DEVICES.into_iter().for_each(|devices| passes(on_two_hosts(devices, Namespaces::WithDecoy)));
}

#[test]
fn an_interface_can_be_named_by_its_subnet() {
    passes(on_two_hosts(DEVICES[0], Namespaces::WithDecoy).env("NEMESIA_IFACE", " 10.77.0.0/24 "));
}

#[test]
fn naming_the_decoy_or_an_absent_interface_is_an_error() {
    let named = |interface| on_two_hosts(DEVICES[0], Namespaces::WithDecoy).env("NEMESIA_IFACE", interface).run();
    named("decoy0").failed_with("decoy0 (10.0.0.1/16)");
    named("eht0").failed_with("NEMESIA_IFACE=eht0 matches no interface");
}

#[test]
fn a_provider_that_cannot_serve_is_an_error() {
    for network in [Network::OFI, Network::OfiMsg] {
        let job = Job::new(rust_program("semantics")).on(network).env("FI_PROVIDER", "tpc");
        job.run().failed_with("no libfabric provider among FI_PROVIDER=tpc");
    }
}

#[test]
fn a_message_of_over_four_gibibytes_arrives() {
    let program = c_program("huge_message");
    for devices in ["self,ofi", "self,ofi-msg"] {
        // Valgrind takes minutes over so many bytes.
        Job::new(&program).without_valgrind().env("NEMESIA_DEVICES", devices).seconds(300).succeeds();
    }
}
