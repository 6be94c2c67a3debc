//! A fastbox: a ring of cache lines from one sender to one receiver.
//!
//! A line holds a stamp, a header and a short payload, so that a small message costs one line's journey. The receiver
//! watches the stamp of the next line and nothing else. Longer payloads follow each other round the fastbox's area,
//! which has slack after its end so that none is split in two. The longest lie in the sender's [`SendRing`] if it has
//! room, and leave their place in the area untouched: it still limits how much one receiver can hold.
//!
//! A store to a line that another core has read stalls every store after it, so the sender asks for lines ahead of use.

use std::{
    ptr::NonNull,
    slice,
    sync::atomic::{
        AtomicU64,
        Ordering::{Acquire, Release},
    },
};

use memoffset::offset_of;

use super::{
    PIECE,
    control::{Alone, LINE, PAGE, View},
    copier::Copier,
    prefetch,
    send_ring::{self, ReaderId, SendRing},
};
use netmod_proto::{
    Malformed,
    device::{Header, Payload},
};

const RECORDS: u64 = 512;
/// The longest payload that lies in its record.
pub const INLINE: usize = 32;
/// How many records ahead the sender prefetches.
const LEAD: u64 = 8;
/// After a payload up to this long, the sender prefetches room for another. Longer ones go in its send ring.
pub const PREFETCHED: usize = 2 << 10;
/// What stands for the offset in the send ring, of a payload that is in the area.
const IN_AREA: usize = usize::MAX;
const RING_START: usize = size_of::<Alone<Taken>>();
const AREA_START: usize = (RING_START + RECORDS as usize * LINE).next_multiple_of(PAGE);

/// Enough for a pipeline, and small enough to stay in the cache.
const AREA: usize = 256 << 10;
pub const SIZE: usize = AREA_START + AREA + PIECE;

/// How far the receiver has come, ever. The sender looks only when it runs out of room.
#[repr(C)]
struct Taken {
    records: AtomicU64,
    area: AtomicU64,
}

#[repr(C)]
struct Record {
    /// [`stamp`] in the low half and the payload's length in the high half. It is written last.
    seal: AtomicU64,
    header: Header,
    /// A short payload; or for one over [`PREFETCHED`], its offset in the send ring.
    payload: [u8; INLINE],
}

const _: () = assert!(size_of::<Record>() == LINE && offset_of!(Record, header) == 8);

/// Tells record number `count` from the one that had its place a lap earlier, and from zero.
#[inline(always)]
fn stamp(count: u64) -> u32 {
    count as u32 | 1
}

/// Where a payload of `len` bytes starts and ends in the area, if the last one ended at `position`.
#[inline]
fn place(position: u64, len: usize) -> (u64, u64) {
    let start = if len >= PAGE { position.next_multiple_of(PAGE as u64) } else { position };
    (start, start + len.next_multiple_of(LINE) as u64)
}

/// A fastbox's bytes.
#[derive(Clone, Copy)]
pub struct Memory {
    start: NonNull<u8>,
}

impl Memory {
    /// # Safety
    /// `start` is page-aligned, and the [`SIZE`] bytes there are shared memory that outlives this value.
    pub unsafe fn new(start: NonNull<u8>) -> Self {
        Self { start }
    }

    #[inline(always)]
    fn taken(&self) -> &Taken {
        // SAFETY: the fastbox starts with these atomics.
        unsafe { self.start.cast().as_ref() }
    }

    #[inline(always)]
    fn record(&self, count: u64) -> *mut Record {
        self.start.as_ptr().wrapping_add(RING_START + (count % RECORDS) as usize * LINE).cast()
    }

    #[inline(always)]
    fn seal(&self, count: u64) -> &AtomicU64 {
        // SAFETY: the record is aligned and inside the ring.
        unsafe { &(*self.record(count)).seal }
    }

    #[inline(always)]
    fn ring_offset(&self, count: u64) -> *mut usize {
        self.record(count).wrapping_byte_add(offset_of!(Record, payload)).cast()
    }

    /// The area's byte at `position`. A whole piece fits from there on.
    fn in_area(&self, position: u64) -> *mut u8 {
        self.start.as_ptr().wrapping_add(AREA_START + position as usize % AREA)
    }
}

/// The sending end. There is one for a fastbox.
pub struct Sender {
    memory: Memory,
    sent: u64,
    /// Records, and bytes of the area, are known to be free up to here.
    free_until: u64,
    area_position: u64,
    area_free_until: u64,
    copier: Copier,
    reader: Option<ReaderId>,
}

impl Sender {
    pub fn new(memory: Memory) -> Self {
        Self {
            memory,
            sent: 0,
            free_until: 0,
            area_position: 0,
            area_free_until: 0,
            copier: Copier::default(),
            reader: None,
        }
    }

    /// Starts fetching the next record's line, since a packet is likely to follow.
    #[inline(always)]
    pub fn expect_push(&self) {
        prefetch::for_writing(self.memory.record(self.sent));
    }

    /// Sends a packet, or returns false if there is no room or its payload is over a piece.
    #[inline(always)]
    pub fn push(&mut self, header: &Header, payload: Payload<'_>, ring: &mut SendRing) -> bool {
        if self.sent == self.free_until {
            self.free_until = self.memory.taken().records.load(Acquire) + RECORDS;
            if self.sent == self.free_until {
                return false;
            }
        }
        let len = payload.len();
        if len > INLINE {
            return self.push_long(*header, payload, ring);
        }
        // SAFETY: the record is free, so it is ours until we seal it.
        payload.copy_to(unsafe { &mut (&mut (*self.memory.record(self.sent)).payload)[..len] });
        self.seal(header, len);
        true
    }

    #[inline(never)]
    fn push_long(&mut self, header: Header, payload: Payload<'_>, ring: &mut SendRing) -> bool {
        let len = payload.len();
        let (start, end) = place(self.area_position, len);
        if end > self.area_free_until {
            self.area_free_until = self.copier.read(&self.memory.taken().area) + AREA as u64;
        }
        if len > PIECE || end > self.area_free_until {
            return false;
        }
        // SAFETY: that part of the area is free, so it is ours until we seal the record.
        let room = unsafe { slice::from_raw_parts_mut(self.memory.in_area(start), len) };
        if len <= PREFETCHED {
            self.expect_push();
            payload.copy_to(room);
        } else {
            self.deliver(payload, ring, room);
        }
        self.area_position = end;
        self.seal(&header, len);
        if len <= PREFETCHED {
            let next = self.memory.in_area(end);
            (0..len).step_by(LINE).for_each(|offset| prefetch::for_writing(next.wrapping_add(offset)));
        }
        true
    }

    /// Copies a payload into the send ring, or else into `room_in_area`, and notes which in the next record.
    fn deliver(&mut self, payload: Payload<'_>, ring: &mut SendRing, room_in_area: &mut [u8]) {
        let len = payload.len();
        // SAFETY: the counter is in the segment, which outlives the ring.
        let taken = || unsafe { View::new(NonNull::from(&self.memory.taken().records)) };
        let reader = *self.reader.get_or_insert_with(|| ring.add_reader(taken()));
        // No program has memory at address 0, so gathered bytes are never shared.
        let start = if let Payload::Bytes(bytes) = payload { bytes.as_ptr().addr() } else { 0 };
        let source = start..start + len;
        let offset = ring.share(&source, reader, self.sent).unwrap_or_else(|| {
            let (offset, room) = ring.reserve(source, reader, self.sent).unwrap_or((IN_AREA, room_in_area));
            self.copier.deliver(payload, room);
            // Stores past the cache need no line.
            if !self.copier.is_far() {
                ring.expect_more(len);
            }
            offset
        });
        // SAFETY: the record is ours until we seal it.
        unsafe { self.memory.ring_offset(self.sent).write(offset) };
    }

    #[inline(always)]
    fn seal(&mut self, header: &Header, len: usize) {
        // SAFETY: the record is ours until the store below.
        unsafe { (*self.memory.record(self.sent)).header = *header };
        self.memory.seal(self.sent).store((len as u64) << 32 | u64::from(stamp(self.sent)), Release);
        self.sent += 1;
        prefetch::for_writing(self.memory.record(self.sent + LEAD));
    }
}

/// The receiving end. There is one for a fastbox.
pub struct Receiver {
    memory: Memory,
    senders_ring: send_ring::Memory,
    received: u64,
    area_position: u64,
    /// The last poll that found a packet found more than one.
    had_burst: bool,
}

impl Receiver {
    pub fn new(memory: Memory, senders_ring: send_ring::Memory) -> Self {
        Self { memory, senders_ring, received: 0, area_position: 0, had_burst: false }
    }

    /// The length of the next packet's payload, if that packet has come.
    #[inline(always)]
    pub fn peek(&self) -> Option<usize> {
        let seal = self.memory.seal(self.received).load(Acquire);
        (seal as u32 == stamp(self.received)).then_some((seal >> 32) as usize)
    }

    /// Whether the packet that [`peek`](Self::peek) has found is the start of a message.
    pub fn starts_message(&self) -> bool {
        // SAFETY: the record is sealed, so the sender leaves it alone.
        unsafe { (*self.memory.record(self.received)).header }.starts_message()
    }

    /// Notes that a poll has found a packet of `len` bytes, after `taken` others. Where the last came in a burst, the next
    /// record and a payload like this one are asked for now, so that their lines travel together and not in turn.
    #[inline(always)]
    pub fn expect_burst(&mut self, taken: usize, len: usize) {
        if std::mem::replace(&mut self.had_burst, taken > 0) && taken == 0 && (INLINE + 1..=PREFETCHED).contains(&len) {
            let payloads = self.memory.in_area(self.area_position);
            prefetch::for_reading(self.memory.record(self.received + 1));
            let lines = (0..2 * len.next_multiple_of(LINE)).step_by(LINE);
            lines.for_each(|offset| prefetch::for_reading(payloads.wrapping_add(offset)));
        }
    }

    /// Shows `take` the packet that [`peek`](Self::peek) found, and then frees its room.
    #[inline(always)]
    pub fn pop<R>(&mut self, len: usize, take: impl FnOnce(&Header, &[u8]) -> R) -> Result<R, Malformed> {
        let record = self.memory.record(self.received);
        let mut start = record.cast::<u8>().wrapping_add(offset_of!(Record, payload));
        if len > INLINE {
            if len > PIECE {
                return Err(Malformed("a packet is longer than a fastbox carries"));
            }
            let (position, end) = place(self.area_position, len);
            (start, self.area_position) = (self.memory.in_area(position), end);
            let mut offset = IN_AREA;
            if len > PREFETCHED {
                // SAFETY: the record is sealed.
                offset = unsafe { self.memory.ring_offset(self.received).read() };
            }
            if offset != IN_AREA {
                start =
                    self.senders_ring.span(offset, len).ok_or(Malformed("a payload lies outside its sender's ring"))?;
            }
        }
        // SAFETY: both are within the segment, and the sender leaves them alone until we move `taken` past them.
        let (header, payload) = unsafe { ((*record).header, slice::from_raw_parts(start, len)) };
        let result = take(&header, payload);
        self.received += 1;
        self.memory.taken().area.store(self.area_position, Release);
        self.memory.taken().records.store(self.received, Release);
        Ok(result)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// More receivers than the ring has room for, so that the last ones' payloads lie in their areas.
    #[test]
    fn payloads_arrive_whole_when_receivers_that_are_away_hold_all_of_the_ring() {
        const RECEIVERS: usize = send_ring::SIZE / AREA + 2;
        let mut bytes = vec![0u8; PAGE + send_ring::SIZE + RECEIVERS * SIZE];
        let start = NonNull::from(&mut bytes[..]).cast::<u8>();
        // SAFETY: the parts are aligned, apart, and inside the vector, which outlives them.
        let (shared, fastboxes) = unsafe {
            let start = start.add(start.align_offset(PAGE));
            let fastbox = |index| Memory::new(start.add(send_ring::SIZE + index * SIZE));
            (send_ring::Memory::new(start), std::array::from_fn::<_, RECEIVERS, _>(fastbox))
        };
        let payload = |receiver: usize, count: usize| vec![(receiver * 8 + count) as u8; PIECE - count];
        let mut ring = SendRing::new(shared, false);
        for (receiver, mut sender) in fastboxes.map(Sender::new).into_iter().enumerate() {
            let header = Header::whole_message(0, 0, 0);
            let sent = (0..).find(|&count| !sender.push(&header, Payload::Bytes(&payload(receiver, count)), &mut ring));
            assert_eq!(sent, Some(AREA / PIECE));
        }
        for (receiver, memory) in fastboxes.into_iter().enumerate() {
            let mut fastbox = Receiver::new(memory, shared);
            for count in 0..AREA / PIECE {
                let len = fastbox.peek().unwrap();
                assert!(fastbox.pop(len, |_, bytes| bytes == payload(receiver, count)).unwrap());
            }
        }
    }
}
