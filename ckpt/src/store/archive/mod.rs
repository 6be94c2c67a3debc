//! An archive: named streams of bytes, cut into blocks, of which a later wave stores only the new ones.
//!
//! Blocks lie in packs, which never change once written. A wave gets the packs that it shares with the wave before as
//! hard links, so its folder is whole by itself. The index lists each stream's blocks by hash and place.

mod index;
mod reader;
#[cfg(test)]
mod tests;
mod writer;

use std::fs::File;
use std::io;
use std::ops::Range;

use rustix::fs::{SeekFrom, seek};
use rustix::io::Errno;

pub use index::Index;
pub(crate) use reader::Archive;
#[cfg(fuzzing)]
pub use reader::exercise;
pub(crate) use writer::{ArchiveWriter, StreamWriter};

/// The archive of a rank's image.
pub(crate) const IMAGE: &str = "image";
/// The archive of the job's files that a rank has saved.
pub(crate) const FILES: &str = "files";

/// The unit of change, in bytes.
pub(crate) const BLOCK: usize = 4096;
/// How much is read at once. It stays in the cache between being copied and being hashed.
pub(crate) const PIECE: usize = 64 * BLOCK;

fn hash_of(block: &[u8]) -> u128 {
    twox_hash::XxHash3_128::oneshot(block)
}

/// The first stretch of `file` within `range` that is no hole, widened to whole blocks.
pub(crate) fn next_data(file: &File, range: Range<u64>) -> io::Result<Option<Range<u64>>> {
    let start = match seek(file, SeekFrom::Data(range.start)) {
        Ok(start) if start < range.end => start,
        Ok(_) | Err(Errno::NXIO) => return Ok(None),
        Err(errno) => return Err(errno.into()),
    };
    let end = seek(file, SeekFrom::Hole(start))?.next_multiple_of(BLOCK as u64);
    Ok(Some((start - start % BLOCK as u64).max(range.start)..end.min(range.end)))
}
