//! The bytes arrive whole, whatever their size and whatever else the process does.

use std::thread;

use mpi::ffi;
use mpi::point_to_point::send_receive_into;
use mpi::request::{WaitGuard, scope};
use mpi::traits::*;

use crate::{MIXED_SIZES, Ring, payload};

const UNTOUCHED: u8 = 0xa5;

/// Passes a message round the ring, into a buffer that is too long and is not aligned.
fn pass_on(ring: &Ring, message: usize, len: usize) {
    let mut buffer = vec![UNTOUCHED; len + 65];
    let status = send_receive_into(&payload(ring.me, message, len)[..], &ring.to(), &mut buffer[1..], &ring.from());
    assert_eq!(status.count(u8::equivalent_datatype()) as usize, len);
    assert!(buffer[1..=len] == payload(ring.previous, message, len), "wrong bytes in a message of {len}");
    assert!(buffer[..1].iter().chain(&buffer[len + 1..]).all(|&byte| byte == UNTOUCHED), "overrun at {len}");
}

/// Every size up to a few cache lines, then both sides of each power of two and of the points between.
pub fn sizes(ring: &Ring) {
    let large = (8..22).flat_map(|shift| [2 << shift, 3 << shift]).flat_map(|len| [len - 1, len, len + 1]);
    (0..300).chain(large).enumerate().for_each(|(message, len)| pass_on(ring, message, len));
}

/// A message longer than its receive is an error, writes nothing past the buffer, and harms no later message.
pub fn truncation(ring: &Ring) {
    // SAFETY: both handles are valid.
    unsafe { ffi::MPI_Comm_set_errhandler(ring.all.as_raw(), ffi::RSMPI_ERRORS_RETURN) };
    for (len, room) in [(8, 0), (8, 7), (1000, 10), (70_000, 69_999), (3 << 20, 0), (3 << 20, 100_001)] {
        let (message, mut buffer) = (payload(ring.me, 0, len), vec![UNTOUCHED; len]);
        let mut class = 0;
        scope(|scope| {
            let _send = WaitGuard::from(ring.to().immediate_send(scope, &message[..]));
            let (start, all) = (buffer.as_mut_ptr().cast(), ring.all.as_raw());
            // SAFETY: the buffer holds `room` bytes. rsmpi's own receive drops the error code.
            unsafe {
                let (bytes, ignore) = (ffi::RSMPI_UINT8_T, ffi::RSMPI_STATUS_IGNORE);
                ffi::MPI_Error_class(ffi::MPI_Recv(start, room, bytes, ring.previous, 0, all, ignore), &mut class);
            }
        });
        assert_eq!(class as u32, ffi::MPI_ERR_TRUNCATE, "{len} bytes into {room}");
        assert!(buffer[room as usize..].iter().all(|&byte| byte == UNTOUCHED), "{len} bytes overran {room}");
        pass_on(ring, 1, len);
    }
}

/// Threads block in sends, receives and collectives at once.
pub fn threads(ring: &Ring) {
    let handles: Vec<_> = (0..4).map(|_| ring.all.duplicate()).collect();
    thread::scope(|threads| {
        for (thread, handle) in handles.into_iter().enumerate() {
            let handle = Sendable(handle);
            threads.spawn(move || {
                let ring = Ring::new(handle.into_inner());
                for round in 0..28 {
                    pass_on(&ring, thread * 100 + round, MIXED_SIZES[(thread + round) % 7]);
                    if round % 7 == 0 {
                        ring.all.barrier();
                    }
                }
            });
        }
    });
}

struct Sendable(mpi::topology::SimpleCommunicator);

// SAFETY: under MPI_THREAD_MULTIPLE, any thread may use a communicator.
unsafe impl Send for Sendable {}

impl Sendable {
    fn into_inner(self) -> mpi::topology::SimpleCommunicator {
        self.0
    }
}

/// Children that come and go during a large transfer do it no harm, even by writing to their copy of its buffers.
pub fn fork_and_system(ring: &Ring) {
    const LEN: usize = 8 << 20;
    let (message, mut buffer) = (payload(ring.me, 0, LEN), vec![0u8; LEN]);
    let start = buffer.as_mut_ptr();
    scope(|scope| {
        let _receive = WaitGuard::from(ring.from().immediate_receive_into(scope, &mut buffer[..]));
        let _send = WaitGuard::from(ring.to().immediate_send(scope, &message[..]));
        for _ in 0..3 {
            let mut status = -1;
            // SAFETY: the child only writes to its own copy of the buffer, and exits.
            unsafe {
                let child = libc::fork();
                if child == 0 {
                    start.write_bytes(0xff, LEN);
                    libc::exit(0);
                }
                assert_eq!(libc::waitpid(child, &mut status, 0), child);
                assert_eq!((status, libc::WEXITSTATUS(libc::system(c"exit 3".as_ptr()))), (0, 3));
            }
            ring.all.any_process().immediate_probe();
        }
    });
    assert!(buffer == payload(ring.previous, 0, LEN));
    pass_on(ring, 1, 100);
}
