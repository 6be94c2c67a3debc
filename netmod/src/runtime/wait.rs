//! Waiting: poll, then share the core, then sleep.
#![forbid(unsafe_code)]

use std::{
    sync::atomic::Ordering::SeqCst,
    time::{Duration, Instant},
};

use rustix::thread::futex;

use super::{Guard, State};
use netmod_proto::{Engine, OpId};

/// How many polls go between two looks at the clock.
const BURST: u32 = 128;
/// After this long with nothing arriving, the core is offered to others between polls.
const YIELD_AFTER: Duration = Duration::from_micros(100);
/// How often a rank of a crowded host yields its core before it blocks, where that is cheap and where it is not.
const MANY_YIELDS: u32 = 20;
const FEW_YIELDS: u32 = 2;
/// How many tests find nothing before a rank of a crowded host yields. It may have work to do between them.
const TESTS_PER_YIELD: u32 = 8;
/// The longest block on the host's device. A timer that is due before the kernel's next tick costs more to set than
/// the block itself.
const LONGEST_BLOCK: Duration = Duration::from_millis(12);
/// After this long, the peers that a transfer waits for may be away from the library.
const NUDGE_AFTER: Duration = Duration::from_micros(500);
/// A thread that has waited this long is listed for `nemesia status`, however long it may go on polling.
const RECORD_AFTER: Duration = Duration::from_millis(2);

/// How one wait has gone so far.
struct WaitState {
    began: Instant,
    quiet_since: Instant,
    /// The peers were woken since the last packet came.
    nudged: bool,
    /// How often it has yielded since it last blocked on the device.
    yields: u32,
    /// Where it is recorded among the waiters.
    record: Option<usize>,
}

impl Guard<'_> {
    /// Makes progress until `op` is done.
    #[inline(always)]
    pub fn wait(&mut self, op: OpId) {
        self.wait_until(|engine| engine.is_done(op));
    }

    /// Makes progress until `done`. Other threads may use the channel between its calls.
    ///
    /// A sleeping thread looks again only when [`changes`](crate::Core::changes) has moved, so whoever changes
    /// something else that `done` reads must [`signal`](crate::Core::signal).
    #[inline(always)]
    pub fn wait_until(&mut self, done: impl FnMut(&mut Engine) -> bool) {
        self.wait_until_deadline(None, done);
    }

    /// Like [`wait_until`](Self::wait_until), but gives up and returns false once `deadline` has passed.
    #[inline(always)]
    pub fn wait_until_deadline(
        &mut self,
        deadline: Option<Instant>,
        mut done: impl FnMut(&mut Engine) -> bool,
    ) -> bool {
        if done(self) {
            return true;
        }
        let mut waited = None;
        let met = 'wait: loop {
            let mut active = false;
            for _ in 0..if self.is_crowded() { 1 } else { BURST } {
                active |= self.progress();
                if done(self) {
                    break 'wait true;
                }
                std::hint::spin_loop();
            }
            if let Some(met) = self.idle(&mut waited, active, deadline, &mut done) {
                break met;
            }
        };
        if let Some(WaitState { record: Some(record), .. }) = waited {
            self.state.waiters.remove(record);
        }
        met
    }

    /// To be called when a test has found nothing. A program that waits by testing would otherwise keep the rank that
    /// it waits for off a crowded host's core for a whole time slice. Other threads may use the channel meanwhile.
    #[doc(hidden)]
    #[inline]
    pub fn give_way(&mut self) {
        if self.is_crowded() {
            self.yield_in_turn();
        }
    }

    #[inline(never)]
    fn yield_in_turn(&mut self) {
        self.state.failed_tests = (self.state.failed_tests + 1) % TESTS_PER_YIELD;
        let is_due = self.state.failed_tests == 0;
        if let Some(now) = is_due.then(Instant::now).filter(|&now| !self.state.contention.is_likely(now)) {
            self.unlocked(std::thread::yield_now);
            self.note_yield(now);
        }
    }

    /// Spends the time between two bursts of polls. `Some` ends the wait.
    #[inline(never)]
    fn idle(
        &mut self,
        waited: &mut Option<WaitState>,
        active: bool,
        deadline: Option<Instant>,
        done: &mut dyn FnMut(&mut Engine) -> bool,
    ) -> Option<bool> {
        let (now, runtime) = (Instant::now(), self.runtime);
        let waited =
            waited.get_or_insert(WaitState { began: now, quiet_since: now, nudged: false, yields: 0, record: None });
        if deadline.is_some_and(|deadline| now >= deadline) {
            return Some(false);
        }
        if waited.record.is_some_and(|record| self.give_stack(record)) {
            return done(self).then_some(true);
        }
        if active {
            (waited.quiet_since, waited.nudged) = (now, false);
        }
        // This thread sends what is left itself, so the service thread need not keep looking.
        runtime.set_unfinished(&mut self.state, false);
        let quiet = now - waited.quiet_since;
        // With a network device to watch too, a rank cannot block on the host's device: only sleeping frees its core.
        let cannot_block = self.is_crowded() && self.devices().shm_alone().is_none();
        let sleepy = !active && quiet >= if cannot_block { runtime.spin.min(YIELD_AFTER) } else { runtime.spin };
        let is_contended = self.state.contention.is_likely(now);
        super::system::preempt_while(is_contended);
        if (sleepy || quiet >= NUDGE_AFTER) && !std::mem::replace(&mut waited.nudged, true) {
            self.nudge_peers();
        }
        if (sleepy || (waited.record.is_none() && now - waited.began > RECORD_AFTER)) && self.record(waited, done) {
            return Some(true);
        }
        if sleepy {
            self.sleep(deadline.map(|deadline| deadline - now));
            (waited.quiet_since, waited.nudged) = (Instant::now(), false);
        } else if runtime.lock.is_wanted() || self.state.sleepers != 0 {
            self.unlocked(std::thread::yield_now);
        } else if !active && deadline.is_none() && self.should_block(waited.yields, is_contended) {
            self.block_on_device(done)?;
            waited.yields = 0;
        } else if !active && (self.is_crowded() || quiet >= YIELD_AFTER) {
            waited.yields += 1;
            std::thread::yield_now();
            self.note_yield(now);
            return None;
        } else {
            return None;
        }
        done(self).then_some(true)
    }

    /// Notes what this thread waits for, by watching what `done` asks. Returns what `done` said.
    fn record(&mut self, waited: &mut WaitState, done: &mut dyn FnMut(&mut Engine) -> bool) -> bool {
        self.start_tracing();
        let met = done(self);
        let record = *waited.record.get_or_insert_with(|| self.add_waiter(waited.began));
        self.state.waiters[record].awaited = self.stop_tracing();
        met
    }

    fn note_yield(&mut self, began: Instant) {
        let State { engine, contention, .. } = &mut *self.state;
        // With few yields a rank soon blocks anyway, and among very many ranks every yield is slow.
        let host = engine.devices().shm_alone().filter(|host| host.is_crowded() && self.runtime.yields_are_cheap);
        if let Some(host) = host {
            contention.note_yield(began, Instant::now(), || super::system::runnable_threads() > host.awake_ranks());
        }
    }

    fn should_block(&mut self, yields: u32, is_contended: bool) -> bool {
        // A core that goes idle is slow to wake, so the last rank on one keeps it.
        (is_contended || yields >= if self.runtime.yields_are_cheap { MANY_YIELDS } else { FEW_YIELDS })
            && !self.is_unfinished()
            && self
                .devices()
                .shm_alone()
                .is_some_and(|host| host.is_crowded() && (is_contended || host.core_is_wanted()))
    }

    /// Gives the core away until the messages that `done` needs have come. `None` means that it did not block.
    fn block_on_device(&mut self, done: &mut dyn FnMut(&mut Engine) -> bool) -> Option<()> {
        self.messages_needed = 0;
        if done(self) {
            return Some(());
        }
        let needed = self.messages_needed;
        let word = self.devices().shm_alone()?.prepare_to_block(needed)?;
        (self.state.sleepers, self.state.slept_at, self.state.blocked_on_device) = (1, self.changes(), true);
        self.state.unlocked(|| super::system::futex_wait(word, LONGEST_BLOCK));
        (self.state.sleepers, self.state.blocked_on_device) = (self.state.sleepers - 1, false);
        if let Some(device) = self.devices().shm_alone() {
            device.end_blocking();
        }
        Some(())
    }

    /// Leaves the devices to the service thread until something changes.
    fn sleep(&mut self, limit: Option<Duration>) {
        let (runtime, before) = (self.runtime, self.changes());
        runtime.hand_over(&mut self.state);
        if self.changes() != before {
            return;
        }
        (self.state.sleepers, self.state.slept_at) = (self.state.sleepers + 1, before);
        let wake_ups = runtime.wake_ups.load(SeqCst);
        let limit = limit.and_then(|limit| futex::Timespec::try_from(limit).ok());
        self.state.unlocked(|| {
            runtime.rewatch();
            let _ = futex::wait(&runtime.wake_ups, futex::Flags::PRIVATE, wake_ups, limit.as_ref());
        });
        self.state.sleepers -= 1;
    }
}
