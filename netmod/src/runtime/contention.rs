//! Noticing that other programs compete for a crowded host's cores.
//!
//! A yield is the cheapest way to hand a core to another rank. But a program that only computes takes a whole time slice
//! for each, hundreds of times as long, and then it is better to block and be woken.
#![forbid(unsafe_code)]

use std::time::{Duration, Instant};

/// A yield that takes this long has given a time slice away.
const SLOW_YIELD: Duration = Duration::from_millis(1);
/// Trying a yield again may cost a slice, so under lasting contention it is done only this often.
const LONGEST_PAUSE: Duration = Duration::from_millis(512);

/// What a rank's yields have shown.
#[derive(Default)]
pub(super) struct Contention {
    /// How long to do without yields after the next one that is lost. One alone proves nothing.
    pause: Duration,
    until: Option<Instant>,
}

impl Contention {
    /// Whether to block rather than yield.
    pub fn is_likely(&self, now: Instant) -> bool {
        self.until.is_some_and(|until| now < until)
    }

    /// A slow yield may as well have gone to a rank that computes, so it asks whether `others_run` too.
    pub fn note_yield(&mut self, began: Instant, ended: Instant, others_run: impl FnOnce() -> bool) {
        if ended - began < SLOW_YIELD {
            self.pause -= self.pause / 16;
        } else if others_run() {
            self.until = Some(ended + self.pause);
            self.pause = (self.pause * 4).clamp(SLOW_YIELD, LONGEST_PAUSE);
        } else {
            self.pause /= 4;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How long ranks are to block after yields of these lengths in microseconds, over and over.
    fn pause_after(yields: &[u64], others_run: bool) -> Duration {
        let (mut contention, mut now) = (Contention::default(), Instant::now());
        for length in yields.repeat(10) {
            let began = now;
            now += Duration::from_micros(length);
            contention.note_yield(began, now, || others_run);
        }
        let millis = (0..).take_while(|&millis| contention.is_likely(now + Duration::from_millis(millis)));
        Duration::from_millis(millis.count() as u64)
    }

    #[test]
    fn only_frequent_slow_yields_beside_other_programs_stop_the_yielding_and_only_for_a_while() {
        assert_eq!(pause_after(&[3000], true), LONGEST_PAUSE);
        assert!(pause_after(&[5, 5, 3000], true) > LONGEST_PAUSE / 2);
        assert_eq!(pause_after(&[3000], false), Duration::ZERO);
        assert!(pause_after(&[&[5; 100][..], &[3000]].concat(), true) <= SLOW_YIELD);
    }
}
