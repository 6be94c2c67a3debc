//! Dumping this very process, by a helper that is not among its children and so stays out of the image.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use netmod::Result;
use serde::{Deserialize, Serialize};

use super::descriptors::{self, External};
use super::{Criu, bare_command, failure, privilege};
use crate::error::{OrCannot, system};
use crate::store::{FileRecord, files};

/// The file of an image that holds its [`Surroundings`].
pub(super) const SURROUNDINGS: &str = "surroundings.json";

/// Leaves a background shell behind, which waits for a line, runs its arguments, and reports their status and then
/// their output. The log travels by pipe because a full disk is one of the things that it must be able to tell of.
const HELPER: &str =
    r#"umask 077; exec 3<&0; { read -r _ <&3 && log=$("$@" 2>&1 3<&-); printf '%s\n%s' $? "$log"; } &"#;

/// What a restore must know of the dumped process.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Surroundings {
    pub externals: Vec<External>,
    /// The ids of its threads, its own first.
    pub threads: Vec<u32>,
    /// Whether its session's leader is outside the image.
    pub is_shell_job: bool,
    /// Whether it is a shell job, and its session has a terminal.
    pub has_shells_terminal: bool,
    /// The monotonic clock's reading, in seconds.
    pub uptime: i64,
}

/// What a restored rank is told.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Restart {
    /// Where its wave lies now.
    pub wave_folder: PathBuf,
    /// The restart's `NEMESIA_*` and `FI_*` variables.
    pub variables: Vec<(String, String)>,
}

impl Restart {
    /// Whether the restart's value of an environment variable replaces the saved one.
    pub fn governs(name: &str) -> bool {
        let name = name.to_ascii_uppercase();
        name.starts_with("NEMESIA_") || name.starts_with("FI_")
    }
}

/// On which side of a dump this process finds itself.
pub(crate) enum Dumped {
    /// It is the original, and must [`seal`] its image.
    Saved,
    /// It was restored from the image.
    Restored(Restart),
}

impl Criu {
    /// Saves this process in `folder`. It returns once now, and once in each process restored from there.
    pub(crate) fn dump_self(&self, folder: &Path, launcher: Option<BorrowedFd>) -> Result<Dumped> {
        let (news, helper_output) = std::io::pipe().or_failed_to("make a pipe")?;
        let is_shell_job = rustix::process::getsid(None).ok() != Some(rustix::process::getpid());
        let surroundings = Surroundings {
            externals: descriptors::externals(launcher, news.as_fd(), is_shell_job)?,
            threads: thread_ids()?,
            is_shell_job,
            has_shells_terminal: is_shell_job && super::terminal::session_has_one(),
            uptime: super::namespace::uptime(),
        };
        let text = serde_json::to_vec(&surroundings).or_cannot("describe", folder)?;
        let path = folder.join(SURROUNDINGS);
        files::create(&path)?.write_all(&text).or_cannot("write", &path)?;
        self.start_helper(folder, &surroundings, helper_output)?;

        let (mut news, mut first_line) = (BufReader::new(news), String::new());
        news.read_line(&mut first_line).or_failed_to("hear from CRIU")?;
        match first_line.trim() {
            "0" => Ok(Dumped::Saved),
            "" => Err(system("CRIU's helper was killed")),
            restart if restart.starts_with('{') => {
                serde_json::from_str(restart).map(Dumped::Restored).or_failed_to("understand the restart")
            }
            _ => Err(failure("the dump", &std::io::read_to_string(news).unwrap_or_default())),
        }
    }

    fn start_helper(&self, folder: &Path, surroundings: &Surroundings, output: std::io::PipeWriter) -> Result<()> {
        let (input, mut go) = std::io::pipe().or_failed_to("make a pipe")?;
        let mut command = bare_command("/bin/sh");
        command.args(["-c", HELPER, "nemesia-dump"]).arg(&self.path).stdin(input).stdout(output);
        command.args(["dump", "--no-default-config", "--leave-running", "--manage-cgroups=ignore", "--file-locks"]);
        command.args(["--ghost-limit", "1G", "--tree", &std::process::id().to_string(), "--images-dir"]).arg(folder);
        command.args(privilege()).args(surroundings.is_shell_job.then_some("--shell-job"));
        for declaration in surroundings.externals.iter().filter_map(External::declaration) {
            command.arg("--external").arg(declaration);
        }
        let mut shell = command.spawn().or_failed_to("start /bin/sh")?;
        // This process must hold no end of the helper's pipes but the one that it reads.
        drop(command);
        // The program may have reaped the shell itself; either way it is gone.
        let _ = shell.wait();
        go.write_all(b"\n").or_failed_to("start CRIU")
    }
}

fn thread_ids() -> Result<Vec<u32>> {
    let entries = fs::read_dir("/proc/self/task").or_failed_to("list this process's threads")?;
    let others = entries.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    let own = std::process::id();
    Ok(std::iter::once(own).chain(others.filter(|&id| id != own)).collect())
}

/// Makes CRIU's files private and durable, and takes their checksums while the disk works.
pub(crate) fn seal(folder: &Path) -> Result<Vec<FileRecord>> {
    let entries = folder.read_dir().and_then(|entries| entries.collect::<Result<Vec<_>, _>>());
    let mut paths: Vec<_> = entries.or_cannot("read", folder)?.iter().map(fs::DirEntry::path).collect();
    paths.sort_unstable();
    let make_durable = |path: &PathBuf| {
        fs::set_permissions(path, fs::Permissions::from_mode(0o600)).or_cannot("protect", path)?;
        files::sync(path)
    };
    std::thread::scope(|scope| {
        let syncing = std::thread::Builder::new().spawn_scoped(scope, || paths.iter().try_for_each(make_durable));
        let syncing = syncing.or_failed_to("start a thread")?;
        let names = paths.iter().filter_map(|path| path.file_name());
        let records = names.map(|name| FileRecord::take(folder, name.as_ref())).collect();
        syncing.join().expect("syncing does not panic").and(records)
    })
}
