//! Hints that start a cache line's journey early.

/// Asks for `_line` so that it can be written. It never faults, and does nothing on processors other than x86-64.
#[inline(always)]
pub fn for_writing<T>(_line: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch changes nothing that a program can see, whatever its address.
    unsafe {
        std::arch::asm!("prefetchw [{}]", in(reg) _line, options(nostack, readonly, preserves_flags));
    }
}

/// Asks for `_line` so that it can be read, under the same terms.
#[inline(always)]
pub fn for_reading<T>(_line: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: as above.
    unsafe {
        std::arch::asm!("prefetcht0 [{}]", in(reg) _line, options(nostack, readonly, preserves_flags));
    }
}
