//! Jobs that grow: spawning, ports, and published names.

mod names;
mod ports;
mod spawn;

use std::time::{Duration, Instant};

#[cfg(fuzzing)]
pub use names::exercise as exercise_names;
pub use names::{lookup_name, publish_name, unpublish_name};
pub use ports::{close_port, open_port};
#[cfg(fuzzing)]
pub use spawn::exercise as exercise_hints;
pub use spawn::{Command, Spawned};

use crate::{Class, Error, Info, Result, World, error};

/// How long a caller waits to be accepted, and a parent for its children, unless the user says otherwise.
const DEFAULT_LIMIT: Duration = Duration::from_secs(180);

/// The time that the hint `timeout` gives, if there is one. Zero is no limit.
fn hinted_limit(info: &Info) -> Result<Option<Duration>> {
    let parse = |text| netmod::settings::parse_duration(text).map_err(|why| error!(InfoValue, "timeout={text}: {why}"));
    info.text("timeout").map(parse).transpose()
}

/// How long to wait for another job.
fn time_limit(world: &World, info: &Info) -> Result<Duration> {
    Ok(hinted_limit(info)?.or(world.channel().settings().connect_timeout).unwrap_or(DEFAULT_LIMIT))
}

fn deadline_after(limit: Duration) -> Option<Instant> {
    Instant::now().checked_add(limit).filter(|_| !limit.is_zero())
}

/// For `map_err`: the same error, in the class that MPI has for the call.
fn as_class<E: std::fmt::Display>(class: Class) -> impl Fn(E) -> Error {
    move |cause| Error::new(class, cause)
}

/// Closes the ports and withdraws the names that the program has left, as MPI ends.
pub fn finish(world: &'static World) {
    ports::close_all();
    names::withdraw_all(world);
}
