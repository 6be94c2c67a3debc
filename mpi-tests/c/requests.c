/* Requests in the corners that outside suites leave out. Two ranks. */
#include <mpi.h>
#include <pthread.h>
#include <string.h>

#include "check.h"

#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE

enum { LARGE = 1 << 20 };
static int rank;
static char large[LARGE], room[2 * (LARGE + MPI_BSEND_OVERHEAD)];

typedef int start_fn(const void *, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request *);

static int was_cancelled(MPI_Request *request) {
    MPI_Status status;
    int cancelled;
    MPI_Cancel(request);
    MPI_Wait(request, &status);
    MPI_Test_cancelled(&status, &cancelled);
    return cancelled;
}

static void begin(start_fn *start, int persistent, int bytes, MPI_Request *request) {
    start(large, bytes, MPI_CHAR, 1, 0, WORLD, request);
    if (persistent) MPI_Start(request);
}

/* A send that has arrived is withdrawn, and one that was received is not. */
static void cancel(start_fn *start, int persistent, int bytes) {
    MPI_Request request;
    int flag;
    if (rank == 0) {
        for (int received = 0; received <= 1; received++) {
            begin(start, persistent, bytes, &request);
            MPI_Barrier(WORLD);
            CHECK(was_cancelled(&request) == !received);
            if (persistent) MPI_Request_free(&request);
            MPI_Barrier(WORLD);
            MPI_Barrier(WORLD);
        }
    } else {
        for (int received = 0; received <= 1; received++) {
            if (received) MPI_Recv(large, bytes, MPI_CHAR, 0, 0, WORLD, IGNORE);
            else MPI_Probe(0, 0, WORLD, IGNORE);
            MPI_Barrier(WORLD);
            MPI_Barrier(WORLD);
            MPI_Iprobe(0, 0, WORLD, &flag, IGNORE);
            CHECK(!flag);
            MPI_Barrier(WORLD);
        }
    }
}

static void cancel_in_every_mode(void) {
    start_fn *starts[] = {MPI_Isend, MPI_Issend, MPI_Ibsend, MPI_Send_init, MPI_Ssend_init, MPI_Bsend_init};
    for (int mode = 0; mode < 6; mode++) {
        cancel(starts[mode], mode >= 3, 0);
        cancel(starts[mode], mode >= 3, 8);
        cancel(starts[mode], mode >= 3, LARGE);
    }
}

/* The buffer holds two messages, and gets their room back as they are received, with their requests still open. */
static void buffered_room_returns(void) {
    MPI_Request requests[6];
    for (int i = 0; i < 6; i++) {
        if (rank == 0) MPI_Ibsend(large, LARGE, MPI_CHAR, 1, 0, WORLD, &requests[i]);
        else MPI_Recv(large, LARGE, MPI_CHAR, 0, 0, WORLD, IGNORE);
        MPI_Barrier(WORLD);
    }
    if (rank == 0) MPI_Waitall(6, requests, MPI_STATUSES_IGNORE);
}

static void a_freed_communicators_receive_takes_nothing_from_the_next(int persistent) {
    MPI_Comm old, next;
    MPI_Request pending, sent;
    int stolen = 0, flag;
    MPI_Comm_dup(MPI_COMM_SELF, &old);
    (persistent ? MPI_Recv_init : MPI_Irecv)(&stolen, 1, MPI_INT, 0, 0, old, &pending);
    MPI_Comm_free(&old);
    if (persistent) MPI_Start(&pending);
    MPI_Comm_dup(MPI_COMM_SELF, &next);
    MPI_Isend(&rank, 1, MPI_INT, 0, 0, next, &sent);
    MPI_Test(&pending, &flag, IGNORE);
    CHECK(!flag && was_cancelled(&pending) && was_cancelled(&sent));
    if (persistent) MPI_Request_free(&pending);
    MPI_Comm_free(&next);
}

static void *receive_one(void *word) {
    MPI_Recv(word, 1, MPI_INT, 1, 0, WORLD, IGNORE);
    return NULL;
}

/* Rank 1 sends only after the reduction, which nothing on rank 0 but a blocked receive can advance. */
static void a_blocked_thread_advances_anothers_collective(void) {
    static int sums[LARGE];
    MPI_Request reduction;
    pthread_t thread;
    int word = 0;
    if (rank == 0) pthread_create(&thread, NULL, receive_one, &word);
    MPI_Iallreduce(MPI_IN_PLACE, sums, LARGE, MPI_INT, MPI_SUM, WORLD, &reduction);
    if (rank == 0) pthread_join(thread, NULL);
    MPI_Wait(&reduction, IGNORE);
    if (rank == 1) MPI_Send(&rank, 1, MPI_INT, 0, 0, WORLD);
    CHECK(word == !rank);
}

int main(void) {
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    CHECK(provided == MPI_THREAD_MULTIPLE);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Buffer_attach(room, sizeof room);
    cancel_in_every_mode();
    buffered_room_returns();
    a_freed_communicators_receive_takes_nothing_from_the_next(0);
    a_freed_communicators_receive_takes_nothing_from_the_next(1);
    a_blocked_thread_advances_anothers_collective();
    /* Finalize delivers what is still buffered. */
    if (rank == 0) MPI_Bsend(memset(large, 7, LARGE), LARGE, MPI_CHAR, 1, 1, WORLD);
    else CHECK(MPI_Recv(large, LARGE, MPI_CHAR, 0, 1, WORLD, IGNORE) == MPI_SUCCESS && large[LARGE - 1] == 7);
    return MPI_Finalize();
}
