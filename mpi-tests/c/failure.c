/* Jobs that lose a rank. Each rank prints "born RANK PID" as it starts, and "ready RANK PID" once it is at work.
 *
 *   failure traffic VICTIM [survive]   all exchange checked messages with VICTIM, until it is killed
 *   failure abort CODE                 the last rank calls MPI_Abort while the others wait
 *   failure vanish [survive]           the last rank exits without MPI_Finalize, and with `survive` leaves a child
 *   failure cut                        under scripts/two-hosts, rank 0 cuts the link while all wait
 *   failure busy SECONDS               the last rank computes that long, and then all finish
 */
#include <mpi.h>
#include <string.h>
#include <unistd.h>

#include "check.h"

enum { LARGEST = 16 << 20 };
static const int SIZES[] = {8, 1000, 20000, 300000, LARGEST};
static int rank, size;

static void say(const char *word)
{
    printf("%s %d %d\n", word, rank, (int)getpid());
    fflush(stdout);
}

static unsigned word_at(int index, int round, int sender)
{
    return (unsigned)index * 2654435761u + (unsigned)round * 40503u + (unsigned)sender;
}

/* Swaps one message with `peer`. A receive that succeeds must hold the right bytes, whatever became of the send. */
static int exchange(int peer, int round)
{
    static unsigned out[LARGEST / 4], in[LARGEST / 4];
    int words = SIZES[round % (sizeof SIZES / sizeof *SIZES)] / 4;
    for (int i = 0; i < words; i++)
        out[i] = word_at(i, round, rank);
    MPI_Request send;
    int started = MPI_Isend(out, words, MPI_UNSIGNED, peer, 0, MPI_COMM_WORLD, &send);
    int received = MPI_Recv(in, words, MPI_UNSIGNED, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    for (int i = 0; received == MPI_SUCCESS && i < words; i++)
        CHECK(in[i] == word_at(i, round, peer));
    int sent = started == MPI_SUCCESS ? MPI_Wait(&send, MPI_STATUS_IGNORE) : started;
    return received == MPI_SUCCESS && sent == MPI_SUCCESS;
}

static void carry_on_without(int victim)
{
    int nothing = 0;
    CHECK(MPI_Recv(&nothing, 1, MPI_INT, victim, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE) != MPI_SUCCESS);
    CHECK(MPI_Ssend(&nothing, 1, MPI_INT, victim, 1, MPI_COMM_WORLD) != MPI_SUCCESS);
    for (int peer = 0; peer < size; peer++)
        for (int round = 0; round < 4 && peer != rank && peer != victim; round++)
            CHECK(exchange(peer, round));
}

static void traffic(int victim)
{
    for (int round = 0; rank == victim; round++)
        for (int peer = 0; peer < size; peer++)
            CHECK(peer == victim || exchange(peer, round));
    for (int round = 0; exchange(victim, round); round++) {
    }
    carry_on_without(victim);
    /* Hydra dies if a host's ranks have all ended before it has told them of the death. */
    sleep(1);
}

int main(int argc, char **argv)
{
    const char *given_rank = getenv("PMI_RANK") ? getenv("PMI_RANK") : getenv("PMIX_RANK");
    rank = given_rank ? atoi(given_rank) : 0;
    say("born");
    MPI_Init(&argc, &argv);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (strcmp(argv[argc - 1], "survive") == 0)
        MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    /* It may fail here, if the victim left it first and is dead already. */
    MPI_Barrier(MPI_COMM_WORLD);
    say("ready");
    int last = size - 1, number = argc > 2 ? atoi(argv[2]) : 0;
    if (strcmp(argv[1], "traffic") == 0) {
        traffic(number);
    } else if (strcmp(argv[1], "abort") == 0) {
        if (rank == last)
            MPI_Abort(MPI_COMM_WORLD, number);
        MPI_Barrier(MPI_COMM_WORLD);
    } else if (strcmp(argv[1], "vanish") == 0) {
        if (rank == last && argc > 2 && fork() == 0) {
            sleep(5);
            say("child ends");
        }
        if (rank == last)
            _exit(0);
        carry_on_without(last);
    } else if (strcmp(argv[1], "cut") == 0) {
        /* Once rank 0 is through, every rank has said that it is ready. */
        MPI_Barrier(MPI_COMM_WORLD);
        CHECK(rank != 0 || system("sleep 0.2; \"$TWO_HOSTS\" --cut") == 0);
        MPI_Recv(&number, 1, MPI_INT, (rank + 1) % size, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    } else {
        for (double start = MPI_Wtime(); rank == last && MPI_Wtime() - start < number;) {
        }
        MPI_Barrier(MPI_COMM_WORLD);
    }
    CHECK(MPI_Finalize() == MPI_SUCCESS);
    say("finished");
    return 0;
}
