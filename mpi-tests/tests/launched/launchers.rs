//! Starting jobs: many ranks, and launchers other than Hydra.

use std::path::PathBuf;
use std::process::Command;

use mpi_tests::{Finished, Job, c_program, prefix, repository, stdout_of};

#[test]
fn sixty_four_ranks_finish_an_all_to_all() {
    assert_eq!(Job::new(c_program("everyone")).ranks(64).succeeds(), "64 ranks\n");
}

fn under_open_mpi(program: PathBuf, arguments: &[&str]) -> Finished {
    let install = "from bench import peers; print(peers.install_from_conda(peers.OPEN_MPI) / 'bin/mpiexec')";
    let mpiexec = stdout_of(Command::new("python3").args(["-Bc", install]).current_dir(repository()));
    let mut command = Command::new("timeout");
    // It refuses to listen on loopback alone, so it gets a network of its own.
    command.arg("60").arg(repository().join("scripts/two-hosts")).arg(prefix().join("bin/nemesia")).args([
        "run",
        "--mpiexec",
        mpiexec.trim(),
    ]);
    command.args(["--allow-run-as-root", "--oversubscribe", "-n", "3"]).arg(program).args(arguments);
    Finished::of(&mut command)
}

#[test]
fn open_mpis_mpiexec_starts_a_job_through_pmix() {
    assert_eq!(under_open_mpi(c_program("everyone"), &[]).succeeded(), "3 ranks\n");
    let aborted = under_open_mpi(c_program("failure"), &["abort", "42"]);
    assert_eq!(aborted.status, Some(42), "{aborted}");
}
