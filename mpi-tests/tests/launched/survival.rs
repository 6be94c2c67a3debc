//! Jobs that go on after a death.

use mpi_tests::{Job, Network, c_program};

/// How many seeded jobs lose ranks amid collectives, unless `MPI_TESTS_KILLS` gives another number.
const KILLS: usize = 8;

fn case(name: &str) -> Job {
    Job::new(c_program("survival")).arg(name).ranks(5).seconds(60).launcher_arg("-disable-auto-cleanup")
}

#[track_caller]
fn assert_survivors(job: &Job, count: usize) {
    let finished = job.run();
    assert!(finished.status != Some(124) && finished.stdout.matches("finished").count() == count, "{finished}");
}

#[test]
fn a_death_is_pending_until_it_is_acknowledged_and_agreed_on() {
    for network in [Network::Shm, Network::OFI] {
        assert_survivors(&case("acknowledge").on(network), 3);
    }
}

#[test]
fn a_death_before_the_others_are_ready_for_one_is_survived() {
    assert_survivors(&case("early"), 4);
}

#[test]
fn a_barrier_succeeds_although_a_rank_dies_as_it_leaves() {
    for network in [Network::Shm, Network::OFI_NATIVE, Network::OfiMsg] {
        assert_survivors(&case("parting").ranks(2).on(network), 1);
    }
}

#[test]
fn revoking_ends_every_kind_of_operation_and_spares_other_communicators() {
    for network in [Network::Shm, Network::OFI_NATIVE] {
        assert_survivors(&case("revoke").on(network), 5);
    }
}

#[test]
fn an_intercommunicator_agrees_and_shrinks() {
    assert_survivors(&case("groups"), 4);
}

#[test]
fn a_kill_amid_collectives_leaves_no_survivor_waiting_or_with_a_wrong_result() {
    let kills = std::env::var("MPI_TESTS_KILLS").map_or(KILLS, |kills| kills.trim().parse().expect("a number"));
    let networks =
        [Network::Shm, Network::Shm, Network::OFI, Network::Shm, Network::OfiMsg, Network::Shm, Network::OFI_NATIVE];
    for seed in 0..kills {
        let (name, deaths) = if seed % 2 == 0 { ("leave", 1) } else { ("recover", 2) };
        let ranks = 4 + seed % 3;
        let job = case(name).arg(seed.to_string()).ranks(ranks).on(networks[seed % networks.len()]);
        assert_survivors(&job, ranks - deaths);
    }
}
