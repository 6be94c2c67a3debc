/* Usage: ckpt_prompt [FILE]
 *
 * Makes the file `ready`, waits for the file `gate`, and then answers a line of input, on its output or in FILE. */
#include <mpi.h>
#include <unistd.h>

#include "check.h"

int main(int argc, char **argv) {
    char line[100];

    MPI_Init(&argc, &argv);
    FILE *answer = argc > 1 ? fopen(argv[1], "w") : stdout, *ready = fopen("ready", "w");
    CHECK(answer && ready && fclose(ready) == 0);
    while (access("gate", F_OK) != 0) usleep(10000);
    CHECK(fgets(line, sizeof line, stdin));
    CHECK(fprintf(answer, "heard %s", line) > 0 && fflush(answer) == 0);
    return MPI_Finalize();
}
