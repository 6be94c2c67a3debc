/* MPI_T reads and writes settings, and reads the depths of the queues. One rank, with NEMESIA_SPIN=1ms. */
#include <mpi.h>
#include <string.h>

#include "check.h"

static unsigned depth(MPI_T_pvar_session session, const char *name) {
    MPI_T_pvar_handle handle;
    int index, count;
    unsigned value;
    CHECK(MPI_T_pvar_get_index(name, MPI_T_PVAR_CLASS_LEVEL, &index) == MPI_SUCCESS);
    CHECK(MPI_T_pvar_handle_alloc(session, index, NULL, &handle, &count) == MPI_SUCCESS && count == 1);
    CHECK(MPI_T_pvar_start(session, handle) == MPI_T_ERR_PVAR_NO_STARTSTOP);
    CHECK(MPI_T_pvar_read(session, handle, &value) == MPI_SUCCESS);
    MPI_T_pvar_handle_free(session, &handle);
    return value;
}

int main(void) {
    MPI_T_cvar_handle spin;
    MPI_T_pvar_session session;
    MPI_Request request;
    int provided, index, room, length = 0;
    CHECK(MPI_T_cvar_get_num(&index) == MPI_T_ERR_NOT_INITIALIZED);
    MPI_T_init_thread(MPI_THREAD_SINGLE, &provided);

    CHECK(MPI_T_cvar_get_index("NEMESIA_SPAN", &index) == MPI_T_ERR_INVALID_NAME);
    CHECK(MPI_T_cvar_get_index("NEMESIA_SPIN", &index) == MPI_SUCCESS);
    MPI_T_cvar_get_info(index, NULL, &length, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
    CHECK(length == sizeof "NEMESIA_SPIN");
    CHECK(MPI_T_cvar_handle_alloc(-1, NULL, &spin, &room) == MPI_T_ERR_INVALID_INDEX);
    MPI_T_cvar_handle_alloc(index, NULL, &spin, &room);
    char *text = malloc(room);
    CHECK(MPI_T_cvar_read(spin, text) == MPI_SUCCESS && !strcmp(text, "1ms"));
    CHECK(MPI_T_cvar_write(spin, "soon") == MPI_T_ERR_INVALID);
    CHECK(MPI_T_cvar_write(spin, " 3 MS ") == MPI_SUCCESS);

    MPI_Init(NULL, NULL);
    CHECK(MPI_T_cvar_write(spin, "4ms") == MPI_T_ERR_CVAR_SET_NEVER);
    CHECK(MPI_T_cvar_read(spin, text) == MPI_SUCCESS && !strcmp(text, "3ms"));

    MPI_T_pvar_session_create(&session);
    CHECK(MPI_T_pvar_start(session, MPI_T_PVAR_ALL_HANDLES) == MPI_SUCCESS);
    MPI_Irecv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_SELF, &request);
    for (int tag = 1; tag <= 2; tag++) MPI_Send(NULL, 0, MPI_INT, 0, tag, MPI_COMM_SELF);
    MPI_Probe(0, 2, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    CHECK(depth(session, "posted_recvq_length") == 1 && depth(session, "unexpected_recvq_length") == 2);
    MPI_Send(NULL, 0, MPI_INT, 0, 0, MPI_COMM_SELF);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    for (int tag = 1; tag <= 2; tag++) MPI_Recv(NULL, 0, MPI_INT, 0, tag, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    CHECK(depth(session, "posted_recvq_length") == 0 && depth(session, "unexpected_recvq_length") == 0);

    MPI_Finalize();
    CHECK(MPI_T_finalize() == MPI_SUCCESS && MPI_T_finalize() == MPI_T_ERR_NOT_INITIALIZED);
    return 0;
}
