//! Closing the channel.

use std::{sync::atomic::Ordering::SeqCst, time::Instant};

use super::Channel;
use crate::{Error, ErrorKind, Result};

impl Channel {
    /// Waits until every rank has called it, closes each connection, and frees the devices and the service thread.
    ///
    /// # Errors
    /// If it was closed already, or a peer did not confirm in time. All is freed even then.
    pub fn close(&self) -> Result<()> {
        if self.shared.closed.swap(true, SeqCst) {
            return Err(Error::new(ErrorKind::Closed, "the channel is closed already"));
        }
        let mut guard = self.lock();
        guard.name_call("close");
        guard.begin_ending();
        guard.wait_until(|engine| engine.is_ending());
        let deadline = Instant::now() + self.settings().close_timeout;
        let confirmed = guard.wait_until_deadline(Some(deadline), |engine| engine.has_ended());
        while guard.is_unfinished() && Instant::now() < deadline {
            guard.progress();
        }
        drop(guard);
        self.shared.stop_service_thread();
        self.lock().close_devices();
        self.job_if_any().map_or(Ok(()), |job| job.finalize())?;
        confirmed
            .then_some(())
            .ok_or_else(|| Error::new(ErrorKind::TimedOut, "a peer did not confirm the close in time"))
    }
}
