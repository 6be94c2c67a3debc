/* Making communicators, and bad input to that and to collectives. The argument names the case. */
#include <mpi.h>
#include <pthread.h>
#include <string.h>

#include "check.h"

#define WORLD MPI_COMM_WORLD
#define OK(call) CHECK((call) == MPI_SUCCESS)

static int rank, size;

static int class_of(int code) {
    int class;
    MPI_Error_class(code, &class);
    return class;
}

static void use(MPI_Comm comm, int value) {
    int me, ranks, got, sum;
    MPI_Comm_rank(comm, &me);
    MPI_Comm_size(comm, &ranks);
    OK(MPI_Sendrecv(&value, 1, MPI_INT, (me + 1) % ranks, 0, &got, 1, MPI_INT, MPI_ANY_SOURCE, 0, comm, MPI_STATUS_IGNORE));
    OK(MPI_Allreduce(&got, &sum, 1, MPI_INT, MPI_SUM, comm));
    CHECK(sum == value * ranks);
}

/* Only the last rank runs out, yet all hear of it. */
static void exhaustion(void) {
    enum { ROOM = 200000 };
    static MPI_Comm alive[ROOM];
    MPI_Comm extra;
    MPI_Request request;
    int count = 0;
    while (rank == size - 1 && count < ROOM && MPI_Comm_dup(MPI_COMM_SELF, &alive[count]) == MPI_SUCCESS) count++;
    CHECK(rank < size - 1 || (count >= 60000 && count < ROOM));
    CHECK(class_of(MPI_Comm_dup(WORLD, &extra)) == MPI_ERR_OTHER && extra == MPI_COMM_NULL);
    CHECK(class_of(MPI_Comm_split(WORLD, rank, 0, &extra)) == MPI_ERR_OTHER);
    OK(MPI_Comm_idup(WORLD, &extra, &request));
    CHECK(class_of(MPI_Wait(&request, MPI_STATUS_IGNORE)) == MPI_ERR_OTHER);
    OK(MPI_Comm_split(WORLD, rank == size - 1 ? MPI_UNDEFINED : 0, 0, &extra));
    if (count) MPI_Comm_free(&alive[count / 2]);
    OK(MPI_Comm_dup(WORLD, &extra));
    use(extra, 1);
}

static void *duplicate_often(void *parent) {
    for (int i = 0; i < 50; i++) {
        MPI_Comm copy;
        OK(MPI_Comm_dup(*(MPI_Comm *)parent, &copy));
        use(copy, i);
        MPI_Comm_free(&copy);
    }
    return NULL;
}

static void threads(void) {
    MPI_Comm parents[3];
    pthread_t workers[3];
    for (int i = 0; i < 3; i++) OK(MPI_Comm_dup(WORLD, &parents[i]));
    for (int i = 0; i < 3; i++) CHECK(!pthread_create(&workers[i], NULL, duplicate_often, &parents[i]));
    for (int i = 0; i < 3; i++) pthread_join(workers[i], NULL);
}

/* Each rank holds a different number of communicators, so no two use the same context. */
static void constructors(void) {
    MPI_Comm held, half, both, copy, merged, subset;
    MPI_Request request;
    MPI_Group group;
    int merged_rank, likeness, odd = rank % 2;
    for (int i = 0; i < 7 * rank; i++) OK(MPI_Comm_dup(MPI_COMM_SELF, &held));
    OK(MPI_Comm_split(WORLD, odd, -rank, &half));
    use(half, 1);
    OK(MPI_Intercomm_create(half, 0, WORLD, size - 1 - (size + odd) % 2, 5, &both));
    OK(MPI_Comm_idup(both, &copy, &request));
    OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    OK(MPI_Intercomm_merge(copy, !odd, &merged));
    use(merged, 2);
    MPI_Comm_rank(merged, &merged_rank);
    CHECK(merged_rank == (size - 1 - rank) / 2 + (odd ? 0 : size / 2));
    MPI_Comm_group(half, &group);
    OK(MPI_Comm_create_group(merged, group, 9, &subset));
    use(subset, 3);
    MPI_Comm_compare(subset, half, &likeness);
    CHECK(likeness == MPI_CONGRUENT);
}

static void bad_input(void) {
    int in[64] = {0}, out[64];
    MPI_Comm freed, made;
    MPI_Datatype uncommitted;
    MPI_Group world, group;
    MPI_Type_contiguous(2, MPI_INT, &uncommitted);
    MPI_Comm_group(WORLD, &world);
    MPI_Comm_dup(WORLD, &made);
    freed = made;
    MPI_Comm_free(&made);
    /* Calls that have passed once are repeated by a short cut, which must not let these through. */
    OK(MPI_Bcast(in, 1, MPI_INT, 0, WORLD));
    OK(MPI_Allreduce(in, out, 1, MPI_INT, MPI_SUM, WORLD));
    CHECK(class_of(MPI_Barrier(freed)) == MPI_ERR_COMM);
    CHECK(class_of(MPI_Bcast(in, 1, MPI_INT, size, WORLD)) == MPI_ERR_ROOT);
    CHECK(class_of(MPI_Bcast(in, 1, MPI_INT, MPI_ROOT, WORLD)) == MPI_ERR_ROOT);
    CHECK(class_of(MPI_Bcast(in, -1, MPI_INT, 0, WORLD)) == MPI_ERR_COUNT);
    CHECK(class_of(MPI_Bcast(in, 1, uncommitted, 0, WORLD)) == MPI_ERR_TYPE);
    CHECK(class_of(MPI_Bcast(NULL, 1, MPI_INT, 0, WORLD)) == MPI_ERR_BUFFER);
    CHECK(class_of(MPI_Allgather_c(in, 1, MPI_INT, out, (MPI_Count)1 << 62, MPI_INT, WORLD)) == MPI_ERR_COUNT);
    CHECK(class_of(MPI_Allreduce(in, out, 1, MPI_DOUBLE, MPI_BAND, WORLD)) == MPI_ERR_OP);
    CHECK(class_of(MPI_Allreduce(in, out, 1, MPI_INT, MPI_OP_NULL, WORLD)) == MPI_ERR_OP);
    CHECK(class_of(MPI_Allreduce(in, in, 1, MPI_INT, MPI_SUM, WORLD)) == MPI_ERR_BUFFER);
    CHECK(class_of(MPI_Allreduce(in, MPI_IN_PLACE, 1, MPI_INT, MPI_SUM, WORLD)) == MPI_ERR_BUFFER);
    CHECK(class_of(MPI_Neighbor_allgather(in, 1, MPI_INT, out, 1, MPI_INT, WORLD)) == MPI_ERR_TOPOLOGY);
    CHECK(class_of(MPI_Comm_split(WORLD, -5, 0, &made)) == MPI_ERR_ARG);
    CHECK(class_of(MPI_Intercomm_merge(WORLD, 0, &made)) == MPI_ERR_COMM);
    CHECK(class_of(MPI_Intercomm_create(WORLD, 0, WORLD, size, 0, &made)) == (rank ? MPI_ERR_OTHER : MPI_ERR_RANK));
    CHECK(class_of(MPI_Comm_create(MPI_COMM_SELF, world, &made)) == MPI_ERR_GROUP);
    CHECK(class_of(MPI_Group_incl(world, 2, in, &group)) == MPI_ERR_RANK);
    CHECK(class_of(MPI_Cart_create(WORLD, 1, (int[]){size + 1}, in, 0, &made)) == MPI_ERR_ARG);
    CHECK(class_of(MPI_Dims_create(7, 2, (int[]){2, 0})) == MPI_ERR_DIMS);

    out[size] = -1;
    CHECK(class_of(MPI_Allgather(in, 2, MPI_INT, out, 1, MPI_INT, WORLD)) == MPI_ERR_TRUNCATE && out[size] == -1);
    use(WORLD, 4);
}

/* The broadcast reaches some ranks only through others, who must pass the loss on. */
static void dead_root(void) {
    int value = 0;
    OK(MPI_Barrier(WORLD));
    if (rank == 0) {
        for (int from = 1; from < size; from++) MPI_Recv(NULL, 0, MPI_INT, from, 0, WORLD, MPI_STATUS_IGNORE);
        _Exit(0);
    }
    MPI_Send(NULL, 0, MPI_INT, 0, 0, WORLD);
    CHECK(class_of(MPI_Bcast(&value, 1, MPI_INT, 0, WORLD)) == MPIX_ERR_PROC_FAILED);
    puts("told of the loss");
    fflush(stdout);
}

/* What is under way on a communicator outlives its handle, and stays out of the next one. */
static void freed(void) {
    enum { LARGE = 1 << 22 };
    static char large[LARGE];
    int values[2] = {1, 2}, got = 0;
    MPI_Comm comm;
    MPI_Request request;

    MPI_Comm_dup(WORLD, &comm);
    if (rank == 1) MPI_Send(values, 1, MPI_INT, 0, 0, comm);
    if (rank == 0) MPI_Probe(1, 0, comm, MPI_STATUS_IGNORE);
    MPI_Comm_free(&comm);
    MPI_Comm_dup(WORLD, &comm);
    use(comm, 7);

    if (rank == 1) memset(large, 5, LARGE), MPI_Isend(large, LARGE, MPI_CHAR, 0, 0, comm, &request);
    if (rank == 0) MPI_Irecv(large, LARGE, MPI_CHAR, 1, 0, comm, &request);
    if (rank < 2) MPI_Request_free(&request);
    OK(MPI_Comm_disconnect(&comm));
    CHECK(rank != 0 || (large[0] == 5 && large[LARGE - 1] == 5));

    MPI_Comm_dup(WORLD, &comm);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_ARE_FATAL);
    if (rank == 1) MPI_Send(values, 2, MPI_INT, 0, 0, comm);
    if (rank == 0) MPI_Irecv(&got, 1, MPI_INT, 1, 0, comm, &request);
    MPI_Comm_free(&comm);
    CHECK(rank != 0 || class_of(MPI_Wait(&request, MPI_STATUS_IGNORE)) == MPI_ERR_TRUNCATE);
}

int main(int argc, char **argv) {
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    CHECK(argc == 2);
    if (!strcmp(argv[1], "exhaustion")) exhaustion();
    else if (!strcmp(argv[1], "threads")) threads();
    else if (!strcmp(argv[1], "constructors")) constructors();
    else if (!strcmp(argv[1], "bad-input")) bad_input();
    else if (!strcmp(argv[1], "dead-root")) dead_root();
    else if (!strcmp(argv[1], "freed")) freed();
    else CHECK(!"a known case");
    return MPI_Finalize();
}
