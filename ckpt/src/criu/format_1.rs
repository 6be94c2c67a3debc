//! What a transparent image of format 1 needs: it holds neither files nor libraries, and runs the first release's code.
#![forbid(unsafe_code)]

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use netmod::Result;
use netmod::settings::Settings;

use super::file_table::{FILE_TABLE, FileTable, Regular};
use crate::error::damaged;
use crate::helper::OwnCode;
use crate::store::{RankImage, files, is_own_library};

/// Where `scripts/install` puts the libraries that it replaces, from the folder of the command.
const KEPT: &str = "../lib/nemesia/kept";

/// A library that holds no code only names another, in a few kB.
const MAX_CODELESS_LIBRARY: usize = 16 << 20;

/// The first release refuses any other.
const SETTINGS: &str = "DEVICES EAGER_BUDGET SPIN IFACE CONNECT_TIMEOUT CLOSE_TIMEOUT SILENCE_TIMEOUT CKPT_DIR CKPT_EVERY \
    CKPT_SIGNAL CKPT_KEEP CKPT_FROM CKPT_SERIES CRIU";

/// A variable of the restart in a form that the first release reads, if it has one.
pub(super) fn variable((name, value): (String, String)) -> Option<(String, String)> {
    let Some(setting) = Settings::DEFINITIONS.iter().find(|setting| setting.name.eq_ignore_ascii_case(&name)) else {
        return Some((name, value));
    };
    SETTINGS.split(' ').find(|known| setting.name.strip_prefix("NEMESIA_") == Some(known))?;
    Some((name.clone(), setting.value(&Settings::from_vars([(name, value)]).ok()?)))
}

/// The files of the image in `folder` that have been written since. It was saved at `saved_at` or before.
pub(crate) fn written_since(folder: &Path, saved_at: SystemTime) -> Result<Vec<PathBuf>> {
    let dumped_at =
        folder.join(FILE_TABLE).metadata().and_then(|it| it.modified()).map_or(saved_at, |it| it.min(saved_at));
    let is_written = |file: &&mut Regular| {
        let is_newer = |now: &fs::Metadata| now.modified().is_ok_and(|time| time > dumped_at);
        let differs =
            |now: fs::Metadata| now.is_file() && (file.len.is_some_and(|len| len != now.len()) || is_newer(&now));
        let is_data = file.build_id.is_empty() && !["/proc", "/sys"].iter().any(|it| file.path().starts_with(it));
        is_data && file.path().metadata().is_ok_and(differs)
    };
    Ok(FileTable::of_image(folder)?.regular().filter(is_written).map(|file| file.path().into()).collect())
}

/// Each of Nemesia's libraries that has changed since the image in `folder`, with the old one that was kept.
pub(crate) fn replaced_libraries(folder: &Path, image: &RankImage) -> Result<Vec<(PathBuf, PathBuf)>> {
    let mut replaced: Vec<(PathBuf, PathBuf)> = Vec::new();
    for file in FileTable::of_image(folder)?.regular().filter(|file| is_own_library(file.path())) {
        let (path, build_id) = (file.path(), Vec::from_iter(file.build_id.iter().flat_map(|word| word.to_ne_bytes())));
        let is_it = |candidate: &PathBuf| match image.code.iter().find(|code| code.path == path) {
            Some(code) => code.is_copied_at(candidate),
            // The manifest lacks a library that holds no code.
            None => files::read(candidate, MAX_CODELESS_LIBRARY).is_ok_and(|bytes| {
                let has_id = build_id.is_empty() || bytes.windows(build_id.len()).any(|part| part == build_id);
                has_id && file.len.is_none_or(|len| len == bytes.len() as u64)
            }),
        };
        if replaced.iter().any(|(known, _)| known == path) || is_it(&path.into()) {
            continue;
        }
        let installed = [path.parent().map(Path::to_owned), OwnCode::path().and_then(|it| Some(it.parent()?.into()))];
        let kept = installed
            .into_iter()
            .flatten()
            .flat_map(|folder: PathBuf| folder.join(KEPT).read_dir())
            .flatten()
            .flatten();
        let found = kept.filter_map(|folder| folder.path().join(path.file_name()?).canonicalize().ok()).find(is_it);
        let why = "the program or a library has changed: a wave of format 1 needs the very Nemesia that saved it, which \
                   scripts/install keeps in lib/nemesia/kept; install that release here, and then this one again";
        replaced.push((path.into(), found.ok_or_else(|| damaged(path, why))?));
    }
    Ok(replaced)
}

/// Takes any text as the value of each setting. The first release must get only its own, with the same meaning.
#[cfg(any(test, fuzzing))]
pub fn exercise(value: &str) {
    for name in Settings::DEFINITIONS.iter().map(|setting| setting.name) {
        if let Some(passed) = variable((name.into(), value.into())) {
            assert!(SETTINGS.split(' ').any(|known| passed.0 == format!("NEMESIA_{known}")));
            assert_eq!(Settings::from_vars([passed]), Settings::from_vars([(name, value)]));
        }
    }
}

#[cfg(test)]
#[test]
fn the_first_release_gets_only_its_own_settings() {
    let passed = |name: &str, value: &str| variable((name.into(), value.into())).map(|(_, value)| value);
    assert_eq!(passed("NEMESIA_CKPT_KEEP", " 3 ").as_deref(), Some("3"));
    assert_eq!(passed("FI_PROVIDER", "tcp").as_deref(), Some("tcp"));
    assert_eq!([passed("NEMESIA_MATCHING", "own"), passed("NEMESIA_CKPT_KEEP", "many")], [None, None]);
    let (words, mut random) = (["1", "0", " ", ".", "s", "MiB", "shm", ",", "USR1", "/"], fastrand::Rng::with_seed(1));
    for _ in 0..300 {
        exercise(&String::from_iter((0..random.u8(..4)).filter_map(|_| random.choice(words))));
    }
}
