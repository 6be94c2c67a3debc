! Uses what MPICH's Fortran library needs of the C library beneath it: attributes and the special addresses.
program sum_of_ranks
    use mpi
    implicit none
    integer :: error, rank, ranks, total, key, length, neighbour
    integer(kind=MPI_ADDRESS_KIND) :: stored, no_state = 0
    character(len=MPI_MAX_LIBRARY_VERSION_STRING) :: library
    logical :: found

    call MPI_Init(error)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)

    call MPI_Sendrecv(rank, 1, MPI_INTEGER, mod(rank + 1, ranks), 0, neighbour, 1, MPI_INTEGER, MPI_ANY_SOURCE, 0, &
                      MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
    if (mod(neighbour + 1, ranks) /= rank) error stop 'wrong neighbour'

    call MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, stored, found, error)
    if (.not. found .or. stored < 2**20 - 1 .or. stored > huge(0)) error stop 'wrong MPI_TAG_UB'
    call MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, key, no_state, error)
    call MPI_Comm_set_attr(MPI_COMM_WORLD, key, 42_MPI_ADDRESS_KIND, error)
    call MPI_Comm_dup(MPI_COMM_WORLD, neighbour, error)
    call MPI_Comm_get_attr(neighbour, key, stored, found, error)
    if (.not. found .or. stored /= 42) error stop 'the attribute was not copied'

    total = rank + 1
    call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM, neighbour, error)
    call MPI_Get_library_version(library, length, error)
    if (rank == 0) print '(a, 1x, i0)', library(1:7), total
    call MPI_Finalize(error)
end program
