//! Collective steps that succeed at every rank or fail at every rank, with the same error.

#![forbid(unsafe_code)]

use ch3_shim::survival::check_same_call;
use ch3_shim::{Class, Comm, Error, Info, Result, ensure};

/// The call that a step is part of. All calls take like steps, so only this tells one from another.
#[derive(Clone, Copy)]
pub enum FileCall {
    Open,
    Close,
    Sync,
    Resize,
    Atomicity,
    Hints,
    View,
    Seek,
    Ordered,
    Read,
    Write,
}

impl FileCall {
    const NAMES: [&str; 11] = [
        "MPI_File_open",
        "MPI_File_close",
        "MPI_File_sync",
        "a function that sets the file's size",
        "MPI_File_set_atomicity",
        "MPI_File_set_info",
        "MPI_File_set_view",
        "MPI_File_seek_shared",
        "an ordered access",
        "a collective read",
        "a collective write",
    ];
}

/// What a rank tells the others: the class of its error or 0, its [`FileCall`], and then its values.
type Record = [usize; 6];

/// Every rank's values, or the error of the first rank that has one. No rank returns before all have called.
pub fn agree<const N: usize>(comm: &Comm, call: FileCall, mine: Result<[usize; N]>) -> Result<Vec<[usize; N]>> {
    let mut record: Record = [class_code(&mine), call as usize, 0, 0, 0, 0];
    record[2..][..N].copy_from_slice(mine.as_ref().unwrap_or(&[0; N]));
    let records = comm.allgather(&record)?;
    if let Some(rank) = records.iter().position(|record| record[0] != 0) {
        return Err(spread(comm, rank as u32, records[rank][0], mine.err()));
    }
    check_same_call(&FileCall::NAMES, records.iter().map(|record| record[1]))?;
    Ok(records.iter().map(|record| std::array::from_fn(|index| record[2 + index])).collect())
}

/// Like [`agree`], for a step that gives each rank something of its own.
pub fn all_succeed<T>(comm: &Comm, call: FileCall, mine: Result<T>) -> Result<T> {
    agree(comm, call, mine.as_ref().map(|_| []).map_err(Clone::clone)).and(mine)
}

/// Like [`agree`], for an argument that must be the same at every rank.
pub fn same(comm: &Comm, call: FileCall, what: &str, mine: Result<usize>) -> Result<usize> {
    let values = agree(comm, call, mine.map(|value| [value]))?;
    check_same(what, values.iter().map(|[value]| *value))?;
    Ok(values[0][0])
}

pub fn check_same(what: &str, mut values: impl Iterator<Item = usize>) -> Result<()> {
    let first = values.next();
    let other = values.position(|value| Some(value) != first).map_or(0, |others| others + 1);
    ensure!(other == 0, NotSame, "ranks 0 and {other} give different values for {what}");
    Ok(())
}

/// What `action` gives at rank 0, which alone runs it.
pub fn by_root(comm: &Comm, action: impl FnOnce() -> Result<usize>) -> Result<usize> {
    let outcome = if comm.rank == 0 { action() } else { Ok(0) };
    let mut record = [class_code(&outcome), *outcome.as_ref().unwrap_or(&0)];
    comm.broadcast(0, &mut record)?;
    if record[0] == 0 { Ok(record[1]) } else { Err(spread(comm, 0, record[0], outcome.err())) }
}

/// Rank 0's values for these keys.
pub fn roots_hints(comm: &Comm, info: &Info, keys: &[&str]) -> Result<Info> {
    let values: Vec<&str> = keys.iter().map(|key| info.text(key).unwrap_or_default()).collect();
    let values = share(comm, 0, values.join("\0").trim_end_matches('\0').into())?;
    let mut agreed = Info::new();
    keys.iter().zip(values.split(|&byte| byte == 0)).try_for_each(|(key, value)| agreed.set(key, value))?;
    Ok(agreed)
}

fn class_code<T>(outcome: &Result<T>) -> usize {
    outcome.as_ref().map_or_else(|error| error.class() as usize, |_| 0)
}

/// The error of `rank`, at every rank. One that has failed too keeps its own.
fn spread(comm: &Comm, rank: u32, code: usize, mine: Option<Error>) -> Error {
    let shared = share(comm, rank, mine.as_ref().map(Error::to_string).unwrap_or_default().into_bytes());
    let class = Class::ALL.iter().map(|&(class, ..)| class).find(|&class| class as usize == code);
    let theirs = |text: Vec<u8>| {
        Error::new(class.unwrap_or(Class::Io), format_args!("at rank {rank}: {}", String::from_utf8_lossy(&text)))
    };
    mine.unwrap_or_else(|| shared.map_or_else(|error| error, theirs))
}

/// The bytes of `rank`, however many it has.
fn share(comm: &Comm, rank: u32, mut values: Vec<u8>) -> Result<Vec<u8>> {
    comm.broadcast_vec(rank, &mut values).map(|()| values)
}
