//! Noticing that other programs compete for a crowded host's cores.
//!
//! A yield is the cheapest way to hand a core to another rank. But a program that only computes takes a whole time slice
//! for each, hundreds of times as long, and then it is better to block and be woken.
#![forbid(unsafe_code)]

use std::time::{Duration, Instant};

/// A yield that takes this long has given a time slice away.
const SLOW_YIELD: Duration = Duration::from_millis(1);
/// So many quick yields in a row show that the cores are the job's own again.
const QUICK_YIELDS: u32 = 32;
/// Trying a yield again may cost a slice, so under lasting contention it is done only this often.
const LONGEST_PAUSE: Duration = Duration::from_millis(512);

/// What a rank's yields have shown.
#[derive(Default)]
pub(super) struct Contention {
    quick_yields: u32,
    /// How long to do without yields after the next slow one. One alone proves nothing: a rank may have computed.
    pause: Duration,
    until: Option<Instant>,
}

impl Contention {
    /// Whether to block rather than yield.
    pub fn is_likely(&self, now: Instant) -> bool {
        self.until.is_some_and(|until| now < until)
    }

    pub fn note_yield(&mut self, began: Instant, ended: Instant) {
        if ended - began >= SLOW_YIELD {
            (self.quick_yields, self.until) = (0, Some(ended + self.pause));
            self.pause = (self.pause * 4).clamp(SLOW_YIELD, LONGEST_PAUSE);
        } else if self.quick_yields < QUICK_YIELDS {
            self.quick_yields += 1;
        } else {
            self.pause = Duration::ZERO;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Has `contention` see yields of these lengths in microseconds, and says whether it then wants ranks to block.
    fn after(contention: &mut Contention, now: &mut Instant, yields: &[u64]) -> bool {
        for &length in yields {
            let began = std::mem::replace(now, *now + Duration::from_micros(length));
            contention.note_yield(began, *now);
        }
        contention.is_likely(*now)
    }

    #[test]
    fn only_slow_yields_that_come_close_together_stop_the_yielding_and_only_for_a_while() {
        let (contention, now) = (&mut Contention::default(), &mut Instant::now());
        for _ in 0..10 {
            assert!(!after(contention, now, &[3000]) && !after(contention, now, &[5; 100]));
        }
        assert!(after(contention, now, &[3000, 5, 5, 3000].repeat(10)));
        assert!(contention.is_likely(*now + LONGEST_PAUSE / 2) && !contention.is_likely(*now + LONGEST_PAUSE));
    }
}
