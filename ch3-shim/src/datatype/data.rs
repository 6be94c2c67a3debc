//! A buffer of the program's: an address, a count and a datatype.

use std::ops::Range;

use netmod::Buffer;

use super::Datatype;
use crate::Result;

/// Items that the program has lent for an operation.
#[derive(Clone, Debug)]
pub struct Data {
    base: *mut u8,
    count: usize,
    datatype: Datatype,
}

// SAFETY: the caller of `new` lends the memory to any thread.
unsafe impl Send for Data {}
// SAFETY: likewise; it is the caller who keeps uses from conflicting.
unsafe impl Sync for Data {}

impl Data {
    /// Describes `count` items at `base`, unless their size overflows.
    ///
    /// # Safety
    /// Whenever the value, a clone or a buffer made from it reads or writes the items, on whatever thread, they must
    /// be valid for that and not otherwise in conflicting use.
    #[inline]
    pub unsafe fn new(base: *const u8, count: usize, datatype: &Datatype) -> Result<Self> {
        datatype.bytes(count)?;
        Ok(Self { base: base.cast_mut(), count, datatype: datatype.clone() })
    }

    /// The address that the datatype's offsets count from.
    #[inline]
    pub fn base(&self) -> *mut u8 {
        self.base
    }

    /// The number of items.
    #[inline]
    pub fn count(&self) -> usize {
        self.count
    }

    /// The items' type.
    #[inline]
    pub fn datatype(&self) -> &Datatype {
        &self.datatype
    }

    /// The packed bytes.
    #[inline]
    pub fn len(&self) -> usize {
        self.count * self.datatype.size
    }

    /// Whether there are no bytes.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The first byte, if the items make one run.
    #[inline]
    pub fn run(&self) -> Option<*mut u8> {
        self.datatype.run(self.base, self.count)
    }

    /// The packed form where it lies, if the items make one run.
    #[inline]
    pub fn as_bytes(&self) -> Option<&[u8]> {
        if self.is_empty() {
            return Some(&[]);
        }
        // SAFETY: the run is the items that `new` was lent.
        self.run().map(|start| unsafe { std::slice::from_raw_parts(start, self.len()) })
    }

    /// The channel's view of the items.
    #[inline]
    pub fn buffer(&self) -> Buffer {
        // SAFETY: the promise and the check of `new`.
        unsafe { self.datatype.buffer(self.base, self.count) }
    }

    /// The channel's view of part of the packed form.
    ///
    /// # Panics
    /// If that goes past the end.
    #[inline]
    pub fn partial_buffer(&self, range: Range<usize>) -> Buffer {
        assert!(range.start <= range.end && range.end <= self.len());
        // SAFETY: the promise and the check of `new`, for a range within the items.
        unsafe { self.datatype.partial_buffer(self.base, self.count, range) }
    }

    /// Fills `into` with the packed form from `offset` on.
    ///
    /// # Panics
    /// If that goes past the end.
    #[inline]
    pub fn pack(&self, offset: usize, into: &mut [u8]) {
        assert!(offset <= self.len() && into.len() <= self.len() - offset);
        // SAFETY: the range is within the items that `new` was lent.
        unsafe { self.datatype.pack(self.base, offset, into) }
    }

    /// Stores `from` as the packed form from `offset` on.
    ///
    /// # Panics
    /// If that goes past the end.
    #[inline]
    pub fn unpack(&self, offset: usize, from: &[u8]) {
        assert!(offset <= self.len() && from.len() <= self.len() - offset);
        // SAFETY: the range is within the items that `new` was lent.
        unsafe { self.datatype.unpack(self.base, offset, from) }
    }

    /// The whole packed form.
    pub fn to_vec(&self) -> Vec<u8> {
        let mut bytes = vec![0; self.len()];
        self.pack(0, &mut bytes);
        bytes
    }

    /// Copies as many packed bytes as both have.
    #[inline]
    pub fn copy_to(&self, other: &Self) {
        // SAFETY: the bytes are within the items that both were lent.
        unsafe { self.datatype.copy(self.base, &other.datatype, other.base, self.len().min(other.len())) }
    }
}
