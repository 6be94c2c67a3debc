//! Starting a job, and meeting it: the parents accept at a port whose name the launcher gives the children.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path;

use netmod::ErrorKind;
use netmod::guests::Reach;
use netmod::spawn::{self, Program, Request};

use super::ports::bridge;
use super::{as_class, deadline_after, time_limit};
use crate::construct::Bridge;
use crate::envelope::MAX_RANKS;
use crate::{Class, Comm, Errhandler, Info, Result, ensure, error};

/// One program of a new job.
pub struct Command {
    /// What the program was asked for as.
    pub name: OsString,
    /// Its arguments, after its name.
    pub arguments: Vec<OsString>,
    /// How many processes are wanted.
    pub processes: u32,
    /// Where and how to start them.
    pub info: Info,
}

/// What a spawn came to.
pub struct Spawned {
    /// The intercommunicator to the children.
    pub children: Result<Comm>,
    /// For each command, how many processes were wanted and how many have started.
    pub counts: Vec<[u32; 2]>,
}

impl Command {
    fn hint(&self, key: &str) -> Option<&OsStr> {
        self.info.get(key).ok()?.map(<[u8]>::trim_ascii).filter(|value| !value.is_empty()).map(OsStr::from_bytes)
    }

    fn resolve(&self) -> Result<Program> {
        let absolute = |path| path::absolute(path).map_err(|cause| error!(Spawn, "cannot find {path:?}: {cause}"));
        let folder = absolute(self.hint("wdir").unwrap_or(".".as_ref()))?;
        let hosts = self.hint("host").or(self.hint("hosts")).map(OsString::from);
        let host_file = self.hint("hostfile").map(absolute).transpose()?;
        if let Some(file) = host_file.as_ref().filter(|file| !file.is_file()) {
            return Err(error!(Spawn, "the file of hosts {} does not exist", file.display()));
        }
        // What is missing here may be on the host that the user has named.
        let may_be_elsewhere = hosts.is_some() || host_file.is_some();
        ensure!(may_be_elsewhere || folder.is_dir(), Spawn, "the working folder {} does not exist", folder.display());
        let found = spawn::find(&self.name, self.hint("path"), &folder).map(OsString::from);
        let file = found.or_else(|| may_be_elsewhere.then(|| self.name.clone()));
        let mut variables = variables(self.hint("env").unwrap_or_default().as_bytes())?;
        if let Some(name) = self.hint("mpi_initial_errhandler") {
            Errhandler::initial(&name.to_string_lossy()).map_err(|why| error!(InfoValue, "{why}"))?;
            variables.push(("NEMESIA_INITIAL_ERRHANDLER".into(), name.into()));
        }
        Ok(Program {
            file: file.ok_or_else(|| error!(Spawn, "no executable {} was found", self.name.display()))?,
            arguments: self.arguments.clone(),
            ranks: self.info.text("soft").map_or(Ok(self.processes), |soft| most_allowed(soft, self.processes))?,
            folder: folder.into(),
            variables,
            hosts,
            host_file: host_file.map(OsString::from),
        })
    }
}

/// Reads the hint `env`: a `NAME=VALUE` on each line.
fn variables(text: &[u8]) -> Result<Vec<(OsString, OsString)>> {
    let assignment = |line: &[u8]| {
        let at = line.iter().position(|&byte| byte == b'=').filter(|&at| at != 0);
        let at =
            at.ok_or_else(|| error!(InfoValue, "\"{}\" in the hint env is not NAME=VALUE", line.escape_ascii()))?;
        Ok((OsStr::from_bytes(line[..at].trim_ascii()).into(), OsStr::from_bytes(&line[at + 1..]).into()))
    };
    text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii).filter(|line| !line.is_empty()).map(assignment).collect()
}

/// The largest count up to `wanted` in the hint `soft`, which is a list of `a`, `a:b` and `a:b:step`.
fn most_allowed(soft: &str, wanted: u32) -> Result<u32> {
    let largest = |triplet: &str| {
        let numbers: Option<Vec<i64>> =
            triplet.split(':').map(|it| it.trim().parse::<i32>().ok().map(i64::from)).collect();
        let (first, last, step) = match *numbers? {
            [only] => (only, only, 1),
            [first, last] => (first, last, 1),
            [first, last, step] if step != 0 => (first, last, step),
            _ => return None,
        };
        let top = first.max(last).min(wanted.into());
        let count = top - (top - first).rem_euclid(step.abs());
        Some(u32::try_from(count).ok().filter(|_| count >= first.min(last) && (last - first) * step >= 0))
    };
    let counts: Option<Vec<_>> = soft.split(',').map(largest).collect();
    let counts = counts.ok_or_else(|| error!(InfoValue, "soft={soft} is not a list such as 2,4:16:4"))?;
    counts.into_iter().flatten().max().ok_or_else(|| error!(Spawn, "soft={soft} allows no count up to {wanted}"))
}

/// Starts the children, and waits for their first rank to call.
fn start<'a>(comm: &'a Comm, commands: &[Command], counts: &mut [[u32; 2]]) -> Result<Bridge<'a>> {
    let world = comm.world;
    let programs = commands.iter().map(Command::resolve).collect::<Result<Vec<_>>>()?;
    counts.iter_mut().zip(&programs).for_each(|(count, program)| count[1] = program.ranks);
    let size: u64 = programs.iter().map(|program| u64::from(program.ranks)).sum();
    ensure!((1..=MAX_RANKS.into()).contains(&size), Spawn, "a job has 1 to {MAX_RANKS} processes, not {size}");
    let limit = time_limit(world, &commands[0].info)?;
    let (channel, job) = (world.channel(), world.job());
    bridge(comm, move |stop| {
        let port = channel.open_port(if job.may_spawn_elsewhere() { Reach::AnyHost } else { Reach::ThisHost })?;
        job.spawn(&Request { programs, parent: port.name(), limit }).map_err(as_class(Class::Spawn))?;
        channel.accept(&port, deadline_after(limit), stop).map_err(|cause| match cause.kind() {
            ErrorKind::TimedOut => error!(Spawn, "the new processes did not get through MPI_Init within {limit:?}"),
            _ => error!(Spawn, "{cause}"),
        })
    })
}

impl Comm {
    /// Starts a job. Only `root` calls `commands`.
    pub fn spawn(&self, root: u32, commands: impl FnOnce() -> Result<Vec<Command>>) -> Result<Spawned> {
        self.check_intra()?;
        // No child is to be started for a group that cannot meet it.
        self.barrier()?;
        let mut counts = Vec::new();
        let bridge = (self.rank == root).then(|| {
            let commands = commands()?;
            counts.extend(commands.iter().map(|command| [command.processes, 0]));
            start(self, &commands, &mut counts)
        });
        self.broadcast_vec(root, &mut counts)?;
        let children = self.meet(root, bridge).inspect_err(|_| counts.iter_mut().for_each(|count| count[1] = 0));
        Ok(Spawned { children, counts })
    }
}

/// Takes arbitrary bytes as the hints `env` and `soft`.
#[cfg(any(test, fuzzing))]
pub fn exercise(bytes: &[u8]) {
    assert!(variables(bytes).iter().flatten().all(|(name, _)| !name.is_empty() && !name.as_bytes().contains(&b'=')));
    assert!(most_allowed(&String::from_utf8_lossy(bytes), 7).ok().is_none_or(|count| count <= 7));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_hint_is_read_within_bounds_or_refused() {
        let mut random = fastrand::Rng::with_seed(1);
        (0..20_000).for_each(|len| exercise(&Vec::from_iter((0..len % 12).map(|_| b"019:,-= \n"[random.usize(..9)]))));
    }

    #[test]
    fn soft_gives_the_largest_count_that_it_allows() {
        for (soft, count) in [("0:9", 7), ("2, 4", 4), ("1:99:4", 5), ("10:0:-4", 6), ("-3:1,9", 1), ("7", 7), ("0", 0)]
        {
            assert_eq!(most_allowed(soft, 7).unwrap(), count, "{soft}");
        }
        for (soft, class) in
            [("8:9", Class::Spawn), ("5:1", Class::Spawn), ("1:5:0", Class::InfoValue), ("", Class::InfoValue)]
        {
            assert_eq!(most_allowed(soft, 7).unwrap_err().class(), class, "{soft}");
        }
    }

    #[test]
    fn variables_come_one_on_each_line() {
        assert_eq!(variables(b" A=b=c d\r\n\nE=\n").unwrap(), [("A".into(), "b=c d".into()), ("E".into(), "".into())]);
        assert!(variables(b"A").is_err() && variables(b"=b").is_err());
    }
}
