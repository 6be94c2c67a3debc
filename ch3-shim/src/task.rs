//! Requests that take several steps, such as a collective's schedule.
//!
//! A step may run the program's code, so tasks advance only on application threads and with no lock held. Every wait
//! and test advances all of them whenever the engine has completed something since they were last polled.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, OnceLock};

use netmod::{Engine, Guard};
use smallvec::SmallVec;

use crate::{Lock, Result, Status, World};

/// Work that a request stands for.
pub trait Task: Send {
    /// Does what can be done without waiting, and gives the result once there is one.
    fn poll(&mut self) -> Option<Result<Status>>;
}

impl<F: FnMut() -> Option<Result<Status>> + Send> Task for F {
    fn poll(&mut self) -> Option<Result<Status>> {
        self()
    }
}

/// A task that has been started.
pub struct Running {
    turn: Lock<Turn>,
    result: OnceLock<Result<Status>>,
}

struct Turn {
    /// `None` while a thread polls it, and once it has finished.
    task: Option<Box<dyn Task>>,
    /// Set by a thread that found the task taken: the poll under way may have missed what that thread saw.
    again: bool,
}

impl Running {
    /// The task's result, once it has finished.
    pub(crate) fn result(&self) -> Option<&Result<Status>> {
        self.result.get()
    }

    /// Says whether this call finished the task.
    fn poll(&self) -> bool {
        let mut turn = self.turn.lock();
        turn.again = true;
        let Some(mut task) = turn.task.take() else { return false };
        while std::mem::take(&mut turn.again) {
            drop(turn);
            if let Some(result) = task.poll() {
                // What the task holds is released before the program can see that it has finished.
                drop(task);
                return self.result.set(result).is_ok();
            }
            turn = self.turn.lock();
        }
        turn.task = Some(task);
        false
    }
}

/// A process's unfinished tasks.
#[derive(Default)]
pub(crate) struct Tasks {
    running: Lock<Vec<Arc<Running>>>,
    any: AtomicBool,
    /// The engine's count of completions when all were last polled. The engine's lock orders it.
    polled_at: AtomicU64,
}

impl Tasks {
    pub fn spawn(&self, world: &World, task: Box<dyn Task>) -> Arc<Running> {
        let task =
            Arc::new(Running { turn: Lock::new(Turn { task: Some(task), again: false }), result: OnceLock::new() });
        // Listed first, so that a completion during the first poll makes waiting threads poll it again.
        self.edit(|running| running.push(task.clone()));
        self.poll(world, std::slice::from_ref(&task));
        task
    }

    #[inline]
    pub fn any(&self) -> bool {
        self.any.load(Acquire)
    }

    #[inline]
    pub fn are_due(&self, engine: &Engine) -> bool {
        self.any() && self.polled_at.load(Relaxed) != engine.changes()
    }

    #[inline(never)]
    pub fn advance(&self, world: &World, engine: &mut Guard<'_>) {
        self.polled_at.store(engine.changes(), Relaxed);
        engine.unlocked(|| {
            let tasks: SmallVec<[Arc<Running>; 8]> = self.running.lock().iter().cloned().collect();
            self.poll(world, &tasks);
        });
    }

    fn poll(&self, world: &World, tasks: &[Arc<Running>]) {
        if tasks.iter().filter(|task| task.poll()).count() > 0 {
            self.edit(|running| running.retain(|task| task.result().is_none()));
            world.lock().signal();
        }
    }

    fn edit(&self, change: impl FnOnce(&mut Vec<Arc<Running>>)) {
        let mut running = self.running.lock();
        change(&mut running);
        self.any.store(!running.is_empty(), Release);
    }
}
