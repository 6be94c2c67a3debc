//! Opening the control plane's sockets. Unix sockets have abstract names, so no file outlives a rank.

use std::net::{IpAddr, SocketAddr};
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::time::Duration;
use std::{fmt, io};

use rustix::io::Errno;
use rustix::net::{AddressFamily, SocketAddrUnix, SocketFlags, SocketType, addr::SocketAddrArg, sockopt};

use crate::Rank;
use crate::job::{Job, JobId};

const PREFIX: &str = "nemesia.control.";
const BACKLOG: i32 = 1024;
pub(super) const FLAGS: SocketFlags = SocketFlags::CLOEXEC.union(SocketFlags::NONBLOCK);

/// The name of a rank's Unix socket. Ranks work it out, and commands read it from the system's list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Name {
    pub job: JobId,
    pub generation: u32,
    pub size: u32,
    pub rank: Rank,
}

impl Name {
    pub fn of(job: &Job, rank: Rank) -> Self {
        Self { job: job.id(), generation: job.generation(), size: job.size(), rank }
    }

    pub fn parse(text: &str) -> Option<Self> {
        let mut parts = text.strip_prefix(PREFIX)?.split('.');
        let job = JobId(u32::from_str_radix(parts.next()?, 16).ok()?);
        let mut number = || parts.next()?.parse().ok();
        let name = Self { job, generation: number()?, size: number()?, rank: Rank(number()?) };
        (name.to_string() == text).then_some(name)
    }

    fn address(self) -> Result<SocketAddrUnix, Errno> {
        SocketAddrUnix::new_abstract_name(self.to_string().as_bytes())
    }

    pub fn listen(self) -> Result<OwnedFd, Errno> {
        listen(AddressFamily::UNIX, &self.address()?)
    }

    /// Connects at once, or fails with `AGAIN` if the backlog is full.
    pub fn dial(self) -> Result<OwnedFd, Errno> {
        let socket = open(AddressFamily::UNIX)?;
        rustix::net::connect(&socket, &self.address()?)?;
        Ok(socket)
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{PREFIX}{}.{}.{}.{}", self.job, self.generation, self.size, self.rank)
    }
}

fn open(family: AddressFamily) -> Result<OwnedFd, Errno> {
    rustix::net::socket_with(family, SocketType::STREAM, FLAGS, None)
}

fn listen(family: AddressFamily, address: &impl SocketAddrArg) -> Result<OwnedFd, Errno> {
    let socket = open(family)?;
    rustix::net::bind(&socket, address)?;
    rustix::net::listen(&socket, BACKLOG)?;
    Ok(socket)
}

fn family(address: IpAddr) -> AddressFamily {
    if address.is_ipv4() { AddressFamily::INET } else { AddressFamily::INET6 }
}

pub(super) fn listen_tcp(address: IpAddr) -> Result<(OwnedFd, SocketAddr), Errno> {
    let socket = listen(family(address), &SocketAddr::new(address, 0))?;
    let bound = rustix::net::getsockname(&socket)?.try_into()?;
    Ok((socket, bound))
}

/// Starts to connect. The socket turns writable when that has ended, well or badly.
pub(super) fn dial_tcp(address: SocketAddr, silence: Duration) -> Result<OwnedFd, Errno> {
    let socket = open(family(address.ip()))?;
    watch_for_silence(&socket, silence)?;
    match rustix::net::connect(&socket, &address) {
        Ok(()) | Err(Errno::INPROGRESS) => Ok(socket),
        Err(errno) => Err(errno),
    }
}

/// Has the kernel break the connection once the other host has answered nothing for `silence`, unless that is 0.
/// The other kernel answers the probes, whatever its rank is doing.
pub(super) fn watch_for_silence(socket: &OwnedFd, silence: Duration) -> Result<(), Errno> {
    sockopt::set_tcp_nodelay(socket, true)?;
    if silence.is_zero() {
        return Ok(());
    }
    // Probes are timed in whole seconds, and at least one must go unanswered.
    let silence = silence.clamp(Duration::from_secs(2), Duration::from_millis(i32::MAX as u64));
    let between_probes = Duration::from_secs((silence.as_secs() / 6).clamp(1, 3600));
    sockopt::set_socket_keepalive(socket, true)?;
    sockopt::set_tcp_keepidle(socket, between_probes)?;
    sockopt::set_tcp_keepintvl(socket, between_probes)?;
    sockopt::set_tcp_user_timeout(socket, silence.as_millis() as u32)
}

/// The process at the other end of a Unix socket.
#[derive(Clone, Copy)]
pub(super) struct Credentials {
    /// 0 if it is in a pid namespace that cannot be seen from here.
    pub pid: i32,
    pub is_our_user: bool,
}

pub(super) fn credentials(socket: impl AsFd) -> io::Result<Credentials> {
    let mut peer = libc::ucred { pid: 0, uid: 0, gid: 0 };
    let mut len = size_of_val(&peer) as libc::socklen_t;
    let fd = socket.as_fd().as_raw_fd();
    // SAFETY: the kernel writes at most `len` bytes, which is the size of `peer`.
    if unsafe { libc::getsockopt(fd, libc::SOL_SOCKET, libc::SO_PEERCRED, (&raw mut peer).cast(), &mut len) } != 0 {
        return Err(io::Error::last_os_error());
    }
    Ok(Credentials { pid: peer.pid, is_our_user: peer.uid == rustix::process::geteuid().as_raw() })
}
