//! The copy into and out of a device's memory.

/// Copies `from` to `into`, which is as long. Short runs skip the call to `memcpy`, which would cost more than they do.
#[inline(always)]
pub(crate) fn copy(into: &mut [u8], from: &[u8]) {
    let into = &mut into[..from.len()];
    match from.len() {
        8..=16 => both_ends::<8>(into, from),
        4..=7 => both_ends::<4>(into, from),
        0 => {}
        _ => into.copy_from_slice(from),
    }
}

#[inline(always)]
fn both_ends<const N: usize>(into: &mut [u8], from: &[u8]) {
    let tail = from.len() - N;
    into[..N].copy_from_slice(&from[..N]);
    into[tail..][..N].copy_from_slice(&from[tail..][..N]);
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_length_arrives_whole() {
        for len in 0..600 {
            let from: Vec<u8> = (0..len).map(|at| (at % 251 + 1) as u8).collect();
            let mut into = vec![0; len];
            super::copy(&mut into, &from);
            assert_eq!(into, from);
        }
    }
}
