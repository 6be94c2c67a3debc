//! A process's MPI runtime, and the one way to wait in it.

use std::cell::Cell;
use std::collections::HashSet;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, OnceLock};

use netmod::guests::Tie;
use netmod::job::{HostId, Job};
use netmod::{Channel, Engine, Guard, HandlerId, OpId, Pending, Rank};
use netmod_rma::shared::Segments;
use netmod_rma::{Rma, Withdrawn};

use crate::envelope::{self, MAX_RANKS};
use crate::group::{GUESTS, Group};
use crate::survival::{Survival, mark};
use crate::task::Tasks;
use crate::{Result, ensure, error};

/// That of `MPI_COMM_SELF`'s collectives, which need no message. Portals has its entries' receives there.
const PORTALS_CONTEXT: u32 = 3;

thread_local! {
    static CALL: Cell<&'static str> = const { Cell::new("") };
    static POLLS_TASKS: Cell<bool> = const { Cell::new(true) };
}

/// Has this thread's waits leave tasks alone. The library's own threads need it, since a task may run the program's code.
pub fn keep_tasks_off_this_thread() {
    POLLS_TASKS.set(false);
}

/// Names the MPI call that this thread is in, for whoever asks why it waits.
#[inline]
pub fn name_call(call: &'static str) {
    CALL.set(call);
}

/// Whether a call blocks, or looks once.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Patience {
    /// It blocks.
    Wait,
    /// It makes progress and looks once.
    Test,
}

/// What a process's windows have in common.
#[derive(Default)]
pub struct Windows {
    /// Their shared memory, which a checkpoint must handle.
    pub segments: Segments,
    pub(crate) handler: OnceLock<HandlerId<Rma>>,
}

/// What all of a process's communicators and windows share. It lasts as long as the process.
pub struct World {
    channel: Channel,
    /// Each rank's host at the start, unless there was only one. Collectives keep planning by this after a restart,
    /// which may come when some ranks have planned a call and others have not.
    pub(crate) first_hosts: Option<Box<[HostId]>>,
    /// What its windows have in common.
    pub windows: Windows,
    pub(crate) tasks: Tasks,
    pub(crate) survival: Survival,
}

impl World {
    /// The runtime on an open channel.
    pub fn new(channel: Channel) -> Result<&'static Self> {
        ensure!(channel.size() <= MAX_RANKS, Other, "the job has {} ranks; the limit is {MAX_RANKS}", channel.size());
        GUESTS.get_or_init(|| channel.guests().clone());
        let job = channel.job();
        let first_hosts =
            (!job.is_on_one_host()).then(|| (0..job.size()).map(|rank| job.host_of(Rank(rank))).collect());
        let survival = Survival::new(&mut channel.lock())?;
        let world = Self { tasks: Tasks::new(&channel)?, survival, channel, first_hosts, windows: Default::default() };
        Ok(Box::leak(Box::new(world)))
    }

    /// The channel.
    #[inline]
    pub fn channel(&self) -> &Channel {
        &self.channel
    }

    /// The job.
    pub fn job(&self) -> Arc<Job> {
        self.channel.job()
    }

    /// Whether `one` comes before `other`, in an order that the processes of all jobs agree on.
    pub fn precedes(&self, one: Rank, other: Rank) -> bool {
        self.channel.order_of(one) < self.channel.order_of(other)
    }

    /// A number for each member's host. All members get the same ones, whichever jobs they are of.
    pub fn hosts_of(&self, group: &Group) -> Vec<u64> {
        let job = self.job();
        let host_of = |member| match group.guests() {
            [] => job.host_of(member).0.into(),
            // Only a launcher that is gone does not say, and the job is then ending.
            _ => self.channel.process(member).map_or(0, |process| process.machine),
        };
        group.members().map(host_of).collect()
    }

    /// The hosts by which collectives on `group` are planned, unless there was only one.
    pub(crate) fn planned_hosts(&self, group: &Group) -> Option<Vec<u64>> {
        match group.guests() {
            [] => self.first_hosts.as_ref().map(|hosts| group.members().map(|it| hosts[it.index()].0.into()).collect()),
            _ => Some(self.hosts_of(group)),
        }
    }

    /// What keeps this process connected to those of other jobs in a communicator's groups.
    pub(crate) fn ties(group: &Group, remote: Option<&Group>) -> Box<[Tie]> {
        [group].into_iter().chain(remote).flat_map(Group::guests).map(Tie::new).collect()
    }

    /// Runs `work`, which may block, on a thread of its own, while this one waits as it does in any other call.
    pub(crate) fn on_helper_thread<T: Send + 'static>(
        &'static self,
        work: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.on_helper_thread_watching(|_| {}, work)
    }

    /// The same, with `watch` called whenever the engine has changed.
    pub(crate) fn on_helper_thread_watching<T: Send + 'static>(
        &'static self,
        mut watch: impl FnMut(&Engine),
        work: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (is_done, (results, result)) = (Arc::new(AtomicBool::new(false)), std::sync::mpsc::channel());
        let done = is_done.clone();
        let thread = netmod::spawn_without_signals("nemesia-helper", move || {
            let _ = results.send(catch_unwind(AssertUnwindSafe(work)));
            done.store(true, SeqCst);
            self.lock().signal();
        });
        let thread = thread.map_err(|cause| error!(Other, "cannot start a thread: {cause}"))?;
        drop(self.wait_until(self.lock(), |engine| {
            watch(engine);
            is_done.load(SeqCst)
        }));
        let _ = thread.join();
        result.recv().expect("it was sent").unwrap_or_else(|panic| resume_unwind(panic))
    }

    /// Takes the engine.
    #[inline(always)]
    pub fn lock(&self) -> Guard<'_> {
        self.channel.lock()
    }

    /// Blocks until an operation is done.
    #[inline]
    pub fn wait<'w>(&'w self, mut engine: Guard<'w>, op: OpId) -> Guard<'w> {
        self.wait_in_place(&mut engine, op);
        engine
    }

    /// Like [`wait`](Self::wait), for a caller that cannot give its guard away.
    #[inline(always)]
    pub fn wait_in_place(&self, engine: &mut Guard<'_>, op: OpId) {
        if !engine.is_done(op) {
            self.block_on(engine, op);
        }
    }

    /// Blocks until all of a few operations are done.
    #[inline(never)]
    pub fn wait_for_all(&self, engine: &mut Guard<'_>, ops: &[OpId]) {
        // A task may need any one message, so with tasks the wait must not sleep through some.
        self.block(engine, |engine| {
            if self.tasks.any() { ops.iter().all(|&op| engine.is_done(op)) } else { engine.are_done(ops) }
        });
    }

    /// Blocks until an operation is done, or is a receive from any source that a failure has stalled.
    #[inline(never)]
    pub(crate) fn wait_unless_stalled(&self, engine: &mut Guard<'_>, op: OpId) {
        self.block(engine, |engine| engine.is_done(op) || mark::is_stalled(engine, op));
    }

    #[inline(never)]
    fn block_on(&self, engine: &mut Guard<'_>, op: OpId) {
        self.block(engine, |engine| engine.is_done(op));
    }

    /// Blocks until `done` holds. Tasks advance meanwhile, with the engine released.
    #[inline]
    pub fn wait_until<'w>(&'w self, mut engine: Guard<'w>, done: impl FnMut(&mut Engine) -> bool) -> Guard<'w> {
        self.block(&mut engine, done);
        engine
    }

    /// Like [`wait_until`](Self::wait_until), for a caller that cannot give its guard away.
    #[inline(always)]
    pub fn block(&self, engine: &mut Guard<'_>, mut done: impl FnMut(&mut Engine) -> bool) {
        engine.name_call(CALL.get());
        loop {
            let mut finished = false;
            engine.wait_until(
                #[inline(always)]
                |engine| {
                    if engine.is_tracing() {
                        self.survival.audit(engine);
                    }
                    finished = done(engine);
                    finished || self.tasks.are_due(engine) && POLLS_TASKS.get()
                },
            );
            if finished {
                return;
            }
            self.tasks.advance(engine);
        }
    }

    /// Does what can be done without waiting. Calls that test start with this.
    pub fn progress(&self) {
        let mut engine = self.lock();
        engine.progress();
        self.survival.count_test(&mut engine);
        if self.tasks.are_due(&engine) {
            self.tasks.advance(&mut engine);
        }
    }

    /// Shows this thread as waiting in its call, between two polls of its own.
    pub(crate) fn note_polling<'w>(&'w self, polling: &netmod::Polling<'w>) {
        let mut engine = self.lock();
        engine.name_call(CALL.get());
        polling.turn(&mut engine);
    }

    /// Waits for `done` or tests it, and says whether it holds.
    pub fn until(&self, patience: Patience, mut done: impl FnMut(&mut Engine) -> bool) -> bool {
        match patience {
            Patience::Wait => {
                drop(self.wait_until(self.lock(), done));
                true
            }
            Patience::Test => {
                self.progress();
                let mut engine = self.lock();
                let is_done = done(&mut engine);
                if !is_done {
                    engine.give_way();
                }
                is_done
            }
        }
    }

    /// Blocks until no access touches `memory`. Each ends by itself, or with its origin's death.
    pub(crate) fn await_free(&self, mut memory: Withdrawn) {
        drop(self.wait_until(self.lock(), |_| memory.is_free()));
    }

    /// Ends MPI in a process whose channel stays open: waits for the messages under way, cancels the receives that have
    /// none, and closes the windows that are left. Then nothing of MPI's touches the program's memory any more.
    pub fn quiesce(&self) {
        let is_portals = |bits| envelope::split(bits).0 == PORTALS_CONTEXT;
        let mut engine = self.end_operations(
            |_, _, pending| !matches!(pending, Pending::Receive { pattern, .. } if is_portals(pattern.bits)),
        );
        let left = self.windows.handler.get().map(|&handler| engine.with_handler(handler, Rma::withdraw_all));
        drop(engine);
        left.into_iter().for_each(|memory| self.await_free(memory));
    }

    /// Waits for the `chosen` sends and receives, after cancelling the receives among them that have no message.
    pub(crate) fn end_operations(&self, chosen: impl Fn(&netmod::Engine, OpId, Pending) -> bool) -> Guard<'_> {
        let op_of = |pending: Pending| match pending {
            Pending::Send { op, .. } | Pending::Receive { op, .. } => Some(op),
            _ => None,
        };
        let mut engine = self.lock();
        let pending =
            Vec::from_iter(engine.pending().filter(|&it| op_of(it).is_some_and(|op| chosen(&engine, op, it))));
        let ops: HashSet<OpId> = pending.iter().copied().filter_map(op_of).collect();
        for pending in pending {
            if let Pending::Receive { op, matched: false, .. } = pending {
                engine.cancel(op);
            }
        }
        // An operation whose request was freed is forgotten as it ends, so it can only be looked for.
        self.wait_until(engine, |engine| !engine.pending().filter_map(op_of).any(|op| ops.contains(&op)))
    }

    /// Leaves the job, once every rank is ready to.
    pub fn finalize(&self) -> Result<()> {
        self.survival.answer_all_inquiries(&mut self.lock());
        self.channel.close()?;
        // Every message has arrived by now. The job's work is done, so this is no reason to fail it.
        if let Some(mismatch) = self.survival.leftover(&mut self.lock()) {
            eprintln!("nemesia: warning: rank {}: MPI_Finalize: {mismatch}", self.channel.rank());
        }
        Ok(())
    }
}
