//! Whether a packet leaves at once, or waits for others to share its frame.
//!
//! A lone packet leaves at once. One that follows hard on another, with no poll between, waits, so that a stream costs few
//! system calls and a conversation no delay. So does the first soon after such a burst: programs repeat themselves, and
//! the halos for one neighbour then leave together.

use std::time::{Duration, Instant};

/// Packets closer together than this are a burst: about the time of the system call that each would cost.
const BURST_GAP: Duration = Duration::from_micros(10);
/// After a longer pause than this, one system call more is not worth the risk of a delay.
const MEMORY: Duration = Duration::from_micros(250);

/// How the packets for one peer have been coming.
#[derive(Default)]
pub struct Pace {
    /// The poll after which, and the time at which, the last frame was posted.
    last_frame: Option<(u64, Instant)>,
    was_burst: bool,
    /// When the open frame's only packet began to wait for a burst.
    awaiting_since: Option<Instant>,
}

impl Pace {
    /// Notes a packet, which begins a frame unless one `is_open`. The clock is not read in the midst of a stream.
    #[inline]
    pub fn may_wait(&mut self, is_open: bool, polls: u64, now: impl FnOnce() -> Instant) -> bool {
        let awaiting_since = self.awaiting_since.take();
        if is_open {
            self.was_burst |= awaiting_since.is_some_and(|since| now() - since < BURST_GAP);
            return true;
        }
        let Some((poll, posted)) = self.last_frame.filter(|&(poll, _)| self.was_burst || poll == polls) else {
            return false;
        };
        let now = now();
        let follows = poll == polls && now - posted < BURST_GAP;
        let expects_burst = std::mem::replace(&mut self.was_burst, follows) && now - posted < MEMORY;
        self.awaiting_since = expects_burst.then_some(now);
        follows || expects_burst
    }

    #[inline]
    pub fn note_frame(&mut self, polls: u64, now: Instant) {
        self.last_frame = Some((polls, now));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Which packets wait, given the microseconds at which those between each two polls come. A poll sends the open frame.
    fn waiting(rounds: &[&[u64]]) -> Vec<String> {
        let (mut pace, start) = (Pace::default(), Instant::now());
        let round = |(polls, times): (u64, &&[u64])| {
            let (mut is_open, mut marks) = (false, String::new());
            for (index, &micros) in times.iter().enumerate() {
                let now = start + Duration::from_micros(micros);
                is_open = pace.may_wait(is_open, polls, || now);
                marks.push(if is_open { 'w' } else { '-' });
                if !is_open || index + 1 == times.len() {
                    pace.note_frame(polls, now);
                }
            }
            marks
        };
        (0..).zip(rounds).map(round).collect()
    }

    #[test]
    fn bursts_that_repeat_wait_whole_and_a_conversation_not_at_all() {
        assert_eq!(waiting(&[&[0, 1], &[20, 21], &[40, 41], &[60], &[65], &[70]]), ["-w", "ww", "ww", "w", "-", "-"]);
    }

    #[test]
    fn a_burst_is_forgotten_after_a_pause_and_when_packets_come_at_leisure() {
        assert_eq!(waiting(&[&[0, 1], &[1000]]), ["-w", "-"]);
        assert_eq!(waiting(&[&[0, 1], &[50, 100, 150], &[200, 250]]), ["-w", "www", "--"]);
    }
}
