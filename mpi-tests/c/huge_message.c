/* One message whose length fits neither a signed nor an unsigned 32-bit integer arrives whole. */
#include <mpi.h>
#include <stdint.h>

#include "check.h"

/* The sender writes one word a mebibyte, so that its buffer costs little memory. */
enum { WORDS = (1 << 29) + 1, STRIDE = 1 << 17 };

int main(void) {
    int rank, count;
    MPI_Status status;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int64_t *words = calloc(WORDS, sizeof *words);
    CHECK(words);
    if (rank == 0) {
        for (int at = 0; at < WORDS; at += STRIDE) words[at] = at + 1;
        MPI_Send(words, WORDS, MPI_INT64_T, 1, 0, MPI_COMM_WORLD);
    } else {
        MPI_Recv(words, WORDS, MPI_INT64_T, 0, 0, MPI_COMM_WORLD, &status);
        MPI_Get_count(&status, MPI_INT64_T, &count);
        CHECK(count == WORDS);
        for (int at = 0; at < WORDS; at++) CHECK(words[at] == (at % STRIDE ? 0 : at + 1));
    }
    free(words);
    return MPI_Finalize();
}
