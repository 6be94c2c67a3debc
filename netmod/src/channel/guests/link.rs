//! One link to a guest, and how its two sides agree to end it.
//!
//! A side that has no tie and no operation on a link sends [`Note::Unused`], with its count of the link's meetings. The
//! other side ignores a lower count than its own, and otherwise ends the link once it does not need it either.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use netmod_control::{failure, line::Line};
use netmod_proto::{Engine, Error, ErrorKind, GuestDevice};
use rustix::io::Errno;
use rustix::net::{RecvFlags, SendFlags, recv, send};

use super::directory::Guest;
use super::gate::Pass;
use super::messages::Note;
use crate::channel::Channel;

pub(super) enum Stage {
    /// A meeting has the socket.
    Forming,
    Up(Line),
    /// Its device has yet to let go.
    Over {
        has_failed: bool,
    },
}

pub(super) struct GuestLink {
    pub guest: Arc<Guest>,
    pub stage: Stage,
    /// The device that it shares with others, if it is on a network.
    pub network: Option<GuestDevice>,
    meetings: u32,
    has_said_unused: bool,
    is_unused_there_since: Option<u32>,
    /// The start of a note.
    heard: Vec<u8>,
    _pass: Pass,
}

fn tell(line: &Line, note: Note) {
    // A socket that fails is about to be read as ended.
    let _ = send(line, &note.to_bytes(), SendFlags::DONTWAIT | SendFlags::NOSIGNAL);
}

impl GuestLink {
    /// A link that a meeting is about to make.
    pub fn new(guest: Arc<Guest>, pass: Pass) -> Self {
        guest.is_linked.store(true, SeqCst);
        let (network, meetings, has_said_unused, is_unused_there_since, heard) = Default::default();
        let stage = Stage::Forming;
        Self { guest, stage, network, meetings, has_said_unused, is_unused_there_since, heard, _pass: pass }
    }

    pub fn count_meeting(&mut self) {
        (self.meetings, self.has_said_unused) = (self.meetings + 1, false);
    }

    pub fn tell_of_abort(&self, code: i32) {
        if let Stage::Up(line) = &self.stage {
            tell(line, Note::Aborted { code });
        }
    }

    fn is_unused_there(&self) -> bool {
        self.is_unused_there_since.is_some_and(|meetings| meetings >= self.meetings)
    }

    pub fn end(&mut self, engine: &mut Engine) {
        engine.disconnect(self.guest.peer);
        self.stage = Stage::Over { has_failed: false };
    }

    /// Takes in the notes that have come. An error is a death, or an abort with its code.
    pub fn hear(&mut self, engine: &mut Engine) -> Result<(), Option<i32>> {
        while let Stage::Up(line) = &self.stage {
            let mut room = [0; Note::LEN];
            match recv(line, &mut room[self.heard.len()..], RecvFlags::DONTWAIT) {
                Ok((len @ 1.., _)) => self.heard.extend_from_slice(&room[self.heard.len()..][..len]),
                Err(Errno::AGAIN) => break,
                _ => return Err(None),
            }
            let Ok(bytes) = self.heard[..].try_into() else { continue };
            self.heard.clear();
            match Note::parse(bytes).ok_or(None)? {
                Note::Unused { meetings } => self.is_unused_there_since = Some(meetings),
                Note::Ended => self.end(engine),
                Note::Aborted { code } => return Err(Some(code)),
            }
        }
        Ok(())
    }

    pub fn lose(&mut self, channel: &Channel, engine: &mut Engine, code: Option<i32>) {
        let (control, guest) = (channel.control(), &self.guest);
        let what = code.map_or_else(
            || "died: it crashed, was killed, exited without finalizing, or its host does not answer".into(),
            |code| format!("aborted its job with code {code}"),
        );
        failure::give_up(engine, guest.peer, Error::new(ErrorKind::PeerFailed, format_args!("it {what}")));
        let is_connected = guest.is_tied() && !self.is_unused_there() && !control.guests.is_leaving.load(SeqCst);
        if is_connected && !control.survives.load(SeqCst) {
            control.guests.losses.push((format!("{guest} {what}"), code));
            channel.wake_services();
        }
        self.stage = Stage::Over { has_failed: true };
    }

    pub fn give_up_use(&mut self, engine: &mut Engine) {
        let Stage::Up(line) = &self.stage else { return };
        if self.is_unused_there() {
            tell(line, Note::Ended);
            self.end(engine);
        } else if !std::mem::replace(&mut self.has_said_unused, true) {
            tell(line, Note::Unused { meetings: self.meetings });
        }
    }
}
