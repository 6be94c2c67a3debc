//! What ranks send each other about files: lists of pieces, and the packets of pointers and locks. And hints.
#![no_main]

use mpi_io::pieces::Pieces;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut window = [0; 4096];
    if let Some(pieces) = Pieces::parse(bytes, window.len()) {
        let mut packed = vec![1; pieces.packed_len()];
        pieces.scatter(&mut window, 0, &packed);
        assert_eq!(window.iter().filter(|&&byte| byte == 1).count(), pieces.packed_before(window.len()));
        pieces.gather(&window, 0, &mut packed);
        assert!(!packed.contains(&0));
    }
    mpi_io::feed(bytes);
    mpi_io::exercise_hints(bytes);
});
