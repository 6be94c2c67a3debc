//! Transparent images: finding CRIU, dumping this process, and restoring one.
//!
//! A rank is dumped while its checkpoint thread waits for a line on a socket. If the job runs on, its helper
//! writes that line; in a restored process, whoever restored it does. That is how a rank learns which it is.

mod descriptors;
mod dump;
mod file_table;
pub(crate) mod format_1;
mod images;
mod namespace;
mod restore;
mod rights;
mod session;
mod streams;
mod terminal;

use std::ffi::OsStr;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use netmod::settings::Settings;
use netmod::{Error, ErrorKind, Result};

pub(crate) use dump::{Descriptors, Dumped, Restart};
#[cfg(fuzzing)]
pub use dump::{exercise as exercise_news, exercise_surroundings};
pub use file_table::FileTable;
#[cfg(fuzzing)]
pub use format_1::exercise as exercise_format_1;
pub(crate) use images::Image;
pub(crate) use restore::restore;
pub use rights::gain_rights_to_dump;

use crate::error::{OrCannot, system};
use crate::helper::OwnCode;

const OLDEST: (u32, u32) = (4, 1);

/// Where an installation keeps a CRIU of its own, from the folder of its libraries or of its command.
const PROVIDED: &str = "../libexec/nemesia/criu/criu";

/// A CRIU that is recent enough.
#[derive(Clone, Debug)]
pub struct Criu {
    path: PathBuf,
    version: String,
}

impl Criu {
    /// The one that `NEMESIA_CRIU` names; or else the one installed with Nemesia, or the system's.
    pub fn find(settings: &Settings) -> Result<Self> {
        if let Some(path) = &settings.criu {
            return Self::at(path.clone());
        }
        let search_path = std::env::var_os("PATH").unwrap_or_default();
        let system_folders = std::env::split_paths(&search_path).chain(["/usr/sbin".into()]);
        let provided = OwnCode::path().and_then(|file| Some(file.parent()?.join(PROVIDED)));
        let candidates = provided.into_iter().chain(system_folders.map(|folder| folder.join("criu")));
        candidates.filter(|path| path.is_file()).map(Self::at).reduce(Result::or).unwrap_or_else(|| {
            Err(system("CRIU is not installed; install version 4.1 or later, or run scripts/setup and install again"))
        })
    }

    fn at(path: PathBuf) -> Result<Self> {
        let mut criu = Self { path: path.canonicalize().or_cannot("run", &path)?, version: String::new() };
        // The signal that asked for a wave may still be going round the job's processes, and end this one.
        let mut answers = (0..3).map(|_| output_of(criu.command().arg("--version")));
        let output = answers.find(|answer| !answer.as_ref().is_ok_and(String::is_empty)).transpose();
        let output = output.or_cannot("run", &criu.path)?.unwrap_or_default();
        criu.version = output.lines().find_map(|line| line.strip_prefix("Version: ")).unwrap_or("unknown").into();
        let mut numbers = criu.version.split(['.', '-']).map(|number| number.parse().unwrap_or(0));
        if (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0)) < OLDEST {
            let (path, version) = (criu.path.display(), &criu.version);
            return Err(system(format_args!("{path} is CRIU version {version}, and 4.1 or later is needed")));
        }
        Ok(criu)
    }

    /// Its path.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Its version, as it gives it.
    pub fn version(&self) -> &str {
        &self.version
    }

    /// Asks CRIU whether this kernel, and this process's rights, let it work.
    pub fn check(&self) -> Result<()> {
        self.check_by(self.command().arg("check").args(rights::option()))
    }

    /// Like [`check`](Self::check), with the rights that [`gain_rights_to_dump`] gives.
    pub fn check_for_ranks(&self) -> Result<()> {
        let mut command = self.command();
        // SAFETY: it makes system calls, and allocates, which the C library allows after a fork.
        unsafe { command.arg("check").args(rights::option()).pre_exec(gain_rights_to_dump) };
        self.check_by(&mut command).map_err(|error| match error.kind() {
            ErrorKind::Refused => error.context("an ordinary user needs a user namespace, and this host gives none"),
            _ => error,
        })
    }

    fn check_by(&self, command: &mut Command) -> Result<()> {
        let log = output_of(command).map_err(|error| Error::new(ErrorKind::Refused, error))?;
        let lacks_only_extras = errors_in(&log).count() > 0 && errors_in(&log).all(is_harmless);
        if log.contains("Looks good") || lacks_only_extras { Ok(()) } else { Err(failure("its check", &log)) }
    }

    fn command(&self) -> Command {
        bare_command(&self.path)
    }
}

/// A command that inherits nothing meant for the job, such as a preloaded library.
fn bare_command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.env_clear().env("PATH", "/usr/sbin:/usr/bin:/sbin:/bin");
    command
}

/// Does without the exit status, which a program that reaps all its children may take first.
fn output_of(command: &mut Command) -> std::io::Result<String> {
    let (output, writer) = std::io::pipe()?;
    let mut child = command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer).spawn()?;
    // The command holds the pipe open until it is given other streams.
    command.stdout(Stdio::null()).stderr(Stdio::null());
    let text = std::io::read_to_string(output);
    let _ = child.wait();
    text
}

fn errors_in(log: &str) -> impl Iterator<Item = &str> {
    log.lines().filter_map(|line| Some(line.split_once("Error (")?.1.split_once("): ")?.1.trim()))
}

/// CRIU calls these errors, but carries on after the first, and needs the others only to save TCP connections.
fn is_harmless(error: &str) -> bool {
    ["rlimit:", "net: Unexpected error", "Can't turn TCP repair mode ON"].iter().any(|start| error.starts_with(start))
}

/// Picks the cause out of CRIU's log.
fn failure(stage: &str, log: &str) -> netmod::Error {
    let mut causes: Vec<_> = errors_in(log).filter(|error| !is_harmless(error)).take(3).collect();
    if causes.is_empty() {
        causes.extend(log.lines().map(|line| line.trim_end_matches([':', ' '])).take(1));
    }
    let advice = match rustix::process::geteuid().is_root() || rights::has(rights::TO_DUMP) || stage != "the dump" {
        true => "",
        false => {
            "; an ordinary user must start the job by `nemesia run` with a checkpoint option, such as --checkpoint-dir"
        }
    };
    system(format_args!("CRIU failed in {stage}: {}{advice}", causes.join("; ")))
}

/// Takes any text as CRIU's log. The failure must be one line, with the first error that matters.
#[cfg(any(test, fuzzing))]
pub fn exercise_log(log: &str) {
    let message = failure("the restore", log).to_string();
    assert!(!message.contains('\n'));
    assert!(errors_in(log).find(|error| !is_harmless(error)).is_none_or(|cause| message.contains(cause)));
}

#[cfg(test)]
#[test]
fn a_failure_names_the_cause_in_the_log() {
    let log = "(00.1) Error (criu/util.c:9): rlimit: too low\n(00.2) Error (criu/files.c:7): No such file\n";
    assert!(failure("the restore", log).to_string().ends_with("CRIU failed in the restore: No such file"));
    let (words, mut random) = (["Error (", "): ", "rlimit:", "é", " ", "\n"], fastrand::Rng::with_seed(1));
    for _ in 0..2000 {
        exercise_log(&String::from_iter((0..12).filter_map(|_| random.choice(words))));
    }
}
