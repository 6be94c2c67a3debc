//! A packet handler of one's own: a ticket counter at rank 0, which answers while that rank's program sleeps.
//!
//! Run it as `mpiexec -n 4 target/debug/examples/handler`, or alone.

use netmod::{Channel, Core, Handler, Kind, Malformed, Packet, Rank};

const ASK: Kind = Kind::FIRST_USER;
const ANSWER: Kind = Kind(ASK.0 + 1);
const COUNTER: Rank = Rank(0);

#[derive(Default)]
struct Tickets {
    given: u64,
    mine: Option<u64>,
}

impl Handler for Tickets {
    fn on_packet(&mut self, core: &mut Core, from: Rank, packet: Packet<'_>) -> Result<(), Malformed> {
        match packet.kind {
            ASK if core.rank() == COUNTER => {
                self.given += 1;
                core.send_packet(from, Packet { kind: ANSWER, bits: 0, arg: self.given, payload: &[] });
            }
            ANSWER if from == COUNTER => self.mine = Some(packet.arg),
            _ => return Err(Malformed("only rank 0 gives out tickets")),
        }
        Ok(())
    }
}

fn main() -> netmod::Result<()> {
    let channel = Channel::join()?;
    let tickets = channel.lock().register([ASK, ANSWER], Tickets::default())?;
    if channel.rank() == COUNTER {
        std::thread::sleep(std::time::Duration::from_millis(300));
    }

    let mut engine = channel.lock();
    engine.send_packet(COUNTER, Packet { kind: ASK, bits: 0, arg: 0, payload: &[] });
    let mut mine = None;
    engine.wait_until(|engine| {
        mine = engine.with_handler(tickets, |tickets, _| tickets.mine);
        mine.is_some()
    });
    drop(engine);
    println!("rank {} drew ticket {}", channel.rank(), mine.unwrap_or_default());
    channel.close()
}
