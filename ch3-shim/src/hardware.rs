//! The parts of a host that a process is bound within, as Linux describes them, and splitting by them.

use std::fs;
use std::path::Path;

use crate::{Comm, Result};

const CPUS: &str = "/sys/devices/system/cpu";
/// Stands among the instances that ranks exchange for a process that spans several.
const SEVERAL: u32 = u32::MAX;

/// A kind of hardware resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resource {
    /// A host.
    Machine,
    /// A socket.
    Package,
    /// Cores with memory of their own.
    NumaNode,
    /// A data cache of this level.
    Cache(u8),
    /// A core.
    Core,
    /// A hardware thread.
    Thread,
}

/// Widest first. The first name is hwloc's, which the standard's examples use, and the others are MPICH's and Open MPI's.
const NAMES: [(Resource, &[&str]); 8] = [
    (Resource::Machine, &["hwloc://Machine", "mpi_shared_memory", "node", "host"]),
    (Resource::Package, &["hwloc://Package", "socket"]),
    (Resource::NumaNode, &["hwloc://NUMANode", "numa"]),
    (Resource::Cache(3), &["hwloc://L3Cache", "l3", "l3dcache", "l3ucache"]),
    (Resource::Cache(2), &["hwloc://L2Cache", "l2", "l2dcache", "l2ucache"]),
    (Resource::Cache(1), &["hwloc://L1Cache", "l1", "l1dcache", "l1ucache"]),
    (Resource::Core, &["hwloc://Core"]),
    (Resource::Thread, &["hwloc://PU", "hwthread"]),
];

fn without_provider(name: &str) -> &str {
    name.split_once("://").filter(|(provider, _)| provider.eq_ignore_ascii_case("hwloc")).map_or(name, |(_, name)| name)
}

/// The number that a file starts with, such as the first of a list of CPUs.
fn first_number(file: &Path) -> Option<u32> {
    fs::read_to_string(file).ok()?.split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok()
}

impl Resource {
    /// Each kind with its name, widest first.
    pub fn all() -> impl Iterator<Item = (Self, &'static str)> {
        NAMES.into_iter().map(|(resource, names)| (resource, names[0]))
    }

    /// The kind with this name, in any letter case, with or without `hwloc://`.
    pub fn named(name: &str) -> Option<Self> {
        let is_it = |known: &&str| without_provider(known).eq_ignore_ascii_case(without_provider(name));
        NAMES.into_iter().find(|(_, names)| names.iter().any(is_it)).map(|(resource, _)| resource)
    }

    /// A number for the instance that holds a CPU, unless the host has none.
    fn holding(self, cpus: &Path, cpu: usize) -> Option<u32> {
        let folder = cpus.join(format!("cpu{cpu}"));
        let entries = |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten();
        match self {
            Self::Machine => Some(0),
            Self::Package => first_number(&folder.join("topology/core_siblings_list")),
            Self::NumaNode => {
                let node = |entry: fs::DirEntry| entry.file_name().to_str()?.strip_prefix("node")?.parse().ok();
                // A kernel without NUMA has all memory in one node.
                entries(&folder).find_map(node).or(Some(0))
            }
            Self::Cache(level) => entries(&folder.join("cache")).map(|entry| entry.path()).find_map(|cache| {
                let holds_data = fs::read_to_string(cache.join("type")).ok()?.trim() != "Instruction";
                let is_it = holds_data && first_number(&cache.join("level"))? == u32::from(level);
                is_it.then(|| first_number(&cache.join("shared_cpu_list")))?
            }),
            Self::Core => first_number(&folder.join("topology/thread_siblings_list")),
            Self::Thread => Some(cpu as u32),
        }
    }
}

/// The CPUs on which a process may run.
pub struct Binding<'a> {
    described_in: &'a Path,
    cpus: Vec<usize>,
}

impl Binding<'static> {
    /// That of the calling thread, now.
    pub fn current() -> Self {
        let allowed = rustix::thread::sched_getaffinity(None).ok();
        let cpus = allowed.iter().flat_map(|set| (0..rustix::thread::CpuSet::MAX_CPU).filter(|&cpu| set.is_set(cpu)));
        Self { described_in: Path::new(CPUS), cpus: cpus.collect() }
    }
}

impl Binding<'_> {
    /// Whether the host has this kind.
    pub fn has(&self, resource: Resource) -> bool {
        self.within(resource).is_some() || self.instances(resource).any(|instance| instance.is_some())
    }

    /// The one instance of a kind that holds all the CPUs, if one does.
    pub fn within(&self, resource: Resource) -> Option<u32> {
        if resource == Resource::Machine {
            return Some(0);
        }
        let mut instances = self.instances(resource);
        let first = instances.next()?;
        first.filter(|_| instances.all(|instance| instance == first))
    }

    fn instances(&self, resource: Resource) -> impl Iterator<Item = Option<u32>> {
        self.cpus.iter().map(move |&cpu| resource.holding(self.described_in, cpu))
    }
}

impl Comm {
    /// One communicator for each instance of a resource, of the processes that are bound within it.
    pub fn split_by_resource(&self, resource: Resource, key: i32) -> Result<Option<Self>> {
        let instance = Binding::current().within(resource);
        match self.split_by_host(instance.is_some(), key)? {
            Some(host) if resource != Resource::Machine => host.split(instance, 0),
            host => Ok(host),
        }
    }

    /// Splits by the widest resource that parts the members, and gives its name too.
    pub fn split_by_hardware(&self, key: i32) -> Result<Option<(Self, &'static str)>> {
        let Some(host) = self.split_by_host(true, key)? else { return Ok(None) };
        if host.size() < self.size() || host.peers().size() < self.peers().size() {
            return Ok(Some((host, NAMES[0].1[0])));
        }
        if host.remote.is_some() {
            return Ok(None);
        }
        let binding = Binding::current();
        let mine = NAMES.map(|(resource, _)| binding.within(resource).unwrap_or(SEVERAL));
        let all = host.allgather(&mine)?;
        let Some(level) = (0..NAMES.len()).find(|&level| all.iter().any(|theirs| theirs[level] != mine[level])) else {
            return Ok(None);
        };
        let part = host.split(Some(mine[level]).filter(|&instance| instance != SEVERAL), 0)?;
        Ok(part.map(|part| (part, NAMES[level].1[0])))
    }
}

/// Takes arbitrary bytes, parted at each NUL, as the files in `root` that describe two CPUs. What holds both of them
/// must hold each.
#[cfg(any(test, fuzzing))]
pub fn exercise(bytes: &[u8], root: &Path) {
    let mut texts = bytes.split(|&byte| byte == 0).cycle();
    let files =
        "topology/core_siblings_list topology/thread_siblings_list cache/0/type cache/0/level cache/0/shared_cpu_list";
    for file in files.split(' ').flat_map(|file| ["cpu0", "cpu1"].map(|cpu| root.join(cpu).join(file))) {
        fs::create_dir_all(file.parent().unwrap()).and_then(|()| fs::write(&file, texts.next().unwrap())).unwrap();
    }
    for (resource, _) in NAMES {
        let within = |cpus: &[usize]| Binding { described_in: root, cpus: cpus.into() }.within(resource);
        assert_eq!(within(&[0, 1]), within(&[0]).filter(|&first| within(&[1]) == Some(first)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Two sockets, each a NUMA node with one L3 cache and two cores of two threads. Threads n and n + 4 share a core.
    fn describe_two_sockets(root: &Path) {
        for cpu in 0..8 {
            let (core, socket) = (cpu % 4, cpu % 4 / 2);
            let threads = format!("{core},{}\n", core + 4);
            let package = format!("{}-{},{}-{}\n", 2 * socket, 2 * socket + 1, 2 * socket + 4, 2 * socket + 5);
            let write = |file: &str, text: &str| {
                let file = root.join(format!("cpu{cpu}/{file}"));
                fs::create_dir_all(file.parent().unwrap()).unwrap();
                fs::write(file, text).unwrap();
            };
            write("topology/core_siblings_list", &package);
            write("topology/thread_siblings_list", &threads);
            write(&format!("node{socket}/cpulist"), &package);
            let caches =
                [("1\n", "Instruction\n", &package), ("1\n", "Data\n", &threads), ("3\n", "Unified\n", &package)];
            for (index, (level, kind, shared)) in caches.into_iter().enumerate() {
                write(&format!("cache/index{index}/level"), level);
                write(&format!("cache/index{index}/type"), kind);
                write(&format!("cache/index{index}/shared_cpu_list"), shared);
            }
        }
    }

    #[test]
    fn a_process_is_within_the_instances_that_hold_all_its_cpus() {
        let root = tempfile::tempdir().unwrap();
        describe_two_sockets(root.path());
        let binding = |cpus: &[usize]| Binding { described_in: root.path(), cpus: cpus.to_vec() };
        let within = |cpus: &[usize]| NAMES.map(|(resource, _)| binding(cpus).within(resource).map_or(-1, i64::from));
        assert_eq!(within(&[7]), [0, 2, 1, 2, -1, 3, 3, 7]);
        assert_eq!(within(&[1, 5]), [0, 0, 0, 0, -1, 1, 1, -1]);
        assert_eq!(within(&[2, 3]), [0, 2, 1, 2, -1, -1, -1, -1]);
        assert_eq!(within(&[1, 2]), [0, -1, -1, -1, -1, -1, -1, -1]);
        assert!(binding(&[1, 2]).has(Resource::Core) && !binding(&[1, 2]).has(Resource::Cache(2)));
    }

    #[test]
    fn whatever_the_files_say_two_cpus_share_only_what_holds_each() {
        let (root, mut random) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(1));
        let texts: [&[u8]; 7] = [b"1\n", b"1-3,8\n", b"2\n", b"Instruction\n", b"4294967296", b"\xff", b""];
        for _ in 0..100 {
            exercise(&Vec::from_iter((0..10).filter_map(|_| random.choice(texts))).join(&0), root.path());
        }
    }

    #[test]
    fn names_are_taken_in_any_case_and_with_or_without_their_provider() {
        for name in ["hwloc://NUMANode", "HWLOC://numanode", "NUMANode", "numa"] {
            assert_eq!(Resource::named(name), Some(Resource::NumaNode));
        }
        assert_eq!([Resource::named("other://Core"), Resource::named("")], [None, None]);
    }
}
