//! How a failed call reaches an error handler.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock, Weak};

use ch3_shim::{Comm, Errhandler, Error, Lock};
use netmod::settings::Settings;

use crate::event::Event;
use crate::prelude::*;
use crate::{error_code, lifecycle};

/// The communicators, windows and sessions that the program has, by their handles' numbers.
static OBJECTS: Lock<BTreeMap<i32, Weak<dyn HasErrhandler>>> = Lock::new(BTreeMap::new());

/// An object that a call can name after `on`.
pub trait HasErrhandler: Send + Sync {
    fn errhandler(&self) -> Errhandler;
}

impl HasErrhandler for Comm {
    fn errhandler(&self) -> Errhandler {
        self.errhandler.get()
    }
}

/// Gives a communicator, or the window that keeps its handler in one, its handle and that handle's errors.
pub fn register(handle: impl Handle, comm: &Arc<Comm>) {
    comm.set_handle(handle.number());
    comm.enrol_in_session();
    register_object(handle, comm);
}

/// Sends a handle's errors to an object's handler.
pub fn register_object(handle: impl Handle, object: &Arc<impl HasErrhandler + 'static>) {
    OBJECTS.lock().insert(handle.number(), Arc::downgrade(object) as _);
}

/// Forgets a handle that the program has freed.
pub fn unregister(handle: impl Handle) {
    OBJECTS.lock().remove(&handle.number());
}

/// The handler of the object with this number.
fn of_object(handle: i32) -> Option<(i32, Errhandler)> {
    let object = OBJECTS.lock().get(&handle)?.upgrade()?;
    Some((handle, object.errhandler()))
}

/// The handler of the object that a request belongs to, which may have been freed since.
fn of_owner(handle: i32) -> Option<(i32, Errhandler)> {
    of_object(handle).or_else(|| Some((handle, Comm::retired_handler(handle)?)))
}

/// The handler for errors that belong to no object. MPI 3 names the world's and MPI 4 that of `MPI_COMM_SELF`, so
/// whichever the program has set is taken.
fn of_process() -> (i32, Errhandler) {
    let mut handlers = [number::MPI_COMM_WORLD, number::MPI_COMM_SELF].into_iter().filter_map(of_object);
    let is_before_or_after = handlers.clone().next().is_none();
    let set = handlers.find(|(_, handler)| !matches!(handler, Errhandler::Unset | Errhandler::Fatal));
    set.unwrap_or_else(|| (0, is_before_or_after.then(initial).and_then(Result::ok).unwrap_or_default()))
}

/// The handler that the launch has asked for.
pub fn initial() -> Result<Errhandler> {
    static NAME: LazyLock<Option<String>> = LazyLock::new(|| Settings::from_env().ok()?.initial_errhandler);
    NAME.as_ref().map_or(Ok(Errhandler::Unset), |name| Errhandler::initial(name).map_err(|why| error!(Arg, "{why}")))
}

/// In MPICH an object that was never given a handler uses the process's, and programs built for it rely on that.
fn defers_to_process(handle: i32, handler: &Errhandler) -> bool {
    let is_predefined = [number::MPI_COMM_WORLD, number::MPI_COMM_SELF].contains(&handle);
    Abi::BUILT == Abi::Mpich && matches!(handler, Errhandler::Unset) && !is_predefined
}

/// Hands an error of `call` to its handler, and gives the code that the call returns.
#[cold]
#[inline(never)]
pub fn raise(call: &str, object: Option<i32>, mut error: Error) -> c_int {
    let after_death = world().ok().map(|world| world.channel()).filter(|channel| error.name_peer(channel));
    let code = error_code::encode(call, &error);
    Event::ErrorRaised.raise(|| [error_code::class_of(code).unwrap_or(code).into(), code.into()]);
    let (handle, handler) = error
        .handler()
        .or_else(|| error.object().map_or_else(|| of_object(object?), of_owner))
        .filter(|(handle, handler)| !defers_to_process(*handle, handler))
        .unwrap_or_else(of_process);
    if let Some(channel) = after_death.filter(|_| handler.ends_job()) {
        channel.await_verdict();
    }
    invoke(handle, &handler, code, || error_code::describe(call, &error))
}

fn invoke(handle: i32, handler: &Errhandler, code: c_int, message: impl FnOnce() -> String) -> c_int {
    match handler {
        Errhandler::Unset | Errhandler::Fatal | Errhandler::Abort => lifecycle::abort(exit_status(code), &message()),
        Errhandler::Return => code,
        Errhandler::Throw => throw(code),
        Errhandler::User(user) => user.invoke(handle, code),
    }
}

/// An error's class, if a process can exit with it.
fn exit_status(code: c_int) -> c_int {
    error_code::class_of(code).ok().filter(|class| (1..128).contains(class)).unwrap_or(1)
}

/// Runs an object's handler because the program asks.
pub fn call(handle: impl Handle, handler: &Errhandler, code: c_int) {
    invoke(handle.number(), handler, code, || {
        let text = error_code::text_of(code).unwrap_or_default();
        format!("the program raised error {code}: {}", String::from_utf8_lossy(&text))
    });
}
