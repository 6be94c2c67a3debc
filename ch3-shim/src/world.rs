//! A process's MPI runtime.

use std::sync::Arc;

use netmod::job::Job;

use crate::Result;

/// What all of a process's communicators and windows share. It lasts as long as the process.
pub struct World {
    job: Arc<Job>,
}

impl World {
    /// Joins the job that started this process.
    pub fn join() -> Result<&'static Self> {
        Ok(Box::leak(Box::new(Self { job: Job::join()? })))
    }

    /// The job.
    pub fn job(&self) -> Arc<Job> {
        self.job.clone()
    }

    /// Leaves the job, once every rank is ready to.
    pub fn finalize(&self) -> Result<()> {
        self.job.fence()?;
        Ok(self.job.finalize()?)
    }
}
