//! Starting a job: finding the launcher, and putting our library in place of the program's.

use std::env;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, bail, ensure};
use elf::{ElfStream, abi::DT_NEEDED, endian::AnyEndian};
use netmod::settings::Settings;

/// The names that programs ask for. The loader searches for neither once both are preloaded, whatever a program's
/// RPATH says. The second is an empty library.
const PRELOADED: [&str; 2] = ["libmpi.so.12", "libmpich.so.12"];

/// The choice of launcher, for each subcommand that starts a job.
#[derive(clap::Args)]
pub struct Launcher {
    /// The launcher to start [default: mpiexec or mpirun, from the path]
    #[arg(long, value_name = "LAUNCHER", value_hint = clap::ValueHint::CommandName)]
    mpiexec: Option<OsString>,
}

impl Launcher {
    /// The launcher's path.
    pub fn find(&self) -> anyhow::Result<PathBuf> {
        match &self.mpiexec {
            Some(name) => {
                which::which(name).ok().with_context(|| format!("the launcher {} was not found", name.display()))
            }
            None => default_launcher(),
        }
    }

    /// The launcher with no arguments yet. A bad setting is reported here, once, not by every rank.
    pub fn command(&self) -> anyhow::Result<Command> {
        Settings::from_env()?;
        Ok(Command::new(self.find()?))
    }
}

pub fn default_launcher() -> anyhow::Result<PathBuf> {
    let mut found = ["mpiexec", "mpirun", "mpiexec.hydra"].into_iter().flat_map(which::which_all).flatten();
    // The mpiexec in our own sbin/ would only start this command again.
    found.find(|path| !path.ends_with("sbin/mpiexec")).context(
        "no mpiexec is on the path; get one with `apt install mpich` or \
         `conda install mpich`, or under Slurm add `--mpiexec srun`",
    )
}

/// The folder of the libraries that were installed with this command.
pub fn library_folder() -> anyhow::Result<PathBuf> {
    let command = env::current_exe().context("cannot find this command's own path")?;
    let folder = command.ancestors().nth(2).unwrap_or(&command).join("lib");
    ensure!(
        PRELOADED.iter().all(|name| folder.join(name).exists()),
        "{} lacks our libraries; run the command that `scripts/install --prefix DIR` puts in DIR/bin",
        folder.display()
    );
    Ok(folder)
}

/// Makes the ranks that `launcher` starts load our library.
pub fn preload(launcher: &mut Command) -> anyhow::Result<()> {
    let folder = library_folder()?;
    let path = folder.as_os_str().as_encoded_bytes();
    // The loader's lists have no quoting: both split at colons, and LD_PRELOAD at spaces too.
    ensure!(!path.contains(&b':'), "the loader cannot use {}: it has a colon", folder.display());
    let libraries = if path.contains(&b' ') {
        append(launcher, "LD_LIBRARY_PATH", folder.as_ref(), Place::First);
        PRELOADED.map(OsString::from)
    } else {
        PRELOADED.map(|name| folder.join(name).into())
    };
    append(launcher, "LD_PRELOAD", &libraries.join(OsStr::new(":")), Place::Last);
    Ok(())
}

enum Place {
    First,
    /// Behind the user's own, so that a preloaded profiler still gets the `MPI_` calls.
    Last,
}

fn append(command: &mut Command, variable: &str, ours: &OsStr, place: Place) {
    let list = match (env::var_os(variable).filter(|list| !list.is_empty()), place) {
        (None, _) => ours.into(),
        (Some(theirs), Place::First) => [ours, &theirs].join(OsStr::new(":")),
        (Some(theirs), Place::Last) => [&theirs, ours].join(OsStr::new(":")),
    };
    command.env(variable, list);
}

/// Fails if a program among the launcher's `arguments` was built for Open MPI. Its handles are
/// pointers where ours are integers, so it could only crash.
pub fn refuse_other_abi(arguments: &[OsString]) -> anyhow::Result<()> {
    for program in arguments.iter().filter_map(|word| which::which(word).ok()) {
        let libraries = needed_libraries(&program).unwrap_or_default();
        if let Some(library) = libraries.iter().find(|name| is_open_mpi(name)) {
            bail!(
                "{} was built for Open MPI (it needs {library}), and Nemesia has MPICH's ABI; \
                 rebuild it with Nemesia's mpicc or with MPICH's",
                program.display()
            );
        }
    }
    Ok(())
}

fn is_open_mpi(library: &str) -> bool {
    library.split_once(".so.").is_some_and(|(name, version)| match name {
        "libmpi" => ["20", "40", "80"].contains(&version),
        _ => name == "libmpi_mpifh" || name.starts_with("libmpi_usempi"),
    })
}

/// What `program` links to directly, if it is a dynamic executable.
fn needed_libraries(program: &Path) -> Option<Vec<String>> {
    let mut elf = ElfStream::<AnyEndian, _>::open_stream(File::open(program).ok()?).ok()?;
    let needed = elf.dynamic().ok()??.iter().filter(|entry| entry.d_tag == DT_NEEDED);
    let offsets: Vec<_> = needed.map(|entry| entry.d_val() as usize).collect();
    let (_, names) = elf.dynamic_symbol_table().ok()??;
    offsets.into_iter().map(|offset| names.get(offset).ok().map(String::from)).collect()
}
