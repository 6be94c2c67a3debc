//! Hints that start a cache line's journey early. They never fault, and do nothing on processors other than x86-64.

macro_rules! hint {
    ($name:ident, $instruction:literal) => {
        #[inline(always)]
        pub fn $name<T>(_line: *const T) {
            #[cfg(target_arch = "x86_64")]
            // SAFETY: a prefetch changes nothing that a program can see, whatever its address.
            unsafe {
                std::arch::asm!(concat!($instruction, " [{}]"), in(reg) _line, options(nostack, readonly, preserves_flags));
            }
        }
    };
}

hint!(for_reading, "prefetcht0");
hint!(for_writing, "prefetchw");
