//! `nemesia restart`: checks a wave, and has the launcher start `nemesia restore-rank` in each rank's place.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use anyhow::Context;
use ckpt::criu::Criu;
use ckpt::store::{ImageKind, Manifest, Store, Wave};
use netmod::settings::Settings;

use super::policy::{Origin, Policy};
use crate::launch::{self, Launcher};

const EXAMPLES: &str = "\
Examples:
  nemesia restart ckpt/
  nemesia restart ckpt/ --wave 3 -hosts c:8,d:8
  NEMESIA_DEVICES=self,ofi nemesia restart ckpt/    finish over the network";

/// The options by which launchers are told how many ranks to start.
const COUNT_OPTIONS: [&str; 3] = ["-n", "-np", "--ntasks"];

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The folder of waves, or one wave's own folder
    #[arg(value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    folder: PathBuf,

    /// The launcher's arguments, such as hosts; the number of ranks is known from the wave
    #[arg(trailing_var_arg = true, allow_hyphen_values = true, value_name = "ARGUMENTS")]
    arguments: Vec<OsString>,

    /// The wave to start from [default: the newest complete one]
    #[arg(long, value_name = "N")]
    wave: Option<u32>,

    #[command(flatten)]
    launcher: Launcher,

    #[command(flatten)]
    policy: Policy,
}

#[derive(clap::Args)]
pub struct RankArgs {
    wave_folder: PathBuf,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let mut job = args.launcher.command()?;
    let (store, named) = Store::locate(&args.folder)?;
    let manifest = ckpt::restart::choose(&store, args.wave.map(Wave).or(named))?;
    if manifest.kind == ImageKind::Transparent {
        Criu::find(&Settings::from_env()?)?;
    }
    add_arguments(&mut job, &args.arguments, &store, &manifest)?;
    let Manifest { wave, series, saved_at, ranks, .. } = manifest;
    eprintln!("nemesia: restarting {} from wave {wave}, saved at {saved_at}", ranks[0].program.display());
    args.policy.launch(job, Some(&args.arguments), Some(Origin { store, series, wave }))
}

/// Makes `launcher` start the ranks of a wave where `placement` says.
pub fn add_arguments(
    launcher: &mut Command,
    placement: &[OsString],
    store: &Store,
    manifest: &Manifest,
) -> anyhow::Result<()> {
    launcher.args(placement);
    match count_in(placement) {
        Some(count) => store.check_size(manifest, count)?,
        None => _ = launcher.args(["-n", &manifest.ranks.len().to_string()]),
    }
    let this_command = std::env::current_exe().context("cannot find this command's own path")?;
    launcher.arg(this_command).arg("restore-rank").arg(store.wave_folder(manifest.wave));
    Ok(())
}

/// The launcher's own arguments, out of those of `nemesia run`, if it can be told where they end.
pub fn placement_in(arguments: &[OsString]) -> Option<Vec<OsString>> {
    let mut placement = arguments[..crate::words::program_at(arguments)?].to_vec();
    // With several programs the first count is not the job's; the wave knows better in any case.
    if let Some(place) = placement.windows(2).position(|pair| COUNT_OPTIONS.iter().any(|option| pair[0] == *option)) {
        placement.drain(place..place + 2);
    }
    Some(placement)
}

fn count_in(arguments: &[OsString]) -> Option<u32> {
    let mut words = arguments.iter().filter_map(|word| word.to_str()).flat_map(|word| word.splitn(2, '='));
    words.find(|word| COUNT_OPTIONS.contains(word))?;
    words.next()?.trim().parse().ok()
}

pub fn run_rank(args: RankArgs) -> anyhow::Result<ExitCode> {
    // A program that links the channel itself runs without the installed libraries.
    let preload = |program: &mut Command| _ = launch::preload(program);
    Ok(ckpt::restart::become_rank(&args.wave_folder, preload)?.into())
}

#[cfg(test)]
#[test]
fn a_restart_keeps_the_launchers_arguments_but_not_the_count_or_the_program() {
    let words = |line: &str| line.split(' ').map(OsString::from).collect::<Vec<_>>();
    let kept = placement_in(&words("-launcher sh -n 4 -genv SHELL sh -env A=b sh -c true")).unwrap();
    assert_eq!(kept, words("-launcher sh -genv SHELL sh -env A=b"));
    assert_eq!(
        [count_in(&words("-l -np 3")), count_in(&words("--ntasks=5")), count_in(&kept)],
        [Some(3), Some(5), None]
    );
}
