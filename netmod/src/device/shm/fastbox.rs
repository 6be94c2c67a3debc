//! A fastbox: a ring of cache lines from one sender to one receiver.
//!
//! A record is a stamp, a header and a short payload, so that a small message is one line. The receiver watches the stamp
//! of the next record and nothing else. A long payload lies in the fastbox's area, and its record says where. Both the
//! ring and the area have slack after their end, so nothing is ever split in two.

use std::{
    ptr::NonNull,
    slice,
    sync::atomic::{
        AtomicU64,
        Ordering::{Acquire, Relaxed, Release},
    },
};

use memoffset::offset_of;

use super::{PIECE, segment::Alone};
use crate::{
    Malformed,
    device::{Header, Payload},
};

const LINE: usize = 64;
const RING: usize = 32 << 10;
/// The longest payload that lies in the ring.
const INLINE: usize = (2 << 10) - size_of::<Record>();
const RING_START: usize = size_of::<Alone<Taken>>();
const AREA_START: usize = (RING_START + RING + size_of::<Record>() + INLINE).next_multiple_of(4096);

/// The bytes of a fastbox whose area has `area` bytes.
pub const fn size(area: usize) -> usize {
    AREA_START + area + PIECE
}

/// How far the receiver has come, in bytes ever. The sender looks only when it runs out of room.
#[repr(C)]
struct Taken {
    ring: AtomicU64,
    area: AtomicU64,
}

#[repr(C)]
struct Record {
    /// [`stamp`] in the low half and the payload's length in the high half. It is written last.
    seal: AtomicU64,
    header: Header,
}

const _: () = assert!(size_of::<Record>() == 32 && offset_of!(Record, header) == 8);

/// Tells the record at `position` from those of earlier laps, and from zero.
#[inline(always)]
fn stamp(position: u64) -> u32 {
    position as u32 | 1
}

#[inline(always)]
fn record_size(len: usize) -> u64 {
    if len <= INLINE { (size_of::<Record>() + len).next_multiple_of(LINE) as u64 } else { LINE as u64 }
}

/// A fastbox's bytes.
pub struct Memory {
    start: NonNull<u8>,
    area: usize,
}

impl Memory {
    /// # Safety
    /// `start` is page-aligned, and the [`size`] bytes there are shared memory that outlives this value.
    pub unsafe fn new(start: NonNull<u8>, area: usize) -> Self {
        assert!(area.is_power_of_two() && area >= PIECE);
        Self { start, area }
    }

    #[inline(always)]
    fn taken(&self) -> &Taken {
        // SAFETY: the fastbox starts with these atomics.
        unsafe { self.start.cast().as_ref() }
    }

    /// The record at `position`. The longest one fits from there on.
    #[inline(always)]
    fn record(&self, position: u64) -> *mut Record {
        self.start.as_ptr().wrapping_add(RING_START + position as usize % RING).cast()
    }

    #[inline(always)]
    fn seal(&self, position: u64) -> &AtomicU64 {
        // SAFETY: positions are multiples of a line, so the seal is aligned and inside the ring.
        unsafe { &(*self.record(position)).seal }
    }

    /// The area's byte at `position`. A whole piece fits from there on.
    fn in_area(&self, position: u64) -> *mut u8 {
        self.start.as_ptr().wrapping_add(AREA_START + (position as usize & (self.area - 1)))
    }
}

/// The sending end. There is one for a fastbox.
pub struct Sender {
    memory: Memory,
    position: u64,
    /// The ring is known to be free up to here.
    free_until: u64,
    /// Lines before here may start with an old payload, which could pass for a stamp.
    littered_until: u64,
    area_position: u64,
    area_free_until: u64,
}

impl Sender {
    pub fn new(memory: Memory) -> Self {
        Self { memory, position: 0, free_until: 0, littered_until: 0, area_position: 0, area_free_until: 0 }
    }

    /// Sends a packet whose payload is at most a piece, or returns false if there is no room.
    #[inline(always)]
    pub fn push(&mut self, header: &Header, payload: Payload<'_>) -> bool {
        let len = payload.len();
        if len > INLINE {
            return self.push_long(header, payload);
        }
        let end = self.position + record_size(len);
        if !self.has_room(end) {
            return false;
        }
        // SAFETY: the record's lines are free, so they are ours until we seal it.
        payload.copy_to(unsafe { slice::from_raw_parts_mut(self.memory.record(self.position).add(1).cast(), len) });
        if len > LINE - size_of::<Record>() {
            self.littered_until = end + RING as u64;
        }
        self.seal(header, len, end);
        true
    }

    #[inline(never)]
    fn push_long(&mut self, header: &Header, payload: Payload<'_>) -> bool {
        let (len, end) = (payload.len(), self.position + LINE as u64);
        assert!(len <= PIECE);
        let area_end = self.area_position + len.next_multiple_of(LINE) as u64;
        if area_end > self.area_free_until {
            self.area_free_until = self.memory.taken().area.load(Acquire) + self.memory.area as u64;
        }
        if area_end > self.area_free_until || !self.has_room(end) {
            return false;
        }
        // SAFETY: that part of the area is free, so it is ours until we seal the record.
        payload.copy_to(unsafe { slice::from_raw_parts_mut(self.memory.in_area(self.area_position), len) });
        self.area_position = area_end;
        self.seal(header, len, end);
        true
    }

    /// Whether the ring is free up to `end`, and for the line after it, whose stamp may need clearing.
    #[inline(always)]
    fn has_room(&mut self, end: u64) -> bool {
        if end >= self.free_until {
            self.free_until = self.memory.taken().ring.load(Acquire) + RING as u64;
        }
        end < self.free_until
    }

    #[inline(always)]
    fn seal(&mut self, header: &Header, len: usize, end: u64) {
        if end < self.littered_until {
            self.memory.seal(end).store(0, Relaxed);
        }
        // SAFETY: the record's line is ours until the store below.
        unsafe { (*self.memory.record(self.position)).header = *header };
        self.memory.seal(self.position).store((len as u64) << 32 | u64::from(stamp(self.position)), Release);
        self.position = end;
    }
}

/// The receiving end. There is one for a fastbox.
pub struct Receiver {
    memory: Memory,
    position: u64,
    area_position: u64,
}

impl Receiver {
    pub fn new(memory: Memory) -> Self {
        Self { memory, position: 0, area_position: 0 }
    }

    /// The length of the next packet's payload, if that packet has come.
    #[inline(always)]
    pub fn peek(&self) -> Option<usize> {
        let seal = self.memory.seal(self.position).load(Acquire);
        (seal as u32 == stamp(self.position)).then_some((seal >> 32) as usize)
    }

    /// Shows `take` the packet that [`peek`](Self::peek) found, and then frees its room.
    #[inline(always)]
    pub fn pop<R>(&mut self, len: usize, take: impl FnOnce(&Header, &[u8]) -> R) -> Result<R, Malformed> {
        let record = self.memory.record(self.position);
        let start = match len {
            0..=INLINE => record.wrapping_add(1).cast(),
            _ if len <= PIECE => self.memory.in_area(self.area_position),
            _ => return Err(Malformed("a packet is longer than a fastbox carries")),
        };
        // SAFETY: both are within the fastbox, and the sender leaves them alone until we move `taken` past them.
        let (header, payload) = unsafe { ((*record).header, slice::from_raw_parts(start, len)) };
        let result = take(&header, payload);
        if len > INLINE {
            self.area_position += len.next_multiple_of(LINE) as u64;
            self.memory.taken().area.store(self.area_position, Release);
        }
        self.position += record_size(len);
        self.memory.taken().ring.store(self.position, Release);
        Ok(result)
    }
}
