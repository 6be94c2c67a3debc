//! Programs with no checkpoint code are saved, killed and restarted.

use super::*;

/// CI takes a sample; `MPI_TESTS_MOMENTS=20` is the full measure.
fn moments() -> u32 {
    env::var("MPI_TESTS_MOMENTS").map_or(2, |count| count.parse().expect("MPI_TESTS_MOMENTS is a number"))
}

/// Saves one job at random moments, lets it end, and restarts each wave on each of `restart_on` in turn.
fn survives_random_moments(saved_on: Network, restart_on: &[Network], options: &[&str]) {
    if !has_criu() {
        return;
    }
    let site = Site::of_traffic();
    let running = site.start(&options.iter().fold(site.traffic().on(saved_on), Job::arg));
    let mut random = fastrand::Rng::with_seed(4);
    for wave in 1..=moments() {
        thread::sleep(Duration::from_micros(random.u64(..100_000)));
        assert!(site.checkpoint(&[]).succeeded().starts_with(&format!("Saved wave {wave} in ")));
    }
    site.open_gate();
    let expected = site.undisturbed();
    assert_eq!(running.end(), (Some(0), expected.clone()));
    for (wave, &network) in (1..=moments()).zip(restart_on.iter().cycle()) {
        assert_eq!(site.restart(network, &["--wave", &wave.to_string()]).succeeded(), expected, "wave {wave}");
    }
}

#[test]
fn a_job_saved_on_shm_gives_the_undisturbed_result() {
    survives_random_moments(Network::Shm, &[Network::Shm, Network::OFI, Network::OfiMsg], &[]);
}

#[test]
fn a_job_saved_on_ofi_gives_the_undisturbed_result() {
    // A libfabric that is in the image keeps its FI_PROVIDER, and this one serves both devices.
    survives_random_moments(Network::Ofi("tcp"), &[Network::OFI, Network::Shm, Network::OfiMsg], &[]);
}

#[test]
fn a_job_saved_on_ofi_msg_gives_the_undisturbed_result() {
    survives_random_moments(Network::OfiMsg, &[Network::OfiMsg, Network::Shm, Network::OFI], &[]);
}

#[test]
fn a_job_changes_between_the_providers_matching_and_ours() {
    if !has_criu() {
        return;
    }
    let site = Site::of_traffic();
    let running = site.start(&site.traffic().on(Network::OFI).env("NEMESIA_MATCHING", "provider"));
    site.checkpoint(&[]).succeeded();
    site.checkpoint(&["--stop"]).succeeded();
    running.end();
    let restart = |matching| {
        let mut command = site.restart_command(Network::OFI, &[]);
        Running::spawn(command.env("NEMESIA_MATCHING", matching))
    };
    let mut running = restart("own");
    site.wait_for(&mut running);
    site.checkpoint(&["--stop"]).succeeded();
    running.end();
    site.open_gate();
    assert_eq!(restart("provider").end(), (Some(0), site.undisturbed()));
}

#[test]
fn a_device_file_that_libfabric_left_open_is_still_there_after_a_wave_and_after_a_restart() {
    if !has_criu() {
        return;
    }
    let mut wrapper = Command::new(repository().join("mpi-tests/provider"));
    let folder = stdout_of(wrapper.args(["strict", "printenv", "FI_PROVIDER_PATH"]));
    // CRIU refuses this device as it does a network card's file. The provider ends the
    // rank if it does not find the file at its old number.
    let strict = [("FI_PROVIDER_PATH", folder.trim()), ("STRICT_PROVIDER", "device-file=/dev/fuse")];
    let (site, network) = (Site::of_traffic(), Network::Ofi("strict"));
    let running = site.start(&strict.iter().fold(site.traffic().ranks(2).on(network), |job, it| job.env(it.0, it.1)));
    site.checkpoint(&[]).succeeded();
    site.open_gate();
    let (status, output) = running.end();
    assert_eq!((status, stdout_of(site.restart_command(network, &[]).envs(strict))), (Some(0), output));
}

#[test]
fn a_shared_window_is_saved_at_the_same_instant_as_its_ranks() {
    survives_random_moments(Network::Shm, &[Network::Shm], &["window"]);
}

#[test]
fn locks_and_accesses_under_way_in_windows_survive() {
    survives_random_moments(Network::Shm, &[Network::OFI, Network::Shm], &["locks"]);
}

#[test]
fn a_job_moves_to_two_hosts_and_back() {
    if !has_criu() {
        return;
    }
    let site = Site::of_traffic();
    let running = site.start(&site.traffic().arg("status=3"));
    site.checkpoint(&["--stop"]).succeeded();
    assert_eq!(running.end(), (Some(STOPPED), String::new()));

    let restart = site.restart_command(Network::TwoHosts, &["--checkpoint-every", "300ms"]);
    let mut apart = Command::new(repository().join("scripts/two-hosts"));
    apart.arg(restart.get_program()).args(restart.get_args()).current_dir(&site.folder).stdin(Stdio::null());
    let running = Running::spawn(apart.envs(restart.get_envs().filter_map(|(name, value)| Some((name, value?)))));
    wait_until("the job is saved on two hosts", || site.has_wave(2));
    drop(running);
    assert!(fs::read_to_string(site.wave(2).join("manifest.json")).unwrap().contains("host-b"));

    site.open_gate();
    let finished = site.restart(Network::Shm, &[]);
    assert_eq!((finished.status, &finished.stdout), (Some(3), &site.undisturbed()), "{finished}");
}

#[test]
fn netpipe_passes_its_integrity_check_across_a_restart() {
    if !has_criu() {
        return;
    }
    let site = Site::new(Path::new("/usr/bin/NPmpich2"));
    let job = ["-i", "-n", "8000", "-u", "65536"].iter().fold(site.job().ranks(2), Job::arg);
    let mut command = job.command();
    let mut running = Running::spawn(command.current_dir(&site.folder).stderr(Stdio::piped()));
    let mut report = BufReader::new(running.child.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(report.any(|line| line.contains("Integrity check passed")));
    site.checkpoint(&["--stop"]).succeeded();
    assert_eq!(running.end().0, Some(STOPPED));
    let finished = site.restart(Network::Shm, &[]);
    let last = finished.stderr.lines().last().unwrap_or_default();
    let is_whole = last.contains("49153 bytes") && last.contains("Integrity check passed");
    assert!(finished.status == Some(0) && is_whole && !finished.stderr.contains("failed"), "{finished}");
}

#[test]
fn a_job_saves_on_a_timer_keeps_two_and_restarts_by_itself() {
    if !has_criu() {
        return;
    }
    let site = Site::of_traffic();
    let options = ["--checkpoint-every", "200 MS", "--keep", "2", "--restarts", "2"];
    let running = site.start(&options.iter().fold(site.traffic().arg("status=3"), Job::launcher_arg));
    wait_until("the first wave has made room", || (3..1000).any(|wave| site.has_wave(wave)) && !site.wave(1).exists());
    send(Signal::KILL, running.rank_0);
    site.open_gate();
    let (status, output) = running.end();
    // A status that the program chose is no death, and starts it no second time.
    assert_eq!((status, output.matches(&site.undisturbed()).count()), (Some(3), 1), "{output}");
    let listing = Finished::of(&mut site.nemesia(&["images", "ckpt", "--verify"])).succeeded();
    assert_eq!(listing.matches("verified").count(), 2, "{listing}");
}

#[test]
fn a_signal_to_the_command_or_to_a_rank_saves_the_job() {
    if !has_criu() {
        return;
    }
    for (name, signal) in [("USR1", Signal::USR1), ("USR2", Signal::USR2)] {
        let site = Site::of_traffic();
        let running = site.start(&site.traffic().ranks(2).launcher_arg(format!("--checkpoint-on=sig{name}")));
        let command = fs::read_to_string(format!("/proc/{0}/task/{0}/children", running.child.id())).unwrap();
        send(signal, command.trim().parse().unwrap());
        wait_until("the command's signal is heeded", || site.has_wave(1));
        wait_until("the rank's signal is heeded", || {
            send(signal, running.rank_0);
            site.has_wave(2)
        });
        site.open_gate();
        assert_eq!(running.end().0, Some(0));
    }
}

#[test]
fn a_job_whose_session_began_outside_its_pid_namespace_is_saved() {
    if !has_criu() || !mpi_tests::is_root("a pid namespace") {
        return;
    }
    let site = Site::of_traffic();
    // One rank leads its process group, and the other is behind a script.
    let script = r#""$0" run -n 1 "$1" gate : sh -c '"$0" gate; exit' "$1" |
        { read -r running; "$0" checkpoint --stop "$2" >&2; cat; } >&2
        touch gate; exec "$0" restart ckpt"#;
    let mut command = Command::new("timeout");
    command.args(["--signal=KILL", "120", "unshare", "--pid", "--kill-child", "--mount-proc", "sh", "-c", script]);
    command.arg(nemesia().get_program()).arg(site.path(&site.name)).arg(&site.name);
    let output = stdout_of(&mut site.adapt(command.envs(mpi_tests::loopback())));
    assert_eq!(Some(output.trim_end()), site.traffic().ranks(2).succeeds().lines().last());
}
