//! Asking the launcher for peers' addresses on a thread of its own, since the device is called under the engine's lock.
#![forbid(unsafe_code)]

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::JoinHandle;

use crossbeam_queue::SegQueue;
use netmod_launch::job::Job;
use netmod_launch::thread::spawn_without_signals;
use netmod_proto::{Error, Rank, Result};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

/// What a peer published, if it did.
///
/// It is held inline. A small block from this thread's arena, once freed by the program's thread, would be the next that
/// `malloc` gives the program, and some programs need their blocks within an `int` of each other.
pub type Published = Result<Option<SmallVec<[u8; 128]>>>;

#[derive(Default)]
struct Queues {
    questions: SegQueue<Rank>,
    answers: SegQueue<(Rank, Published)>,
    is_closing: AtomicBool,
}

/// Looks up what peers published under one key. Its thread starts at the first question, and ends with it.
pub struct AddressLookup {
    job: Arc<Job>,
    key: String,
    queues: Arc<Queues>,
    awaited: FxHashSet<Rank>,
    thread: Option<JoinHandle<()>>,
}

impl AddressLookup {
    /// One for `key`.
    pub fn new(job: Arc<Job>, key: &str) -> Self {
        Self { job, key: key.into(), queues: Arc::default(), awaited: FxHashSet::default(), thread: None }
    }

    /// Asks for `peer`'s address, unless that is awaited already.
    pub fn ask(&mut self, peer: Rank) -> Result<()> {
        let thread = match &self.thread {
            Some(thread) => thread,
            None => {
                let (job, key, queues) = (self.job.clone(), self.key.clone(), self.queues.clone());
                let thread = spawn_without_signals("nemesia-lookup", move || serve(&job, &key, &queues));
                self.thread.insert(thread.map_err(Error::system("start a thread"))?)
            }
        };
        if self.awaited.insert(peer) {
            self.queues.questions.push(peer);
            thread.thread().unpark();
        }
        Ok(())
    }

    /// Drops the answer about `peer`, when it comes.
    pub fn forget(&mut self, peer: Rank) {
        self.awaited.remove(&peer);
    }

    /// Whether an answer is awaited. None makes a descriptor readable.
    #[inline]
    pub fn is_waiting(&self) -> bool {
        !self.awaited.is_empty()
    }

    /// The next answer that has come.
    #[inline]
    pub fn next_answer(&mut self) -> Option<(Rank, Published)> {
        while self.is_waiting() {
            let (peer, published) = self.queues.answers.pop()?;
            if self.awaited.remove(&peer) {
                return Some((peer, published));
            }
        }
        None
    }
}

fn serve(job: &Job, key: &str, queues: &Queues) {
    while !queues.is_closing.load(Relaxed) {
        match queues.questions.pop() {
            Some(peer) => {
                let published = job.try_lookup(peer, key).map(|found| found.as_deref().map(SmallVec::from_slice));
                queues.answers.push((peer, published));
            }
            None => std::thread::park(),
        }
    }
}

impl Drop for AddressLookup {
    /// No question may be open at the launcher when a checkpoint is taken, so this waits for the one under way.
    fn drop(&mut self) {
        self.queues.is_closing.store(true, Relaxed);
        if let Some(thread) = self.thread.take() {
            thread.thread().unpark();
            // A panic there has been printed, and has left its question unanswered.
            let _ = thread.join();
        }
    }
}
