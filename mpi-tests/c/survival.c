/* Going on after a death. Each rank that gets through prints "finished".
 *
 *   survival acknowledge      receives from any source, lists of failures and agreements, around two deaths
 *   survival early            a rank exits as MPI_Init returns, before the others have set their handlers
 *   survival revoke           every kind of operation on a revoked communicator; nobody dies
 *   survival parting          the last of two ranks to enter a barrier does so amid a burst of sends, and dies as it leaves
 *   survival groups           an intercommunicator agrees and shrinks
 *   survival leave SEED       a rank is killed amid collectives, and each other finalizes at its first error
 *   survival recover SEED     two ranks are killed at any moments, and the others shrink and go on
 */
#include <mpi.h>
#include <signal.h>
#include <time.h>

#include "error_class.h"

#define WORLD MPI_COMM_WORLD
#define OK(call) FAILS(call, MPI_SUCCESS, "")
#define REVOKED(call) FAILS(call, MPIX_ERR_REVOKED, "revoked")

enum { MAX_RANKS = 8, MOST = 1 << 17 };
static int rank, size, in[MOST * MAX_RANKS], out[MOST * MAX_RANKS];

static int class_of(int code) {
    int class;
    MPI_Error_class(code, &class);
    return class;
}

/* Whether the group holds just these ranks of the world, in this order. It is freed. */
static int holds(MPI_Group group, int count, const int *ranks) {
    MPI_Group world, expected;
    int likeness;
    MPI_Comm_group(WORLD, &world);
    MPI_Group_incl(world, count, ranks, &expected);
    MPI_Group_compare(group, expected, &likeness);
    return likeness == MPI_IDENT;
}

static void die_when_told(void) {
    MPI_Recv(NULL, 0, MPI_INT, 0, 9, WORLD, MPI_STATUS_IGNORE);
    raise(SIGKILL);
}

static void a_failure_is_not_hidden_behind_a_pending_request(void) {
    for (int tests = 0, flag = 1; tests < 2; tests++) {
        MPI_Request requests[3];
        MPI_Status statuses[3];
        for (int i = 0; i < 3; i++) MPI_Irecv(out, 1, MPI_INT, 2 + i, 3, WORLD, &requests[i]);
        FAILS(tests ? MPI_Testall(3, requests, &flag, statuses) : MPI_Waitall(3, requests, statuses), MPI_ERR_IN_STATUS, "");
        CHECK(flag == !tests && requests[1] == MPI_REQUEST_NULL && class_of(statuses[1].MPI_ERROR) == MPIX_ERR_PROC_FAILED);
        for (int i = 0; i < 3; i += 2) {
            CHECK(class_of(statuses[i].MPI_ERROR) == MPI_ERR_PENDING);
            OK(MPI_Cancel(&requests[i]));
            OK(MPI_Wait(&requests[i], MPI_STATUS_IGNORE));
        }
    }
}

static void receives_from_any_source_report_a_death(void) {
    int got = 0, flag = 1, index, count;
    MPI_Request request;
    MPI_Status status;
    MPI_Group group;
    MPI_Irecv(&got, 1, MPI_INT, MPI_ANY_SOURCE, 1, WORLD, &request);
    MPI_Send(NULL, 0, MPI_INT, 3, 9, WORLD);
    FAILS(MPI_Wait(&request, &status), MPIX_ERR_PROC_FAILED_PENDING, "still pending");
    FAILS(MPI_Test(&request, &flag, &status), MPIX_ERR_PROC_FAILED_PENDING, "");
    FAILS(MPI_Waitany(1, &request, &index, &status), MPIX_ERR_PROC_FAILED_PENDING, "");
    FAILS(MPI_Waitall(1, &request, &status), MPI_ERR_IN_STATUS, "");
    CHECK(class_of(status.MPI_ERROR) == MPIX_ERR_PROC_FAILED_PENDING && !flag && request != MPI_REQUEST_NULL);
    FAILS(MPI_Testall(1, &request, &flag, &status), MPI_ERR_IN_STATUS, "");
    CHECK(!flag && request != MPI_REQUEST_NULL);
    a_failure_is_not_hidden_behind_a_pending_request();
    FAILS(MPI_Recv(out, 1, MPI_INT, MPI_ANY_SOURCE, 2, WORLD, &status), MPIX_ERR_PROC_FAILED, "rank 3");
    FAILS(MPI_Probe(MPI_ANY_SOURCE, 2, WORLD, &status), MPIX_ERR_PROC_FAILED, "rank 3");
    FAILS(MPI_Sendrecv(in, 1, MPI_INT, MPI_PROC_NULL, 0, out, 1, MPI_INT, MPI_ANY_SOURCE, 2, WORLD, &status),
          MPIX_ERR_PROC_FAILED, "rank 3");
    OK(MPIX_Comm_ack_failed(WORLD, 0, &count));
    OK(MPIX_Comm_failure_get_acked(WORLD, &group));
    CHECK(count == 0 && group == MPI_GROUP_EMPTY);
    OK(MPIX_Comm_failure_ack(WORLD));

    MPI_Send(NULL, 0, MPI_INT, 1, 9, WORLD);
    FAILS(MPI_Wait(&request, &status), MPIX_ERR_PROC_FAILED_PENDING, "");
    OK(MPIX_Comm_get_failed(WORLD, &group));
    CHECK(holds(group, 2, (int[]){3, 1}));
    OK(MPIX_Comm_failure_get_acked(WORLD, &group));
    CHECK(holds(group, 1, (int[]){3}));
    OK(MPIX_Comm_ack_failed(WORLD, size, &count));
    MPI_Send(NULL, 0, MPI_INT, 2, 9, WORLD);
    OK(MPI_Wait(&request, &status));
    CHECK(count == 2 && got == 2 && status.MPI_SOURCE == 2);
}

static void acknowledge(void) {
    if (rank == 1 || rank == 3) die_when_told();
    if (rank == 0) receives_from_any_source_report_a_death();
    if (rank == 2) {
        OK(MPI_Recv(NULL, 0, MPI_INT, 0, 9, WORLD, MPI_STATUS_IGNORE));
        OK(MPI_Send(&rank, 1, MPI_INT, 0, 1, WORLD));
    }
    /* Only rank 0 has acknowledged, and all get the error. */
    int flag = ~(1 << rank), expected = ~((1 << size) - 1) | 2 | 8, sum;
    FAILS(MPIX_Comm_agree(WORLD, &flag), MPIX_ERR_PROC_FAILED, "rank ");
    CHECK(flag == expected);
    OK(MPIX_Comm_failure_ack(WORLD));
    MPI_Request requests[2];
    MPI_Comm shrunk;
    flag = ~(1 << rank);
    OK(MPIX_Comm_iagree(WORLD, &flag, &requests[0]));
    OK(MPIX_Comm_ishrink(WORLD, &shrunk, &requests[1]));
    OK(MPI_Waitall(2, requests, MPI_STATUSES_IGNORE));
    FAILS(MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, WORLD), MPIX_ERR_PROC_FAILED, "");
    CHECK(sum == rank);
    OK(MPI_Scan(&rank, &sum, 1, MPI_INT, MPI_SUM, shrunk));
    CHECK(flag == expected && sum == (rank == 0 ? 0 : rank == 2 ? 2 : rank * (rank + 1) / 2 - 4));
}

static void revoke_once(int round) {
    MPI_Comm comm, next, none;
    MPI_Request pending[5], persistent;
    int flag, revoker = round % size, right = (rank + 1) % size, left = (rank + size - 1) % size;
    OK(MPI_Comm_dup(WORLD, &comm));
    OK(MPI_Recv_init(out, 1, MPI_INT, left, 4, comm, &persistent));
    OK(MPI_Irecv(out, 1, MPI_INT, MPI_ANY_SOURCE, 1, comm, &pending[0]));
    OK(MPI_Issend(in, 1, MPI_INT, right, 2, comm, &pending[1]));
    OK(MPI_Isend(in, MOST * MAX_RANKS, MPI_INT, right, 3, comm, &pending[2]));
    OK(MPI_Precv_init(out, 2, 1, MPI_INT, left, 0, comm, MPI_INFO_NULL, &pending[3]));
    OK(MPI_Start(&pending[3]));
    /* Nobody receives this, and it must not turn up on a later communicator. */
    OK(MPI_Send(&round, 1, MPI_INT, right, 5, comm));
    OK(MPIX_Comm_is_revoked(comm, &flag));
    CHECK(!flag);
    OK(MPI_Barrier(WORLD));
    if (rank == revoker) OK(MPIX_Comm_revoke(comm));
    OK(MPI_Ibarrier(comm, &pending[4]));
    switch ((rank + round) % 4) {
    case 0: REVOKED(MPI_Recv(out, 1, MPI_INT, revoker, 0, comm, MPI_STATUS_IGNORE)); break;
    case 1: REVOKED(MPI_Probe(revoker, 0, comm, MPI_STATUS_IGNORE)); break;
    case 2: REVOKED(MPI_Ssend(in, 1, MPI_INT, revoker, 0, comm)); break;
    case 3: REVOKED(MPI_Allreduce(in, out, MOST, MPI_INT, MPI_SUM, comm)); break;
    }
    for (int i = 0; i < 5; i++) REVOKED(MPI_Wait(&pending[i], MPI_STATUS_IGNORE));
    OK(MPIX_Comm_is_revoked(comm, &flag));
    CHECK(flag);
    REVOKED(MPI_Send(in, 1, MPI_INT, right, 0, comm));
    REVOKED(MPI_Recv(out, 1, MPI_INT, left, 5, comm, MPI_STATUS_IGNORE));
    REVOKED(MPI_Send(in, 1, MPI_INT, MPI_PROC_NULL, 0, comm));
    REVOKED(MPI_Recv(out, 1, MPI_INT, MPI_PROC_NULL, 0, comm, MPI_STATUS_IGNORE));
    REVOKED(MPI_Sendrecv_replace(out, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_PROC_NULL, 0, comm, MPI_STATUS_IGNORE));
    REVOKED(MPI_Probe(MPI_PROC_NULL, 0, comm, MPI_STATUS_IGNORE));
    MPI_Message message = MPI_MESSAGE_NO_PROC;
    REVOKED(MPI_Mprobe(left, 0, comm, &message, MPI_STATUS_IGNORE));
    CHECK(message == MPI_MESSAGE_NULL);
    REVOKED(MPI_Comm_dup(comm, &none));
    OK(MPI_Isend(in, 1, MPI_INT, right, 0, comm, &pending[0]));
    REVOKED(MPI_Wait(&pending[0], MPI_STATUS_IGNORE));
    OK(MPI_Start(&persistent));
    REVOKED(MPI_Wait(&persistent, MPI_STATUS_IGNORE));
    OK(MPI_Request_free(&persistent));
    OK(MPI_Request_free(&pending[3]));

    OK(MPIX_Comm_shrink(comm, &next));
    OK(MPI_Comm_free(&comm));
    OK(MPI_Sendrecv(&rank, 1, MPI_INT, right, 5, &flag, 1, MPI_INT, left, MPI_ANY_TAG, next, MPI_STATUS_IGNORE));
    CHECK(flag == left);
    OK(MPI_Comm_free(&next));
}

/* The revoker does not wait for the others to have made the communicators. Most of them free the second before they
 * hear that it is revoked too, and what one has sent on it must stay out of the next. */
static void revoke_at_once(int round) {
    MPI_Comm first, comm;
    OK(MPI_Comm_dup(WORLD, &comm));
    OK(MPI_Comm_dup(WORLD, &first));
    if (rank == round % size) OK(MPIX_Comm_revoke(first));
    REVOKED(MPI_Barrier(first));
    if (rank == round % size) OK(MPIX_Comm_revoke(comm));
    if (rank == (round + size - 1) % size) REVOKED(MPI_Barrier(comm));
    OK(MPI_Comm_free(&first));
    OK(MPI_Comm_free(&comm));
    OK(MPI_Comm_dup(WORLD, &comm));
    OK(MPI_Barrier(comm));
    OK(MPI_Comm_free(&comm));
}

static void groups(void) {
    MPI_Comm half, both, shrunk;
    MPI_Group remote;
    int odd = rank % 2, flag = ~(1 << rank), sum;
    /* The odd ranks get other contexts than the even ones. */
    if (odd) MPI_Comm_dup(MPI_COMM_SELF, &half);
    MPI_Comm_split(WORLD, odd, 0, &half);
    OK(MPI_Intercomm_create(half, 0, WORLD, !odd, 0, &both));
    OK(MPIX_Comm_agree(both, &flag));
    CHECK(flag == (odd ? ~(1 | 4 | 16) : ~(2 | 8)));
    if (rank == 0) raise(SIGKILL);
    FAILS(MPI_Barrier(both), MPIX_ERR_PROC_FAILED, "");
    /* The odd group is whole, but must not wait for a leader that has given up. */
    FAILS(MPI_Intercomm_create(half, !odd, WORLD, odd ? 2 : 1, 0, &shrunk), MPIX_ERR_PROC_FAILED, "");
    MPI_Group local;
    MPI_Comm_group(both, &local);
    MPI_Comm_remote_group(both, &remote);
    FAILS(MPI_Intercomm_create_from_groups(local, !odd, remote, odd, "after", MPI_INFO_NULL, MPI_ERRORS_RETURN, &shrunk),
          MPIX_ERR_PROC_FAILED, "");
    FAILS(MPIX_Comm_agree(both, &flag), MPIX_ERR_PROC_FAILED, "rank 0");
    if (rank == 1) OK(MPIX_Comm_revoke(both));
    REVOKED(MPI_Recv(out, 1, MPI_INT, 1, 0, both, MPI_STATUS_IGNORE));
    OK(MPIX_Comm_shrink(both, &shrunk));
    OK(MPI_Comm_remote_group(shrunk, &remote));
    CHECK(holds(remote, 2, odd ? (int[]){2, 4} : (int[]){1, 3}));
    OK(MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, shrunk));
    CHECK(sum == (odd ? 6 : 4));
}

/* The same at all ranks. */
static unsigned draw(unsigned seed, unsigned step, unsigned below) {
    unsigned mixed = (seed * 2654435761u) ^ (step * 2246822519u);
    mixed = (mixed ^ mixed >> 15) * 2654435761u;
    return (mixed >> 8) % below;
}

static void be_killed_after(long microseconds) {
    timer_t timer;
    CHECK(!timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL}, &timer));
    CHECK(!timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1 + 1000 * microseconds}, NULL));
}

#define EITHER(Name, name, ...) \
    (step % 3 ? MPI_##Name(__VA_ARGS__) : (MPI_I##name(__VA_ARGS__, &request), MPI_Wait(&request, MPI_STATUS_IGNORE)))

/* Runs one collective, whose result must be right if it succeeds. A seed keeps to two kinds, so each is met often. */
static int some_collective(MPI_Comm comm, unsigned seed, int step) {
    int me, ranks, code, n = (int[]){1, 3000, MOST}[draw(seed, step, 3)];
    MPI_Request request;
    MPI_Comm copy;
    MPI_Comm_rank(comm, &me);
    MPI_Comm_size(comm, &ranks);
    int root = draw(seed + 1, step, ranks), last = n * ranks - 1, pairs = ranks * (ranks - 1) / 2;
    for (int r = 0; r < ranks; r++) in[r * n + n - 1] = step + me, out[r * n + n - 1] = -1;
    switch ((seed / 2 + step % 2 * (seed / 20)) % 10) {
    case 0:
        code = EITHER(Alltoall, alltoall, in, n, MPI_INT, out, n, MPI_INT, comm);
        for (int r = 0; r < ranks; r++) CHECK(code || out[r * n + n - 1] == step + r);
        return code;
    case 1:
        code = EITHER(Allreduce, allreduce, in, out, n, MPI_INT, MPI_SUM, comm);
        CHECK(code || out[n - 1] == ranks * step + pairs);
        return code;
    case 2:
        code = EITHER(Bcast, bcast, in, n, MPI_INT, root, comm);
        CHECK(code || in[n - 1] == step + root);
        return code;
    case 3:
        code = EITHER(Reduce, reduce, in, out, n, MPI_INT, MPI_SUM, root, comm);
        CHECK(code || me != root || out[n - 1] == ranks * step + pairs);
        return code;
    case 4:
        code = EITHER(Allgather, allgather, in, n, MPI_INT, out, n, MPI_INT, comm);
        CHECK(code || (out[n - 1] == step && out[last] == step + ranks - 1));
        return code;
    case 5:
        code = EITHER(Gather, gather, in, n, MPI_INT, out, n, MPI_INT, root, comm);
        for (int r = 0; r < ranks; r++) CHECK(code || me != root || out[r * n + n - 1] == step + r);
        return code;
    case 6:
        code = EITHER(Scatter, scatter, in, n, MPI_INT, out, n, MPI_INT, root, comm);
        CHECK(code || out[n - 1] == step + root);
        return code;
    case 7:
        code = EITHER(Scan, scan, in, out, n, MPI_INT, MPI_SUM, comm);
        CHECK(code || out[n - 1] == (me + 1) * step + me * (me + 1) / 2);
        return code;
    case 8: return EITHER(Barrier, barrier, comm);
    default:
        if (step % 3) code = MPI_Comm_dup(comm, &copy);
        else MPI_Comm_idup(comm, &copy, &request), code = MPI_Wait(&request, MPI_STATUS_IGNORE);
        return code ? code : MPI_Comm_free(&copy);
    }
}

static void leave(unsigned seed) {
    if (rank == (int)draw(seed, 1000, size)) be_killed_after(draw(seed, 1001, 60000));
    int code = MPI_SUCCESS;
    for (int step = 0; !code; step++) code = some_collective(WORLD, seed, step);
    FAILS(code, MPIX_ERR_PROC_FAILED, "rank ");
}

static void recover(unsigned seed) {
    int first = draw(seed, 1000, size), second = (first + 1 + draw(seed, 1002, size - 1)) % size, ranks = size, sum;
    /* The second death often comes during the recovery from the first. */
    long moment = draw(seed, 1001, 40000);
    if (rank == first || rank == second) be_killed_after(moment + (rank == second ? draw(seed, 1003, 8000) : 0));
    MPI_Comm comm = WORLD;
    while (ranks > size - 2) {
        int code = MPI_SUCCESS;
        for (int step = 0; !code; step++) code = some_collective(comm, seed, step);
        CHECK(class_of(code) == MPIX_ERR_PROC_FAILED || class_of(code) == MPIX_ERR_REVOKED);
        if (seed % 4 == 1) OK(MPIX_Comm_revoke(comm));
        OK(MPIX_Comm_shrink(comm, &comm));
        MPI_Comm_size(comm, &ranks);
    }
    for (int step = 0; step < 3; step++) OK(some_collective(comm, seed, step));
    OK(MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, comm));
    CHECK(sum == size * (size - 1) / 2 - first - second);
}

static int early(void) {
    if (rank == 1) _Exit(1);
    nanosleep(&(struct timespec){.tv_nsec = 50000000}, NULL);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    FAILS(MPI_Barrier(WORLD), MPIX_ERR_PROC_FAILED, "rank 1");
    return MPI_Finalize() || puts("finished") < 0;
}

static void parting(void) {
    int flag;
    for (double end = MPI_Wtime() + 0.05; rank == 1 && MPI_Wtime() < end;) MPI_Iprobe(0, 0, WORLD, &flag, MPI_STATUS_IGNORE);
    for (int i = 0; rank == 1 && i < 8; i++) OK(MPI_Send(NULL, 0, MPI_INT, 0, 0, WORLD));
    OK(MPI_Barrier(WORLD));
    if (rank == 1) raise(SIGKILL);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    if (!strcmp(argv[1], "early")) return early();
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_size(WORLD, &size);
    CHECK(size <= MAX_RANKS);
    /* A rank that leaves it and dies has done its share, so it succeeds at all. */
    OK(MPI_Barrier(WORLD));
    if (!strcmp(argv[1], "acknowledge")) acknowledge();
    else if (!strcmp(argv[1], "parting")) parting();
    else if (!strcmp(argv[1], "groups")) groups();
    else if (!strcmp(argv[1], "leave")) leave(atoi(argv[2]));
    else if (!strcmp(argv[1], "recover")) recover(atoi(argv[2]));
    else for (int round = 0; round < 8; round++) revoke_once(round), revoke_at_once(round);
    CHECK(MPI_Finalize() == MPI_SUCCESS);
    puts("finished");
    return 0;
}
