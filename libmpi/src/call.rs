//! The one macro that defines C entry points.
//!
//! ```text
//! mpi_calls! {
//!     fn MPI_Send, MPI_Send_c(buf: *const c_void, count: Count, .., comm: MPI_Comm) on comm { ..; Ok(()) }
//!     fn MPI_Wtime() -> f64 { .. }
//! }
//! ```
//!
//! Each name is exported with its `PMPI_` twin, and both run a private function, so our own calls never pass through
//! a profiler. A second name makes the large-count form from the same body, in which these types widen:
//!
//! | type | first name | second name |
//! | --- | --- | --- |
//! | `Count` | `int` | `MPI_Count` |
//! | `Displ` | `int` | `MPI_Aint` |
//! | `Extent` | `MPI_Aint` | `MPI_Count` |
//!
//! A large-count form with a body of its own has `_` for a first name.
//! Open MPI has no large-count forms, and programs that look for them take that from its version. So under its ABI only
//! their `PMPI_` twins are exported, for our Fortran.
//!
//! A body is an unsafe context, in which the standard vouches for the arguments. It gives a `Result<()>`.
//! An error, or a panic, goes to the error handler of the communicator, window or session named
//! after `on`, or else to the world's. A call with `-> T` gives its value as it is, and a panic in it aborts.
//! A call tells `nemesia status` its name, `CALL`, unless `on comm, unnamed` leaves that to the paths that wait.
//! A query that never waits is `unnamed` too, which spares it a thread-local; with no object it says `on process`.
//! `on comm, unguarded` lets a C++ exception out of the body.
//! `#[only("mpich", "open_mpi")]`, after any documentation, leaves a call out of the other ABIs' libraries.
//! While a profile is being taken, each call that gives an error code runs by way of `profile::timed`.
//! The prototypes in `mpi.h` are made from these same signatures.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

use ch3_shim::{Error, Result, error};

/// Runs a call's body, so that no panic reaches C.
#[inline(always)]
pub fn guarded(body: impl FnOnce() -> Result<()>) -> Result<()> {
    catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|panic| Err(panicked(panic)))
}

/// Runs a body that calls an error handler, whose C++ exception [`guarded`] would turn into an abort.
pub fn unguarded(body: impl FnOnce() -> Result<()>) -> Result<()> {
    body()
}

#[cold]
#[inline(never)]
fn panicked(panic: Box<dyn Any + Send>) -> Error {
    let text = panic.downcast_ref::<String>().map(String::as_str).or_else(|| panic.downcast_ref::<&str>().copied());
    error!(Intern, "a fault in Nemesia: {}", text.unwrap_or("panic"))
}

macro_rules! mpi_calls {
    ($(
        $(#[doc = $doc:literal])*
        $(#[only($($only:literal),+)])?
        fn $name:tt $(, $large:ident)? ($($parameters:tt)*) $(on $object:ident $(, $naming:ident)?)? $(-> $value:ty)?
        $body:block
    )*) => {$(
        mpi_calls!(@forms [$name $($large)?] [$($($only)+)?] ($($parameters)*) [$(on $object $($naming)?)? $(-> $value)?] $body);
    )*};

    (@forms $names:tt [] $($call:tt)*) => {
        mpi_calls!(@forms $names ["mpich" "open_mpi" "standard"] $($call)*);
    };
    (@forms [_] $($call:tt)*) => {};
    (@forms [$name:ident] $($call:tt)*) => {
        mpi_calls!(@form $name [std::ffi::c_int, std::ffi::c_int] false $($call)*);
    };
    (@forms [$name:tt $large:ident] $($call:tt)*) => {
        mpi_calls!(@forms [$name] $($call)*);
        mpi_calls!(@form $large [$crate::abi::MPI_Count, $crate::abi::MPI_Aint] true $($call)*);
    };

    (@form $name:ident $widths:tt $large:tt $only:tt ($($parameter:ident: $type:ty),* $(,)?) [-> $value:ty] $body:block) => {
        mpi_calls!(@export $name $widths $large $only untimed "C" ($($parameter: $type),*) $value $body);
    };
    (
        @form $name:ident $widths:tt $large:tt $only:tt
        ($($parameter:ident: $type:ty),* $(,)?) [$(on $object:ident $($naming:ident)?)?] $body:block
    ) => {
        // A C++ error handler may throw through the call.
        mpi_calls!(@export $name $widths $large $only timed "C-unwind" ($($parameter: $type),*) std::ffi::c_int {
            const CALL: &str = stringify!($name);
            mpi_calls!(@name $($($naming)?)?);
            let object = mpi_calls!(@subject $($object)?);
            match mpi_calls!(@runner $($($naming)?)?)(#[inline(always)] move || $body) {
                Ok(()) => $crate::abi::MPI_SUCCESS,
                Err(error) => $crate::raise::raise(CALL, object.map($crate::abi::Handle::number), error),
            }
        });
    };

    (@subject $(process)?) => { None::<$crate::abi::MPI_Comm> };
    (@subject $object:ident) => { $crate::argument::Subject::handle(&$object) };

    (@runner unguarded) => { $crate::call::unguarded };
    (@runner $(unnamed)?) => { $crate::call::guarded };

    (@name $(unguarded)?) => { ch3_shim::name_call(CALL) };
    (@name unnamed) => {};

    (@dispatch untimed $name:ident $($parameter:ident: $type:ty),*) => { entry_point_body($($parameter),*) };
    (@dispatch timed $name:ident $($parameter:ident: $type:ty),*) => {{
        // Apart, so that without a profile an entry point is a test and a jump.
        #[cold]
        #[inline(never)]
        unsafe extern "C-unwind" fn entry_point_timed($($parameter: <$type as $crate::argument::Parameter>::Raw),*) -> std::ffi::c_int {
            static SLOT: $crate::profile::Slot = $crate::profile::Slot::new();
            let signature = concat!(stringify!($name) $(, " ", stringify!($parameter))*);
            $(let $parameter = std::cell::Cell::new($parameter);)*
            $crate::profile::timed(&SLOT, signature, &[$(&$parameter),*], &|| entry_point_body($($parameter.get()),*))
        }
        if mpi_profile::is_on() { entry_point_timed($($parameter),*) } else { entry_point_body($($parameter),*) }
    }};

    (
        @export $name:ident [$count:ty, $displ:ty] $large:tt [$($only:literal)*] $timing:ident $abi:literal
        ($($parameter:ident: $type:ty),*) $value:ty $body:block
    ) => {
        #[cfg(any($(abi = $only),*))]
        #[allow(dead_code, reason = "few calls use all of the three types")]
        #[allow(clippy::too_many_arguments, reason = "MPI fixes the signatures")]
        #[allow(clippy::useless_conversion, clippy::unnecessary_cast, reason = "one body serves two widths")]
        const _: () = {
            type Count = $count;
            type Displ = $displ;
            type Extent = $crate::abi::MPI_Aint;

            #[inline(never)]
            unsafe extern $abi fn entry_point_body($($parameter: <$type as $crate::argument::Parameter>::Raw),*) -> $value {
                // SAFETY: the C caller passes what the MPI standard asks of each argument.
                $(let $parameter = unsafe {
                    <$type as $crate::argument::Parameter>::from_raw($parameter, stringify!($parameter))
                };)*
                $body
            }

            #[inline(always)]
            unsafe fn dispatch($($parameter: <$type as $crate::argument::Parameter>::Raw),*) -> $value {
                mpi_calls!(@dispatch $timing $name $($parameter: $type),*)
            }

            #[cfg(not(all($large, abi = "open_mpi")))]
            #[unsafe(export_name = stringify!($name))]
            unsafe extern $abi fn entry_point($($parameter: <$type as $crate::argument::Parameter>::Raw),*) -> $value {
                dispatch($($parameter),*)
            }

            #[unsafe(export_name = concat!("P", stringify!($name)))]
            unsafe extern $abi fn entry_point_twin($($parameter: <$type as $crate::argument::Parameter>::Raw),*) -> $value {
                dispatch($($parameter),*)
            }
        };

        #[cfg(test)]
        inventory::submit!($crate::header::Prototype {
            name: stringify!($name),
            abis: &[$($only),*],
            large: $large,
            value: stringify!($value),
            parameters: &[$((stringify!($parameter), stringify!($type))),*],
        });
    };
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_panic_becomes_an_internal_error_with_its_message() {
        let error = super::guarded(|| panic!("slot {} is empty", std::hint::black_box(3))).unwrap_err();
        assert_eq!(error.class(), ch3_shim::Class::Intern);
        assert_eq!(error.to_string(), "a fault in Nemesia: slot 3 is empty");
    }
}
