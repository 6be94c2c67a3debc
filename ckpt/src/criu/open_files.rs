//! Files that the program wrote further after it was saved.
//!
//! CRIU refuses a file whose length has changed, unless it is open for appending. A rank that ran on before it died
//! has nearly always made its log longer, so such a file is opened here, at the saved position, and handed to CRIU.
//! Nothing is cut off: the rank writes over what it wrote the first time.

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

/// The files of the image in `folder` that have grown, each open and with CRIU's name for it.
pub(super) fn grown(folder: &Path) -> Result<Vec<(String, File)>> {
    let table = folder.join("files.img");
    let entries = parse(&files::read(&table, MAX_TABLE)?).ok_or_else(|| damaged(&table, "not a table of files"))?;
    let mut grown = Vec::new();
    for saved in entries {
        let (flags, Ok(name)) = (saved.flags as i32, std::str::from_utf8(&saved.path)) else { continue };
        let (access, path) = (flags & libc::O_ACCMODE, Path::new(name));
        let has_grown = path.metadata().is_ok_and(|now| now.is_file() && saved.len.is_some_and(|len| now.len() > len));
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

fn parse(table: &[u8]) -> Option<Vec<Regular>> {
    let (mut rest, mut entries) = (table.get(MAGIC_LEN..)?, Vec::new());
    while let Some((len, tail)) = rest.split_first_chunk() {
        let (entry, tail) = tail.split_at_checked(u32::from_le_bytes(*len) as usize)?;
        entries.extend(Entry::decode(entry).ok()?.regular);
        rest = tail;
    }
    Some(entries)
}
