//! A job that a test acts on while it runs. Its ranks announce themselves with lines of `WORD RANK PID`.

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader, Read, Seek};
use std::process::{Child, ChildStdout, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};

use crate::Finished;

/// A started job. Dropping it ends the job.
pub struct Running {
    child: Child,
    lines: BufReader<ChildStdout>,
    stdout: String,
    stderr: fs::File,
    command: String,
}

impl Running {
    /// Starts `command`, which must bound its own time, as [`Job::command`](crate::Job::command) does.
    pub fn start(command: &mut Command) -> Self {
        let stderr = tempfile::tempfile().expect("a temporary file can be made");
        let copy = stderr.try_clone().expect("a descriptor is free");
        let mut child = command.stdout(Stdio::piped()).stderr(copy).spawn().expect("the job starts");
        let lines = BufReader::new(child.stdout.take().expect("it is piped"));
        Self { child, lines, stdout: String::new(), stderr, command: format!("{command:?}") }
    }

    /// Waits until `ranks` ranks have said `word`, and gives their pids by rank.
    #[track_caller]
    pub fn await_all(&mut self, word: &str, ranks: usize) -> Vec<u32> {
        loop {
            let announcement = |line: &str| {
                let (rank, pid) = line.strip_prefix(word)?.trim().split_once(' ')?;
                rank.parse::<u32>().ok().zip(pid.parse().ok())
            };
            let pids: BTreeMap<_, _> = self.stdout.lines().filter_map(announcement).collect();
            if pids.len() == ranks {
                return pids.into_values().collect();
            }
            let has_ended = self.lines.read_line(&mut self.stdout).expect("the output is text") == 0;
            assert!(!has_ended, "the job ended before all said {word:?}\n{}", self.finish());
        }
    }

    /// Sends `signal` to one of this job's ranks.
    pub fn signal(&self, pid: u32, signal: Signal) {
        kill_process(Pid::from_raw(pid as i32).expect("a pid is positive"), signal).expect("the process is there");
    }

    /// Waits for the job's end.
    pub fn finish(&mut self) -> Finished {
        let mut stderr = String::new();
        self.lines.read_to_string(&mut self.stdout).expect("the output is text");
        let status = self.child.wait().expect("it is our child").code();
        self.stderr.rewind().and_then(|()| self.stderr.read_to_string(&mut stderr)).expect("the errors are text");
        Finished { status, stdout: self.stdout.clone(), stderr, command: self.command.clone() }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            self.signal(self.child.id(), Signal::TERM);
            let _ = self.child.wait();
        }
    }
}

/// Whether the process exists, other than as a zombie.
pub fn is_alive(pid: u32) -> bool {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).unwrap_or_default();
    stat.rsplit_once(") ").is_some_and(|(_, rest)| !rest.starts_with(['Z', 'X']))
}
