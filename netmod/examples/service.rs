//! A server and its clients, started separately and with no launcher.
//!
//!     cargo run --release --example service serve 8      # prints a URL, and serves until 8 clients have come and gone
//!     cargo run --release --example service measure URL  # request rates, and get and put bandwidth
//!     cargo run --release --example service add URL 100000

use std::collections::{HashMap, HashSet, VecDeque};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use netmod::transport::{Allow, Endpoint, Handle, Peer, Region, Work};
use netmod::{Error, ErrorKind, Result};

const USAGE: &str = "usage: service serve CLIENTS | service measure URL | service add URL COUNT [WORD]";
const PATIENCE: Duration = Duration::from_secs(60);
const SLOT: usize = 128;
const BULK: usize = 1 << 20;
/// How many operations a pipelined client keeps under way.
const DEPTH: usize = 256;
/// How many 8-byte counters the server has.
const WORDS: usize = 2;

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let run = || match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["serve", clients] => serve(number(clients)?),
        ["measure", url] => measure(&Client::join(url)?),
        ["add", url, count] => add(url, number(count)?, 0),
        ["add", url, count, word] => add(url, number(count)?, number(word)?),
        _ => Err(Error::new(ErrorKind::InvalidArgument, USAGE)),
    };
    run().map_err(|error| eprintln!("service: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn number(text: &str) -> Result<usize> {
    text.trim().parse().map_err(|_| Error::new(ErrorKind::InvalidArgument, format_args!("{text:?} is not a count")))
}

/// A client's first message is the handle of its inbox, into which the server sends the handles of its counters and of
/// memory for that client. Its later messages are requests, which are taken and counted.
fn serve(clients: usize) -> Result<()> {
    let server = Endpoint::open()?;
    let (queue, counters) = (server.queue(256, SLOT)?, server.allocate(8 * WORDS, Allow::ATOMICS)?);
    println!("{}", server.url());
    let mut memories: HashMap<Peer, Region> = HashMap::new();
    let (mut seen, mut requests, mut arrival) = (HashSet::new(), 0u64, queue.receive());
    let free_the_departed = |memories: &mut HashMap<Peer, Region>| {
        let present = server.peers();
        memories.retain(|client, _| present.contains(client));
    };
    while seen.len() < clients || !memories.is_empty() {
        let status = match server.wait(arrival, Some(Duration::from_millis(100))) {
            Err(error) if error.kind() == ErrorKind::TimedOut => {
                free_the_departed(&mut memories);
                continue;
            }
            status => status?,
        };
        arrival = queue.receive();
        let Ok(inbox) = Handle::unpack(&queue.take(&status)?) else {
            requests += 1;
            continue;
        };
        free_the_departed(&mut memories);
        let memory = server.allocate(BULK, Allow::PUT_TARGET | Allow::GET_SOURCE)?;
        let welcome = server.register([counters.handle().pack(), memory.handle().pack()].concat(), Allow::SEND_SOURCE);
        // A client that has died already is no reason to stop.
        server.send_to(welcome.part(..), &inbox, 0).into_iter().for_each(|send| server.forget(send));
        seen.insert(status.source);
        memories.insert(status.source, memory);
    }
    let sums: Vec<u64> = counters.to_vec().as_chunks().0.iter().map(|&word| u64::from_le_bytes(word)).collect();
    println!("{} clients, {requests} requests, counters {sums:?}", seen.len());
    Ok(())
}

struct Client {
    endpoint: Endpoint,
    counters: Handle,
    memory: Handle,
}

impl Client {
    fn join(url: &str) -> Result<Self> {
        let (url, endpoint) = (url.parse()?, Endpoint::open()?);
        let server = endpoint.connect(&url, PATIENCE)?;
        let inbox = endpoint.allocate(2 * Handle::PACKED_LEN, Allow::RECEIVE_TARGET)?;
        endpoint.wait(endpoint.send_bytes(&inbox.handle().pack(), server)?, Some(PATIENCE))?;
        endpoint.wait(inbox.receive()?, Some(PATIENCE))?;
        let welcome = inbox.into_vec();
        let (counters, memory) = welcome.split_at(Handle::PACKED_LEN);
        println!("joined {server}");
        Ok(Self { endpoint, counters: Handle::unpack(counters)?, memory: Handle::unpack(memory)? })
    }

    /// Runs `count` operations, `depth` at a time, and gives how many end in a second.
    fn rate(&self, count: usize, depth: usize, start: impl Fn(&Endpoint) -> Result<Work>) -> Result<f64> {
        let (began, mut under_way) = (Instant::now(), VecDeque::new());
        for started in 1..=count {
            under_way.push_back(start(&self.endpoint)?);
            let keep = if started == count { 0 } else { depth - 1 };
            for work in under_way.drain(..under_way.len().saturating_sub(keep)) {
                self.endpoint.wait(work, Some(PATIENCE))?;
            }
        }
        Ok(count as f64 / began.elapsed().as_secs_f64())
    }
}

fn measure(client: &Client) -> Result<()> {
    let pattern: Vec<u8> = (0..BULK).map(|at| (at % 251) as u8).collect();
    let source = client.endpoint.register(pattern.clone(), Allow::SEND_SOURCE | Allow::PUT_SOURCE);
    let sink = client.endpoint.allocate(BULK, Allow::GET_TARGET)?;
    let request = |endpoint: &Endpoint| endpoint.send(source.part(..64), client.memory.owner());
    println!("synchronous requests: {:.0} a second", client.rate(2000, 1, request)?);
    println!("pipelined requests: {:.0} a second", client.rate(20_000, DEPTH, request)?);
    println!(
        "put: {:.0} MiB a second",
        client.rate(100, 4, |endpoint| endpoint.put(source.part(..), &client.memory, 0))?
    );
    println!(
        "get: {:.0} MiB a second",
        client.rate(100, 4, |endpoint| endpoint.get(sink.part(..), &client.memory, 0))?
    );
    assert!(sink.into_vec() == pattern, "what was put is what is got");
    Ok(())
}

fn add(url: &str, count: usize, word: usize) -> Result<()> {
    let client = Client::join(url)?;
    let rate = client
        .rate(count, DEPTH, |endpoint| endpoint.fetch_add(&client.counters, (word as u64).saturating_mul(8), 1))?;
    println!("{count} fetch-and-adds: {rate:.0} a second");
    Ok(())
}
