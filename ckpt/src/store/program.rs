//! What this process is running: its command, and the files that its code comes from.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use netmod::Result;
use netmod_launch::maps::{DELETED, Mapping};

use super::{FileRecord, RankImage};
use crate::error::OrCannot;

/// How the names of Nemesia's libraries begin.
const OWN_LIBRARIES: [&str; 5] = ["libmpi.so", "libmpich.so", "libmpi_abi.so", "libportals.so", "libnemesia"];
/// Those of our bindings for other languages. Other MPIs have the same names, but not beside our auditor.
const BINDINGS: &str = "libmpi";
const AUDITOR: &str = "libnemesia_audit.so";

/// Whether a file that a rank has loaded is part of Nemesia, and so changes with an upgrade.
pub(crate) fn is_own_library(path: &Path) -> bool {
    let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    let is_binding = || name.starts_with(BINDINGS) && path.with_file_name(AUDITOR).exists();
    name.contains(".so") && (OWN_LIBRARIES.iter().any(|start| name.starts_with(start)) || is_binding())
}

impl RankImage {
    /// The program and those of its libraries that are not Nemesia's.
    pub(crate) fn foreign_code(&self) -> impl Iterator<Item = &FileRecord> {
        self.code.iter().filter(|file| !is_own_library(&file.path))
    }

    /// Describes this process, whose image consists of `files`.
    pub(crate) fn of_this_process(host: String, started_in: PathBuf, files: Vec<FileRecord>) -> Result<Self> {
        let maps = std::fs::read("/proc/self/maps").or_failed_to("list this process's libraries")?;
        let maps = String::from_utf8_lossy(&maps);
        let paths: BTreeSet<_> = Mapping::all(&maps).filter_map(code_file).collect();
        let program = std::env::current_exe().or_failed_to("find this program")?;
        let program = program.to_string_lossy();
        let root = Path::new("/");
        let mut code: Vec<_> = paths.into_iter().map(|path| FileRecord::take(root, path)).collect::<Result<_>>()?;
        if let Some(replaced) = program.strip_suffix(DELETED) {
            // A restart must not take what now has the program's name for the program.
            let mut running = FileRecord::take(root, Path::new("/proc/self/exe"))?;
            running.path = replaced.into();
            code.push(running);
        }
        Ok(Self {
            host,
            program: program.trim_end_matches(DELETED).into(),
            arguments: std::env::args_os().map(|word| word.to_string_lossy().into_owned()).collect(),
            started_in,
            code,
            files,
            shared_bytes: 0,
        })
    }
}

/// The file behind a mapping, if it is mapped as code and still has its name.
fn code_file(mapping: Mapping<'_>) -> Option<&Path> {
    let path = Path::new(mapping.name);
    let has_its_name = path.is_absolute() && !mapping.name.ends_with(DELETED);
    (mapping.permissions.ends_with("xp") && has_its_name && path.is_file()).then_some(path)
}

impl FileRecord {
    /// Checks that a program or library is still the one that was running.
    pub(crate) fn check_code(&self) -> Result<()> {
        self.check(Path::new("/")).map_err(|error| error.context("the program or a library has changed"))
    }
}
