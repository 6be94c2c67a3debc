//! Running CRIU so that it holds the rank still after the dump, until it is let go.
#![forbid(unsafe_code)]

use std::fs::File;
use std::io::{PipeReader, PipeWriter, Read, Seek, SeekFrom, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use netmod::Result;
use rustix::fs::{MemfdFlags, memfd_create};

use super::DumpCommand;
use crate::error::OrCannot;

/// How much of the end of CRIU's log is read, where its errors are.
const MAX_LOG: i64 = 1 << 20;

/// CRIU waits for its action script, and runs it for the last time while the process is still stopped. The script
/// reaches the helper's pipes through `/proc`, and so ends if the helper does.
pub(super) struct Dump {
    criu: Child,
    /// In memory, since a full disk is one of the things that it must be able to tell of.
    log: File,
    frozen: (PipeReader, PipeWriter),
    thaw: (PipeReader, PipeWriter),
    _script: File,
}

fn in_memory(name: &str) -> Result<File> {
    memfd_create(name, MemfdFlags::CLOEXEC).map(File::from).or_failed_to("make a file in memory")
}

impl Dump {
    pub fn start(command: &DumpCommand, images: &Path) -> Result<Self> {
        let pipe = || std::io::pipe().or_failed_to("make a pipe");
        let (frozen, thaw, mut script, log) = (pipe()?, pipe()?, in_memory("criu-script")?, in_memory("criu-log")?);
        let path = |file: &dyn AsRawFd| format!("/proc/{}/fd/{}", std::process::id(), file.as_raw_fd());
        let wait = format!("echo >{}; read -r _ <{}", path(&frozen.1), path(&thaw.0));
        writeln!(script, "#!/bin/sh\nif [ \"$CRTOOLS_SCRIPT_ACTION\" = post-dump ]; then {wait}; fi")
            .or_failed_to("write CRIU's script")?;
        let copy_of_log = || log.try_clone().or_failed_to("copy a descriptor");
        let mut criu = Command::new(&command.program);
        criu.env_clear().env("PATH", "/usr/sbin:/usr/bin:/sbin:/bin").args(&command.arguments);
        criu.arg("--action-script").arg(path(&script)).arg("--images-dir").arg(images);
        let criu = criu.stdin(Stdio::null()).stdout(copy_of_log()?).stderr(copy_of_log()?).spawn();
        Ok(Self { criu: criu.or_cannot("run", &command.program)?, log, frozen, thaw, _script: script })
    }

    /// Readable once the image is written, and the rank is being held.
    pub fn frozen(&self) -> BorrowedFd<'_> {
        self.frozen.0.as_fd()
    }

    pub fn has_ended(&mut self) -> bool {
        !matches!(self.criu.try_wait(), Ok(None))
    }

    /// Lets the rank go on. Returns whether CRIU succeeded, and its log.
    pub fn finish(mut self) -> (bool, String) {
        let succeeded = self.thaw.1.write_all(b"\n").and_then(|()| self.criu.wait()).is_ok_and(|it| it.success());
        let mut log = Vec::new();
        let _ = self.log.seek(SeekFrom::End(-MAX_LOG)).map(drop).or_else(|_| self.log.rewind());
        let _ = self.log.read_to_end(&mut log);
        (succeeded, String::from_utf8_lossy(&log).into())
    }
}
