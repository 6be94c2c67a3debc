//! `external32`, the standard's portable form: big-endian, with fixed sizes and IEEE floating point.

use netmod::arithmetic::{Scalar, long_double_to_quad, quad_to_long_double};

use super::{Data, Datatype, Element, Family};

/// The packed bytes that are converted at a time: a multiple of every basic type's size.
const STAGE: usize = 4 << 10;

impl Data {
    /// The bytes of the items in `external32`.
    pub fn external_len(&self) -> usize {
        self.count() * self.datatype().external_size()
    }

    /// Writes the items as `external32`.
    ///
    /// # Panics
    /// If `into` is shorter than that.
    pub fn pack_external(&self, mut into: &mut [u8]) {
        self.datatype().in_stages(self.count(), |number, offset, native| {
            self.pack(offset, native);
            for native in native.chunks_exact(number.native) {
                number.encode(native, into.split_off_mut(..number.external).expect("room for every item"));
            }
        });
    }

    /// Reads the items from `external32`.
    ///
    /// # Panics
    /// If `from` is shorter than that.
    pub fn unpack_external(&self, mut from: &[u8]) {
        self.datatype().in_stages(self.count(), |number, offset, native| {
            for native in native.chunks_exact_mut(number.native) {
                number.decode(from.split_off(..number.external).expect("bytes for every item"), native);
            }
            self.unpack(offset, native);
        });
    }
}

impl Datatype {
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
