//! Launches a program under `nemesia run`, with a time limit and with all traffic on loopback.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::{Command, Stdio};

use crate::Finished;
use crate::build::{c_programs, prefix, repository};

/// The variables that keep a job's traffic on loopback. The runners of outside suites read the same file.
pub fn loopback() -> impl Iterator<Item = (&'static str, &'static str)> {
    include_str!("../loopback.env").lines().filter_map(|line| line.split_once('='))
}

/// How the ranks of a job reach each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Network {
    /// Shared memory.
    Shm,
    /// The `ofi` device on this libfabric provider.
    Ofi(&'static str),
    /// The `ofi-msg` device.
    OfiMsg,
    /// Half of the ranks on each of two hosts: shared memory within one, `ofi` between them.
    TwoHosts,
}

impl Network {
    /// The `ofi` device on a provider that every libfabric has.
    pub const OFI: Self = Self::Ofi("tcp;ofi_rxm");
    /// The `ofi` device on the provider that libfabric 1.17 calls `net`, and later versions `tcp`.
    pub const OFI_NATIVE: Self = Self::Ofi("net,tcp");
    /// Every kind.
    pub const ALL: [Self; 5] = [Self::Shm, Self::OFI, Self::OFI_NATIVE, Self::OfiMsg, Self::TwoHosts];

    fn devices(self) -> &'static str {
        match self {
            Self::Shm => "self,shm",
            Self::Ofi(_) => "self,ofi",
            Self::OfiMsg => "self,ofi-msg",
            Self::TwoHosts => "self,shm,ofi",
        }
    }
}

/// Two hosts that are network namespaces, as `scripts/two-hosts` makes them: `host-a` and `host-b`, with two slots each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Namespaces {
    /// Each has only the link to the other.
    Plain,
    /// Each also has a bridge, with the same address on both.
    WithDecoy,
}

/// A job to launch: by default two ranks on shared memory, for at most two minutes.
///
/// With `MPI_TESTS_VALGRIND` set, C programs run under Valgrind.
#[derive(Clone, Debug)]
pub struct Job {
    program: Vec<OsString>,
    launcher_arguments: Vec<OsString>,
    environment: Vec<(OsString, OsString)>,
    ranks: usize,
    network: Network,
    namespaces: Option<Namespaces>,
    is_under_hydra: bool,
    suits_valgrind: bool,
    seconds: u32,
}

impl Job {
    /// A job of `program`.
    pub fn new(program: impl AsRef<OsStr>) -> Self {
        let (launcher_arguments, environment) = Default::default();
        let program = vec![program.as_ref().into()];
        Self {
            program,
            launcher_arguments,
            environment,
            ranks: 2,
            network: Network::Shm,
            namespaces: None,
            is_under_hydra: false,
            suits_valgrind: true,
            seconds: 120,
        }
    }

    /// Sets the number of ranks.
    pub fn ranks(self, ranks: usize) -> Self {
        Self { ranks, ..self }
    }

    /// Sets the network.
    pub fn on(self, network: Network) -> Self {
        Self { network, ..self }
    }

    /// Puts the ranks in network namespaces. Programs find the script that made them in `$TWO_HOSTS`.
    pub fn across(self, namespaces: Namespaces) -> Self {
        Self { namespaces: Some(namespaces), ..self }
    }

    /// Has Hydra start the job, as it does any that spans hosts, in place of our own launcher.
    pub fn under_hydra(self) -> Self {
        Self { is_under_hydra: true, ..self }
    }

    /// Keeps Valgrind away from a job that cannot work under it.
    pub fn without_valgrind(self) -> Self {
        Self { suits_valgrind: false, ..self }
    }

    /// Sets the time after which the job is killed.
    pub fn seconds(self, seconds: u32) -> Self {
        Self { seconds, ..self }
    }

    /// Adds an argument of the program.
    pub fn arg(mut self, argument: impl AsRef<OsStr>) -> Self {
        self.program.push(argument.as_ref().into());
        self
    }

    /// Adds an argument of `nemesia run` or of the launcher.
    pub fn launcher_arg(mut self, argument: impl AsRef<OsStr>) -> Self {
        self.launcher_arguments.push(argument.as_ref().into());
        self
    }

    /// Sets an environment variable.
    pub fn env(mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        self.environment.push((name.as_ref().into(), value.as_ref().into()));
        self
    }

    /// The whole command, for a test that acts while the job runs. The launcher is a child of `timeout`.
    pub fn command(&self) -> Command {
        let mut command = Command::new("timeout");
        command.args(["--kill-after=5", &self.seconds.to_string()]);
        if let Some(namespaces) = self.namespaces {
            command.arg(repository().join("scripts/two-hosts"));
            command.args((namespaces == Namespaces::WithDecoy).then_some("--decoy"));
        }
        command.arg(prefix().join("bin/nemesia")).args(["run", "-n", &self.ranks.to_string()]);
        // Our launcher does not know these options, so it hands the job to Hydra.
        if self.namespaces.is_none() && (self.is_under_hydra || self.network == Network::TwoHosts) {
            command.args(["-launcher", "fork", "-localhost", "127.0.0.1"]);
        }
        if self.network == Network::TwoHosts && self.namespaces.is_none() {
            command.args(["-hosts", &format!("127.0.0.1:{0},127.0.0.2:{0}", self.ranks.div_ceil(2))]);
        }
        command.args(&self.launcher_arguments);
        let is_c = Path::new(&self.program[0]).starts_with(c_programs());
        if env::var_os("MPI_TESTS_VALGRIND").is_some() && is_c && self.suits_valgrind {
            command.arg(repository().join("mpi-tests/valgrind"));
        }
        command.args(&self.program).stdin(Stdio::null());
        command.envs(loopback());
        // Tests run side by side, so a waiting rank should give up its core soon.
        command.env("NEMESIA_SPIN", "50us").env("NEMESIA_DEVICES", self.network.devices());
        if let Network::Ofi(provider) = self.network {
            command.env("FI_PROVIDER", provider);
        }
        command.envs(self.environment.iter().cloned());
        command
    }

    /// Runs the job to its end, whatever its status.
    #[track_caller]
    pub fn run(&self) -> Finished {
        Finished::of(&mut self.command())
    }

    /// Runs the job, which must succeed, and gives its standard output.
    #[track_caller]
    pub fn succeeds(&self) -> String {
        self.run().succeeded()
    }
}
