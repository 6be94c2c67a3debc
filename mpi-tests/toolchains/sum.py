"""Prints the library's name and 1 + 2 + ... + the number of ranks."""

from mpi4py import MPI

total = MPI.COMM_WORLD.reduce(MPI.COMM_WORLD.rank + 1)
if total:
    print(MPI.Get_library_version()[:7], total)
