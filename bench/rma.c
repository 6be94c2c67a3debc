/* The one-sided cases, which cases.c includes. Rank 0 is the origin and rank 1 the target.
 * A case runs on MPI_Win_allocate, or with the prefix "lent-" on MPI_Win_create over ordinary memory. */

enum { EXPOSED = 1 << 20 };
static MPI_Win window;
static int64_t *exposed;

static double put_and_flush(long rounds, long bytes) {
    int64_t *words = (int64_t *)buffer, last = bytes / 8 - 1;
    if (rank == 0) MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, window);
    for (long i = 1; i <= rounds && rank == 0; i++) {
        words[0] = words[last] = i;
        MPI_Put(words, bytes, MPI_BYTE, 1, 0, bytes, MPI_BYTE, window);
        MPI_Win_flush(1, window);
    }
    if (rank == 0) MPI_Win_unlock(1, window);
    MPI_Barrier(WORLD);
    require(rank != 1 || (exposed[0] == rounds && exposed[last] == rounds), "put");
    return rounds;
}

static double get_and_flush(long rounds, long bytes) {
    int64_t *words = (int64_t *)buffer, last = bytes / 8 - 1;
    exposed[0] = exposed[last] = rounds;
    MPI_Barrier(WORLD);
    if (rank == 0) MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, window);
    for (long i = 0; i < rounds && rank == 0; i++) {
        words[0] = words[last] = 0;
        MPI_Get(words, bytes, MPI_BYTE, 1, 0, bytes, MPI_BYTE, window);
        MPI_Win_flush(1, window);
        require(words[0] == rounds && words[last] == rounds, "get");
    }
    if (rank == 0) MPI_Win_unlock(1, window);
    MPI_Barrier(WORLD);
    return rounds;
}

/* Mean microseconds for a lock, put and unlock, a millisecond apart, while the target computes for 100 ms. */
static double busy_target(void) {
    int64_t puts = 0;
    double total = 0;
    MPI_Barrier(WORLD);
    double start = seconds(CLOCK_MONOTONIC), now = start;
    while (rank == 1 && seconds(CLOCK_MONOTONIC) < start + 0.1) {}
    while (rank == 0 && now < start + 0.08) {
        for (double next = now + 0.001; now < next;) now = seconds(CLOCK_MONOTONIC);
        puts++;
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, window);
        MPI_Put(&puts, 8, MPI_BYTE, 1, 0, 8, MPI_BYTE, window);
        MPI_Win_unlock(1, window);
        total += seconds(CLOCK_MONOTONIC) - now;
        now = seconds(CLOCK_MONOTONIC);
    }
    MPI_Bcast(&puts, 8, MPI_BYTE, 0, WORLD);
    require(rank != 1 || exposed[0] == puts, "lock, put and unlock");
    return 1e6 * total / puts;
}

static void one_sided(const char *name) {
    int lent = !strncmp(name, "lent-", 5);
    const char *rest = lent ? name + 5 : name;
    long n;
    if (lent) MPI_Win_create(exposed = (int64_t *)second, EXPOSED, 1, MPI_INFO_NULL, WORLD, &window);
    else MPI_Win_allocate(EXPOSED, 1, MPI_INFO_NULL, WORLD, &exposed, &window);
    memset(exposed, 1, EXPOSED);
    memset(buffer, 2, EXPOSED);
    MPI_Barrier(WORLD);
    if (sscanf(rest, "put-%ld", &n) == 1) timed(name, put_and_flush, n);
    else if (sscanf(rest, "get-%ld", &n) == 1) timed(name, get_and_flush, n);
    else if (!strcmp(rest, "busy-put-us")) report(name, busy_target(), "any");
    else require(0, "the case's name");
    MPI_Win_free(&window);
}
