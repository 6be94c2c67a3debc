//! The part of Fortran's interface that Open MPI keeps in its C library: special arguments and predefined procedures.

#![allow(non_upper_case_globals, reason = "these are Open MPI's names")]

use crate::abi::addresses::Object;
use crate::prelude::*;

macro_rules! special_arguments {
    ($($name:ident: $size:literal,)*) => {$(
        #[unsafe(no_mangle)]
        static $name: Object<$size> = Object::new();
    )*};
}

include!("special_arguments.rs");

/// Exports procedures that share a body, each under the four names that compilers give it.
macro_rules! procedures {
    ($($($lower:ident $upper:ident),+: $parameters:tt $body:block)*) => {$($(
        procedures!(@names $parameters $body
            stringify!($upper), stringify!($lower), concat!(stringify!($lower), "_"), concat!(stringify!($lower), "__"));
    )+)*};
    (@names $parameters:tt $body:block $($name:expr),+) => {$(
        const _: () = {
            #[unsafe(export_name = $name)]
            unsafe extern "C" fn procedure $parameters $body
        };
    )+};
}

procedures!(@names () { refuse_conversion() } "mpi_conversion_fn_null_f");

fn refuse_conversion() {
    panic!("MPI_CONVERSION_FN_NULL is known by its address, and must not be called");
}

type Unused = *mut c_void;

unsafe extern "C" {
    safe fn PMPI_Wtick() -> f64;
    safe fn PMPI_Wtime() -> f64;
}

procedures! {
    mpi_dup_fn MPI_DUP_FN:
    (_: Unused, _: Unused, _: Unused, value: *const MPI_Fint, copy: *mut MPI_Fint, flag: *mut c_int, code: *mut c_int) {
        (*copy, *flag, *code) = (*value, 1, MPI_SUCCESS);
    }

    mpi_comm_dup_fn MPI_COMM_DUP_FN, mpi_type_dup_fn MPI_TYPE_DUP_FN, mpi_win_dup_fn MPI_WIN_DUP_FN:
    (_: Unused, _: Unused, _: Unused, value: *const MPI_Aint, copy: *mut MPI_Aint, flag: *mut c_int, code: *mut c_int) {
        (*copy, *flag, *code) = (*value, 1, MPI_SUCCESS);
    }

    mpi_null_copy_fn MPI_NULL_COPY_FN, mpi_comm_null_copy_fn MPI_COMM_NULL_COPY_FN,
    mpi_type_null_copy_fn MPI_TYPE_NULL_COPY_FN, mpi_win_null_copy_fn MPI_WIN_NULL_COPY_FN:
    (_: Unused, _: Unused, _: Unused, _: Unused, _: Unused, flag: *mut c_int, code: *mut c_int) {
        (*flag, *code) = (0, MPI_SUCCESS);
    }

    mpi_null_delete_fn MPI_NULL_DELETE_FN, mpi_comm_null_delete_fn MPI_COMM_NULL_DELETE_FN,
    mpi_type_null_delete_fn MPI_TYPE_NULL_DELETE_FN, mpi_win_null_delete_fn MPI_WIN_NULL_DELETE_FN:
    (_: Unused, _: Unused, _: Unused, _: Unused, code: *mut c_int) {
        *code = MPI_SUCCESS;
    }

    mpi_conversion_fn_null MPI_CONVERSION_FN_NULL: () {
        refuse_conversion();
    }

    mpi_aint_add_f90 MPI_AINT_ADD_F90: (base: *const MPI_Aint, distance: *const MPI_Aint, sum: *mut MPI_Aint) {
        *sum = (*base).wrapping_add(*distance);
    }

    mpi_aint_diff_f90 MPI_AINT_DIFF_F90: (left: *const MPI_Aint, right: *const MPI_Aint, distance: *mut MPI_Aint) {
        *distance = (*left).wrapping_sub(*right);
    }

    mpi_wtick_f90 MPI_WTICK_F90: (seconds: *mut f64) {
        *seconds = PMPI_Wtick();
    }

    mpi_wtime_f90 MPI_WTIME_F90: (seconds: *mut f64) {
        *seconds = PMPI_Wtime();
    }
}
