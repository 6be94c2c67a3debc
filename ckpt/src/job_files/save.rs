//! Saving the job's files, while no rank runs.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::io::ErrorKind::{NotADirectory, NotFound};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use netmod::{Rank, Result};
use serde::{Deserialize, Serialize};

use super::identity::Identity;
use super::in_use::{Access, InUse};
use super::table::{Entry, Kind, Status, TABLE, Table, stream_name};
use super::{Selection, is_under_any, resolve};
use crate::error::{OrCannot, invalid};
use crate::store::archive::{ArchiveWriter, FILES};
use crate::store::{Barrier, FileRecord, ImageKind, ImagePlace, files, is_own_library};

/// A longer file is watched by its length and time alone.
const MAX_CHECKSUMMED: u64 = 256 << 20;

/// What a rank wants done with a path. Where ranks differ, the last of these wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Need {
    Watch,
    Skip,
    Carry,
    Save,
}

#[derive(Default, Serialize, Deserialize)]
struct Claims {
    /// By the key of their identity.
    needs: Vec<(String, Need)>,
    /// The key and the old path of each deleted file, and whether it is writable.
    deleted: Vec<(String, String, bool)>,
}

/// The rank that records each file that several have claimed, and how.
type Recorders = HashMap<String, (Rank, Need)>;

/// What [`save`] has read. The ranks may go on, and it must then be finished.
pub(crate) struct Captured {
    folder: PathBuf,
    table: Table,
    archive: ArchiveWriter,
}

impl Captured {
    /// Returns the files that were written, once they are durable.
    pub fn finish(self) -> Result<Vec<FileRecord>> {
        if self.table.entries.is_empty() {
            return Ok(Vec::new());
        }
        let text = serde_json::to_vec(&self.table).or_cannot("describe", &self.folder)?;
        if text.len() > Table::MAX_LEN {
            return Err(invalid("a wave can hold about three million of the job's files for each rank"));
        }
        Ok([self.archive.finish()?, vec![files::write(&self.folder, TABLE, [&text[..]])?]].concat())
    }
}

/// Reads the files that `process` uses, and those of `selection`. Every rank must, and none may run meanwhile.
pub(crate) fn save(place: &ImagePlace, process: u32, selection: &Selection, barrier: &mut Barrier) -> Result<Captured> {
    let resolved = |paths: &[PathBuf]| paths.iter().map(|path| resolve(path)).collect::<Vec<_>>();
    let (skipped, ignored) = (resolved(&selection.skipped), resolved(&selection.ignored));
    let in_use = InUse::by(process)?;
    let mut needs = BTreeMap::new();
    let mut table = Table { entries: Vec::new(), left_alone: [&skipped[..], &ignored].concat() };
    let mut want = |path: PathBuf, need: Need| {
        let need = if need == Need::Save && is_under_any(&path, &skipped) { Need::Skip } else { need };
        if need == Need::Carry || !is_under_any(&path, &ignored) {
            let known = needs.entry(path).or_insert(need);
            *known = need.max(*known);
        }
    };
    let is_transparent = place.kind == ImageKind::Transparent;
    for (path, access) in in_use.files {
        match access {
            Access::Write => want(path, Need::Save),
            _ if is_own_library(&path) && is_transparent => want(path, Need::Carry),
            // The manifest has the checksums of code, and a program that starts again loads its own.
            Access::Execute => {}
            Access::Read if is_own_library(&path) => {}
            Access::Read => want(path, Need::Watch),
        }
    }
    let mut listings = Vec::new();
    for root in resolved(&selection.included) {
        let paths = list(&root, &ignored)?;
        paths.iter().filter(|path| is_plain_file(path)).for_each(|path| want(path.clone(), Need::Save));
        // The trailing slash keeps the listing of one file apart from the file.
        let existing = root.ancestors().find(|folder| folder.exists()).unwrap_or(&root);
        listings.push((Identity::of(&root.join(""), existing)?, root, paths));
    }
    let mut files = Vec::new();
    for (path, need) in needs {
        let identity = Identity::of(&path, &path)?;
        if matches!(need, Need::Save | Need::Skip) && (!identity.is_local || need == Need::Skip) {
            // Another host must read what this one has cached; and a later write to a mapping must set the time.
            let _ = File::open(&path).and_then(|file| file.sync_data());
        }
        files.push((identity, path, need));
    }

    let needs = files.iter().map(|(identity, _, need)| (identity.key.clone(), *need));
    let needs = needs.chain(listings.iter().map(|(identity, ..)| (identity.key.clone(), Need::Save))).collect();
    let deleted = in_use.deleted.iter().filter(|(_, (path, _))| is_transparent && !is_under_any(path, &skipped));
    let deleted = deleted.map(|((device, inode), (path, writes))| {
        (format!("{}/{device}/{inode}", place.host), path.display().to_string(), *writes)
    });
    let recorders = barrier.exchange(Claims { needs, deleted: deleted.collect() }, choose_recorders)?;

    let mut archive = ArchiveWriter::new(&place.folder(), FILES, place.earlier_folder().as_deref());
    for (identity, root, paths) in listings {
        if recorders.get(&identity.key).is_none_or(|&(by, _)| by == place.rank) {
            let is_local = identity.is_local;
            for path in paths.iter().filter(|path| !is_under_any(path, &skipped)) {
                table.entries.extend(folder_or_link(path)?.map(|kind| Entry { path: path.clone(), is_local, kind }));
            }
            table.entries.push(Entry { path: root, is_local, kind: Kind::Listing { paths } });
        }
    }
    for path in in_use.folders {
        table.entries.extend(folder_or_link(&path)?.map(|kind| Entry { path, is_local: false, kind }));
    }
    for (Identity { key, is_local }, path, need) in files {
        let (by, need) = recorders.get(&key).copied().unwrap_or((place.rank, need));
        let status = files::open(&path).and_then(|file| file.metadata().or_cannot("read", &path));
        // Opening it has NFS ask the server. What is only watched need not be readable.
        let status = status.or_else(|error| path.metadata().map_err(|_| error))?;
        let (mode, status) = (status.mode() & 0o7777, Status::of(&status));
        let kind = match need {
            Need::Save => Kind::Saved { by, mode, status },
            Need::Carry => Kind::Library { by },
            // A restart may put this rank on a host that has another file of that name.
            _ if by != place.rank && !is_local => continue,
            Need::Watch if status.bytes <= MAX_CHECKSUMMED => {
                Kind::Watched { status, xxh3: FileRecord::take(Path::new("/"), &path).ok().map(|it| it.xxh3) }
            }
            Need::Watch | Need::Skip => Kind::Watched { status, xxh3: None },
        };
        if by == place.rank && matches!(need, Need::Save | Need::Carry) {
            archive.add_file(&stream_name(&path), &path)?;
        }
        table.entries.push(Entry { path, is_local, kind });
    }
    Ok(Captured { folder: place.folder(), table, archive })
}

fn choose_recorders(ranks: Vec<Claims>) -> Result<Recorders> {
    let (mut claimed, mut deleted) = (HashMap::<String, (Rank, Need, bool)>::new(), HashMap::new());
    for (rank, claims) in (0..).map(Rank).zip(ranks) {
        for (key, need) in claims.needs {
            let join = |(_, known, is_shared): &mut (Rank, Need, bool)| (*known, *is_shared) = (need.max(*known), true);
            claimed.entry(key).and_modify(join).or_insert((rank, need, false));
        }
        for (key, path, writes) in claims.deleted {
            let (other, other_writes) = *deleted.entry(key).or_insert((rank, writes));
            if other != rank && (writes || other_writes) {
                return Err(invalid(format_args!(
                    "ranks {other} and {rank} share {path}, which has no name; a restart would give each a copy"
                )));
            }
        }
    }
    Ok(claimed.into_iter().filter_map(|(key, (by, need, is_shared))| is_shared.then_some((key, (by, need)))).collect())
}

fn is_plain_file(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|status| status.is_file())
}

fn folder_or_link(path: &Path) -> Result<Option<Kind>> {
    let status = path.symlink_metadata().or_cannot("read", path)?;
    Ok(match status.is_symlink() {
        true => Some(Kind::Link { target: fs::read_link(path).or_cannot("read", path)? }),
        false => status.is_dir().then_some(Kind::Folder { mode: status.mode() & 0o7777 }),
    })
}

/// `root` and all below it, each folder before its contents. Links are not followed.
pub(super) fn list(root: &Path, ignored: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let (mut paths, mut waiting) = (Vec::new(), vec![root.to_owned()]);
    while let Some(path) = waiting.pop() {
        match path.symlink_metadata() {
            _ if is_under_any(&path, ignored) => continue,
            Err(error) if [NotFound, NotADirectory].contains(&error.kind()) => continue,
            Ok(status) if status.is_dir() => {
                for entry in path.read_dir().or_cannot("read", &path)? {
                    waiting.push(entry.or_cannot("read", &path)?.path());
                }
            }
            other => _ = other.or_cannot("read", &path)?,
        }
        paths.push(path);
    }
    Ok(paths)
}

/// Takes arbitrary bytes as what the ranks claim at the barrier.
#[cfg(any(test, fuzzing))]
pub fn exercise(bytes: &[u8]) {
    let ranks: Vec<Claims> = serde_json::from_slice(bytes).unwrap_or_default();
    let size = ranks.len();
    assert!(choose_recorders(ranks).iter().flatten().all(|(_, (recorder, _))| recorder.index() < size));
}

#[cfg(test)]
#[test]
fn damaged_claims_give_each_file_to_a_rank_or_are_refused() {
    let mut random = fastrand::Rng::with_seed(1);
    let whole =
        r#"[{"needs":[["1","Save"]],"deleted":[["2","x",true]]},{"needs":[["1","Skip"]],"deleted":[["3","x",true]]}]"#;
    for _ in 0..2000 {
        let mut bytes = Vec::from(whole);
        bytes[random.usize(..whole.len())] = random.u8(b' '..=b'9');
        exercise(&bytes);
    }
}
