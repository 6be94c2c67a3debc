/* Wrong accesses and wrong synchronisation give their error class, change no byte, and leave the window usable. */
#include <limits.h>

#include "error_class.h"

#define WORLD MPI_COMM_WORLD
#define PUT(count, displacement) MPI_Put(ones, count, MPI_INT, other, displacement, count, MPI_INT, window)
enum { INTS = 4 };

static int rank, other, *mine, ones[2 * INTS] = {1, 1, 1, 1, 1, 1, 1, 1};
static MPI_Win window;

static void synchronisation(void) {
    MPI_Group everyone;
    MPI_Win_get_group(window, &everyone);
    FAILS(PUT(1, 0), MPI_ERR_RMA_SYNC, "no epoch is open");
    FAILS(MPI_Win_unlock(other, window), MPI_ERR_RMA_SYNC, "not locked");
    FAILS(MPI_Win_unlock_all(window), MPI_ERR_RMA_SYNC, "MPI_Win_lock_all");
    FAILS(MPI_Win_flush(other, window), MPI_ERR_RMA_SYNC, "MPI_Win_lock");
    FAILS(MPI_Win_complete(window), MPI_ERR_RMA_SYNC, "MPI_Win_start");
    FAILS(MPI_Win_wait(window), MPI_ERR_RMA_SYNC, "MPI_Win_post");
    FAILS(MPI_Win_lock(0, other, 0, window), MPI_ERR_LOCKTYPE, "MPI_LOCK_SHARED");
    FAILS(MPI_Win_lock(MPI_LOCK_SHARED, 2, 0, window), MPI_ERR_RANK, "rank 2");
    FAILS(MPI_Win_fence(MPI_MODE_NOCHECK, window), MPI_ERR_ASSERT, "0x400");

    MPI_Win_lock(MPI_LOCK_SHARED, rank, 0, window);
    FAILS(PUT(1, 0), MPI_ERR_RMA_SYNC, "no epoch is open");
    FAILS(MPI_Win_lock(MPI_LOCK_SHARED, rank, 0, window), MPI_ERR_RMA_SYNC, "locked already");
    FAILS(MPI_Win_lock_all(0, window), MPI_ERR_RMA_SYNC, "MPI_Win_unlock");
    FAILS(MPI_Win_fence(0, window), MPI_ERR_RMA_SYNC, "MPI_Win_unlock");
    FAILS(MPI_Win_free(&window), MPI_ERR_RMA_SYNC, "MPI_Win_unlock");
    MPI_Win_unlock(rank, window);

    MPI_Win_post(everyone, 0, window);
    FAILS(MPI_Win_post(everyone, 0, window), MPI_ERR_RMA_SYNC, "MPI_Win_wait");
    MPI_Win_start(everyone, 0, window);
    FAILS(MPI_Win_start(everyone, 0, window), MPI_ERR_RMA_SYNC, "MPI_Win_complete");
    FAILS(MPI_Win_lock(MPI_LOCK_SHARED, other, 0, window), MPI_ERR_RMA_SYNC, "MPI_Win_complete");
    MPI_Win_complete(window);
    MPI_Win_wait(window);

    MPI_Win_fence(0, window);
    PUT(0, 0);
    FAILS(MPI_Win_lock(MPI_LOCK_SHARED, other, 0, window), MPI_ERR_RMA_SYNC, "MPI_Win_fence");
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
    FAILS(PUT(1, 0), MPI_ERR_RMA_SYNC, "no epoch is open");
}

static void accesses(void) {
    MPI_Datatype backwards;
    float real = 1;
    MPI_Type_vector(2, 1, -1, MPI_INT, &backwards);
    MPI_Type_commit(&backwards);
    MPI_Win_lock_all(0, window);
    FAILS(PUT(INTS + 1, 0), MPI_ERR_RMA_RANGE, "16 bytes");
    FAILS(PUT(1, INTS), MPI_ERR_RMA_RANGE, "16 bytes");
    FAILS(PUT(1, LONG_MAX / 2), MPI_ERR_RMA_RANGE, "16 bytes");
    FAILS(PUT(1, -1), MPI_ERR_DISP, "-1");
    FAILS(MPI_Put(ones, 2, MPI_INT, other, 0, 1, backwards, window), MPI_ERR_RMA_RANGE, "16 bytes");
    FAILS(MPI_Put(ones, 2, MPI_INT, other, 0, 1, MPI_INT, window), MPI_ERR_TRUNCATE, "8 bytes");
    FAILS(MPI_Accumulate(&real, 1, MPI_FLOAT, other, 0, 1, MPI_INT, MPI_SUM, window), MPI_ERR_TYPE, "MPI_FLOAT");
    FAILS(MPI_Accumulate(ones, 1, MPI_INT, other, 0, 1, MPI_INT, MPI_MAXLOC, window), MPI_ERR_OP, "MPI_MAXLOC");
    FAILS(MPI_Compare_and_swap(&real, &real, &real, MPI_FLOAT, other, 0, window), MPI_ERR_TYPE, "MPI_FLOAT");
    FAILS(MPI_Win_attach(window, ones, 4), MPI_ERR_RMA_FLAVOR, "dynamic");
    MPI_Win_unlock_all(window);
}

static void check_unharmed_and_free(MPI_Aint start) {
    MPI_Win_fence(0, window);
    CHECK(PUT(1, start) == MPI_SUCCESS && MPI_Win_fence(0, window) == MPI_SUCCESS);
    for (int i = 0; i < INTS; i++) CHECK(mine[i] == (i == 0));
    MPI_Win stale = window;
    CHECK(MPI_Win_free(&window) == MPI_SUCCESS);
    FAILS(MPI_Win_fence(0, stale), MPI_ERR_WIN, "freed");
}

static void prepare(void) {
    MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
    memset(mine, 0, INTS * sizeof(int));
    MPI_Barrier(WORLD);
}

static void dynamic(void) {
    MPI_Aint start;
    MPI_Request request;
    MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &window);
    MPI_Win_attach(window, mine, INTS * sizeof(int));
    prepare();
    FAILS(MPI_Win_attach(window, mine + 1, 4), MPI_ERR_RMA_ATTACH, "overlaps");
    FAILS(MPI_Win_detach(window, mine + 1), MPI_ERR_BASE, "nothing is attached");
    MPI_Get_address(mine, &start);
    MPI_Sendrecv_replace(&start, 1, MPI_AINT, other, 0, other, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, other, 0, window);
    PUT(INTS + 1, start);
    FAILS(MPI_Win_flush(other, window), MPI_ERR_RMA_RANGE, "attached");
    MPI_Rget(ones, 1, MPI_INT, other, 8, 1, MPI_INT, window, &request);
    FAILS(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_ERR_RMA_RANGE, "attached");
    CHECK(MPI_Win_unlock(other, window) == MPI_SUCCESS);
    check_unharmed_and_free(start);
}

int main(void) {
    static int lent[INTS];
    MPI_Init(NULL, NULL);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_rank(WORLD, &rank);
    other = 1 - rank;
    FAILS(MPI_Win_create(lent, -1, 1, MPI_INFO_NULL, WORLD, &window), MPI_ERR_SIZE, "-1");
    FAILS(MPI_Win_create(lent, 1, 0, MPI_INFO_NULL, WORLD, &window), MPI_ERR_DISP, "0");
    /* One rank's lack of memory is an error on both. */
    FAILS(MPI_Win_allocate(rank ? LONG_MAX : 8, 1, MPI_INFO_NULL, WORLD, &mine, &window), MPI_ERR_NO_MEM, "");

    for (int lend = 0; lend < 2; lend++) {
        if (lend) MPI_Win_create(mine = lent, sizeof lent, sizeof(int), MPI_INFO_NULL, WORLD, &window);
        else MPI_Win_allocate(sizeof lent, sizeof(int), MPI_INFO_NULL, WORLD, &mine, &window);
        prepare();
        synchronisation();
        accesses();
        check_unharmed_and_free(0);
    }
    dynamic();
    return MPI_Finalize();
}
