/* Windows of every flavour, on any number of ranks: each kind of epoch, atomics under contention, derived types. */
#include <mpi.h>
#include <stdatomic.h>
#include <string.h>

#include "check.h"

#define WORLD MPI_COMM_WORLD
enum { WORDS = 1 << 16, ROUNDS = 50 };

static int rank, size, next, previous;
static MPI_Win window;
static long *mine, local[WORDS], fetched[WORDS];
/* Where each rank's words start; not zero only in a dynamic window. */
static MPI_Aint starts[64];

static MPI_Aint at(int target, int word) { return starts[target] + word * sizeof(long); }

static void reset(void) {
    MPI_Barrier(WORLD);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, window);
    memset(mine, 0, sizeof local);
    MPI_Win_unlock(rank, window);
    for (int i = 0; i < WORDS; i++) local[i] = (long)rank * WORDS + i;
    MPI_Barrier(WORLD);
}

static void fences_with_gaps_on_both_sides(void) {
    MPI_Datatype thirds, halves;
    MPI_Type_vector(WORDS / 4, 1, 3, MPI_LONG, &thirds);
    MPI_Type_create_resized(MPI_LONG, 0, 2 * sizeof(long), &halves);
    MPI_Type_commit(&thirds);
    MPI_Type_commit(&halves);
    MPI_Win_fence(MPI_MODE_NOPRECEDE, window);
    MPI_Put(local, 1, thirds, next, at(next, 1), WORDS / 4, halves, window);
    MPI_Win_fence(0, window);
    MPI_Get_accumulate(local, 1, thirds, fetched, WORDS / 4, MPI_LONG, next, at(next, 1), WORDS / 4, halves, MPI_SUM, window);
    MPI_Type_free(&thirds);
    MPI_Type_free(&halves);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
    for (int i = 0; i < WORDS / 4; i++) {
        CHECK(fetched[i] == local[3 * i]);
        CHECK(mine[2 * i] == 0 && mine[2 * i + 1] == 2 * ((long)previous * WORDS + 3 * i));
    }
}

static void post_start_complete_wait(void) {
    MPI_Group everyone, origin, target;
    MPI_Win_get_group(window, &everyone);
    MPI_Group_incl(everyone, 1, &previous, &origin);
    MPI_Group_incl(everyone, 1, &next, &target);
    for (int round = 0, done; round < ROUNDS; round++) {
        MPI_Win_post(origin, 0, window);
        MPI_Win_start(target, 0, window);
        MPI_Put(&local[round], 1, MPI_LONG, next, at(next, 0), 1, MPI_LONG, window);
        MPI_Win_complete(window);
        MPI_Win_test(window, &done);
        if (!done) MPI_Win_wait(window);
        CHECK(mine[0] == (long)previous * WORDS + round);
    }
}

static void no_update_is_lost(void) {
    long one = 1, seen, wanted, found;
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Request request;
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
        MPI_Rget(&seen, 1, MPI_LONG, 0, at(0, 0), 1, MPI_LONG, window, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        seen++;
        MPI_Put(&seen, 1, MPI_LONG, 0, at(0, 0), 1, MPI_LONG, window);
        MPI_Win_unlock(0, window);

        MPI_Win_lock_all(0, window);
        MPI_Accumulate(&one, 1, MPI_LONG, 0, at(0, 1), 1, MPI_LONG, MPI_SUM, window);
        MPI_Fetch_and_op(&one, &seen, MPI_LONG, 0, at(0, 3), MPI_SUM, window);
        MPI_Fetch_and_op(NULL, &found, MPI_LONG, 0, at(0, 2), MPI_NO_OP, window);
        MPI_Win_flush_local(0, window);
        CHECK(round <= seen && seen < ROUNDS * size);
        do {
            seen = found, wanted = found + 1;
            MPI_Compare_and_swap(&wanted, &seen, &found, MPI_LONG, 0, at(0, 2), window);
            MPI_Win_flush(0, window);
        } while (found != seen);
        MPI_Win_unlock_all(window);
    }
    MPI_Barrier(WORLD);
    for (int word = 0; word < 4 && rank == 0; word++) CHECK(mine[word] == ROUNDS * size);
}

/* Each rank but the first waits, outside MPI, for a word that only a passive access can bring. */
static void a_computing_target_is_served(void) {
    long one = 1;
    while (rank > 0 && !atomic_load((_Atomic long *)mine)) {}
    if (rank == size - 1) return;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next, 0, window);
    MPI_Put(&one, 1, MPI_LONG, next, at(next, 0), 1, MPI_LONG, window);
    MPI_Win_unlock(next, window);
}

static void exercise(void) {
    void (*steps[])(void) = {
        fences_with_gaps_on_both_sides, post_start_complete_wait, no_update_is_lost, a_computing_target_is_served};
    for (int step = 0; step < 4; step++) {
        reset();
        steps[step]();
    }
    MPI_Win_free(&window);
}

static void shared_parts_follow_one_another(void) {
    MPI_Comm host;
    MPI_Aint bytes;
    int near, unit;
    char *part, *first;
    MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    MPI_Comm_rank(host, &near);
    MPI_Win_allocate_shared(3, 1, MPI_INFO_NULL, host, &part, &window);
    MPI_Win_shared_query(window, MPI_PROC_NULL, &bytes, &unit, &first);
    CHECK(bytes == 3 && unit == 1 && part == first + 3 * near);
    part[2] = 1 + near;
    MPI_Win_fence(0, window);
    CHECK(near == 0 || part[-1] == near);
    MPI_Win_free(&window);
}

/* More runs than one access can name. */
static void a_very_scattered_target(void) {
    enum { ITEMS = 700000 };
    struct { short value; int rank; } *pairs = calloc(ITEMS, sizeof *pairs), *ours = calloc(ITEMS, sizeof *pairs);
    for (int i = 0; i < ITEMS; i++) ours[i].value = 1 + i % 1000, ours[i].rank = i;
    MPI_Win_create(pairs, ITEMS * sizeof *pairs, 1, MPI_INFO_NULL, WORLD, &window);
    MPI_Win_fence(0, window);
    if (rank == 0) MPI_Accumulate(ours, ITEMS, MPI_SHORT_INT, next, 0, ITEMS, MPI_SHORT_INT, MPI_MAXLOC, window);
    MPI_Win_fence(0, window);
    CHECK(previous != 0 || !memcmp(pairs, ours, ITEMS * sizeof *pairs));
    MPI_Win_free(&window);
}

int main(void) {
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    next = (rank + 1) % size, previous = (rank + size - 1) % size;

    MPI_Win_allocate(sizeof local, 1, MPI_INFO_NULL, WORLD, &mine, &window);
    exercise();
    mine = malloc(sizeof local);
    MPI_Win_create(mine, sizeof local, 1, MPI_INFO_NULL, WORLD, &window);
    exercise();
    MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &window);
    MPI_Win_attach(window, mine, sizeof local);
    MPI_Get_address(mine, &starts[rank]);
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, starts, 1, MPI_AINT, WORLD);
    exercise();

    shared_parts_follow_one_another();
    a_very_scattered_target();
    return MPI_Finalize();
}
