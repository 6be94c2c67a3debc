#!/usr/bin/env bash
# Boost.MPI, a C++ library that links libmpi_cxx, sends Python's objects.
# shellcheck source=mpi-tests/suites/programs/common.sh
. "$(dirname -- "$0")/common.sh"

nemesia run -n 3 python3 -c '
import boost.mpi as mpi
world = mpi.world
assert world.size == 3
request = world.isend((world.rank + 1) % 3, 5, {"from": world.rank})
value, status = world.recv(mpi.any_source, mpi.any_tag, return_status=True)
request.wait()
# Boost reduces objects by plain messages, which a slower rank would take with its wildcards.
world.barrier()
assert value == {"from": status.source} and status.source == (world.rank + 2) % 3 and status.tag == 5
assert mpi.all_reduce(world, str(world.rank), lambda left, right: left + right) == "012"
assert mpi.all_gather(world.split(world.rank % 2), world.rank) in [(0, 2), (1,)]'
echo works
