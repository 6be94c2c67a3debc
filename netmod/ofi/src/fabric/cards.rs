//! Which of a host's cards a rank uses.
#![forbid(unsafe_code)]

use std::fs;
use std::net::IpAddr;
use std::path::{Path, PathBuf};

use if_addrs::IfAddr;
use ipnet::IpNet;
use rustc_hash::FxHashSet;
use rustix::thread::{CpuSet, sched_getaffinity};

use super::raw::Info;

/// The folders of /sys/class in which cards appear under their providers' names for them.
const CLASSES: [&str; 3] = ["infiniband", "cxi", "net"];
/// What providers add to a card's name, to make a domain's.
const SUFFIXES: [&str; 4] = ["-rdm", "-dgrm", "-dgram", "-xrc"];
/// Linux can be built for no more processors than this.
const MAX_CPUS: usize = 8192;

/// What is known of the card behind an offer.
#[derive(Clone, Debug, Default)]
pub struct Card {
    name: String,
    fabric: String,
    address: Option<IpAddr>,
    /// Its folder in sysfs, which its network interface has too.
    device: Option<PathBuf>,
    /// The processors that are nearest to it.
    cpus: Vec<usize>,
    is_up: bool,
    speed: usize,
}

impl Card {
    pub fn of(offer: &Info) -> Self {
        let name = SUFFIXES.iter().find_map(|suffix| offer.card().strip_suffix(suffix)).unwrap_or(offer.card());
        let on_bus =
            offer.pci_address().and_then(|address| Path::new("/sys/bus/pci/devices").join(address).canonicalize().ok());
        let device = on_bus.or_else(|| CLASSES.into_iter().find_map(|class| device_of(class, name)));
        let cpus = device.as_ref().and_then(|device| fs::read_to_string(device.join("local_cpulist")).ok());
        let (fabric, address, (is_up, speed)) = (offer.fabric().into(), offer.address(), offer.link());
        Self { name: name.into(), fabric, address, device, cpus: parse_cpus(&cpus.unwrap_or_default()), is_up, speed }
    }
}

fn device_of(class: &str, name: &str) -> Option<PathBuf> {
    Path::new("/sys/class").join(class).join(name).join("device").canonicalize().ok()
}

/// Reads a list such as `0-3,8`.
fn parse_cpus(list: &str) -> Vec<usize> {
    let range = |part: &str| {
        let (first, last) = part.split_once('-').unwrap_or((part, part));
        Some(first.parse().ok()?..=last.parse().ok()?)
    };
    list.trim().split(',').filter_map(range).flatten().take(MAX_CPUS).collect()
}

/// Takes any text as a card's list of processors. Written out one by one, they must read the same.
#[cfg(any(test, fuzzing))]
pub fn exercise(list: &str) {
    let cpus = parse_cpus(list);
    assert!(cpus.len() <= MAX_CPUS);
    assert_eq!(parse_cpus(&Vec::from_iter(cpus.iter().map(usize::to_string)).join(",")), cpus);
}

/// Where a rank is, and what its user asked for.
#[derive(Clone, Debug)]
pub struct Preference {
    /// The entries of `NEMESIA_IFACE`.
    named: Vec<String>,
    /// The name, subnet and sysfs folder of the interface that the job's sockets use.
    interface: String,
    subnet: IpNet,
    device: Option<PathBuf>,
    /// The processors that the rank may run on.
    cpus: Vec<usize>,
    /// Its place among the host's ranks.
    local_index: usize,
}

impl Preference {
    /// That of the rank at `local_index` on its host, whose sockets use `address`, under `NEMESIA_IFACE=setting`.
    pub fn new(address: IpAddr, setting: Option<&str>, local_index: usize) -> Self {
        let found = if_addrs::get_if_addrs().unwrap_or_default().into_iter().find(|it| it.ip() == address);
        let subnet = found.as_ref().and_then(|it| match &it.addr {
            IfAddr::V4(v4) => IpNet::new(address, v4.prefixlen).ok(),
            IfAddr::V6(v6) => IpNet::new(address, v6.prefixlen).ok(),
        });
        let (interface, allowed) =
            (found.map(|it| it.name).unwrap_or_default(), sched_getaffinity(None).unwrap_or_default());
        Self {
            named: setting.iter().flat_map(|list| list.split(',')).map(|entry| entry.trim().to_owned()).collect(),
            subnet: subnet.unwrap_or(address.into()),
            device: device_of("net", &interface),
            interface,
            cpus: (0..CpuSet::MAX_CPU).filter(|&cpu| allowed.is_set(cpu)).collect(),
            local_index,
        }
    }

    /// Whether `NEMESIA_IFACE` is set.
    pub(super) fn is_bound(&self) -> bool {
        !self.named.is_empty()
    }

    fn is_interface_of(&self, card: &Card) -> bool {
        card.address == Some(self.subnet.addr())
            || card.name == self.interface
            || (card.device.is_some() && card.device == self.device)
    }

    /// Those of one provider's `cards` that `NEMESIA_IFACE` names, by themselves or by their interface.
    pub(super) fn named_among(&self, cards: &[Card]) -> Vec<usize> {
        let those = |test: &dyn Fn(&Card) -> bool| Vec::from_iter((0..cards.len()).filter(|&at| test(&cards[at])));
        let by_name = self.named.iter().map(|entry| those(&|card| card.name.eq_ignore_ascii_case(entry)));
        let by_interface = self.is_bound().then(|| those(&|card| self.is_interface_of(card)));
        by_name.chain(by_interface).find(|found| !found.is_empty()).unwrap_or_default()
    }

    /// The places in `cards` of those that ranks spread over: they reach each other, and are equally fast.
    fn usable(&self, cards: &[Card]) -> Vec<usize> {
        let mut usable = self.named_among(cards);
        if usable.is_empty() {
            let is_in_subnet = |address| self.subnet.addr().is_unspecified() || self.subnet.contains(&address);
            usable.extend((0..cards.len()).filter(|&at| cards[at].is_up && cards[at].address.is_none_or(is_in_subnet)));
        }
        let fastest = usable.iter().map(|&at| cards[at].speed).max();
        usable.retain(|&at| Some(cards[at].speed) == fastest);
        // The job's hosts have agreed on the interface, so its card is known to reach them.
        let leading = usable.iter().find(|&&at| self.is_interface_of(&cards[at])).or(usable.first());
        let (fabric, mut seen) = (leading.map(|&at| &cards[at].fabric), FxHashSet::default());
        usable.retain(|&at| Some(&cards[at].fabric) == fabric && seen.insert(&cards[at].name));
        usable
    }

    /// This rank's number among those that share the processors `local`, if it is bound to only some of them.
    ///
    /// Its place on the host would not do: ranks that are dealt out to two sockets in turn have all even or all odd ones.
    fn number_among(&self, local: &[usize]) -> Option<usize> {
        let first = *self.cpus.first().filter(|_| self.cpus.len() < local.len())?;
        let in_a_row = self.cpus.iter().zip(first..).take_while(|&(&cpu, expected)| cpu == expected).count();
        Some(local.iter().position(|&cpu| cpu == first)? / in_a_row)
    }

    /// The places in `cards`, which are one provider's, of those that the rank may use, in the order to try them.
    pub(super) fn order(&self, cards: &[Card]) -> Vec<usize> {
        let is_near = |&at: &usize| self.cpus.iter().all(|cpu| cards[at].cpus.contains(cpu));
        let (mut near, mut far): (Vec<_>, Vec<_>) = self.usable(cards).into_iter().partition(is_near);
        let number = near.first().and_then(|&at| self.number_among(&cards[at].cpus)).unwrap_or(self.local_index);
        for group in [&mut near, &mut far] {
            let count = group.len().max(1);
            group.rotate_left(number % count);
        }
        [near, far].concat()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Two cards on each of two sockets.
    fn four_cards() -> Vec<Card> {
        let card = |number: usize| Card {
            name: format!("mlx5_{number}"),
            device: Some(format!("/pci/{number}").into()),
            cpus: parse_cpus(["0-3,8-11\n", "4-7,12-15\n"][number / 2]),
            is_up: true,
            ..Default::default()
        };
        (0..4).map(card).collect()
    }

    fn rank(local_index: usize, cpus: &str, setting: Option<&str>) -> Preference {
        let place = Preference::new([10, 0, 0, 1].into(), setting, local_index);
        Preference { cpus: parse_cpus(cpus), subnet: "10.0.0.1/24".parse().unwrap(), device: None, ..place }
    }

    #[test]
    fn a_list_of_processors_is_read_up_to_the_limit_whatever_it_says() {
        assert_eq!(parse_cpus("0-2,x,8\n"), [0, 1, 2, 8]);
        assert_eq!(parse_cpus(&format!("0-{}", usize::MAX)), Vec::from_iter(0..MAX_CPUS));
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            exercise(&String::from_iter((0..12).filter_map(|_| random.choice(['0', '1', '9', '-', ',', '\n']))));
        }
    }

    #[test]
    fn unbound_ranks_take_the_cards_in_turn() {
        let firsts = (0..6).map(|index| rank(index, "0-15", None).order(&four_cards())[0]);
        assert_eq!(Vec::from_iter(firsts), [0, 1, 2, 3, 0, 1]);
    }

    #[test]
    fn bound_ranks_share_the_cards_of_their_socket_and_then_try_the_others() {
        for cpus in [["0", "4", "1", "5"], ["0,8", "4,12", "1,9", "5,13"], ["0-1", "4-5", "2-3", "6-7"]] {
            let orders = Vec::from_iter((0..4).map(|index| rank(index, cpus[index], None).order(&four_cards())));
            assert_eq!(orders, [[0, 1, 2, 3], [2, 3, 0, 1], [1, 0, 3, 2], [3, 2, 1, 0]], "{cpus:?}");
        }
    }

    #[test]
    fn the_setting_binds_by_a_cards_name_or_by_its_interface() {
        assert_eq!(rank(0, "0", Some("absent, MLX5_3 ,mlx5_1")).order(&four_cards()), [3]);
        let by_interface = Preference { device: Some("/pci/2".into()), ..rank(0, "0", Some("ib2")) };
        assert_eq!(by_interface.order(&four_cards()), [2]);
        assert_eq!(rank(0, "0", Some("eth0")).named_among(&four_cards()), [0_usize; 0]);
    }

    #[test]
    fn of_cards_on_separate_networks_that_of_the_jobs_interface_is_taken() {
        let cards = Vec::from_iter(four_cards().into_iter().map(|card| Card { fabric: card.name.clone(), ..card }));
        assert_eq!(Preference { device: Some("/pci/2".into()), ..rank(1, "0-15", None) }.order(&cards), [2]);
    }

    #[test]
    fn a_card_that_is_down_slower_or_on_another_network_is_left_out() {
        let changes: [fn(&mut Card); 4] = [
            |card| card.is_up = false,
            |card| card.speed = 1,
            |card| card.fabric = "other".into(),
            |card| card.address = Some([10, 0, 1, 1].into()),
        ];
        for change in changes {
            let mut cards = Vec::from_iter(four_cards().into_iter().map(|card| Card { speed: 2, ..card }));
            change(&mut cards[1]);
            assert_eq!(rank(1, "0-15", None).order(&cards), [2, 3, 0]);
        }
    }
}
