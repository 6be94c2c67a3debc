//! Dumping this very process, by its helper.

use std::fs;
use std::os::fd::{BorrowedFd, RawFd};
use std::path::PathBuf;

use netmod::Result;
use rustix::process::{getegid, geteuid, getpid};
use serde::{Deserialize, Serialize};

use super::descriptors::{self, External};
use super::{Criu, failure, rights, session};
use crate::error::OrCannot;
use crate::helper::{DumpCommand, Helper, Order, Report};
use crate::store::{FileRecord, files};

/// The file of an image that holds its [`Surroundings`].
pub(super) const SURROUNDINGS: &str = "surroundings.json";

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
    /// Its user and group, as it saw them. A process of format 1 was root, if only in its namespace.
    #[serde(default)]
    pub ids: (u32, u32),
    /// The files that were its standard output and error.
    #[serde(default, with = "crate::raw_path::list")]
    pub outputs: Vec<PathBuf>,
}

/// What a restored rank is told.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Restart {
    /// Where its wave lies now.
    pub wave_folder: PathBuf,
    /// The restart's `NEMESIA_*` and `FI_*` variables.
    pub variables: Vec<(String, String)>,
    /// The rank's pid outside its namespace.
    pub host_pid: Option<u32>,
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
    /// It is the original, and these files are its image.
    Saved(Vec<FileRecord>),
    /// It was restored from the image.
    Restored(Restart),
}

#[derive(Deserialize)]
#[serde(untagged)]
enum News {
    FromHelper(Report),
    FromRestart(Restart),
}

/// The descriptors of this process that need care in a dump.
pub(crate) struct Descriptors<'a> {
    pub launcher: Option<BorrowedFd<'a>>,
    /// Those that CRIU must not see. A restored process gets the devices among them opened anew.
    pub hidden: Vec<RawFd>,
    /// The files that are its standard output and error.
    pub outputs: &'a [PathBuf],
}

impl Criu {
    /// Saves this process as `order` says. It returns once now, and once in each process restored from the image.
    pub(crate) fn dump_self(&self, helper: &Helper, mut order: Order, descriptors: Descriptors) -> Result<Dumped> {
        session::make_dumpable()?;
        let is_shell_job = session::leader() != Some(getpid());
        let surroundings = Surroundings {
            externals: descriptors::externals(descriptors.launcher, helper.socket(), is_shell_job)?,
            threads: thread_ids()?,
            is_shell_job,
            has_shells_terminal: is_shell_job && super::terminal::session_has_one(),
            uptime: super::namespace::uptime(),
            ids: (geteuid().as_raw(), getegid().as_raw()),
            outputs: descriptors.outputs.into(),
        };
        let folder = order.place.folder();
        let text = serde_json::to_vec(&surroundings).or_cannot("describe", &folder)?;
        let record = files::write(&folder, SURROUNDINGS, [&text[..]])?;
        order.dump = Some(self.dump_command(&surroundings));
        let path_of = |&number: &RawFd| Some((number, fs::read_link(format!("/proc/self/fd/{number}")).ok()?));
        let devices: Vec<_> = descriptors.hidden.iter().filter_map(path_of).filter(|it| it.1.is_absolute()).collect();
        match helper.run(&order, &descriptors.hidden)? {
            News::FromHelper(Report::DumpFailed(log)) => Err(failure("the dump", &log)),
            News::FromHelper(report) => Ok(Dumped::Saved([report.into_result()?, vec![record]].concat())),
            News::FromRestart(restart) => {
                devices.iter().for_each(|(number, path)| Helper::reopen(*number, path));
                Ok(Dumped::Restored(restart))
            }
        }
    }

    fn dump_command(&self, surroundings: &Surroundings) -> DumpCommand {
        let process = std::process::id().to_string();
        let mut arguments = vec!["dump", "--no-default-config", "--leave-running", "--manage-cgroups=ignore"];
        arguments.extend(["--file-locks", "--ghost-limit", "1G", "--tree", &process]);
        arguments.extend(rights::option().into_iter().chain(surroundings.is_shell_job.then_some("--shell-job")));
        let externals = surroundings.externals.iter().filter_map(External::declaration);
        let externals = externals.flat_map(|declaration| ["--external".into(), declaration]);
        DumpCommand {
            program: self.path.clone(),
            arguments: arguments.into_iter().map(Into::into).chain(externals).collect(),
        }
    }
}

fn thread_ids() -> Result<Vec<u32>> {
    let entries = fs::read_dir("/proc/self/task").or_failed_to("list this process's threads")?;
    let others = entries.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    let own = std::process::id();
    Ok(std::iter::once(own).chain(others.filter(|&id| id != own)).collect())
}

/// Takes arbitrary bytes as the news that a dumped rank waits for. A restart's must be what a restart could have sent.
#[cfg(any(test, fuzzing))]
pub fn exercise(bytes: &[u8]) -> bool {
    let Some(News::FromRestart(restart)) = crate::helper::receive_bytes(bytes) else { return false };
    let sent = serde_json::to_string(&restart).unwrap();
    let Ok(News::FromRestart(again)) = serde_json::from_str(&sent) else { panic!("{sent} is no restart") };
    assert_eq!(serde_json::to_string(&again).unwrap(), sent);
    true
}

/// Takes arbitrary bytes as an image's surroundings. Those that are read must come through being saved again.
#[cfg(any(test, fuzzing))]
pub fn exercise_surroundings(bytes: &[u8]) -> bool {
    let Ok(read) = serde_json::from_slice::<Surroundings>(bytes) else { return false };
    let again: Surroundings = serde_json::from_slice(&serde_json::to_vec(&read).unwrap()).unwrap();
    assert_eq!(format!("{again:?}"), format!("{read:?}"));
    true
}

#[cfg(test)]
#[test]
fn damaged_surroundings_are_read_or_refused() {
    let mut random = fastrand::Rng::with_seed(1);
    let whole = r#"{"externals":[],"threads":[7,8],"is_shell_job":true,"has_shells_terminal":false,"uptime":100,
        "ids":[1000,100],"outputs":["/out",[47,255]]}"#;
    assert!(exercise_surroundings(whole.as_bytes()));
    for _ in 0..2000 {
        let mut bytes = Vec::from(whole);
        bytes[random.usize(..whole.len())] = random.u8(b' '..=b'9');
        exercise_surroundings(&bytes);
    }
}

#[cfg(test)]
#[test]
fn a_restarts_damaged_news_is_read_or_refused() {
    let mut random = fastrand::Rng::with_seed(1);
    let whole = b"{\"wave_folder\":\"/a/1\",\"variables\":[[\"FI_A\",\"b\"]],\"host_pid\":7}\n";
    assert!(exercise(whole));
    for _ in 0..1000 {
        let mut bytes = *whole;
        bytes[random.usize(..whole.len())] = random.u8(..);
        exercise(&bytes);
    }
}
