/* Usage: ckpt_traffic GATE [window] [locks] [status=N] [mib=N]
 *
 * Has no checkpoint code. It repeats one computation, with messages of all sizes, wildcards, cancels and collectives
 * always in flight, until the file GATE exists. Every pass must give the same digest, which rank 0 prints at the end.
 * With `window` the ranks also count in shared memory, and with `locks` by one-sided calls.
 * It logs each pass to GATE.log. */
#include <mpi.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

#include "check.h"

enum { ROUNDS = 24, LONGEST = 1 << 17, UNWANTED = 99 };
static const int LENGTHS[] = {0, 1, 100, 2000, 20000, LONGEST};

static int rank, size;
static uint64_t out[2][LONGEST], in[2][LONGEST];
static long *shared_count, own_count;
static MPI_Win locked_windows[2];
static long *locked_counts[2];

static uint64_t mix(uint64_t state, uint64_t value) {
    state = (state ^ value) * 0x9e3779b97f4a7c15;
    return state ^ state >> 29;
}

static uint64_t exchange(uint64_t state, int round) {
    int next = (rank + 1 + round) % size, cancelled;
    MPI_Request requests[5], doomed;
    MPI_Status statuses[5];
    uint64_t own = state, total;

    /* A long message and then one of any length, to the same rank: wildcards must take them in order. */
    for (int i = 0; i < 2; i++) {
        int length = LENGTHS[i ? round % 6 : 5 - round / 6 % 3];
        for (int at = 0; at < length; at++) out[i][at] = state + at * (i + 1);
        MPI_Isend(out[i], length, MPI_UINT64_T, next, round, MPI_COMM_WORLD, &requests[i]);
    }
    MPI_Issend(&own, 1, MPI_UINT64_T, next, UNWANTED, MPI_COMM_WORLD, &doomed);
    MPI_Iallreduce(&own, &total, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD, &requests[4]);
    if (round % size == rank) usleep(1000);
    for (int i = 0; i < 2; i++)
        MPI_Irecv(in[i], LONGEST, MPI_UINT64_T, MPI_ANY_SOURCE, round, MPI_COMM_WORLD, &requests[2 + i]);
    MPI_Cancel(&doomed);
    MPI_Wait(&doomed, statuses);
    MPI_Test_cancelled(statuses, &cancelled);
    CHECK(cancelled);
    MPI_Waitall(5, requests, statuses);

    for (int i = 0; i < 2; i++) {
        int length;
        MPI_Get_count(&statuses[2 + i], MPI_UINT64_T, &length);
        state = mix(state, length);
        for (int at = 0; at < length; at++) state = mix(state, in[i][at]);
    }
    return mix(state, total);
}

/* A count that was saved at another instant than the ranks that made it would be off. */
static void count_together(void) {
    long total;
    for (int i = 0; i < 2000000; i++, own_count++) __atomic_fetch_add(shared_count, 1, __ATOMIC_SEQ_CST);
    MPI_Allreduce(&own_count, &total, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
    CHECK(total == __atomic_load_n(shared_count, __ATOMIC_SEQ_CST));
    MPI_Barrier(MPI_COMM_WORLD);
}

/* Locks are held and awaited, and accesses are in flight, at almost any moment. */
static void count_under_locks(MPI_Win window, long *counts) {
    enum { TURNS = 200 };
    long seen, one = 1;
    counts[0] = counts[1] = 0;
    MPI_Barrier(MPI_COMM_WORLD);
    for (int turn = 0; turn < TURNS * size; turn++) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, turn % size, 0, window);
        MPI_Get(&seen, 1, MPI_LONG, turn % size, 0, 1, MPI_LONG, window);
        MPI_Win_flush(turn % size, window);
        seen++;
        MPI_Put(&seen, 1, MPI_LONG, turn % size, 0, 1, MPI_LONG, window);
        MPI_Accumulate(&one, 1, MPI_LONG, turn % size, 1, 1, MPI_LONG, MPI_SUM, window);
        MPI_Win_unlock(turn % size, window);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK(counts[0] == TURNS * size && counts[1] == TURNS * size);
}

static void open_locked_windows(void) {
    static long lent[2];
    MPI_Win_create(locked_counts[0] = lent, sizeof lent, sizeof(long), MPI_INFO_NULL, MPI_COMM_WORLD, &locked_windows[0]);
    MPI_Win_allocate(sizeof lent, sizeof(long), MPI_INFO_NULL, MPI_COMM_WORLD, &locked_counts[1], &locked_windows[1]);
}

static uint64_t pass(void) {
    uint64_t state = rank, digest;
    for (int round = 0; round < ROUNDS; round++) state = exchange(state, round);
    if (shared_count) count_together();
    for (int i = 0; i < 2 && locked_counts[i]; i++) count_under_locks(locked_windows[i], locked_counts[i]);
    MPI_Allreduce(&state, &digest, 1, MPI_UINT64_T, MPI_BXOR, MPI_COMM_WORLD);
    return digest;
}

int main(int argc, char **argv) {
    MPI_Win window = MPI_WIN_NULL;
    char log_name[4096], *volatile ballast;
    int status = 0, mib = 0, is_open = 0, unit;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (int i = 2; i < argc; i++) {
        MPI_Aint length;
        if (sscanf(argv[i], "status=%d", &status) || sscanf(argv[i], "mib=%d", &mib)) continue;
        if (!strcmp(argv[i], "locks")) {
            open_locked_windows();
            continue;
        }
        MPI_Win_allocate_shared(rank ? 0 : sizeof(long), 1, MPI_INFO_NULL, MPI_COMM_WORLD, &shared_count, &window);
        MPI_Win_shared_query(window, 0, &length, &unit, &shared_count);
        if (rank == 0) *shared_count = 0;
    }
    ballast = memset(malloc((size_t)mib << 20 | 1), 1, (size_t)mib << 20 | 1);
    snprintf(log_name, sizeof log_name, "%s.log", argv[1]);
    FILE *log = rank ? NULL : fopen(log_name, "w");

    uint64_t digest = pass();
    if (rank == 0) printf("running %d\n", getpid()), fflush(stdout);
    for (int passes = 0; !is_open; passes++) {
        is_open = access(argv[1], F_OK) == 0;
        MPI_Bcast(&is_open, 1, MPI_INT, 0, MPI_COMM_WORLD);
        CHECK(pass() == digest && *ballast == 1);
        if (log) {
            CHECK(ftell(log) == 9L * passes);
            fprintf(log, "%8d\n", passes), fflush(log);
        }
    }
    if (rank == 0) printf("digest %016llx\n", (unsigned long long)digest);
    if (window != MPI_WIN_NULL) MPI_Win_free(&window);
    for (int i = 0; i < 2 && locked_counts[i]; i++) MPI_Win_free(&locked_windows[i]);
    MPI_Finalize();
    return status;
}
