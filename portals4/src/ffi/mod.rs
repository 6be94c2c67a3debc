//! The C functions. They turn pointers and unions into values, and hold no rule of Portals.
//!
//! Every function's safety contract is the specification's: a pointer is null or valid for what the header says, and
//! memory that is bound to a descriptor or an entry stays valid while operations can use it.
#![allow(clippy::too_many_arguments)]

/// Exports functions whose bodies give a [`Result`], and proves that each has the header's signature.
macro_rules! export {
    ($(fn $name:ident($($argument:ident: $type:ty),* $(,)?) $body:block)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($argument: $type),*) -> std::ffi::c_int {
            $crate::library::CALL.set(stringify!($name));
            $crate::ffi::guarded(|| $body)
        }

        const _: unsafe extern "C" fn($($type),*) -> std::ffi::c_int = portals4_sys::$name;
    )*};
}

mod arguments;
mod entries;
mod events;
mod interfaces;
mod movement;

use std::ffi::c_int;
use std::panic::{AssertUnwindSafe, catch_unwind};

use portals4_sys::{PTL_FAIL, PTL_OK};

use crate::model::Result;

/// What C is told of `body`. No panic crosses into C.
fn guarded(body: impl FnOnce() -> Result) -> c_int {
    catch_unwind(AssertUnwindSafe(body)).unwrap_or(Err(PTL_FAIL)).err().unwrap_or(PTL_OK)
}
