//! A waiting thread's stack, in a form that means something outside its process: offsets into files.
//!
//! The rank reads no symbols. The command does, so that no job carries the code or the memory for that.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;

use netmod_launch::maps::{DELETED, Mapping};
use serde::{Deserialize, Serialize};

/// The most frames of one stack that a rank reports.
pub const MAX_FRAMES: u16 = 1024;

/// The return addresses of one thread, innermost first.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Trace {
    /// The files that they lie in.
    pub objects: Vec<Object>,
    /// Each is an index into `objects` with an offset into that file, or else an address in no file.
    pub returns: Vec<(Option<usize>, u64)>,
}

/// A program or a library, as a rank has it in memory.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
pub struct Object {
    /// Where it was loaded from. Another file may be there by now, or on the command's host.
    pub path: String,
    /// The [`digest`](Self::digest_of) of its start, which tells the two apart.
    pub digest: Option<u64>,
}

impl Object {
    /// How much of a file its digest covers: the ELF headers, with every segment's size, and the build id.
    pub const START: usize = 4096;

    /// A hash on which a rank and a command agree, whichever compilers built them.
    pub fn digest_of(start: &[u8; Self::START]) -> u64 {
        netmod_launch::job::digest(start)
    }
}

impl Trace {
    /// Places return addresses of this process.
    pub(super) fn of_own(addresses: &[usize]) -> Self {
        let (maps, memory) = (fs::read("/proc/self/maps").unwrap_or_default(), File::open("/proc/self/mem"));
        Self::place(addresses, &String::from_utf8_lossy(&maps), |address| {
            let mut start = [0; Object::START];
            memory.as_ref().ok()?.read_exact_at(&mut start, address).ok()?;
            Some(Object::digest_of(&start))
        })
    }

    fn place(addresses: &[usize], maps: &str, digest_at: impl Fn(u64) -> Option<u64>) -> Self {
        let mappings = Vec::from_iter(Mapping::all(maps).filter(|mapping| mapping.name.starts_with('/')));
        let mut paths = Vec::new();
        let place = |&address: &usize| {
            let address = address as u64;
            let below = mappings.partition_point(|mapping| mapping.addresses.end <= address);
            let Some(mapping) = mappings.get(below).filter(|mapping| mapping.addresses.contains(&address)) else {
                return (None, address);
            };
            let index = paths.iter().position(|&path| path == mapping.name).unwrap_or_else(|| {
                paths.push(mapping.name);
                paths.len() - 1
            });
            (Some(index), mapping.offset.wrapping_add(address - mapping.addresses.start))
        };
        let returns = addresses.iter().map(place).collect();
        let object = |path: &str| {
            let start = mappings.iter().find(|mapping| mapping.name == path && mapping.offset == 0);
            let digest = start.and_then(|mapping| digest_at(mapping.addresses.start));
            Object { path: path.strip_suffix(DELETED).unwrap_or(path).into(), digest }
        };
        Self { objects: paths.into_iter().map(object).collect(), returns }
    }

    /// Whatever a map of memory says, each address becomes a frame, in a file that the trace lists or in none.
    #[cfg(any(test, fuzzing))]
    pub fn exercise_maps(maps: &[u8]) {
        let addresses = [0, 0x10, 0x1000, usize::MAX];
        let Self { objects, returns } = Self::place(&addresses, &String::from_utf8_lossy(maps), Some);
        assert!(returns.len() == addresses.len() && returns.iter().filter_map(|it| it.0).all(|it| it < objects.len()));
    }

    /// Whether it has no frame.
    pub fn is_empty(&self) -> bool {
        self.returns.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_map_places_every_address() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut line = || {
            let [start, end, offset] = [0; 3].map(|_| random.u64(..) >> random.u32(..64));
            format!("{start:x}-{end:x} r-xp {offset:x} 0:1 7 {}\n", ["/a", "/b", "", "[heap]"][random.usize(..4)])
        };
        (0..2000).for_each(|lines| Trace::exercise_maps(String::from_iter((0..lines % 6).map(|_| line())).as_bytes()));
    }

    #[test]
    fn an_address_becomes_an_offset_into_its_file() {
        let maps = "1000-2000 r--p 00000000 fe:00 7      /my work/app (deleted)\n\
                    5000-7000 r-xp 00001000 fe:00 7      /my work/app (deleted)\n\
                    8000-9000 rwxp 00000000 00:00 0 \n\
                    a000-b000 r-xp 00000000 00:00 0      [vdso]\n";
        let trace = Trace::place(&[0x6010, 0x8004, 0x5000, 0x7000], maps, Some);
        assert_eq!(trace.objects, [Object { path: "/my work/app".into(), digest: Some(0x1000) }]);
        assert_eq!(trace.returns, [(Some(0), 0x2010), (None, 0x8004), (Some(0), 0x1000), (None, 0x7000)]);
    }
}
