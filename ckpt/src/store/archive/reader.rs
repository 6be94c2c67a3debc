//! Reading an archive. Each block is compared with its hash as it is read.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use netmod::Result;

use super::index::{Entry, Index, Stream};
use super::{BLOCK, PIECE, hash_of, next_data};
use crate::error::{OrCannot, damaged};
use crate::store::files;

/// How many packs are kept open.
const OPEN_PACKS: usize = 64;

pub(crate) struct Archive {
    folder: PathBuf,
    index: Index,
}

/// A stretch of a stream: one run of zeros, or up to [`PIECE`] bytes of stored blocks.
struct Stretch<'a> {
    offset: u64,
    len: u64,
    entries: &'a [Entry],
}

impl Stretch<'_> {
    fn is_zeros(&self) -> bool {
        matches!(self.entries, [Entry::Zeros { .. }])
    }
}

/// Cuts a stream where its blocks do not follow each other in one pack.
fn stretches(stream: &Stream) -> impl Iterator<Item = Stretch<'_>> {
    let follows = |first: &Entry, second: &Entry| match (*first, *second) {
        (Entry::Stored { pack, slot, .. }, Entry::Stored { pack: next_pack, slot: next_slot, .. }) => {
            pack == next_pack && slot.checked_add(1) == Some(next_slot)
        }
        _ => false,
    };
    let mut end = 0;
    stream.entries.chunk_by(follows).flat_map(|run| run.chunks(PIECE / BLOCK)).map(move |entries| {
        let offset = end;
        end = stream.bytes.min(offset + entries.iter().map(|entry| entry.blocks()).sum::<u64>() * BLOCK as u64);
        Stretch { offset, len: end - offset, entries }
    })
}

/// Reads stretches from the packs.
struct Packs<'a> {
    archive: &'a Archive,
    open: Vec<(u32, File)>,
    piece: Vec<u8>,
}

impl Packs<'_> {
    fn read(&mut self, stretch: &Stretch) -> Result<&[u8]> {
        let Entry::Stored { pack, slot, .. } = stretch.entries[0] else { return Ok(&[]) };
        let path = || self.archive.folder.join(&self.archive.index.packs[pack as usize].path);
        let place = match self.open.iter().position(|(number, _)| *number == pack) {
            Some(place) => place,
            None => {
                self.open.drain(..usize::from(self.open.len() == OPEN_PACKS));
                self.open.push((pack, files::open(&path())?));
                self.open.len() - 1
            }
        };
        self.piece.resize(stretch.entries.len() * BLOCK, 0);
        let read = self.open[place].1.read_exact_at(&mut self.piece, u64::from(slot) * BLOCK as u64);
        if read.is_err() {
            read.or_cannot("read", &path())?;
        }
        match agrees(stretch.entries, &self.piece) {
            true => Ok(&self.piece[..stretch.len as usize]),
            false => Err(damaged(&path(), "the file was altered: a block's hash does not match")),
        }
    }
}

fn agrees(entries: &[Entry], blocks: &[u8]) -> bool {
    let mut pairs = entries.iter().zip(blocks.chunks(BLOCK));
    pairs.all(|(entry, block)| matches!(entry, Entry::Stored { hash, .. } if *hash == hash_of(block)))
}

impl Archive {
    pub fn open(folder: &Path, name: &str) -> Result<Self> {
        Ok(Self { folder: folder.into(), index: Index::read(folder, name)? })
    }

    /// The name and length of each stream.
    pub fn streams(&self) -> impl Iterator<Item = (&str, u64)> {
        self.index.streams.iter().map(|(name, stream)| (&name[..], stream.bytes))
    }

    fn stream(&self, name: &str) -> Result<&Stream> {
        self.index.streams.get(name).ok_or_else(|| damaged(&self.folder, format_args!("it holds no {name}")))
    }

    pub fn len_of(&self, name: &str) -> Result<u64> {
        Ok(self.stream(name)?.bytes)
    }

    /// A name that only streams with the same contents share.
    pub fn digest_of(&self, name: &str) -> Result<String> {
        let (stream, mut hasher) = (self.stream(name)?, twox_hash::XxHash3_128::new());
        for entry in &stream.entries {
            hasher.write(&match *entry {
                Entry::Stored { hash, .. } => hash.to_le_bytes(),
                Entry::Zeros { blocks } => u128::from(blocks).to_le_bytes(),
            });
        }
        hasher.write(&stream.bytes.to_le_bytes());
        Ok(format!("{:032x}", hasher.finish_128()))
    }

    fn packs(&self) -> Packs<'_> {
        Packs { archive: self, open: Vec::new(), piece: Vec::new() }
    }

    /// Fills each buffer from its offset in a stream. The buffers are in order, and do not overlap.
    pub fn read_at(&self, name: &str, mut buffers: &mut [(u64, &mut [u8])]) -> Result<()> {
        let (stream, mut packs) = (self.stream(name)?, self.packs());
        let end_of = |(offset, buffer): &(u64, &mut [u8])| offset.saturating_add(buffer.len() as u64);
        if buffers.iter().any(|buffer| end_of(buffer) > stream.bytes) {
            return Err(damaged(&self.folder, format_args!("{name} is cut short")));
        }
        for stretch in stretches(stream) {
            let (start, end) = (stretch.offset, stretch.offset + stretch.len);
            while buffers.first().is_some_and(|first| end_of(first) <= start) {
                buffers = &mut buffers[1..];
            }
            if buffers.first().is_none_or(|(offset, _)| *offset >= end) {
                continue;
            }
            let bytes = packs.read(&stretch)?;
            for (offset, buffer) in buffers.iter_mut().take_while(|(offset, _)| *offset < end) {
                let from = start.max(*offset);
                let len = end.min(*offset + buffer.len() as u64).saturating_sub(from) as usize;
                match buffer.get_mut((from - *offset) as usize..).map(|rest| &mut rest[..len]) {
                    Some(part) if stretch.is_zeros() => part.fill(0),
                    Some(part) => part.copy_from_slice(&bytes[(from - start) as usize..][..len]),
                    None => {}
                }
            }
        }
        Ok(())
    }

    /// Whether the file `path` holds just what the stream does.
    pub fn equals(&self, name: &str, path: &Path) -> Result<bool> {
        let (stream, file) = (self.stream(name)?, files::open(path)?);
        if file.metadata().or_cannot("read", path)?.len() != stream.bytes {
            return Ok(false);
        }
        for stretch in stretches(stream) {
            if !holds(&file, &stretch).or_cannot("read", path)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Makes `file`, which is `path` and is open for reading too, hold the stream. Only what differs is written.
    pub fn write_over(&self, name: &str, file: &File, path: &Path) -> Result<()> {
        let (stream, mut packs) = (self.stream(name)?, self.packs());
        let old_len = file.metadata().or_cannot("read", path)?.len();
        file.set_len(stream.bytes).or_cannot("write", path)?;
        for stretch in stretches(stream) {
            let is_old = stretch.offset < old_len;
            if is_old && holds(file, &stretch).or_cannot("read", path)? {
                continue;
            }
            if !stretch.is_zeros() {
                file.write_all_at(packs.read(&stretch)?, stretch.offset).or_cannot("write", path)?;
            } else if is_old {
                let clear = |offset, piece: &mut [u8]| {
                    piece.fill(0);
                    file.write_all_at(piece, offset).map(|()| true)
                };
                all_data(file, &stretch, clear).or_cannot("write", path)?;
            }
        }
        Ok(())
    }
}

fn holds(file: &File, stretch: &Stretch) -> std::io::Result<bool> {
    if stretch.is_zeros() {
        return all_data(file, stretch, |_, piece| Ok(piece.iter().fold(0, |bits, byte| bits | byte) == 0));
    }
    let mut blocks = vec![0; stretch.entries.len() * BLOCK];
    file.read_exact_at(&mut blocks[..stretch.len as usize], stretch.offset)?;
    Ok(agrees(stretch.entries, &blocks))
}

/// Whether `accepts` is true of each piece of `file` within `stretch` that is no hole.
fn all_data(
    file: &File,
    stretch: &Stretch,
    mut accepts: impl FnMut(u64, &mut [u8]) -> std::io::Result<bool>,
) -> std::io::Result<bool> {
    let (mut rest, mut piece) = (stretch.offset..stretch.offset + stretch.len, Vec::new());
    while let Some(data) = next_data(file, rest.clone())? {
        for offset in data.clone().step_by(PIECE) {
            piece.resize((data.end - offset).min(PIECE as u64) as usize, 0);
            file.read_exact_at(&mut piece, offset)?;
            if !accepts(offset, &mut piece)? {
                return Ok(false);
            }
        }
        rest.start = data.end;
    }
    Ok(true)
}

/// Takes arbitrary bytes as an index, and reads its streams from packs that are missing.
#[cfg(fuzzing)]
pub fn exercise(bytes: &[u8]) {
    let Ok(index) = Index::parse(bytes) else { return };
    let archive = Archive { folder: "/dev/null/nowhere".into(), index };
    for (name, len) in archive.streams() {
        let mut middle = [1; 2 * BLOCK];
        let is_read = archive.read_at(name, &mut [(len / 2, &mut middle)]).is_ok();
        assert!(archive.digest_of(name).is_ok() && (!is_read || !middle.contains(&1)));
    }
}
