//! How the control plane, the application and the checkpoint thread reach each other.
#![forbid(unsafe_code)]

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;

use netmod::Result;
use netmod::oob::{Event, Plane, Replier, Tag};

use super::signal::Bell;
use super::worker::Worker;
use crate::command::{self, Request};
use crate::store::FileRecord;
use crate::wave::{Notice, Outcome, Purpose, Sum};

pub(super) const NOTICES: Tag = Tag::of_checkpoints(16);

pub(super) const fn tag_of(sum: Sum) -> Tag {
    match sum {
        Sum::Arrivals => Tag::of_checkpoints(17),
        Sum::InFlight => Tag::of_checkpoints(18),
    }
}

/// Work for the checkpoint thread.
pub(super) enum Input {
    Notice(Notice),
    Total {
        sum: Sum,
        round: u64,
        total: u64,
    },
    Command {
        client: Replier,
        stop: bool,
    },
    Request,
    Arrive(Purpose),
    /// The answer to [`Turn::Write`].
    Written(Result<Vec<FileRecord>>),
    /// A rank or a notice is lost, so no wave can complete any more.
    Broken(String),
    Quit,
}

/// What ends the application's wait.
pub(super) enum Turn {
    /// Write the registered image in this folder.
    Write(PathBuf),
    Over(Outcome),
    End,
}

enum Thread {
    Unstarted(Box<Worker>),
    Running(JoinHandle<()>),
    Closed,
}

pub(super) struct Inbox {
    inputs: Mutex<VecDeque<Input>>,
    pub bell: Bell,
    thread: Mutex<Thread>,
    turn: Mutex<Option<Turn>>,
    /// Spares a waiting application the lock.
    has_turn: AtomicBool,
}

impl Inbox {
    pub fn open(worker: Worker) -> Result<Arc<Self>> {
        let (plane, signal, has_timer) = (worker.plane.clone(), worker.signal()?, worker.has_timer());
        let inbox = Arc::new(Self {
            inputs: Mutex::default(),
            bell: Bell::new()?,
            thread: Mutex::new(Thread::Unstarted(Box::new(worker))),
            turn: Mutex::default(),
            has_turn: AtomicBool::new(false),
        });
        for tag in [NOTICES, tag_of(Sum::Arrivals), tag_of(Sum::InFlight), command::TAG] {
            let (inbox, own_plane) = (Arc::downgrade(&inbox), plane.clone());
            plane.listen(tag, move |event| {
                if let Some((inbox, input)) = inbox.upgrade().zip(input_of(&own_plane, tag, event)) {
                    inbox.push(input);
                }
            });
        }
        if let Some(signal) = signal {
            inbox.bell.ring_on(signal);
        }
        if signal.is_some() || has_timer {
            inbox.start();
        }
        Ok(inbox)
    }

    pub fn push(self: &Arc<Self>, input: Input) {
        lock(&self.inputs).push_back(input);
        self.bell.ring();
        self.start();
    }

    pub fn pop(&self) -> Option<Input> {
        lock(&self.inputs).pop_front()
    }

    /// Drops what was asked of the process that this one was restored from.
    pub fn forget_commands(&self) {
        lock(&self.inputs).retain(|input| !matches!(input, Input::Command { .. }));
    }

    fn start(self: &Arc<Self>) {
        let mut thread = lock(&self.thread);
        *thread = match std::mem::replace(&mut *thread, Thread::Closed) {
            Thread::Unstarted(worker) => {
                let (inbox, job) = (self.clone(), worker.channel.job());
                match netmod::spawn_without_signals("nemesia-ckpt", move || worker.run(&inbox)) {
                    Ok(running) => Thread::Running(running),
                    // The other ranks would wait for this one for ever.
                    Err(error) => job.abort(1, &format!("cannot start the checkpoint thread: {error}")),
                }
            }
            other => other,
        };
    }

    pub fn close(self: &Arc<Self>) {
        let thread = std::mem::replace(&mut *lock(&self.thread), Thread::Closed);
        if let Thread::Running(running) = thread {
            self.push(Input::Quit);
            // A panic there has been reported already.
            let _ = running.join();
        }
    }

    /// The caller then signals the engine.
    pub fn give_turn(&self, turn: Turn) {
        let mut slot = lock(&self.turn);
        *slot = Some(turn);
        self.has_turn.store(true, SeqCst);
    }

    pub fn has_turn(&self) -> bool {
        self.has_turn.load(SeqCst)
    }

    pub fn take_turn(&self) -> Option<Turn> {
        let mut slot = lock(&self.turn);
        self.has_turn.store(false, SeqCst);
        slot.take()
    }
}

fn input_of(plane: &Plane, tag: Tag, event: Event) -> Option<Input> {
    match event {
        Event::Message { payload, .. } if tag == NOTICES => Some(match serde_json::from_slice(&payload) {
            Ok(notice) => Input::Notice(notice),
            Err(error) => Input::Broken(format!("a checkpoint notice is malformed: {error}")),
        }),
        Event::Sum { round, totals } => {
            let sum = [Sum::Arrivals, Sum::InFlight].into_iter().find(|&sum| tag_of(sum) == tag)?;
            Some(Input::Total { sum, round, total: *totals.first()? })
        }
        Event::Command { client, request } => {
            // The plane closes during a wave, and the command must hear how that ends.
            let client = plane.detach(client)?;
            let Request { stop } = serde_json::from_slice(&request).ok()?;
            Some(Input::Command { client, stop })
        }
        Event::Undelivered { error, .. } => Some(Input::Broken(error.to_string())),
        Event::Gone(loss) if tag == NOTICES => Some(Input::Broken(format!("rank {} is gone", loss.rank))),
        _ => None,
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
