/* FAILS(call, class, words) checks that a call returns an error of this class, whose message holds these words. */
#ifndef ERROR_CLASS_H
#define ERROR_CLASS_H

#include <mpi.h>
#include <string.h>

#include "check.h"

static int is_error(int code, int wanted, const char *words) {
    char message[MPI_MAX_ERROR_STRING];
    int class, length;
    MPI_Error_class(code, &class);
    MPI_Error_string(code, message, &length);
    if (class == wanted && strstr(message, words)) return 1;
    fprintf(stderr, "class %d: %s\n", class, message);
    return 0;
}

#define FAILS(call, class, words) CHECK(is_error(call, class, words))

#endif
