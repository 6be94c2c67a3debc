//! `nemesia images`: lists the waves in a folder, and checks them.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::ensure;
use ckpt::store::{Manifest, Store};

use super::size;

#[derive(clap::Args)]
pub struct Args {
    /// The folder of waves
    #[arg(value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    folder: PathBuf,

    /// Read every file, and compare it with its checksum
    #[arg(long)]
    verify: bool,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let (store, waves) = match Store::of_wave(&args.folder) {
        Some((store, wave)) => (store, vec![wave]),
        None => (Store::new(&args.folder), Store::new(&args.folder).waves()?),
    };
    let mut out = std::io::stdout().lock();
    if waves.is_empty() {
        writeln!(out, "{} holds no waves", store.folder().display())?;
        return Ok(ExitCode::SUCCESS);
    }
    writeln!(out, "WAVE  STATE       KIND         RANKS        SIZE  SAVED                 PROGRAM")?;
    let mut damaged = 0;
    for wave in waves {
        if !store.is_complete(wave) {
            writeln!(out, "{wave:>4}  incomplete")?;
            continue;
        }
        let manifest = store.manifest(wave);
        let check = |manifest| if args.verify { store.verify(manifest) } else { Ok(()) };
        let problem = manifest.as_ref().map_err(Clone::clone).and_then(check).err();
        let state = match problem {
            Some(_) => "damaged",
            None if args.verify => "verified",
            None => "complete",
        };
        writeln!(out, "{wave:>4}  {state:10}  {}", manifest.as_ref().map(columns).unwrap_or_default())?;
        damaged += usize::from(problem.is_some());
        // The images of a changed program are whole, but cannot be restarted as they are.
        let changed = || manifest.ok().filter(|_| args.verify)?.verify_code().err();
        if let Some(problem) = problem.or_else(changed) {
            writeln!(out, "      {problem}")?;
        }
    }
    ensure!(!args.verify || damaged == 0, "{}: damaged waves: {damaged}", store.folder().display());
    Ok(ExitCode::SUCCESS)
}

fn columns(manifest: &Manifest) -> String {
    let Manifest { kind, ranks, saved_at, .. } = manifest;
    let program = ranks[0].program.display();
    format!("{kind:11}  {:5}  {:>10}  {saved_at:20}  {program}", ranks.len(), size(manifest.bytes()))
}
