//! CRIU's table of the files that were open at the very instant of a dump, which the rank itself cannot know.

use std::fs::File;
use std::io::{Seek, SeekFrom};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use netmod::Result;
use prost::Message;

use crate::error::{OrCannot, damaged};
use crate::store::files;

const MAX_TABLE: usize = 64 << 20;
/// Two magic numbers open each of CRIU's tables.
const MAGIC_LEN: usize = 8;

/// The fields that we need of an entry in CRIU's `files.img`.
#[derive(Message)]
struct Entry {
    #[prost(message, optional, tag = "3")]
    regular: Option<Regular>,
    #[prost(message, optional, tag = "16")]
    socket: Option<UnixSocket>,
}

#[derive(Message)]
struct UnixSocket {
    #[prost(uint32, tag = "2")]
    inode: u32,
    #[prost(uint32, tag = "8")]
    peer: u32,
}

#[derive(Message)]
struct Regular {
    #[prost(uint32, tag = "2")]
    flags: u32,
    #[prost(uint64, tag = "3")]
    position: u64,
    #[prost(bytes = "vec", tag = "6")]
    path: Vec<u8>,
    #[prost(uint64, optional, tag = "8")]
    len: Option<u64>,
}

pub(super) struct FileTable(Vec<Entry>);

impl FileTable {
    pub fn of_image(folder: &Path) -> Result<Self> {
        let path = folder.join("files.img");
        Self::parse(&files::read(&path, MAX_TABLE)?).ok_or_else(|| damaged(&path, "not a table of files"))
    }

    fn parse(table: &[u8]) -> Option<Self> {
        let (mut rest, mut entries) = (table.get(MAGIC_LEN..)?, Vec::new());
        while let Some((len, tail)) = rest.split_first_chunk() {
            let (entry, tail) = tail.split_at_checked(u32::from_le_bytes(*len) as usize)?;
            entries.push(Entry::decode(entry).ok()?);
            rest = tail;
        }
        Some(Self(entries))
    }

    /// Whether `name` is a socket whose other end had closed. CRIU makes those itself, and hangs if it is given one.
    pub fn is_hung_up(&self, name: &str) -> bool {
        let mut sockets = self.0.iter().filter_map(|entry| entry.socket.as_ref());
        sockets.any(|socket| socket.peer == 0 && name == format!("socket:[{}]", socket.inode))
    }

    /// The files that the rank wrote further after it was saved, each open at its saved position, with CRIU's name.
    ///
    /// CRIU would refuse them for their length. Nothing is cut off: the rank writes over what it wrote the first time.
    pub fn grown(&self) -> Result<Vec<(String, File)>> {
        let mut grown = Vec::new();
        for saved in self.0.iter().filter_map(|entry| entry.regular.as_ref()) {
            let (flags, Ok(name)) = (saved.flags as i32, std::str::from_utf8(&saved.path)) else { continue };
            let (access, path) = (flags & libc::O_ACCMODE, Path::new(name));
            let has_grown =
                path.metadata().is_ok_and(|now| now.is_file() && saved.len.is_some_and(|len| now.len() > len));
            if has_grown && access != libc::O_RDONLY && flags & libc::O_APPEND == 0 {
                let flags = flags & !(libc::O_CREAT | libc::O_EXCL | libc::O_TRUNC);
                let file = File::options().read(access == libc::O_RDWR).write(true).custom_flags(flags).open(path);
                let mut file = file.or_cannot("open", path)?;
                file.seek(SeekFrom::Start(saved.position)).or_cannot("seek in", path)?;
                grown.push((name.trim_start_matches('/').to_owned(), file));
            }
        }
        Ok(grown)
    }
}

#[cfg(test)]
#[test]
fn a_damaged_table_is_refused_or_read_and_never_a_panic() {
    let entry = Entry { regular: None, socket: Some(UnixSocket { inode: 7, peer: 0 }) }.encode_to_vec();
    let table = [&[0; MAGIC_LEN][..], &(entry.len() as u32).to_le_bytes(), &entry].concat();
    assert!(FileTable::parse(&table).unwrap().is_hung_up("socket:[7]"));
    assert!(FileTable::parse(&table[..table.len() - 1]).is_none());
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..2000 {
        let mut damaged = table.clone();
        damaged[random.usize(..table.len())] = random.u8(..);
        assert!(FileTable::parse(&damaged).is_none_or(|read| read.0.len() <= 2));
    }
}
