// Prints the library's name and 1 + 2 + ... + the number of ranks.
#include <mpi.h>

#include <iostream>
#include <string>

int main(int argc, char **argv) {
    int rank, length, total;
    std::string library(MPI_MAX_LIBRARY_VERSION_STRING, ' ');
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Get_library_version(library.data(), &length);
    int mine = rank + 1;
    MPI_Reduce(&mine, &total, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0) std::cout << library.substr(0, 7) << ' ' << total << '\n';
    return MPI_Finalize();
}
