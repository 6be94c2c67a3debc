/* Collectives on real devices, in every form. The algorithms' own test covers more sizes and placements. */
#include <mpi.h>
#include <string.h>

#include "check.h"

enum form { BLOCKING, STARTED, PERSISTENT };
static enum form form;
static MPI_Request request;

#define COLLECTIVE(Name, name, ...)                                     \
    do {                                                                \
        if (form == BLOCKING) MPI_##Name(__VA_ARGS__);                  \
        if (form == STARTED) MPI_I##name(__VA_ARGS__, &request);        \
        if (form == PERSISTENT) {                                       \
            MPI_##Name##_init(__VA_ARGS__, MPI_INFO_NULL, &request);    \
            MPI_Start(&request);                                        \
        }                                                               \
        if (form != BLOCKING) MPI_Wait(&request, MPI_STATUS_IGNORE);    \
        if (form == PERSISTENT) MPI_Request_free(&request);             \
    } while (0)

enum { MOST = 20000, MAX_RANKS = 16, GAP = -7 };
static int rank, size, in[2 * MOST * MAX_RANKS], out[2 * MOST * MAX_RANKS];
/* An int followed by a gap of one. */
static MPI_Datatype spaced;
static MPI_Op append;

static void prepare(int items) {
    for (int i = 0; i < 2 * items; i++) in[i] = i * MAX_RANKS + rank, out[i] = GAP;
}

/* The low half is a number in base 3, and the high half is 3 to the power of its length. */
static unsigned appended(unsigned left, unsigned right) {
    return ((left >> 16) * (right >> 16)) << 16 | (((left & 0xffff) * (right >> 16) + right) & 0xffff);
}

static unsigned digit(int of_rank, int i) { return 3 << 16 | (of_rank * of_rank + i) % 3; }

static unsigned digits(int ranks, int i) {
    return ranks == 0 ? 1 << 16 : appended(digits(ranks - 1, i), digit(ranks - 1, i));
}

static void append_spaced(void *left, void *right, int *count, MPI_Datatype *type) {
    CHECK(*type == spaced);
    /* An operation may use the library, so it must run outside the engine's lock. */
    int arrived;
    MPI_Iprobe(0, 0, MPI_COMM_SELF, &arrived, MPI_STATUS_IGNORE);
    for (int i = 0; i < 2 * *count; i += 2) ((int *)right)[i] = appended(((int *)left)[i], ((int *)right)[i]);
}

static void data_moves_between_layouts(int n, int root) {
    prepare(n * size);
    COLLECTIVE(Bcast, bcast, rank == root ? in : out, n, rank == root ? MPI_INT : spaced, root, MPI_COMM_WORLD);
    for (int i = 0; i < n && rank != root; i++) CHECK(out[2 * i] == i * MAX_RANKS + root && out[2 * i + 1] == GAP);

    COLLECTIVE(Allgather, allgather, in, n, MPI_INT, out, n, spaced, MPI_COMM_WORLD);
    for (int i = 0; i < n * size; i++) CHECK(out[2 * i] == i % n * MAX_RANKS + i / n && out[2 * i + 1] == GAP);

    COLLECTIVE(Alltoall, alltoall, in, n, spaced, out, n, MPI_INT, MPI_COMM_WORLD);
    for (int i = 0; i < n * size; i++) CHECK(out[i] == 2 * (rank * n + i % n) * MAX_RANKS + i / n);

    int counts[MAX_RANKS], backwards[MAX_RANKS];
    for (int r = 0; r < size; r++) counts[r] = r % 2 ? n : n / 2, backwards[r] = (size - 1 - r) * n;
    COLLECTIVE(Gatherv, gatherv, in, counts[rank], MPI_INT, out, counts, backwards, spaced, root, MPI_COMM_WORLD);
    memset(in, 0, n * sizeof *in);
    COLLECTIVE(Scatterv, scatterv, out, counts, backwards, spaced, in, counts[rank], MPI_INT, root, MPI_COMM_WORLD);
    for (int i = 0; i < counts[rank]; i++) CHECK(in[i] == i * MAX_RANKS + rank);
}

static void operands_keep_their_order(int n, int root) {
    prepare(n * size);
    for (int i = 0; i < n * size; i++) in[2 * i] = digit(rank, i);
    COLLECTIVE(Reduce, reduce, in, out, n, spaced, append, root, MPI_COMM_WORLD);
    for (int i = 0; i < n && rank == root; i++) CHECK((unsigned)out[2 * i] == digits(size, i));
    COLLECTIVE(Scan, scan, in, out, n, spaced, append, MPI_COMM_WORLD);
    for (int i = 0; i < n; i++) CHECK((unsigned)out[2 * i] == digits(rank + 1, i));
    COLLECTIVE(Reduce_scatter_block, reduce_scatter_block, in, out, n, spaced, append, MPI_COMM_WORLD);
    for (int i = 0; i < n; i++) CHECK((unsigned)out[2 * i] == digits(size, rank * n + i) && out[2 * i + 1] == GAP);
    COLLECTIVE(Allreduce, allreduce, MPI_IN_PLACE, in, n, spaced, append, MPI_COMM_WORLD);
    for (int i = 0; i < n; i++) CHECK((unsigned)in[2 * i] == digits(size, i));
}

static void sums_have_the_same_bits_everywhere(int n) {
    static double terms[MOST], sums[MOST], first[MOST];
    for (int i = 0; i < n; i++) terms[i] = 1.0 / (1 + i + rank) + (rank % 2 ? 1e6 : -1e6);
    MPI_Allreduce(terms, first, n, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    MPI_Bcast(first, n, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    COLLECTIVE(Allreduce, allreduce, terms, sums, n, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    CHECK(!memcmp(sums, first, n * sizeof *sums));
    for (int i = 0; i < n; i++) {
        for (int r = 0; r < size; r++) sums[i] -= 1.0 / (1 + i + r) + (r % 2 ? 1e6 : -1e6);
        CHECK(sums[i] < 1e-7 && sums[i] > -1e-7);
    }
}

static void two_groups_get_each_others_data(int n) {
    MPI_Comm half, both;
    int odd = rank % 2, others = (size + odd) / 2;
    MPI_Comm_split(MPI_COMM_WORLD, odd, 0, &half);
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, !odd, 0, &both);
    prepare(n * size);
    COLLECTIVE(Allreduce, allreduce, in, out, n, MPI_INT, MPI_MAX, both);
    for (int i = 0; i < n; i++) CHECK(out[i] == i * MAX_RANKS + 2 * (others - 1) + !odd);
    COLLECTIVE(Allgather, allgather, in, n, MPI_INT, out, n, MPI_INT, both);
    for (int i = 0; i < n * others; i++) CHECK(out[i] == i % n * MAX_RANKS + 2 * (i / n) + !odd);
    COLLECTIVE(Barrier, barrier, both);
    MPI_Comm_free(&both);
    MPI_Comm_free(&half);
}

/* With one or two ranks, both neighbours are the same process. */
static void a_ring_tells_up_from_down(void) {
    MPI_Comm ring;
    MPI_Cart_create(MPI_COMM_WORLD, 1, &size, (int[]){1}, 0, &ring);
    prepare(2);
    COLLECTIVE(Neighbor_alltoall, neighbor_alltoall, in, 1, MPI_INT, out, 1, MPI_INT, ring);
    CHECK(out[0] == MAX_RANKS + (rank + size - 1) % size && out[1] == (rank + 1) % size);
    MPI_Comm_free(&ring);
}

static void persistent_collectives_start_in_any_order(void) {
    MPI_Request requests[2];
    for (int i = 0; i < 2; i++)
        MPI_Allreduce_init(&in[i], &out[i], 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, MPI_INFO_NULL, &requests[i]);
    for (int round = 0; round < 3; round++) {
        in[0] = round, in[1] = 100;
        for (int i = 0; i < 2; i++) MPI_Start(&requests[(rank + i) % 2]);
        for (int i = 0; i < 2; i++) MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
        CHECK(out[0] == round * size && out[1] == 100 * size);
    }
    for (int i = 0; i < 2; i++) MPI_Request_free(&requests[i]);
}

static void a_started_collective_advances_during_other_calls(void) {
    prepare(MOST);
    MPI_Iallreduce(in, out, MOST, MPI_INT, MPI_MIN, MPI_COMM_WORLD, &request);
    if (rank > 0) MPI_Recv(NULL, 0, MPI_INT, rank - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (rank + 1 < size) MPI_Send(NULL, 0, MPI_INT, rank + 1, 0, MPI_COMM_WORLD);
    CHECK(out[MOST - 1] == (MOST - 1) * MAX_RANKS);
}

int main(void) {
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    CHECK(size <= MAX_RANKS);
    MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &spaced);
    MPI_Type_commit(&spaced);
    MPI_Op_create(append_spaced, 0, &append);
    for (form = BLOCKING; form <= PERSISTENT; form++) {
        for (int n = 2; n <= MOST; n *= 100) {
            data_moves_between_layouts(n, form % size);
            operands_keep_their_order(n, size - 1 - form % size);
            sums_have_the_same_bits_everywhere(n);
            if (size > 1) two_groups_get_each_others_data(n);
        }
        a_ring_tells_up_from_down();
    }
    persistent_collectives_start_in_any_order();
    a_started_collective_advances_during_other_calls();
    return MPI_Finalize();
}
