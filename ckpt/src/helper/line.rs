//! One message over a Unix socket: a line of JSON, and some descriptors.
#![forbid(unsafe_code)]

use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{BorrowedFd, OwnedFd};

use rustix::io::retry_on_intr;
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage, SendFlags,
    recvmsg, sendmsg,
};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Room for as many descriptors as Linux lets one message carry.
const CONTROL: usize = rustix::cmsg_space!(ScmRights(253));
const MAX_LINE: usize = 1 << 30;

pub(super) fn send(socket: BorrowedFd, message: &impl Serialize, mut descriptors: &[BorrowedFd]) -> io::Result<()> {
    let line = serde_json::to_string(message)? + "\n";
    let mut rest = line.as_bytes();
    while !rest.is_empty() {
        let mut space = [MaybeUninit::uninit(); CONTROL];
        let mut control = SendAncillaryBuffer::new(&mut space);
        if !descriptors.is_empty() && !control.push(SendAncillaryMessage::ScmRights(descriptors)) {
            return Err(rustix::io::Errno::TOOMANYREFS.into());
        }
        rest = &rest[retry_on_intr(|| sendmsg(socket, &[IoSlice::new(rest)], &mut control, SendFlags::NOSIGNAL))?..];
        descriptors = &[];
    }
    Ok(())
}

pub(super) fn receive<T: DeserializeOwned>(socket: BorrowedFd) -> io::Result<(T, Vec<OwnedFd>)> {
    let (mut line, mut descriptors, mut piece) = (Vec::new(), Vec::new(), [0; 4096]);
    while line.last() != Some(&b'\n') {
        let mut space = [MaybeUninit::uninit(); CONTROL];
        let mut control = RecvAncillaryBuffer::new(&mut space);
        let read = || recvmsg(socket, &mut [IoSliceMut::new(&mut piece)], &mut control, RecvFlags::CMSG_CLOEXEC);
        let len = retry_on_intr(read)?.bytes;
        if len == 0 {
            return Err(io::Error::other("it was killed"));
        }
        if line.len() > MAX_LINE {
            return Err(io::Error::other(format!("its message has more than {MAX_LINE} bytes")));
        }
        line.extend(&piece[..len]);
        for message in control.drain() {
            if let RecvAncillaryMessage::ScmRights(received) = message {
                descriptors.extend(received);
            }
        }
    }
    Ok((serde_json::from_slice(&line)?, descriptors))
}

/// What a few kB of arbitrary bytes give as a message.
#[cfg(any(test, fuzzing))]
pub(crate) fn receive_bytes<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    use std::io::Write;
    use std::os::fd::AsFd;

    let (ours, mut theirs) = std::os::unix::net::UnixStream::pair().unwrap();
    theirs.write_all(&bytes[..bytes.len().min(4096)]).unwrap();
    drop(theirs);
    Some(receive(ours.as_fd()).ok()?.0)
}

/// Takes arbitrary bytes as what a rank and its helper say to each other.
#[cfg(any(test, fuzzing))]
pub fn exercise(bytes: &[u8]) {
    assert!(receive_bytes::<super::Order>(bytes).is_none() || receive_bytes::<super::Report>(bytes).is_none());
}

#[cfg(test)]
#[test]
fn damaged_messages_are_read_or_refused() {
    let mut random = fastrand::Rng::with_seed(1);
    let report = r#"{"Saved":[{"path":"a","bytes":1,"xxh3":"00"}]}"#;
    let order = r#"{"process":1,"selection":{"included":["/a"],"skipped":[],"ignored":[]},"dump":null,
        "place":{"store":"/b","wave":1,"earlier":null,"kind":"transparent","rank":0,"size":1,"host":0}}"#;
    let order = order.replace('\n', "");
    serde_json::from_str::<super::Order>(&order).unwrap();
    for whole in [report, &order].repeat(500) {
        let mut bytes = format!("{whole}\n").into_bytes();
        bytes[random.usize(..=whole.len())] = random.u8(..);
        exercise(&bytes);
    }
}
