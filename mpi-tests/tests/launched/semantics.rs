//! The checks of `programs/src/bin/semantics`, on each network.

use mpi_tests::{Job, Network, rust_program};

pub const CHECKS: &str = "order wildcards sizes truncation threads fork cancel cancel-race reductions movement";

fn hold_on(network: Network) {
    let program = rust_program("semantics");
    for ranks in [1, 2, 3, 8] {
        let passed = Job::new(&program).ranks(ranks).on(network).seconds(300).succeeds();
        assert_eq!(passed.lines().collect::<Vec<_>>().join(" "), CHECKS, "{ranks} ranks");
    }
}

#[test]
fn hold_on_shm() {
    hold_on(Network::Shm);
}

#[test]
fn hold_on_ofi_rxm() {
    hold_on(Network::OFI);
}

#[test]
fn hold_on_ofi_net() {
    hold_on(Network::OFI_NATIVE);
}

#[test]
fn hold_on_ofi_msg() {
    hold_on(Network::OfiMsg);
}

#[test]
fn hold_on_two_hosts() {
    hold_on(Network::TwoHosts);
}
