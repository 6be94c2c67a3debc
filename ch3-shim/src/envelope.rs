//! MPI's envelope as match bits: 18 bits of context, 22 of the sender's rank in the communicator, and 24 of tag.

const TAG_BITS: u32 = 24;
const SOURCE_BITS: u32 = 22;

/// The largest tag.
pub const MAX_TAG: u32 = (1 << TAG_BITS) - 1;
/// The most ranks that a job can have.
pub const MAX_RANKS: u32 = 1 << SOURCE_BITS;

/// The bits that a receive for any tag ignores.
pub(crate) const TAG_FIELD: u64 = MAX_TAG as u64;
/// The bits that a receive from any source ignores.
pub(crate) const SOURCE_FIELD: u64 = (MAX_RANKS as u64 - 1) << TAG_BITS;

/// The match bits of a message.
#[inline]
pub const fn bits(context: u32, source: u32, tag: u32) -> u64 {
    (context as u64) << (SOURCE_BITS + TAG_BITS) | (source as u64) << TAG_BITS | tag as u64
}

/// The context, source and tag in a message's match bits.
#[inline]
pub const fn split(bits: u64) -> (u32, u32, u32) {
    ((bits >> (SOURCE_BITS + TAG_BITS)) as u32, ((bits & SOURCE_FIELD) >> TAG_BITS) as u32, (bits & TAG_FIELD) as u32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_field_spills_into_another() {
        for (context, source, tag) in [((1 << 18) - 1, 0, 0), (0, MAX_RANKS - 1, 0), (0, 0, MAX_TAG)] {
            assert_eq!(split(bits(context, source, tag)), (context, source, tag));
        }
    }
}
