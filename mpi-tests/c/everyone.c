/* Every rank exchanges a checked message with every other, point to point and then by MPI_Alltoall. */
#include <mpi.h>

#include "check.h"

int main(int argc, char **argv)
{
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int out[size], in[size], again[size];
    for (int step = 0; step < size; step++) {
        int to = (rank + step) % size, from = (rank + size - step) % size;
        out[to] = rank * size + to;
        MPI_Sendrecv(&out[to], 1, MPI_INT, to, 0, &in[from], 1, MPI_INT, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    MPI_Alltoall(out, 1, MPI_INT, again, 1, MPI_INT, MPI_COMM_WORLD);
    for (int from = 0; from < size; from++)
        CHECK(in[from] == from * size + rank && again[from] == in[from]);
    if (rank == 0)
        printf("%d ranks\n", size);
    return MPI_Finalize();
}
