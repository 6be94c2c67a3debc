/* Makes the mistake that its argument names, under the default error handler. */
#include <mpi.h>
#include <string.h>

int main(int argc, char **argv) {
    const char *mistake = argv[argc - 1];
    int rank;
    if (!strcmp(mistake, "early")) MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 1 && !strcmp(mistake, "rank")) MPI_Send(&rank, 1, MPI_INT, 7, 0, MPI_COMM_WORLD);
    if (rank == 1 && !strcmp(mistake, "abort")) MPI_Abort(MPI_COMM_WORLD, 42);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    if (!strcmp(mistake, "late")) MPI_Send(&rank, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
    return 0;
}
