// The variables that Fortran programs recognise by their addresses, each with its bytes. Open MPI has them in its C
// library and in its Fortran one, so `fortran/generator` includes this list too.
special_arguments! {
    mpi_fortran_argv_null_: 1,
    mpi_fortran_argvs_null_: 1,
    mpi_fortran_bottom_: 4,
    mpi_fortran_errcodes_ignore_: 4,
    mpi_fortran_in_place_: 4,
    mpi_fortran_status_ignore_: 24,
    mpi_fortran_statuses_ignore_: 24,
    mpi_fortran_unweighted_: 4,
    mpi_fortran_weights_empty_: 4,
}
