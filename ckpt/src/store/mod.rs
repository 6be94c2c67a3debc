//! A folder of waves.
//!
//! A wave's number is claimed by making its folder, so jobs that share a store never share a wave. A wave exists
//! only once its manifest has been renamed into place, which happens after every image is durable, and its manifest
//! is the first thing to go when it is removed.
#![forbid(unsafe_code)]

pub(crate) mod archive;
mod barrier;
pub(crate) mod files;
mod manifest;
mod program;
#[cfg(test)]
mod tests;
mod writing;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use netmod::{Rank, Result};

pub use archive::Index;
#[cfg(fuzzing)]
pub use archive::exercise as exercise_archive;
pub(crate) use barrier::Barrier;
pub use files::{FileRecord, random_name};
pub use manifest::{FORMAT, ImageKind, MAX_MANIFEST, Manifest, RankImage, Wave};
pub(crate) use program::is_own_library;
pub(crate) use writing::{History, ImagePlace};

use crate::error::{OrCannot, damaged, invalid};

const MANIFEST: &str = "manifest.json";
const WAVE_PREFIX: &str = "wave-";

/// A folder that holds waves, of one job or of several.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Store {
    folder: PathBuf,
}

impl Store {
    /// The store in `folder`, which is not touched yet.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into() }
    }

    /// The store and the number of the wave whose own folder is `path`, if it is named like one.
    pub fn of_wave(path: &Path) -> Option<(Self, Wave)> {
        let wave = wave_named(path.file_name()?.to_str()?)?;
        let parent = path.parent().filter(|parent| !parent.as_os_str().is_empty());
        Some((Self::new(parent.unwrap_or(Path::new("."))), wave))
    }

    /// What a user means by `path`: a store, and one of its waves if that is the wave's own folder.
    pub fn locate(path: &Path) -> Result<(Self, Option<Wave>)> {
        let folder = path.canonicalize().or_cannot("read", path)?;
        Ok(Self::of_wave(&folder).map_or((Self::new(&folder), None), |(store, wave)| (store, Some(wave))))
    }

    /// The store's folder.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The folder of one wave.
    pub fn wave_folder(&self, wave: Wave) -> PathBuf {
        self.folder.join(folder_name(wave))
    }

    /// The folder of one rank's image.
    pub fn rank_folder(&self, wave: Wave, rank: Rank) -> PathBuf {
        self.wave_folder(wave).join(format!("rank-{rank}"))
    }

    pub(crate) fn manifest_path(&self, wave: Wave) -> PathBuf {
        self.wave_folder(wave).join(MANIFEST)
    }

    /// Where a restart puts the libraries that it takes out of a wave. They outlive the wave, since the job runs on them.
    pub(crate) fn libraries_folder(&self) -> PathBuf {
        self.folder.join("libraries")
    }

    /// A new folder for what a restart from `wave` finds in its way.
    pub fn displaced_folder(&self, wave: Wave) -> PathBuf {
        let now = humantime::format_rfc3339_seconds(std::time::SystemTime::now()).to_string().replace(':', "");
        self.folder.join("displaced").join(format!("{now}-wave-{wave}-{}", &random_name()[..4]))
    }

    /// The file by which a job tells `nemesia run` that it meant to end.
    pub fn end_marker(&self, series: &str) -> PathBuf {
        self.folder.join(format!("ended-{}", series.replace('/', "_")))
    }

    /// The file that asks a job to save and stop. It reaches rank 0 on any host, and before that can take a signal.
    pub fn stop_marker(&self, series: &str) -> PathBuf {
        self.folder.join(format!("stop-{}", series.replace('/', "_")))
    }

    /// Makes one of the store's markers, and the store itself if it is missing.
    pub fn mark(&self, marker: &Path) -> Result<()> {
        self.make()
            .and_then(|()| files::create(marker).map(drop))
            .or_else(|error| if marker.exists() { Ok(()) } else { Err(error) })
    }

    /// Every wave that was begun and not removed, oldest first.
    pub fn waves(&self) -> Result<Vec<Wave>> {
        let mut waves = Vec::new();
        for entry in self.folder.read_dir().or_cannot("read", &self.folder)? {
            waves.extend(entry.or_cannot("read", &self.folder)?.file_name().to_str().and_then(wave_named));
        }
        waves.sort_unstable();
        Ok(waves)
    }

    /// Whether `wave` was committed. One that cannot be looked into counts, so that reading it says why.
    pub fn is_complete(&self, wave: Wave) -> bool {
        self.manifest_path(wave).try_exists().unwrap_or(true)
    }

    /// Reads a wave's manifest.
    pub fn manifest(&self, wave: Wave) -> Result<Manifest> {
        let folder = self.wave_folder(wave);
        if !self.is_complete(wave) {
            let why = if folder.exists() { "the wave was never completed" } else { "there is no such wave" };
            return Err(damaged(&folder, why));
        }
        let path = folder.join(MANIFEST);
        let manifest =
            Manifest::parse(&files::read(&path, MAX_MANIFEST)?).map_err(|error| error.context(path.display()))?;
        match manifest.wave == wave {
            true => Ok(manifest),
            false => Err(damaged(&path, format_args!("it is the manifest of wave {}", manifest.wave))),
        }
    }

    /// Reads every image of a wave, and compares it with the manifest.
    pub fn verify(&self, manifest: &Manifest) -> Result<()> {
        (0..manifest.ranks.len() as u32).try_for_each(|rank| self.verify_rank(manifest, Rank(rank)))
    }

    pub(crate) fn verify_rank(&self, manifest: &Manifest, rank: Rank) -> Result<()> {
        let folder = self.rank_folder(manifest.wave, rank);
        manifest.ranks[rank.index()].files.iter().try_for_each(|file| file.check(&folder))
    }

    /// Checks that a job of `size` ranks can start from a wave.
    pub fn check_size(&self, manifest: &Manifest, size: u32) -> Result<()> {
        let (saved, folder) = (manifest.ranks.len(), self.wave_folder(manifest.wave));
        match saved == size as usize {
            true => Ok(()),
            false => Err(invalid(format_args!(
                "{}: wrong rank count: the wave has {saved} ranks, and {size} were asked for",
                folder.display()
            ))),
        }
    }
}

impl Manifest {
    /// Checks that the program and its libraries are unchanged, as far as this host has them. Nemesia's own may differ.
    pub fn verify_code(&self) -> Result<()> {
        let distinct: HashSet<_> = self.ranks.iter().flat_map(RankImage::foreign_code).collect();
        distinct.into_iter().filter(|file| file.path.exists()).try_for_each(FileRecord::check_code)
    }
}

fn folder_name(wave: Wave) -> String {
    format!("{WAVE_PREFIX}{:06}", wave.0)
}

fn wave_named(name: &str) -> Option<Wave> {
    name.strip_prefix(WAVE_PREFIX)?.parse().ok().map(Wave).filter(|&wave| folder_name(wave) == name)
}
