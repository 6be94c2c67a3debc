/* Takes back a send while its receiver is busy and makes no MPI call. Run it on two ranks. */
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

enum { BUSY_SECONDS = 2 };

static int sender(void) {
    char first[32] = "the first plan", second[32] = "the second plan";
    MPI_Request request;
    MPI_Status status;
    int cancelled;

    MPI_Isend(first, sizeof first, MPI_CHAR, 1, 0, MPI_COMM_WORLD, &request);
    printf("rank 0: sent \"%s\" to rank 1, which is busy for %d s\n", first, BUSY_SECONDS);
    double start = MPI_Wtime();
    MPI_Cancel(&request);
    MPI_Wait(&request, &status);
    MPI_Test_cancelled(&status, &cancelled);
    printf("rank 0: the send was %s, after %.2f ms\n", cancelled ? "cancelled" : "NOT cancelled",
           1e3 * (MPI_Wtime() - start));

    printf("rank 0: sent \"%s\" with the same tag\n", second);
    MPI_Send(second, sizeof second, MPI_CHAR, 1, 0, MPI_COMM_WORLD);
    return !cancelled;
}

static int receiver(void) {
    char plan[32];
    sleep(BUSY_SECONDS);
    MPI_Recv(plan, sizeof plan, MPI_CHAR, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    printf("rank 1: received \"%s\"\n", plan);
    return 0;
}

int main(int argc, char **argv) {
    int rank, size, failed = 1;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    setvbuf(stdout, NULL, _IOLBF, 0);
    MPI_Barrier(MPI_COMM_WORLD);
    if (size == 2) failed = rank == 0 ? sender() : receiver();
    else if (rank == 0) fprintf(stderr, "run this on two ranks, not %d\n", size);
    MPI_Finalize();
    return failed;
}
