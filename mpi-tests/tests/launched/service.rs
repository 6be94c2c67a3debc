//! The transport API's example, as processes that no launcher started.

use std::process::Command;

use mpi_tests::{repository, stdout_of};

#[test]
fn clients_leave_the_exact_sum_though_one_is_killed() {
    let mut cargo = Command::new(env!("CARGO"));
    let built =
        stdout_of(cargo.current_dir(repository()).args(["build", "--message-format=json", "--example", "service"]));
    let program = built.rsplit_once(r#""executable":""#).and_then(|(_, rest)| rest.split('"').next()).unwrap();
    for hosts in [&[][..], &["scripts/two-hosts"]] {
        let mut demo = Command::new("timeout");
        demo.current_dir(repository()).env("NEMESIA_IFACE", "lo").env("NEMESIA_SPIN", "50us");
        let output = stdout_of(demo.arg("900").args(hosts).args(["scripts/service-demo", program]));
        assert_eq!(output.matches("100000 fetch-and-adds").count(), 8, "{output}");
        assert!(
            output.contains("get: ") && output.contains("10 clients, 22000 requests, counters [800000, "),
            "{output}"
        );
    }
}
