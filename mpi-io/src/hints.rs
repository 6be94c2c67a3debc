//! The hints that have an effect. One whose value makes no sense is ignored, as are all others.

#![forbid(unsafe_code)]

use ch3_shim::Info;

use crate::pieces::MAX_WINDOW;

/// The hints that can change while a file is open.
pub const KEYS: [&str; 8] = [
    "cb_buffer_size",
    "cb_config_list",
    "cb_nodes",
    "collective_buffering",
    "romio_cb_read",
    "romio_cb_write",
    "romio_ds_read",
    "striping_unit",
];
const AGGREGATORS_PER_HOST: usize = 4;

/// Whether a way of reading or writing is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Choice {
    Automatic,
    Enable,
    Disable,
}

const CHOICES: [(Choice, &str); 3] =
    [(Choice::Automatic, "automatic"), (Choice::Enable, "enable"), (Choice::Disable, "disable")];

impl Choice {
    /// Whether it is used, given whether it pays.
    pub fn decide(self, pays: impl FnOnce() -> bool) -> bool {
        self == Self::Enable || self == Self::Automatic && pays()
    }

    fn name(self) -> &'static str {
        CHOICES[self as usize].1
    }
}

/// What accesses cost on a kind of file system.
#[derive(Clone, Copy, Debug)]
pub struct Costs {
    /// The default size of a window.
    window: usize,
    /// One more access costs about as much as reading this many more bytes.
    pub access: usize,
    /// Pieces from this length on gain nothing from being gathered.
    pub large: usize,
    /// Whether each access crosses a network.
    pub is_remote: bool,
}

impl Costs {
    /// A window stays in the core's cache between being filled and being written.
    pub const LOCAL: Self = Self { window: 512 << 10, access: 2 << 10, large: 8 << 10, is_remote: false };
    pub const REMOTE: Self = Self { window: 4 << 20, access: 256 << 10, large: 1 << 20, is_remote: true };
}

/// The same at every rank.
#[derive(Clone, Debug)]
pub struct Hints {
    pub costs: Costs,
    pub gather_reads: Choice,
    pub gather_writes: Choice,
    pub sieve_reads: Choice,
    buffer: Option<usize>,
    block: usize,
    stripe: Option<usize>,
    /// Each rank, after its place among those of its host. Sorted, they take the hosts in turn.
    candidates: Vec<(usize, u32)>,
    aggregators: usize,
}

impl Hints {
    /// The defaults for ranks on these hosts, and a file system that likes writes of `block` bytes.
    pub fn new(hosts: impl Iterator<Item = u32>, costs: Costs, block: usize) -> Self {
        let mut seen = std::collections::HashMap::new();
        let mut place_on = |host| *seen.entry(host).and_modify(|place| *place += 1).or_insert(0);
        let mut candidates: Vec<(usize, u32)> = hosts.map(&mut place_on).zip(0..).collect();
        candidates.sort_unstable();
        let aggregators = candidates.partition_point(|&(place, _)| place < AGGREGATORS_PER_HOST);
        let [gather_reads, gather_writes, sieve_reads] = [Choice::Automatic; 3];
        Self {
            costs,
            gather_reads,
            gather_writes,
            sieve_reads,
            buffer: None,
            block,
            stripe: None,
            candidates,
            aggregators,
        }
    }

    /// Takes on what `info` says.
    pub fn update(&mut self, info: &Info) {
        let size = |key| Some(info.text(key)?.parse::<bytesize::ByteSize>().ok()?.0 as usize).filter(|&size| size > 0);
        let choice = |key| {
            let text = info.text(key)?;
            CHOICES.iter().find(|(_, name)| text.eq_ignore_ascii_case(name)).map(|&(choice, _)| choice)
        };
        let count = |text: &str| text.trim().parse::<usize>().ok().filter(|&count| count > 0);
        self.buffer = size("cb_buffer_size").or(self.buffer);
        self.stripe = size("striping_unit").filter(|&stripe| stripe <= MAX_WINDOW).or(self.stripe);
        let both = info.flag("collective_buffering").map(|on| if on { Choice::Automatic } else { Choice::Disable });
        self.gather_reads = choice("romio_cb_read").or(both).unwrap_or(self.gather_reads);
        self.gather_writes = choice("romio_cb_write").or(both).unwrap_or(self.gather_writes);
        self.sieve_reads = choice("romio_ds_read").unwrap_or(self.sieve_reads);
        let per_host = info.text("cb_config_list").and_then(|list| list.strip_prefix("*:"));
        let per_host = per_host.and_then(|text| if text.trim() == "*" { Some(usize::MAX) } else { count(text) });
        let by_host = per_host.map(|most| self.candidates.partition_point(|&(place, _)| place < most));
        let asked = info.text("cb_nodes").and_then(count).into_iter().chain(by_host).min();
        self.aggregators = asked.unwrap_or(self.aggregators).min(self.candidates.len());
    }

    /// The bytes of the file that an aggregator handles at a time: whole stripes, unless the buffer holds none.
    pub fn window(&self) -> usize {
        let unit = self.stripe.unwrap_or(self.block);
        let buffer = self.buffer.unwrap_or(self.costs.window.max(unit)).min(MAX_WINDOW);
        if buffer < unit { buffer } else { buffer - buffer % unit }
    }

    /// The most bytes that an independent read takes at a time, gaps included. Every rank may need that many.
    pub fn sieve(&self) -> usize {
        self.window().min(self.costs.window)
    }

    /// The ranks that gather pieces.
    pub fn aggregators(&self) -> Vec<u32> {
        self.candidates[..self.aggregators].iter().map(|&(_, rank)| rank).collect()
    }

    /// The values in use.
    pub fn describe(&self) -> Vec<(&'static str, String)> {
        let gathers = [self.gather_reads, self.gather_writes] != [Choice::Disable; 2];
        let mut values = vec![
            ("cb_buffer_size", self.window().to_string()),
            ("cb_nodes", self.aggregators.to_string()),
            ("collective_buffering", gathers.to_string()),
            ("romio_cb_read", self.gather_reads.name().into()),
            ("romio_cb_write", self.gather_writes.name().into()),
            ("romio_ds_read", self.sieve_reads.name().into()),
            ("romio_ds_write", Choice::Disable.name().into()),
        ];
        let per_host = self.candidates[..self.aggregators].last().map_or(0, |&(place, _)| place + 1);
        values.push(("cb_config_list", format!("*:{per_host}")));
        values.extend(self.stripe.map(|stripe| ("striping_unit", stripe.to_string())));
        values
    }
}

/// The permissions of a new file, before the umask. Its owner may always read and write it, as the other ranks must.
pub fn permissions(info: &Info) -> Option<u32> {
    let given = info.text("file_perm").and_then(|text| u32::from_str_radix(text, 8).ok());
    given.filter(|&bits| bits <= 0o777).map(|bits| bits | 0o600)
}

/// Takes each line of arbitrary bytes as the value of the next hint.
#[cfg(any(test, fuzzing))]
pub fn exercise(bytes: &[u8]) {
    let (mut hints, mut info) = (Hints::new([7, 7, 3].into_iter(), Costs::REMOTE, 1 << 20), Info::new());
    for (key, value) in KEYS.iter().chain(&["file_perm"]).zip(bytes.split(|&byte| byte == b'\n')) {
        // One that is too long is refused here.
        let _ = info.set(key, value);
    }
    hints.update(&info);
    assert!((1..=MAX_WINDOW).contains(&hints.window()) && (1..=3).contains(&hints.aggregators().len()));
    assert!(hints.describe().iter().all(|(_, value)| !value.is_empty()));
    assert!(permissions(&info).is_none_or(|bits| bits & !0o177 == 0o600));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_values_leave_a_window_and_an_aggregator() {
        let mut random = fastrand::Rng::with_seed(1);
        let parts = ["", "0", "1", "7", "-", ".", "*:", "*", "k", "EiB", "true", "18446744073709551615"];
        for _ in 0..5000 {
            let mut part = || parts[random.usize(..parts.len())];
            exercise(String::from_iter((0..=KEYS.len()).flat_map(|_| [part(), part(), "\n"])).as_bytes());
        }
    }

    fn hints(pairs: &[(&str, &str)]) -> Hints {
        let (mut hints, mut info) =
            (Hints::new([7, 7, 7, 7, 7, 3, 3].into_iter(), Costs::REMOTE, 1 << 20), Info::new());
        pairs.iter().for_each(|(key, value)| info.set(key, value).unwrap());
        hints.update(&info);
        hints
    }

    #[test]
    fn aggregators_take_the_hosts_in_turn() {
        assert_eq!(hints(&[]).aggregators(), [0, 5, 1, 6, 2, 3]);
        assert_eq!(hints(&[("cb_nodes", " 3 ")]).aggregators(), [0, 5, 1]);
        assert_eq!(hints(&[("cb_config_list", "*:1")]).aggregators(), [0, 5]);
        assert_eq!(hints(&[("cb_nodes", "99")]).aggregators().len(), 7);
    }

    #[test]
    fn a_window_is_whole_stripes_within_the_buffer() {
        assert_eq!(hints(&[("cb_buffer_size", "3500000")]).window(), 3 << 20);
        assert_eq!(hints(&[("cb_buffer_size", "16 mib"), ("striping_unit", "5MiB")]).window(), 15 << 20);
        assert_eq!(hints(&[("cb_buffer_size", "100")]).window(), 100);
        assert_eq!(hints(&[("cb_buffer_size", "1TiB")]).window(), MAX_WINDOW);
    }

    #[test]
    fn nonsense_changes_nothing() {
        for value in ["", "0", "-4", "many", "*:0"] {
            assert_eq!(hints(&KEYS.map(|key| (key, value))).describe(), hints(&[]).describe(), "{value:?}");
        }
    }
}
