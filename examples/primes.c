/* Counts primes, and saves its own progress: no CRIU and no privilege is needed.
 *
 * Usage: primes [ROUND]. With a round, the last rank kills itself there, unless the job was restarted. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROUNDS = 12, SPAN = 250000, ROUNDS_A_CHECKPOINT = 4 };

static int is_prime(long number) {
    for (long divisor = 2; divisor * divisor <= number; divisor++)
        if (number % divisor == 0) return 0;
    return number > 1;
}

int main(int argc, char **argv) {
    struct {
        long round, primes;
    } state = {0, 0};
    int rank, size, restarting;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPIX_Ckpt_register("state", &state, sizeof state);
    MPIX_Ckpt_restarting(&restarting);
    if (restarting) MPIX_Ckpt_restore();

    while (state.round < ROUNDS) {
        long own = 0, found;
        for (long number = state.round * SPAN + rank; number < (state.round + 1) * SPAN; number += size)
            own += is_prime(number);
        if (argc > 1 && !restarting && rank == size - 1 && state.round == atol(argv[1])) raise(SIGKILL);
        MPI_Allreduce(&own, &found, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
        state.primes += found;
        state.round++;

        int saved = state.round % ROUNDS_A_CHECKPOINT == 0 && state.round < ROUNDS && MPIX_Ckpt_save() == MPI_SUCCESS;
        if (rank == 0) printf("%6ld primes below %ld%s\n", state.primes, state.round * SPAN, saved ? " (saved)" : "");
        fflush(stdout);
    }
    MPI_Finalize();
}
