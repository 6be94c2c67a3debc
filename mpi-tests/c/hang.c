/* Jobs that hang, for `nemesia status` to explain. Each rank prints "ready RANK PID" first.
 *
 *   hang ring       each rank receives from the next before it sends
 *   hang tag        rank 0 sends with tag 8, and rank 1 receives with tag 7
 *   hang barrier    rank 0 is in a barrier on a named communicator, while the others send to it synchronously
 */
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    int rank, size, value = 0;
    MPI_Comm rows;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (strcmp(argv[1], "barrier") == 0) {
        MPI_Comm_dup(MPI_COMM_WORLD, &rows);
        MPI_Comm_set_name(rows, "rows");
    }
    printf("ready %d %d\n", rank, (int)getpid());
    fflush(stdout);
    if (strcmp(argv[1], "ring") == 0) {
        MPI_Recv(&value, 1, MPI_INT, (rank + 1) % size, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Send(&value, 1, MPI_INT, (rank + size - 1) % size, 7, MPI_COMM_WORLD);
    } else if (strcmp(argv[1], "barrier") == 0) {
        if (rank != 0)
            MPI_Ssend(&value, 1, MPI_INT, 0, 3, rows);
        MPI_Barrier(rows);
    } else if (rank == 0) {
        MPI_Send(&value, 1, MPI_INT, 1, 8, MPI_COMM_WORLD);
    } else if (rank == 1) {
        MPI_Recv(&value, 1, MPI_INT, 0, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    return MPI_Finalize();
}
