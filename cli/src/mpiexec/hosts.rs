//! Where a job is meant to run: the hosts on its command line, and the allocation of a scheduler.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// A longer file of hosts is left to another launcher.
const MAX_FILE: u64 = 1 << 20;

/// Hosts by name, each with its number of slots. A name may repeat.
#[derive(Debug, Default, PartialEq)]
pub struct Hosts(Vec<(String, u32)>);

impl Hosts {
    /// Adds `a:4,b`.
    pub fn add_list(&mut self, list: &str) {
        list.split(',').for_each(|entry| self.add_line(entry));
    }

    pub fn add_file(&mut self, path: &Path) -> io::Result<()> {
        let text = io::read_to_string(File::open(path)?.take(MAX_FILE))?;
        if text.len() as u64 == MAX_FILE {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        text.trim_start_matches('\u{feff}').split(['\n', '\r']).for_each(|line| self.add_line(line));
        Ok(())
    }

    /// Adds Hydra's `a:4`, Open MPI's `a slots=4` or Grid Engine's `a 4 queue`.
    fn add_line(&mut self, line: &str) {
        let line = line.split('#').next().unwrap_or_default();
        let mut words = line.split([':', '=', ' ', '\t', '\r']).filter(|word| !word.is_empty());
        if let Some(name) = words.next() {
            self.0.push((name.into(), words.find_map(|word| word.parse().ok()).unwrap_or(1)));
        }
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(name, _)| name.as_str())
    }

    /// Each name as often as it has slots.
    pub fn by_slot(&self) -> impl Iterator<Item = &str> + Clone {
        self.0.iter().flat_map(|(name, slots)| std::iter::repeat_n(name.as_str(), *slots as usize))
    }

    pub fn slots(&self) -> Option<u32> {
        self.0.iter().map(|&(_, slots)| slots).reduce(u32::saturating_add).filter(|&slots| slots > 0)
    }

    /// True of no hosts too. Two names count as two hosts even if both are ours, as they do for Hydra.
    pub fn are_this_host(&self) -> bool {
        let Some(first) = self.names().next() else { return true };
        let first = &*first.to_lowercase();
        let ours = rustix::system::uname().nodename().to_string_lossy().to_lowercase();
        let shortens = |long: &str, short: &str| long.split('.').next() == Some(short);
        let is_ours =
            [&ours, "localhost", "127.0.0.1"].contains(&first) || shortens(&ours, first) || shortens(first, &ours);
        is_ours && self.names().all(|name| name.eq_ignore_ascii_case(first))
    }
}

/// The nodes that a scheduler has given to the job that this process is part of.
#[derive(Debug, PartialEq)]
pub struct Allocation {
    pub is_slurm: bool,
    /// It has one node, and this process runs there.
    pub is_this_host: bool,
    pub slots: Option<u32>,
}

impl Allocation {
    pub fn from_env() -> Option<Self> {
        Self::read(|name| std::env::var(name).ok().filter(|value| !value.trim().is_empty()))
    }

    fn read(variable: impl Fn(&str) -> Option<String>) -> Option<Self> {
        if variable("SLURM_JOB_ID").is_some() {
            let nodes = variable("SLURM_JOB_NUM_NODES").or_else(|| variable("SLURM_NNODES"));
            let has_one_node = nodes.is_none_or(|nodes| nodes == "1") && variable("SLURM_HET_SIZE").is_none();
            // The shell of `salloc` stays on the login node, where slurmd has not set its name.
            let is_this_host = has_one_node && variable("SLURMD_NODENAME").is_some();
            let slots = variable("SLURM_NTASKS").or_else(|| variable("SLURM_TASKS_PER_NODE"));
            return Some(Self { is_slurm: true, is_this_host, slots: slots.and_then(|slots| slots.parse().ok()) });
        }
        let mut hosts = Hosts::default();
        if let Some(list) = variable("LSB_MCPU_HOSTS") {
            list.split_whitespace().collect::<Vec<_>>().chunks(2).for_each(|pair| hosts.add_line(&pair.join(" ")));
        } else {
            let file =
                ["PBS_NODEFILE", "PE_HOSTFILE", "LOADL_HOSTFILE", "COBALT_NODEFILE"].into_iter().find_map(variable)?;
            // Without the file, as in a container, nothing says that there are other nodes.
            hosts.add_file(file.as_ref()).ok()?;
        }
        Some(Self { is_slurm: false, is_this_host: hosts.are_this_host(), slots: hosts.slots() })
    }
}

/// The count for `node` in Slurm's list, such as `4(x2),3`.
pub fn tasks_on(counts: &str, node: usize) -> Option<String> {
    let runs = counts.split(',').map(|run| run.trim_end_matches(')').split_once("(x").unwrap_or((run, "1")));
    runs.flat_map(|(count, nodes)| std::iter::repeat_n(count, nodes.parse().unwrap_or(1))).nth(node).map(String::from)
}

/// Takes arbitrary text as a list of hosts, and as what schedulers say of an allocation.
#[cfg(any(test, fuzzing))]
pub fn exercise(text: &str) {
    let mut hosts = Hosts::default();
    hosts.add_list(text);
    let slots = hosts.slots().unwrap_or(0).min(1000) as usize;
    assert!(hosts.by_slot().take(1000).count() == slots && hosts.names().all(|name| !name.is_empty()));
    for scheduler in ["SLURM", "LSB"] {
        assert!(Allocation::read(|name| name.starts_with(scheduler).then(|| text.into())).is_some());
    }
    assert!(tasks_on(text, 3).is_none_or(|count| text.contains(&count)));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_node_has_the_count_of_its_run() {
        let counts = [0, 1, 2, 3].map(|node| tasks_on("4(x2),3", node));
        assert_eq!(counts.each_ref().map(Option::as_deref), [Some("4"), Some("4"), Some("3"), None]);
    }

    #[test]
    fn a_host_is_read_in_each_launchers_form() {
        for line in
            ["localhost:4", " LocalHost slots=4 max_slots=8\r", "localhost 4 all.q UNDEFINED", "localhost:4 # 5"]
        {
            let mut hosts = Hosts::default();
            hosts.add_line(line);
            assert!(hosts.are_this_host() && hosts.slots() == Some(4), "{line}");
        }
    }

    #[test]
    fn any_list_has_as_many_slots_as_it_names() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            exercise(&String::from_iter((0..12).map(|_| char::from(*random.choice(b"x\xe9:=# ,\r03()").unwrap()))));
        }
    }

    #[test]
    fn two_names_or_a_strangers_are_not_this_host() {
        for list in ["127.0.0.1:2,localhost:2", "elsewhere.invalid"] {
            let mut hosts = Hosts::default();
            hosts.add_list(list);
            assert!(!hosts.are_this_host(), "{list}");
        }
    }

    #[test]
    fn an_allocation_is_this_host_only_if_it_has_no_other_node() {
        let read = |line: &str| {
            let value =
                |name: &str| line.split(',').find_map(|pair| Some(pair.strip_prefix(name)?.strip_prefix('=')?.into()));
            Allocation::read(value).map(|allocation| (allocation.is_this_host, allocation.slots))
        };
        assert_eq!(
            read("SLURM_JOB_ID=1,SLURM_JOB_NUM_NODES=1,SLURMD_NODENAME=a,SLURM_NTASKS=3"),
            Some((true, Some(3)))
        );
        assert_eq!(read("SLURM_JOB_ID=1,SLURM_JOB_NUM_NODES=2,SLURMD_NODENAME=a"), Some((false, None)));
        assert_eq!(read("SLURM_JOB_ID=1,SLURM_JOB_NUM_NODES=1"), Some((false, None)));
        assert_eq!(read("LSB_MCPU_HOSTS=localhost 4 b 2"), Some((false, Some(6))));
        assert_eq!(read("LSB_MCPU_HOSTS=localhost 4"), Some((true, Some(4))));
        assert_eq!(read("HOME=/"), None);
    }
}
