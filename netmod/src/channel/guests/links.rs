//! All of a process's links, their devices, and the service that ends them.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use netmod_control::line::Line;
use netmod_launch::lock;
use netmod_ofi::guests::Guestbook;
use netmod_proto::device::Device;
use netmod_proto::settings::DeviceKind;
use netmod_proto::{Engine, Error, ErrorKind, GuestDevice, Rank, Result};
use rustc_hash::FxHashSet;
use rustix::event::epoll;
use rustix::io::Errno;

use super::directory::Guest;
use super::link::{GuestLink, Stage};
use crate::channel::{Channel, Service};
use crate::runtime;

/// Nothing tells of an operation's end, so a link that only operations keep is looked at this often.
const SHORTEST_LOOK: Duration = Duration::from_millis(1);
const LONGEST_LOOK: Duration = Duration::from_millis(250);

struct Network {
    place: (DeviceKind, IpAddr),
    device: GuestDevice,
    book: Guestbook,
}

#[derive(Default)]
pub(super) struct Links {
    all: BTreeMap<Rank, GuestLink>,
    networks: Vec<Network>,
    /// Watches the sockets. It comes with the first link, and so does the service.
    poller: Option<Arc<OwnedFd>>,
    /// Whether the host was crowded with no guests.
    was_crowded: bool,
}

impl Links {
    pub fn guests(&self) -> Vec<Arc<Guest>> {
        self.all.values().map(|link| link.guest.clone()).collect()
    }

    /// Does what is due on every link, and returns whether any waits for something that nobody will tell of.
    fn tend(&mut self, channel: &Channel) -> bool {
        let guests = &channel.control().guests;
        let (mut engine, is_leaving) = (channel.lock(), guests.is_leaving.load(SeqCst));
        let in_use: FxHashSet<Rank> = engine.guests_in_use().collect();
        let mut is_waiting = false;
        for (peer, link) in &mut self.all {
            if let Err(code) = link.hear(&mut engine) {
                link.lose(channel, &mut engine, code);
            }
            match link.guest.is_tied() {
                _ if is_leaving => link.give_up_use(&mut engine),
                false if !in_use.contains(peer) => link.give_up_use(&mut engine),
                is_tied => is_waiting |= !is_tied,
            }
        }
        engine.settle();
        let (mut unused_devices, mut gone) = (Vec::new(), Vec::new());
        for (&peer, link) in &self.all {
            let Stage::Over { has_failed } = link.stage else { continue };
            if !engine.is_released(peer) {
                is_waiting = true;
                continue;
            }
            let unused = engine.devices().unroute_guest(peer);
            let is_own = |network: &Network| Some(network.device) == link.network;
            self.networks.iter().filter(|it| is_own(it)).for_each(|network| network.book.remove(peer));
            self.networks.retain(|network| unused.is_none() || !is_own(network));
            unused_devices.extend(unused);
            if !has_failed && !in_use.contains(&peer) {
                engine.renew(peer, 0);
            }
            gone.push(peer);
        }
        if gone.is_empty() {
            guests.directory.sweep(&mut engine, &in_use);
            return is_waiting;
        }
        // A network device may take a moment to close.
        engine.unlocked(|| drop(unused_devices));
        gone.iter().filter_map(|peer| self.all.remove(peer)).for_each(|link| link.guest.is_linked.store(false, SeqCst));
        let in_use = engine.guests_in_use().collect();
        guests.directory.sweep(&mut engine, &in_use);
        self.note_change(channel, &mut engine);
        is_waiting
    }

    fn note_change(&self, channel: &Channel, engine: &mut Engine) {
        let job = channel.job();
        let is_near = |link: &&GuestLink| Ok(link.guest.process.machine) == job.machine_of(job.rank());
        let processes = job.ranks_on_machine() + self.all.values().filter(is_near).count();
        engine.devices().crowded = self.was_crowded || processes > runtime::cores_online();
        engine.signal();
        channel.shared.runtime.rewatch();
    }

    fn watch(&mut self, channel: &Channel, line: &Line) -> Result<(), Errno> {
        let poller = match &self.poller {
            Some(poller) => poller,
            None => {
                let poller = Arc::new(epoll::create(epoll::CreateFlags::CLOEXEC)?);
                channel.add_service(Box::new(LinkService { poller: poller.clone(), look: SHORTEST_LOOK }));
                self.poller.insert(poller)
            }
        };
        // By edge, since a child that the program forked may keep a socket in the set after it is closed here.
        epoll::add(poller, line, epoll::EventData::new_u64(0), epoll::EventFlags::IN | epoll::EventFlags::ET)
    }
}

struct LinkService {
    poller: Arc<OwnedFd>,
    look: Duration,
}

impl Service for LinkService {
    fn descriptor(&self) -> Option<BorrowedFd<'_>> {
        Some(self.poller.as_fd())
    }

    fn run(&mut self, channel: &Channel) -> Option<Instant> {
        let mut events = Vec::with_capacity(256);
        let _ = epoll::wait(&self.poller, rustix::buffer::spare_capacity(&mut events), Some(&Default::default()));
        let mut links = lock(&channel.control().guests.links);
        let is_waiting = !links.all.is_empty() && links.tend(channel);
        self.look = if is_waiting { (self.look * 2).min(LONGEST_LOOK) } else { SHORTEST_LOOK };
        is_waiting.then(|| Instant::now() + self.look)
    }
}

/// Counts a meeting on the link to `guest`, and returns whether there is one. It fails if the guest was lost.
pub(super) fn keep(channel: &Channel, guest: &Guest) -> Result<bool> {
    let mut links = lock(&channel.control().guests.links);
    let link = links.all.get_mut(&guest.peer);
    if let Some(link @ GuestLink { stage: Stage::Up(_), .. }) = link {
        link.count_meeting();
        return Ok(true);
    }
    let has_failed = link.is_none_or(|link| matches!(link.stage, Stage::Over { has_failed: true }));
    let cause = channel.lock().failure(guest.peer).filter(|it| has_failed && it.kind() != ErrorKind::Closed).cloned();
    cause.map_or(Ok(false), Err)
}

/// Ends any old link to `guest`, and begins a new one on which it grants `share`.
pub(super) fn begin(channel: &Channel, guest: &Arc<Guest>, share: u32, deadline: Option<Instant>) -> Result<()> {
    let pass = channel.bar_checkpoints();
    loop {
        let mut links = lock(&channel.control().guests.links);
        if let Some(old) = links.all.get_mut(&guest.peer) {
            old.end(&mut channel.lock());
        }
        links.tend(channel);
        if !links.all.contains_key(&guest.peer) {
            let mut engine = channel.lock();
            if links.all.is_empty() {
                links.was_crowded = engine.is_crowded();
            }
            engine.renew(guest.peer, share.min(i32::MAX as u32));
            links.all.insert(guest.peer, GuestLink::new(guest.clone(), pass));
            return Ok(());
        }
        drop(links);
        if deadline.is_some_and(|end| Instant::now() > end) {
            return Err(Error::new(ErrorKind::TimedOut, "the network did not let go of an earlier connection in time"));
        }
        std::thread::sleep(SHORTEST_LOOK);
    }
}

/// Routes `guest` to a device that reaches no other.
pub(super) fn route_alone(channel: &Channel, guest: &Guest, device: Box<dyn Device>) {
    let mut engine = channel.lock();
    let device = engine.devices().add_guest_device(device);
    engine.devices().route_guest(guest.peer, device);
}

/// Routes `guest` to the device `kind` at `address`, which is opened if no other guest is on it.
pub(super) fn route_by_network(
    channel: &Channel,
    guest: &Guest,
    kind: DeviceKind,
    address: IpAddr,
) -> Result<Guestbook> {
    let mut links = lock(&channel.control().guests.links);
    let known = links.networks.iter().position(|network| network.place == (kind, address));
    let open = || netmod_ofi::open_for_guests(kind, address, &channel.job(), channel.settings());
    let opened = known.is_none().then(open).transpose()?;
    let mut engine = channel.lock();
    if let Some((device, book)) = opened {
        links.networks.push(Network {
            place: (kind, address),
            device: engine.devices().add_guest_device(device),
            book,
        });
    }
    let Network { device, book, .. } = &links.networks[known.unwrap_or(links.networks.len() - 1)];
    let (device, book) = (*device, book.clone());
    engine.devices().route_guest(guest.peer, device);
    links.all.entry(guest.peer).and_modify(|link| link.network = Some(device));
    Ok(book)
}

/// Gives the link that was begun its socket, or gives it up.
pub(super) fn complete(channel: &Channel, guest: &Guest, line: Result<Line>) -> Result<()> {
    let mut links = lock(&channel.control().guests.links);
    let line =
        line.and_then(|line| links.watch(channel, &line).map(|()| line).map_err(Error::system("watch a socket")));
    let link = links.all.get_mut(&guest.peer).ok_or_else(|| Error::new(ErrorKind::Closed, "the channel is closed"))?;
    let outcome = line.map(|line| link.stage = Stage::Up(line)).inspect_err(|_| link.end(&mut channel.lock()));
    links.tend(channel);
    links.note_change(channel, &mut channel.lock());
    outcome
}

/// The caller may hold the engine, for which the holder of the links may be waiting, so it tries for a moment only.
pub(super) fn tell_of_abort(links: &Mutex<Links>, code: i32) {
    let attempt = |_| links.try_lock().inspect_err(|_| std::thread::sleep(SHORTEST_LOOK)).ok();
    for link in (0..100).find_map(attempt).iter().flat_map(|links| links.all.values()) {
        link.tell_of_abort(code);
    }
}
