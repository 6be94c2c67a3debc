//! A tagged exchange: each rank passes a greeting round a ring, and takes back a message that nobody wants.
//!
//! Run it as `mpiexec -n 4 target/debug/examples/exchange`, or alone.

use netmod::{Channel, ErrorKind, Pattern, Rank, SendMode};

const GREETING: u64 = 1;
const AFTERTHOUGHT: u64 = 2;

fn main() -> netmod::Result<()> {
    let channel = Channel::join()?;
    let (me, next) = (channel.rank(), Rank((channel.rank().0 + 1) % channel.size()));

    let incoming = channel.receive(Pattern { source: None, bits: GREETING, ignore: 0 }, 100)?;
    channel.send(next, GREETING, format!("hello from {me}").into_bytes(), SendMode::Standard)?.wait()?;
    let greeting = incoming.wait()?;
    println!("rank {me} got {:?}", String::from_utf8_lossy(&greeting.bytes));

    let unwanted = channel.send(next, AFTERTHOUGHT, b"never mind".to_vec(), SendMode::Standard)?;
    unwanted.cancel();
    match unwanted.wait() {
        Err(error) if error.kind() == ErrorKind::Cancelled => println!("rank {me} took its afterthought back"),
        other => println!("rank {me} was too late: {:?}", other?),
    }
    channel.close()
}
