/* Saves a region and some unreceived messages, and checks them both on going on and on restarting.
 * The waves in mpi-tests/fixtures were made by it. With an argument, it provokes failures instead. */
#include <mpi.h>
#include <string.h>

#include "check.h"

enum { SHORT = 3, LONG = 5000, TAG = 7 };

static int rank, size, values[4], message[LONG], incoming[LONG];

static void expect_failure(int code, const char *cause) {
    char text[MPI_MAX_ERROR_STRING];
    int length;
    CHECK(code != MPI_SUCCESS);
    MPI_Error_string(code, text, &length);
    if (!strstr(text, cause)) fprintf(stderr, "%s\n", text);
    CHECK(strstr(text, cause));
}

static void provoke(void) {
    MPI_Request request = MPI_REQUEST_NULL;
    if (rank == size - 1) MPI_Irecv(incoming, 1, MPI_INT, 0, TAG, MPI_COMM_WORLD, &request);
    expect_failure(MPIX_Ckpt_save(), "a receive is pending");
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) MPI_Send(message, 1, MPI_INT, size - 1, TAG, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);

    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    expect_failure(MPIX_Ckpt_register("other", values + 1, 4), "overlaps");
    expect_failure(MPIX_Ckpt_register("", message, 4), "name");
    expect_failure(MPIX_Ckpt_register("other", message, -1), "no size");
    expect_failure(MPIX_Ckpt_register("other", NULL, 1), "null");
    expect_failure(MPIX_Ckpt_unregister("other"), "no region");
    expect_failure(MPIX_Ckpt_restore(), "no wave");
    CHECK(MPIX_Ckpt_save() == MPI_SUCCESS);
    if (rank == 0) expect_failure(MPIX_Ckpt_save(), "every rank must");
}

static void expect_message(MPI_Comm comm, int expected_length) {
    MPI_Status status;
    int length;
    MPI_Recv(incoming, LONG, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &status);
    MPI_Get_count(&status, MPI_INT, &length);
    CHECK(length == expected_length && status.MPI_TAG == TAG && status.MPI_SOURCE == (rank + size - 1) % size);
    for (int at = 0; at < length; at++) CHECK(incoming[at] == status.MPI_SOURCE + at);
}

int main(int argc, char **argv) {
    MPI_Request requests[4] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL, MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    MPI_Status statuses[4];
    MPI_Comm copy;
    MPI_Aint saved_size;
    int restarting, found;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    MPIX_Ckpt_register("values", values, sizeof values);
    if (argc > 1) {
        provoke();
        return MPI_Finalize();
    }

    MPIX_Ckpt_restarting(&restarting);
    if (restarting) {
        MPIX_Ckpt_get_size("values", &saved_size, &found);
        CHECK(found && saved_size == sizeof values);
        MPIX_Ckpt_restore();
    } else {
        int next = (rank + 1) % size;
        for (int at = 0; at < 4; at++) values[at] = 10 * rank + at;
        for (int at = 0; at < LONG; at++) message[at] = rank + at;
        /* A synchronous message stays with its sender, between two that have reached the receiver. */
        MPI_Isend(message, SHORT, MPI_INT, next, TAG, MPI_COMM_WORLD, &requests[0]);
        MPI_Issend(message, LONG, MPI_INT, next, TAG, MPI_COMM_WORLD, &requests[1]);
        MPI_Isend(message, 0, MPI_INT, next, TAG, MPI_COMM_WORLD, &requests[2]);
        MPI_Isend(message, 1, MPI_INT, next, TAG, copy, &requests[3]);
        CHECK(MPIX_Ckpt_save() == MPI_SUCCESS);
    }

    for (int at = 0; at < 4; at++) CHECK(values[at] == 10 * rank + at);
    expect_message(copy, 1);
    expect_message(MPI_COMM_WORLD, SHORT);
    expect_message(MPI_COMM_WORLD, LONG);
    expect_message(MPI_COMM_WORLD, 0);
    MPI_Waitall(4, requests, statuses);
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    CHECK(!found);
    if (rank == 0) puts(restarting ? "restarted" : "saved");
    return MPI_Finalize();
}
