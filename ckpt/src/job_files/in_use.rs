//! The files that a process and its children have open or mapped, as `/proc` shows them.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use netmod::Result;
use netmod_launch::maps::Mapping;

use crate::error::OrCannot;
use crate::processes::{ancestors_of, descendants_of};

/// What the system keeps here changes all the time, and is none of the job's business.
const SYSTEM: [&str; 8] =
    ["/proc", "/sys", "/var/lib/sss", "/var/cache/nscd", "/var/db/nscd", "/run/nscd", "/run/systemd", "/dev/hugepages"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Access {
    Read,
    /// Mapped as code.
    Execute,
    Write,
}

#[derive(Default)]
pub(super) struct InUse {
    pub files: BTreeMap<PathBuf, Access>,
    pub folders: BTreeSet<PathBuf>,
    /// Files that have been deleted, which CRIU saves: each one's old path and whether it is writable, by device and inode.
    pub deleted: BTreeMap<(u64, u64), (PathBuf, bool)>,
}

impl InUse {
    pub fn by(rank: u32) -> Result<Self> {
        let mut in_use = Self::default();
        in_use.add(rank).or_failed_to("list the rank's files")?;
        // A child may have ended.
        descendants_of(rank).into_iter().for_each(|child| _ = in_use.add(child));
        if !in_use.deleted.is_empty() {
            // What the launcher leaked into every rank is not the program's.
            let held_above = ancestors_of(rank).flat_map(|process| fs::read_dir(format!("/proc/{process}/fd")));
            for status in held_above.flatten().flatten().flat_map(|link| link.path().metadata()) {
                in_use.deleted.remove(&(status.dev(), status.ino()));
            }
        }
        Ok(in_use)
    }

    fn add(&mut self, process: u32) -> std::io::Result<()> {
        let process = PathBuf::from(format!("/proc/{process}"));
        for link in fs::read_dir(process.join("fd"))?.map(|entry| entry.map(|entry| entry.path())) {
            // A descriptor's link has the permissions that the descriptor gives.
            let access = |link: &Path| match link.symlink_metadata().is_ok_and(|link| link.mode() & 0o200 != 0) {
                true => Access::Write,
                false => Access::Read,
            };
            let link = link?;
            self.add_link(
                &link,
                access(&link),
                link.metadata().ok().filter(|it| it.is_file()).map(|it| (it.dev(), it.ino())),
            );
        }
        self.add_link(&process.join("cwd"), Access::Read, None);
        for mapping in Mapping::all(&String::from_utf8_lossy(&fs::read(process.join("maps"))?)) {
            let Mapping { addresses, permissions, file: file @ Some(_), .. } = mapping else { continue };
            let access = match permissions.as_bytes() {
                [_, b'w', _, b's'] => Access::Write,
                [_, _, b'x', _] => Access::Execute,
                _ => Access::Read,
            };
            self.add_link(&process.join(format!("map_files/{:x}-{:x}", addresses.start, addresses.end)), access, file);
        }
        Ok(())
    }

    fn add_link(&mut self, link: &Path, access: Access, inode: Option<(u64, u64)>) {
        let Ok(path) = fs::read_link(link) else { return };
        if path.is_relative() || SYSTEM.iter().any(|folder| path.starts_with(folder)) {
            return;
        }
        match (path.symlink_metadata(), inode) {
            (Ok(status), _) if status.is_file() => {
                let known = self.files.entry(path).or_insert(access);
                *known = access.max(*known);
            }
            (Ok(status), _) if status.is_dir() => _ = self.folders.insert(path),
            (Err(_), Some(inode)) => self.deleted.entry(inode).or_insert((path, false)).1 |= access == Access::Write,
            _ => {}
        }
    }
}
