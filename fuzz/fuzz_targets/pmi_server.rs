//! Whatever ranks send to our launcher is answered in whole lines, or refused, and all that they print is shown.
#![no_main]
#![allow(dead_code)]

use std::time::{Duration, Instant};

// The launcher is part of a program, so there is no library to take these from.
#[path = "../../cli/src/mpiexec/host/lines.rs"]
mod lines;
#[path = "../../cli/src/mpiexec/host/pmi.rs"]
mod pmi;

/// Each read is up to 8 bytes, of which the first also says whose it is and when it comes.
fn merge(bytes: &[u8]) {
    let (mut merger, mut now, mut shown) = (lines::Merger::new(false, false, 3), Instant::now(), Vec::new());
    for read in bytes.chunks(8) {
        now += Duration::from_millis(read[0].into());
        merger.add(lines::Stream { rank: usize::from(read[0] % 3), is_errors: read[0] & 4 != 0 }, read, now);
        merger.take(now, &mut shown);
    }
    while let Some(later) = merger.take(now, &mut shown) {
        now = later;
    }
    assert_eq!(shown.len(), bytes.len());
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    pmi::exercise(bytes);
    merge(bytes);
});
