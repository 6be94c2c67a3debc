//! Published names. The launcher keeps them for its own jobs, and a folder of the user's for jobs that were started apart.
//!
//! A name in the folder is a file that its publisher keeps locked, so that of a dead process is known to be stale. Two
//! launches may publish one name: each finds its own, and a third is told that it cannot choose.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use netmod::guests::Pass;
use netmod::job::digest;
use rustix::fs::{FlockOperation, flock};
use tempfile::NamedTempFile;

use crate::{Lock, Result, World, ensure, error, fail};

/// The longest name of a service, and of a port in any ABI, in bytes.
const MAX_SERVICE: usize = 255;
const MAX_PORT: usize = 255;

struct Published {
    service: Vec<u8>,
    /// Dropping it removes it. There is none if the folder cannot be written.
    file: Option<NamedTempFile>,
    _pass: Pass,
}

static PUBLISHED: Lock<Vec<Published>> = Lock::new(Vec::new());

fn folder() -> io::Result<PathBuf> {
    let state = std::env::var_os("XDG_STATE_HOME").filter(|it| !it.is_empty()).map(PathBuf::from);
    let state = state.or_else(|| Some(std::env::home_dir()?.join(".local/state")));
    std::path::absolute(state.ok_or_else(|| io::Error::other("there is no home folder"))?.join("nemesia/names"))
}

fn prefix(service: &[u8]) -> String {
    format!("{:016x}.", digest(service))
}

fn checked(service: &[u8]) -> Result<&[u8]> {
    let service = service.trim_ascii();
    ensure!((1..=MAX_SERVICE).contains(&service.len()), Name, "a service's name has 1 to {MAX_SERVICE} bytes");
    Ok(service)
}

/// A file holds the service's name, a NUL and the port's name. It is empty until it is locked.
fn write(folder: &Path, service: &[u8], port: &[u8]) -> io::Result<NamedTempFile> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    let mut file = NamedTempFile::with_prefix_in(prefix(service), folder)?;
    flock(&file, FlockOperation::LockExclusive)?;
    file.write_all(&[service, b"\0", port, b"\0"].concat())?;
    // Other hosts are to see it from now on.
    file.as_file().sync_data()?;
    Ok(file)
}

/// The port in a file, if that is whole and is `service`'s.
fn parse<'a>(bytes: &'a [u8], service: &[u8]) -> Option<&'a [u8]> {
    let port = bytes.strip_prefix(service)?.strip_prefix(b"\0")?.strip_suffix(b"\0")?;
    Some(port).filter(|port| (1..=MAX_PORT).contains(&port.len()) && !port.contains(&0))
}

/// Any bytes are refused, or are a file that could have been written.
#[cfg(any(test, fuzzing))]
pub fn exercise(bytes: &[u8]) {
    if let Some(port) = parse(bytes, b"a") {
        assert!(port.len() <= MAX_PORT && bytes.split(|&byte| byte == 0).eq([b"a", port, b""]));
    }
}

/// The files and ports that living processes have under `service`. The files of dead ones are removed.
fn read(folder: &Path, service: &[u8]) -> Vec<(PathBuf, Vec<u8>)> {
    let (prefix, entries) = (prefix(service), fs::read_dir(folder).into_iter().flatten().flatten());
    let port_in = |path: PathBuf| {
        let (file, mut bytes) = (File::open(&path).ok()?, Vec::new());
        (&file).take((MAX_SERVICE + MAX_PORT + 2) as u64).read_to_end(&mut bytes).ok()?;
        let port = parse(&bytes, service)?;
        if flock(&file, FlockOperation::NonBlockingLockShared).is_ok() {
            let _ = fs::remove_file(&path);
            return None;
        }
        Some((path, port.into()))
    };
    let named = entries.filter(|entry| entry.file_name().as_encoded_bytes().starts_with(prefix.as_bytes()));
    named.filter_map(|entry| port_in(entry.path())).collect()
}

/// Lets other processes find `port` as `service`, until it is unpublished or this process ends.
pub fn publish_name(world: &'static World, service: &[u8], port: &[u8]) -> Result<()> {
    let (service, port, job) = (checked(service)?, port.trim_ascii(), world.job());
    ensure!((1..=MAX_PORT).contains(&port.len()), Port, "a port's name has 1 to {MAX_PORT} bytes");
    let pass = world.on_helper_thread(|| Ok(world.channel().bar_checkpoints()))?;
    forget_withdrawn();
    let is_new = PUBLISHED.lock().iter().all(|it| it.service != service) && job.publish_name(service, port)?;
    ensure!(is_new, Name, "\"{}\" is published already", service.escape_ascii());
    let file = match folder().and_then(|folder| write(&folder, service, port)) {
        Ok(file) => Some(file),
        // The launcher's own jobs can still find it.
        Err(_) if job.lookup_name(service)?.is_some() => None,
        Err(cause) => fail!(Service, "cannot write the name to $XDG_STATE_HOME/nemesia/names: {cause}"),
    };
    PUBLISHED.lock().push(Published { service: service.into(), file, _pass: pass });
    Ok(())
}

/// Withdraws a name that this process, or another under its launcher, has published.
pub fn unpublish_name(world: &'static World, service: &[u8]) -> Result<()> {
    let (service, job) = (checked(service)?, world.job());
    forget_withdrawn();
    let launchers = job.lookup_name(service)?;
    let own = PUBLISHED.lock().extract_if(.., |it| it.service == service).next().map(|own| drop(own.file));
    let was_published = job.unpublish_name(service)? || own.is_some();
    ensure!(was_published, Service, "\"{}\" was not published by this job", service.escape_ascii());
    let others = folder().ok().filter(|_| own.is_none()).map(|folder| read(&folder, service)).unwrap_or_default();
    others.iter().filter(|(_, port)| Some(port) == launchers.as_ref()).for_each(|(path, _)| _ = fs::remove_file(path));
    Ok(())
}

/// The port that is published as `service`.
pub fn lookup_name(world: &'static World, service: &[u8]) -> Result<Vec<u8>> {
    let service = checked(service)?;
    if let Some(port) = world.job().lookup_name(service)? {
        return Ok(port);
    }
    let mut found = folder().map(|folder| read(&folder, service)).unwrap_or_default();
    let shown = service.escape_ascii();
    ensure!(found.len() < 2, Name, "{} other jobs have published \"{shown}\"; give each its own name", found.len());
    found.pop().map(|(_, port)| port).ok_or_else(|| error!(Name, "no running job has published \"{shown}\""))
}

/// Drops the names that another process has unpublished, which removes their files.
fn forget_withdrawn() {
    PUBLISHED.lock().retain(|it| it.file.as_ref().is_none_or(|file| file.path().exists()));
}

pub(super) fn withdraw_all(world: &World) {
    forget_withdrawn();
    for Published { service, .. } in std::mem::take(&mut *PUBLISHED.lock()) {
        // A launcher that is gone has no names.
        let _ = world.job().unpublish_name(&service);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_file_is_refused_or_gives_its_port() {
        let mut random = fastrand::Rng::with_seed(1);
        (0..5000).for_each(|len| exercise(&Vec::from_iter((0..len % 8).map(|_| b"a\0p"[random.usize(..3)]))));
        assert_eq!(parse(&[b"a\0", &[b'p'; MAX_PORT + 1][..], b"\0"].concat(), b"a"), None);
    }

    #[test]
    fn a_name_is_found_while_its_publisher_holds_it_and_is_cleared_away_after() {
        let folder = tempfile::tempdir().unwrap();
        let ports = |service| Vec::from_iter(read(folder.path(), service).into_iter().map(|(_, port)| port));
        let (file, path) = write(folder.path(), b"../a b", b"port").unwrap().keep().unwrap();
        assert_eq!((ports(b"../a b"), ports(b"../a")), (vec![b"port".to_vec()], vec![]));
        flock(&file, FlockOperation::Unlock).unwrap();
        assert!(ports(b"../a b").is_empty() && !path.exists());
    }
}
