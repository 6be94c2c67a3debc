//! Passing a segment's descriptor over an abstract socket, to and from processes of the same user only.

use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, BorrowedFd, OwnedFd};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixListener, UnixStream};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage, SendFlags,
    recvmsg, sendmsg,
};

use super::{PATIENCE, SegmentId};
use crate::{Error, ErrorKind, Result};

const CONTROL: usize = rustix::cmsg_space!(ScmRights(1));

fn address(id: SegmentId) -> SocketAddr {
    SocketAddr::from_abstract_name(format!("nemesia-segment-{:016x}", id.0)).expect("the name is short")
}

/// It goes through libc, because rustix cannot express the pid of a peer in another namespace.
fn is_same_user(socket: &UnixStream) -> bool {
    let (mut peer, mut len) = (libc::ucred { pid: 0, uid: 0, gid: 0 }, size_of::<libc::ucred>() as libc::socklen_t);
    // SAFETY: the pointer and the length describe `peer`.
    let status = unsafe {
        libc::getsockopt(socket.as_raw_fd(), libc::SOL_SOCKET, libc::SO_PEERCRED, (&raw mut peer).cast(), &mut len)
    };
    status == 0 && peer.uid == rustix::process::geteuid().as_raw()
}

/// The owner's side.
pub struct Listener(UnixListener);

impl Listener {
    pub fn open(id: SegmentId) -> Result<Self> {
        let listener = UnixListener::bind_addr(&address(id)).and_then(|it| it.set_nonblocking(true).map(|()| it));
        listener.map(Self).map_err(Error::system("offer shared memory"))
    }

    /// Whether a visitor came in time.
    pub fn wait(&self, time: Duration) -> bool {
        poll(&mut [PollFd::new(&self.0, PollFlags::IN)], time.try_into().ok().as_ref()) == Ok(1)
    }

    /// Gives `file` to the visitors that are waiting, and counts them.
    pub fn serve(&self, file: BorrowedFd<'_>) -> Result<usize> {
        let mut served = 0;
        loop {
            let visitor = match self.0.accept() {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => return Ok(served),
                other => other.map_err(Error::system("hand over shared memory"))?.0,
            };
            let (mut space, files) = ([MaybeUninit::uninit(); CONTROL], [file]);
            let mut control = SendAncillaryBuffer::new(&mut space);
            control.push(SendAncillaryMessage::ScmRights(&files));
            let sent = is_same_user(&visitor)
                && sendmsg(&visitor, &[IoSlice::new(&[0])], &mut control, SendFlags::NOSIGNAL).is_ok();
            served += usize::from(sent);
        }
    }
}

/// A member's side.
pub struct Visit(UnixStream);

impl Visit {
    /// `None` if the owner is not listening.
    pub fn start(id: SegmentId) -> Result<Option<Self>> {
        let socket = match UnixStream::connect_addr(&address(id)) {
            Err(error) if error.kind() == io::ErrorKind::ConnectionRefused => return Ok(None),
            other => other.map_err(Error::system("ask for shared memory"))?,
        };
        if !is_same_user(&socket) {
            return Err(Error::new(ErrorKind::Refused, "shared memory was offered by another user's process"));
        }
        socket.set_read_timeout(Some(PATIENCE)).map_err(Error::system("ask for shared memory"))?;
        Ok(Some(Self(socket)))
    }

    /// `None` if the owner stopped listening first.
    pub fn finish(self) -> Result<Option<OwnedFd>> {
        let mut space = [MaybeUninit::uninit(); CONTROL];
        let mut control = RecvAncillaryBuffer::new(&mut space);
        let received = rustix::io::retry_on_intr(|| {
            recvmsg(&self.0, &mut [IoSliceMut::new(&mut [0])], &mut control, RecvFlags::CMSG_CLOEXEC).map(|it| it.bytes)
        });
        match (received, control.drain().next()) {
            (Ok(0) | Err(rustix::io::Errno::CONNRESET), _) => Ok(None),
            (Ok(_), Some(RecvAncillaryMessage::ScmRights(mut files))) => Ok(files.next()),
            (other, _) => Err(Error::system("receive shared memory")(other.err().unwrap_or(rustix::io::Errno::MFILE))),
        }
    }
}
