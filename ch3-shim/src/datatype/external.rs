//! `external32`, the standard's portable form: big-endian, with fixed sizes and IEEE floating point.

use netmod::arithmetic::{Scalar, long_double_to_quad, quad_to_long_double};

use super::{Datatype, Element, Family};

/// The packed bytes that are converted at a time: a multiple of every basic type's size.
const STAGE: usize = 4 << 10;

impl Datatype {
    /// Writes `count` items at `base` as `external32`. `into` has `count` times the external size.
    ///
    /// # Safety
    /// The items must be readable.
    pub unsafe fn pack_external(&self, base: *const u8, count: usize, mut into: &mut [u8]) {
        self.in_stages(count, |number, offset, native| {
            // SAFETY: the caller's promise; stages lie within the items.
            unsafe { self.pack(base, offset, native) };
            for native in native.chunks_exact(number.native) {
                number.encode(native, into.split_off_mut(..number.external).expect("room for every item"));
            }
        });
    }

    /// Reads `count` items at `base` from `external32`. `from` has `count` times the external size.
    ///
    /// # Safety
    /// The items must be writable.
    pub unsafe fn unpack_external(&self, base: *mut u8, count: usize, mut from: &[u8]) {
        self.in_stages(count, |number, offset, native| {
            for native in native.chunks_exact_mut(number.native) {
                number.decode(from.split_off(..number.external).expect("bytes for every item"), native);
            }
            // SAFETY: the caller's promise; stages lie within the items.
            unsafe { self.unpack(base, offset, native) };
        });
    }

    /// Visits the packed form in pieces that hold one kind of number, each with its offset and room for its bytes.
    fn in_stages(&self, count: usize, mut visit: impl FnMut(Number, usize, &mut [u8])) {
        let (mut stage, mut offset) = ([0; STAGE], 0);
        self.for_each_basic(count, &mut |element, bytes| {
            for len in (0..bytes).step_by(STAGE).map(|done| STAGE.min(bytes - done)) {
                visit(Number::of(element), offset, &mut stage[..len]);
                offset += len;
            }
        });
    }

    fn for_each_basic(&self, count: usize, visit: &mut dyn FnMut(&Element, usize)) {
        match self.element() {
            _ if self.size == 0 => {}
            Some(element) if element.family != Family::Pair => visit(element, count * self.size),
            _ => (0..count).flat_map(|_| self.parts()).for_each(|(part, count)| part.for_each_basic(count, visit)),
        }
    }
}

/// One number, or one part of a complex one.
#[derive(Clone, Copy)]
struct Number {
    native: usize,
    external: usize,
    scalar: Scalar,
}

impl Number {
    fn of(element: &Element) -> Self {
        let parts = if element.family == Family::Complex { 2 } else { 1 };
        Self { native: element.scalar.size() / parts, external: element.external / parts, scalar: element.scalar }
    }

    fn is_long_double(self) -> bool {
        matches!(self.scalar, Scalar::LongDouble | Scalar::ComplexLongDouble)
    }

    /// An integer that is too wide keeps its low bytes, as the standard says.
    fn encode(self, native: &[u8], external: &mut [u8]) {
        let mut bytes = [0; 16];
        bytes[..self.native].copy_from_slice(native);
        if self.is_long_double() {
            bytes = long_double_to_quad(bytes);
        }
        external.copy_from_slice(&u128::from_le_bytes(bytes).to_be_bytes()[16 - self.external..]);
    }

    fn decode(self, external: &[u8], native: &mut [u8]) {
        let negative = self.scalar == Scalar::I64 && external[0] >= 0x80;
        let mut bytes = [if negative { 0xff } else { 0 }; 16];
        bytes[16 - self.external..].copy_from_slice(external);
        bytes.reverse();
        if self.is_long_double() {
            bytes = quad_to_long_double(bytes);
        }
        native.copy_from_slice(&bytes[..self.native]);
    }
}

const _: () = assert!(cfg!(target_endian = "little"), "the conversions take the low bytes to come first");
