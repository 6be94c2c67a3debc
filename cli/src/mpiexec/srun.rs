//! Running an `mpiexec` command line with Slurm's `srun`, in an allocation that has no Hydra.
//!
//! `srun` has no words for most of the line, so each task is `nemesia start-task`, which reads the line again and
//! becomes its own rank's program.

use std::env;
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

use anyhow::{Context, anyhow, bail, ensure};

use super::hosts::tasks_on;
use super::options::{Binding, MAX_RANKS, Options};
use super::program::{self, Unstartable};
use crate::words;

/// Without `options`, the line has some that we do not know, and `srun` gets it as it is.
pub fn command(options: Option<&Options>, arguments: &[OsString]) -> anyhow::Result<Command> {
    let mut srun = Command::new("srun");
    // A later `--mpi` among the arguments wins.
    if env::var_os("SLURM_MPI_TYPE").is_none() {
        srun.arg("--mpi=pmi2");
    }
    let Some(options) = options else {
        // `srun` would read `-np 4` as `-n p 4`.
        let is_hydras = |word: &str| {
            word.strip_prefix('-').is_some_and(|it| it.bytes().take(2).filter(u8::is_ascii_alphabetic).count() == 2)
        };
        let own = &arguments[..words::program_at(arguments).unwrap_or(0)];
        if let Some(option) = own.iter().filter_map(|word| word.to_str()).find(|word| is_hydras(word)) {
            bail!(
                "only srun can start this job, and the line is not srun's (it has {option}) nor one that we can translate"
            );
        }
        srun.args(arguments);
        return Ok(srun);
    };
    let allocated = || env::var("SLURM_NTASKS").ok()?.parse().ok();
    let slots = options.hosts.slots().or_else(allocated).unwrap_or(1);
    let ranks: usize = options.counts(slots).map(|count| count as usize).sum();
    ensure!(ranks <= MAX_RANKS as usize, "the line asks for {ranks} ranks; the limit is {MAX_RANKS}");
    if options.programs.len() > 1 || options.programs[0].ranks.is_some() || options.hosts.slots().is_some() {
        srun.arg(format!("--ntasks={ranks}"));
    }
    if options.hosts.slots().is_some() {
        let this_node = env::var("SLURMD_NODENAME").ok().filter(|_| options.hosts.are_this_host());
        let nodes: Vec<_> =
            options.hosts.by_slot().cycle().take(ranks).map(|name| this_node.as_deref().unwrap_or(name)).collect();
        srun.args(["--distribution=arbitrary", &format!("--nodelist={}", nodes.join(","))]);
        // The allocation's own counts would contradict the list.
        for name in ["SLURM_NNODES", "SLURM_JOB_NUM_NODES", "SLURM_NTASKS_PER_NODE"] {
            srun.env_remove(name);
        }
    }
    srun.arg("--input=0").args(options.ranks_per_host.map(|count| format!("--ntasks-per-node={count}")));
    srun.args(options.prepends_rank.then_some("--label"));
    srun.args(options.outlives_deaths.then_some("--kill-on-bad-exit=0"));
    srun.args(options.binding.map(|binding| match binding {
        Binding::None => "--cpu-bind=none",
        Binding::Core => "--cpu-bind=cores",
        Binding::HardwareThread => "--cpu-bind=threads",
    }));
    srun.arg(env::current_exe().context("cannot find this command's own path")?)
        .args(["start-task", &slots.to_string()]);
    // `srun` would split the line at a colon that stands alone.
    srun.args(arguments.iter().map(|word| ["--word=".as_ref(), word.as_os_str()].into_iter().collect::<OsString>()));
    Ok(srun)
}

#[derive(clap::Args)]
pub struct TaskArgs {
    /// The ranks of a program that gives no count.
    slots: u32,
    #[arg(long = "word")]
    words: Vec<OsString>,
}

pub fn start_task(args: TaskArgs) -> anyhow::Result<ExitCode> {
    let options = Options::parse(&args.words).map_err(|problem| anyhow!("cannot read the job's line: {problem:?}"))?;
    let rank: usize = env::var("SLURM_PROCID").ok().and_then(|rank| rank.parse().ok()).context("srun gave no rank")?;
    let ends = options.counts(args.slots).scan(0, |end, count| {
        *end += count as usize;
        Some(*end)
    });
    // With one program and no count, it is srun that has chosen the number of ranks.
    let number = ends.take_while(|&end| end <= rank).count().min(options.programs.len() - 1);
    // Every task looks for every program: srun would let the others wait for a rank that cannot start.
    let files: Result<Vec<_>, _> = options.programs.iter().map(|program| program::find(&options, program)).collect();
    let failure = match files {
        Ok(files) => {
            let program = &options.programs[number];
            let mut command = program::command(&options, program, &files[number]);
            let on_node = variable("SLURM_STEP_TASKS_PER_NODE").zip(variable("SLURM_NODEID"));
            let on_node = on_node.and_then(|(counts, node)| tasks_on(&counts, node.parse().ok()?));
            command.envs(on_node.map(|count| ("MPI_LOCALNRANKS", count)));
            command.envs(variable("SLURM_LOCALID").map(|id| ("MPI_LOCALRANKID", id)));
            Unstartable::new(program, &command.env("PMI_APPNUM", number.to_string()).exec())
        }
        Err(failure) => failure,
    };
    Ok(failure.report().into())
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok()
}
