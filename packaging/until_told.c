/* Two ranks count to each other until a file named "told" appears. Rank 0 first leaves its pid in "job.pid". */
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

int main(void) {
    int rank, told = 0;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) {
        FILE *file = fopen("job.pid", "w");
        fprintf(file, "%d\n", getpid());
        fclose(file);
    }
    for (long count = 0, theirs; !told; count++) {
        MPI_Send(&count, 1, MPI_LONG, 1 - rank, 0, MPI_COMM_WORLD);
        usleep(1000);
        MPI_Recv(&theirs, 1, MPI_LONG, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (theirs != count) MPI_Abort(MPI_COMM_WORLD, 1);
        told = access("told", F_OK) == 0;
        MPI_Bcast(&told, 1, MPI_INT, 0, MPI_COMM_WORLD);
    }
    if (rank == 0) puts("no message was lost");
    return MPI_Finalize();
}
