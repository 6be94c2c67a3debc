//! A process's mappings, as `/proc/PID/maps` lists them. The kernel bounds their number by `vm.max_map_count`.
#![forbid(unsafe_code)]

use std::ops::Range;

/// How the kernel marks the path of a file that has since been removed or replaced.
pub const DELETED: &str = " (deleted)";

/// One line of the list.
#[derive(Debug, PartialEq)]
pub struct Mapping<'a> {
    /// Where it lies in memory.
    pub addresses: Range<u64>,
    /// Such as `r-xp`.
    pub permissions: &'a str,
    /// Where it begins in its file.
    pub offset: u64,
    /// Its file's device and inode, if it has a file.
    pub file: Option<(u64, u64)>,
    /// Its file's path, or a name such as `[heap]`, or nothing.
    pub name: &'a str,
}

impl<'a> Mapping<'a> {
    /// The mappings that the text of a list has.
    pub fn all(maps: &'a str) -> impl Iterator<Item = Self> {
        maps.lines().filter_map(Self::parse)
    }

    fn parse(line: &'a str) -> Option<Self> {
        let number = |digits| u64::from_str_radix(digits, 16).ok();
        let pair = |(first, second)| number(first).zip(number(second));
        let mut fields = line.splitn(6, ' ');
        let (start, end) = fields.next()?.split_once('-').and_then(pair)?;
        let (permissions, offset) = (fields.next()?, number(fields.next()?)?);
        let (major, minor) = fields.next()?.split_once(':').and_then(pair)?;
        let (device, inode) = (rustix::fs::makedev(major as u32, minor as u32), fields.next()?.parse().ok()?);
        let name = fields.next().unwrap_or_default().trim_start();
        Some(Self { addresses: start..end, permissions, offset, file: (inode != 0).then_some((device, inode)), name })
    }
}

#[cfg(test)]
#[test]
fn a_line_gives_its_fields() {
    let maps = "5000-7000 r-xp 00001000 fe:01 7      /my work/app (deleted)\n8000-9000 rw-p 00000000 00:00 0 \nodd\n";
    let (file, name) = (Some((0xfe01, 7)), "/my work/app (deleted)");
    let code = Mapping { addresses: 0x5000..0x7000, permissions: "r-xp", offset: 0x1000, file, name };
    let data = Mapping { addresses: 0x8000..0x9000, permissions: "rw-p", offset: 0, file: None, name: "" };
    assert_eq!(Vec::from_iter(Mapping::all(maps)), [code, data]);
}
