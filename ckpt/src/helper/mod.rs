//! The helper: a process that saves a rank from outside.
//!
//! A rank cannot read its files while CRIU holds it, and would lose its locks on them if it ever closed one. The helper
//! runs the rank's own library or program, so both are always of one release. It is no child of the rank's, and so
//! stays out of the image. They talk over a socket: one [`Order`], and one [`Report`].

mod client;
mod entry;
mod freeze;
mod line;
mod pages;
mod work;

use std::path::PathBuf;

use netmod::{Error, ErrorKind, Result};
use serde::{Deserialize, Serialize};

pub(crate) use client::{Helper, OwnCode};
#[cfg(fuzzing)]
pub use line::exercise;
#[cfg(any(test, fuzzing))]
pub(crate) use line::receive_bytes;

use crate::error::system;
use crate::job_files::Selection;
use crate::store::{FileRecord, ImagePlace};

#[derive(Serialize, Deserialize)]
pub(crate) struct Order {
    /// The rank's pid.
    pub process: u32,
    pub place: ImagePlace,
    pub selection: Selection,
    /// For a transparent image.
    pub dump: Option<DumpCommand>,
}

/// CRIU's command line, but for where the image goes.
#[derive(Serialize, Deserialize)]
pub(crate) struct DumpCommand {
    #[serde(with = "crate::raw_path")]
    pub program: PathBuf,
    pub arguments: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Report {
    /// The files that it has made durable in the rank's folder.
    Saved(Vec<FileRecord>),
    /// Another rank has failed.
    Abandoned,
    /// With CRIU's log.
    DumpFailed(String),
    Failed(String),
}

impl Report {
    /// An abandoned wave gives an error of the kind [`ErrorKind::Closed`].
    pub fn into_result(self) -> Result<Vec<FileRecord>> {
        match self {
            Self::Saved(files) => Ok(files),
            Self::Abandoned => Err(Error::new(ErrorKind::Closed, "another rank has given the wave up")),
            Self::DumpFailed(cause) | Self::Failed(cause) => Err(system(cause)),
        }
    }
}
