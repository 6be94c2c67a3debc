//! The job's own files: saving them with a wave, and putting them back before a restart.
//!
//! A file that the job writes is *saved*. One that it only reads, or that the user left out, is *watched*: a restart
//! only checks that it has not changed. Of the ranks that use a file, the lowest records it.
#![forbid(unsafe_code)]

mod displaced;
mod identity;
mod in_use;
mod rollback;
mod save;
mod table;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub(crate) use displaced::Displaced;
pub(crate) use rollback::SavedFiles;
#[cfg(fuzzing)]
pub use save::exercise as exercise_claims;
pub(crate) use save::{Captured, save};
pub use table::Table;

/// Which files a wave holds, beyond or short of those that are open. All paths are absolute.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Selection {
    /// Files and folders that are saved whether they are open or not.
    #[serde(with = "crate::raw_path::list")]
    pub included: Vec<PathBuf>,
    /// Files and folders that are only watched.
    #[serde(with = "crate::raw_path::list")]
    pub skipped: Vec<PathBuf>,
    /// The job's standard output and error, and the folder of waves. They are neither saved nor watched.
    #[serde(with = "crate::raw_path::list")]
    pub ignored: Vec<PathBuf>,
}

fn is_under_any(path: &Path, folders: &[PathBuf]) -> bool {
    folders.iter().any(|folder| path.starts_with(folder))
}

/// `path` as the kernel names it, with no links in the part that exists.
pub(crate) fn resolve(path: &Path) -> PathBuf {
    let resolved = |folder: &Path| {
        Some(folder.canonicalize().ok()?.components().chain(path.strip_prefix(folder).ok()?.components()).collect())
    };
    path.ancestors().find_map(resolved).unwrap_or_else(|| path.into())
}

/// The first few of `paths`, for a message.
pub(crate) fn some_of(paths: &[impl AsRef<Path>]) -> String {
    const SHOWN: usize = 8;
    let names: Vec<_> = paths.iter().take(SHOWN).map(|path| path.as_ref().display().to_string()).collect();
    let more = paths.len().saturating_sub(SHOWN);
    names.join(", ") + &if more == 0 { String::new() } else { format!(" and {more} more") }
}
