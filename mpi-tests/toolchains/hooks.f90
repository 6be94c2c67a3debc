! What MPICH's Fortran bindings need from the library beyond the C calls: attributes, callbacks and special addresses.
module hooks
  use mpi
  implicit none
  integer(MPI_ADDRESS_KIND), parameter :: wide = 2_MPI_ADDRESS_KIND**40
  integer(MPI_ADDRESS_KIND) :: deleted = 0, freed = 0

contains

  subroutine check(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (.not. holds) error stop what
  end subroutine

  subroutine add_state(comm, key, state, value, copy, keep, code)
    integer :: comm, key, code
    integer(MPI_ADDRESS_KIND) :: state, value, copy
    logical :: keep
    copy = value + state
    keep = .true.
    code = MPI_SUCCESS
  end subroutine

  subroutine note_deleted(comm, key, value, state, code)
    integer :: comm, key, code
    integer(MPI_ADDRESS_KIND) :: value, state
    deleted = value
    code = MPI_SUCCESS
  end subroutine

  subroutine attributes()
    integer(MPI_ADDRESS_KIND), save :: state = 5
    integer(MPI_ADDRESS_KIND) :: value
    integer :: key, comm, narrow, code
    logical :: found
    call MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, value, found, code)
    call check(found .and. value == 2**24 - 1, 'MPI_TAG_UB')
    call MPI_Attr_get(MPI_COMM_WORLD, MPI_IO, narrow, found, code)
    call check(found .and. narrow == MPI_ANY_SOURCE, 'MPI_IO')
    call MPI_Comm_create_keyval(add_state, note_deleted, key, state, code)
    call MPI_Comm_set_attr(MPI_COMM_WORLD, key, wide, code)
    call MPI_Comm_dup(MPI_COMM_WORLD, comm, code)
    call MPI_Comm_get_attr(comm, key, value, found, code)
    call check(found .and. value == wide + 5, 'the copied attribute')
    call MPI_Comm_free(comm, code)
    call check(deleted == wide + 5, 'the deleted attribute')
  end subroutine

  subroutine query(state, status, code)
    integer(MPI_ADDRESS_KIND) :: state
    integer :: status(MPI_STATUS_SIZE), code
    status(MPI_TAG) = int(state)
    code = MPI_SUCCESS
  end subroutine

  subroutine free_request(state, code)
    integer(MPI_ADDRESS_KIND) :: state
    integer :: code
    freed = state
    code = MPI_SUCCESS
  end subroutine

  subroutine cancel(state, complete, code)
    integer(MPI_ADDRESS_KIND) :: state
    logical :: complete
    integer :: code
    if (.not. complete) state = state + 1
    code = MPI_SUCCESS
  end subroutine

  subroutine generalized_request()
    integer(MPI_ADDRESS_KIND), save :: state = 7
    integer :: request, status(MPI_STATUS_SIZE), code
    call MPI_Grequest_start(query, free_request, cancel, state, request, code)
    call MPI_Cancel(request, code)
    call MPI_Grequest_complete(request, code)
    call MPI_Wait(request, status, code)
    call check(status(MPI_TAG) == 8 .and. freed == 8, 'the generalized request')
  end subroutine
end module

subroutine special_addresses()
  use mpi_f08
  use hooks, only: check
  implicit none
  type(MPI_Comm) :: graph
  integer :: ranks, word, degree, other_degree
  logical :: weighted
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  word = 1
  call MPI_Allreduce(MPI_IN_PLACE, word, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD)
  call MPI_Sendrecv_replace(word, 1, MPI_INTEGER, 0, 3, 0, 3, MPI_COMM_SELF, MPI_STATUS_IGNORE)
  call check(word == ranks .and. MPI_STATUS_IGNORE%MPI_TAG /= 3, 'MPI_IN_PLACE and MPI_STATUS_IGNORE')
  call MPI_Dist_graph_create_adjacent(MPI_COMM_SELF, 1, [0], MPI_UNWEIGHTED, 1, [0], MPI_UNWEIGHTED, MPI_INFO_NULL, &
                                      .false., graph)
  call MPI_Dist_graph_neighbors_count(graph, degree, other_degree, weighted)
  call check(degree == 1 .and. .not. weighted, 'MPI_UNWEIGHTED')
end subroutine

program main
  use hooks
  implicit none
  integer :: code
  call MPI_Init(code)
  call attributes()
  call generalized_request()
  call special_addresses()
  call MPI_Finalize(code)
end program
