/* Jobs that grow. The first argument names a case; the processes that a case spawns get the same one. */
#define _GNU_SOURCE
#include <dirent.h>
#include <malloc.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#include "error_class.h"

#define LONG_MESSAGE (1 << 18)

static char self[4096];
static MPI_Comm parent;

static int rank_in(MPI_Comm comm) {
    int rank;
    MPI_Comm_rank(comm, &rank);
    return rank;
}

static int size_of(MPI_Comm comm) {
    int size;
    MPI_Comm_size(comm, &size);
    return size;
}

static int sum_over(MPI_Comm comm, int value) {
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, comm);
    return value;
}

static MPI_Info hint(const char *key, const char *value) {
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, key, value);
    return info;
}

static void announce(const char *word, int rank) {
    printf("%s %d %d\n", word, rank, getpid());
    fflush(stdout);
}

/* The intercommunicator to `count` children that run this case, or in those to their parents. */
static MPI_Comm family(char *name, int count) {
    MPI_Comm other = parent;
    char *arguments[] = {name, NULL};
    if (parent == MPI_COMM_NULL)
        MPI_Comm_spawn(self, arguments, count, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other, MPI_ERRCODES_IGNORE);
    return other;
}

static void try_messages(MPI_Comm all) {
    int rank = rank_in(all), size = size_of(all), next = (rank + 1) % size, last = (rank + size - 1) % size, flag;
    int *numbers = malloc(LONG_MESSAGE * sizeof(int));
    for (int at = 0; at < LONG_MESSAGE; at++) numbers[at] = at + rank;
    MPI_Sendrecv_replace(numbers, LONG_MESSAGE, MPI_INT, next, 1, last, 1, all, MPI_STATUS_IGNORE);
    for (int at = 0; at < LONG_MESSAGE; at++) CHECK(numbers[at] == at + last);
    for (int count = 1; count <= LONG_MESSAGE; count += LONG_MESSAGE - 1) {
        MPI_Request request;
        MPI_Status status;
        MPI_Isend(numbers, count, MPI_INT, next, 2, all, &request);
        MPI_Cancel(&request);
        MPI_Wait(&request, &status);
        MPI_Test_cancelled(&status, &flag);
        CHECK(flag);
    }
    MPI_Barrier(all);
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, all, &flag, MPI_STATUS_IGNORE);
    CHECK(!flag);
    free(numbers);
}

static void try_communicators(MPI_Comm inter, MPI_Comm all) {
    int rank = rank_in(all), size = size_of(all), everyone = size * (size - 1) / 2, likeness;
    MPI_Comm made[9];
    MPI_Group whole, ends;
    MPI_Request request;
    MPI_Comm_idup(inter, &made[0], &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Intercomm_merge(made[0], 0, &made[1]);
    CHECK(sum_over(made[1], rank) == everyone && sum_over(made[1], rank_in(made[1])) == everyone);
    MPI_Comm_split(all, rank % 2, -rank, &made[2]);
    MPI_Intercomm_create(made[2], size_of(made[2]) - 1, all, 1 - rank % 2, 5, &made[3]);
    int others;
    MPI_Allreduce(&rank, &others, 1, MPI_INT, MPI_SUM, made[3]);
    CHECK(others + sum_over(made[2], rank) == everyone);
    MPI_Comm_split_type(all, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &made[4]);
    CHECK(size_of(made[4]) == sum_over(all, 1) || getenv("TWO_HOSTS"));

    MPI_Comm_group(all, &whole);
    MPI_Group_incl(whole, 2, (int[]){size - 1, 0}, &ends);
    MPI_Comm_create(all, ends, &made[5]);
    MPI_Comm_create_group(all, ends, 3, &made[6]);
    MPI_Comm_create_from_group(ends, "ends", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &made[7]);
    for (int at = 5; at < 8; at++) {
        CHECK((made[at] != MPI_COMM_NULL) == (rank == 0 || rank == size - 1));
        CHECK(made[at] == MPI_COMM_NULL || (sum_over(made[at], rank) == size - 1 && rank_in(made[at]) == (rank == 0)));
    }
    MPI_Comm_split(all, parent != MPI_COMM_NULL, rank, &made[8]);
    MPI_Comm_compare(made[8], MPI_COMM_WORLD, &likeness);
    CHECK(likeness == MPI_CONGRUENT);
    for (int at = 0; at < 9; at++)
        if (made[at] != MPI_COMM_NULL) MPI_Comm_free(&made[at]);
    MPI_Group_free(&ends);
    MPI_Group_free(&whole);
}

static void try_windows(MPI_Comm all) {
    int rank = rank_in(all), size = size_of(all), one = 1, own = 0, *base = &own;
    MPI_Comm near;
    MPI_Comm_split_type(all, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &near);
    for (int flavor = 0; flavor < 3; flavor++) {
        MPI_Win window;
        if (flavor == 0) MPI_Win_create(&own, sizeof own, 1, MPI_INFO_NULL, all, &window);
        if (flavor == 1) MPI_Win_allocate(sizeof own, 1, MPI_INFO_NULL, all, &base, &window);
        if (flavor == 2) MPI_Win_allocate_shared(sizeof own, 1, MPI_INFO_NULL, near, &base, &window);
        int members = flavor == 2 ? size_of(near) : size;
        *base = rank;
        MPI_Win_fence(0, window);
        for (int target = 0; target < members; target++)
            MPI_Accumulate(&one, 1, MPI_INT, target, 0, 1, MPI_INT, MPI_SUM, window);
        MPI_Win_fence(0, window);
        CHECK(*base == rank + members);
        MPI_Win_free(&window);
    }
    MPI_Comm_free(&near);
}

static void try_file(MPI_Comm all, const char *folder) {
    int rank = rank_in(all), size = size_of(all), ranks[size];
    char path[4200];
    MPI_File file;
    snprintf(path, sizeof path, "%s/ranks", folder);
    CHECK(!MPI_File_open(all, path, MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file));
    CHECK(!MPI_File_set_atomicity(file, 1) && !MPI_File_write_ordered(file, &rank, 1, MPI_INT, MPI_STATUS_IGNORE));
    MPI_Barrier(all);
    CHECK(!MPI_File_read_at_all(file, 0, ranks, size, MPI_INT, MPI_STATUS_IGNORE) && !MPI_File_close(&file));
    for (int at = 0; at < size; at++) CHECK(ranks[at] == at);
}

/* Two programs with hints and odd arguments, and then every kind of call on the whole. `folder` is theirs to write in. */
static void spanning(char *folder, char **rest) {
    MPI_Comm inter = parent, all;
    if (parent == MPI_COMM_NULL) {
        char *plain[] = {"spanning", folder, NULL}, *odd[] = {"spanning", folder, ":", "", "a b=$(c)", "-n", NULL};
        MPI_Info hints[] = {hint("wdir", folder), hint("env", "GREETING=good day\nOTHER=1")};
        MPI_Info_set(hints[0], "soft", "0:1");
        if (getenv("TWO_HOSTS")) MPI_Info_set(hints[0], "host", "host-b"), MPI_Info_set(hints[1], "host", "host-a");
        int codes[3], root = size_of(MPI_COMM_WORLD) - 1;
        MPI_Comm_spawn_multiple(2, (char *[]){self, self}, (char **[]){plain, odd}, (int[]){2, 1}, hints, root,
                                MPI_COMM_WORLD, &inter, codes);
        CHECK(codes[0] == MPI_SUCCESS && codes[1] == MPI_ERR_SPAWN && codes[2] == MPI_SUCCESS);
    } else {
        int *program, has_one;
        MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_APPNUM, &program, &has_one);
        CHECK(has_one && *program == rank_in(MPI_COMM_WORLD) && size_of(MPI_COMM_WORLD) == 2);
        if (*program == 0) CHECK(!strcmp(get_current_dir_name(), folder) && !rest[0] && !getenv("GREETING"));
        if (*program == 1) CHECK(!strcmp(rest[0], ":") && !*rest[1] && !strcmp(rest[2], "a b=$(c)") && rest[3] && !rest[4]);
        if (*program == 1) CHECK(!strcmp(getenv("GREETING"), "good day"));
    }
    MPI_Intercomm_merge(inter, parent != MPI_COMM_NULL, &all);
    try_messages(all);
    try_communicators(inter, all);
    try_windows(all);
    try_file(all, folder);
    if (rank_in(all) == size_of(all) - 1) printf("%d processes\n", size_of(all));
    MPI_Comm_free(&all);
    MPI_Comm_disconnect(&inter);
    MPI_Comm_get_parent(&inter);
    CHECK(inter == MPI_COMM_NULL);
}

static int spawn_of(const char *command, MPI_Info info) {
    MPI_Comm children;
    int codes[2] = {0, 0}, code = MPI_Comm_spawn(command, MPI_ARGV_NULL, 2, info, 0, MPI_COMM_WORLD, &children, codes);
    CHECK(children == MPI_COMM_NULL && codes[0] == MPI_ERR_SPAWN && codes[1] == MPI_ERR_SPAWN);
    return code;
}

static void errors(void) {
    char port[MPI_MAX_PORT_NAME], wrong[MPI_MAX_PORT_NAME];
    MPI_Comm other;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    FAILS(spawn_of("./absent", MPI_INFO_NULL), MPI_ERR_SPAWN, "no executable ./absent");
    FAILS(spawn_of("false", MPI_INFO_NULL), MPI_ERR_SPAWN, "exited with status 1");
    FAILS(spawn_of("true", MPI_INFO_NULL), MPI_ERR_SPAWN, "MPI_Init");
    FAILS(MPI_Comm_spawn("sleep", (char *[]){"100", NULL}, 1, hint("timeout", "0.1"), 0, MPI_COMM_WORLD, &other, NULL),
          MPI_ERR_SPAWN, "in time");
    FAILS(spawn_of(self, hint("env", "NEMESIA_DEVICES=none")), MPI_ERR_SPAWN, "MPI_Init");
    FAILS(spawn_of(self, hint("wdir", "/absent")), MPI_ERR_SPAWN, "/absent does not exist");
    FAILS(spawn_of(self, hint("host", "elsewhere.invalid")), MPI_ERR_SPAWN, "its own host only");

    MPI_Open_port(MPI_INFO_NULL, port);
    strcpy(wrong, port);
    char *in_secret = strchr(wrong, '@') - 1;
    *in_secret = *in_secret == '0' ? '1' : '0';
    FAILS(MPI_Comm_connect(wrong, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other), MPI_ERR_PORT, "secret");
    FAILS(MPI_Comm_connect("host:27", MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other), MPI_ERR_PORT, "no name");
    FAILS(MPI_Comm_connect(port, hint("timeout", "900 ms"), 0, MPI_COMM_WORLD, &other), MPI_ERR_PORT, "within 900ms");
    /* The caller that gave up is passed over. */
    FAILS(MPI_Comm_accept(port, hint("timeout", "0.05"), 0, MPI_COMM_WORLD, &other), MPI_ERR_PORT, "nobody called");
    CHECK(!MPI_Close_port(port));
    FAILS(MPI_Comm_connect(port, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other), MPI_ERR_PORT, "closed");
    FAILS(MPI_Close_port(port), MPI_ERR_PORT, "no open port");

    FAILS(MPI_Lookup_name("absent", MPI_INFO_NULL, wrong), MPI_ERR_NAME, "absent");
    if (rank_in(MPI_COMM_WORLD) == 0) {
        CHECK(!MPI_Publish_name("twice", MPI_INFO_NULL, port));
        FAILS(MPI_Publish_name("twice", MPI_INFO_NULL, port), MPI_ERR_NAME, "already");
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank_in(MPI_COMM_WORLD) == size_of(MPI_COMM_WORLD) - 1) CHECK(!MPI_Unpublish_name("twice", MPI_INFO_NULL, port));
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank_in(MPI_COMM_WORLD) == 0) CHECK(!MPI_Publish_name("twice", MPI_INFO_NULL, port));

    /* A revoke ends the wait for a caller. */
    MPI_Comm revoked;
    MPI_Comm_dup(MPI_COMM_WORLD, &revoked);
    MPI_Open_port(MPI_INFO_NULL, port);
    if (rank_in(revoked) == size_of(revoked) - 1) usleep(50000), MPIX_Comm_revoke(revoked);
    FAILS(MPI_Comm_accept(port, MPI_INFO_NULL, 0, revoked, &other), MPIX_ERR_REVOKED, "");
    FAILS(MPI_Comm_spawn(self, MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, revoked, &other, NULL), MPIX_ERR_REVOKED, "");
    /* None of it has harmed the job. */
    CHECK(sum_over(MPI_COMM_WORLD, 1) == size_of(MPI_COMM_WORLD));
}

/* Two jobs that were started apart meet by name. The client then crashes, which is no concern of the server's. */
static void service(int is_server) {
    char port[MPI_MAX_PORT_NAME];
    MPI_Comm inter, all;
    int rank = rank_in(MPI_COMM_WORLD);
    if (is_server) {
        if (rank == 0) MPI_Open_port(MPI_INFO_NULL, port), MPI_Publish_name("the service", MPI_INFO_NULL, port);
        announce("ready", rank);
        MPI_Comm_accept(port, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &inter);
    } else {
        MPI_Lookup_name("the service", MPI_INFO_NULL, port);
        MPI_Comm_connect(port, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &inter);
    }
    MPI_Intercomm_merge(inter, !is_server, &all);
    try_messages(all);
    try_windows(all);
    if (rank == 0) printf("%d processes\n", size_of(all)), fflush(stdout);
    MPI_Comm_free(&all);
    MPI_Comm_disconnect(&inter);
    MPI_Barrier(MPI_COMM_WORLD);
    if (!is_server) raise(SIGKILL);
    /* Longer than a job takes to end for a death. */
    usleep(1300000);
}

static void join(void) {
    int sockets[2], theirs = 0, ours;
    MPI_Comm inter;
    CHECK(!socketpair(AF_UNIX, SOCK_STREAM, 0, sockets));
    int child = fork();
    MPI_Init(NULL, NULL);
    MPI_Comm_join(sockets[!child], &inter);
    ours = getpid();
    MPI_Sendrecv(&ours, 1, MPI_INT, 0, 0, &theirs, 1, MPI_INT, 0, 0, inter, MPI_STATUS_IGNORE);
    /* The socket is the program's again. */
    CHECK(write(sockets[!child], &ours, sizeof ours) == sizeof ours);
    CHECK(read(sockets[!child], &ours, sizeof ours) == sizeof ours && ours == theirs);
    MPI_Finalize();
    puts("joined");
}

static int count_entries(const char *path) {
    int count = 0;
    DIR *folder = opendir(path);
    while (readdir(folder)) count++;
    closedir(folder);
    return count;
}

static int count_shared_mappings(void) {
    char line[4096];
    int count = 0;
    FILE *maps = fopen("/proc/self/maps", "r");
    while (fgets(line, sizeof line, maps)) count += strstr(line, "memfd:") != NULL;
    fclose(maps);
    return count;
}

static void rounds(int count) {
    char launcher[64];
    setvbuf(stdout, NULL, _IONBF, 0);
    snprintf(launcher, sizeof launcher, "/proc/%d/fd", getppid());
    int at_rest = count_entries(launcher);
    for (int round = 1; round <= count; round++) {
        MPI_Comm inter = family("round", 1);
        MPI_Barrier(inter);
        MPI_Comm_disconnect(&inter);
        if (round == count / 2 || round == count) {
            /* What ends in the background has a moment to. */
            usleep(300000);
            for (int tries = 0; tries < 100 && count_entries(launcher) > at_rest; tries++) usleep(100000);
            printf("%zu %d %d %d\n", mallinfo2().uordblks, count_entries("/proc/self/fd"), count_shared_mappings(),
                   count_entries(launcher));
        }
    }
}

/* A child dies or aborts while its parent waits for it. */
static void loss(char *name) {
    MPI_Comm inter = family(name, 1);
    int value;
    if (!strcmp(name, "survive")) MPI_Comm_set_errhandler(inter, MPI_ERRORS_RETURN);
    MPI_Barrier(inter);
    if (parent != MPI_COMM_NULL) !strcmp(name, "abort") ? MPI_Abort(MPI_COMM_WORLD, 7) : raise(SIGKILL);
    int source = strcmp(name, "survive") ? MPI_ANY_SOURCE : 0;
    FAILS(MPI_Recv(&value, 1, MPI_INT, source, 0, inter, MPI_STATUS_IGNORE), MPIX_ERR_PROC_FAILED, "rank 0 of job ");
    MPI_Comm_free(&inter);
    /* Its replacement may get its number. */
    inter = family("round", 1);
    CHECK(!MPI_Barrier(inter) && !MPI_Comm_disconnect(&inter));
    puts("survived");
}

/* Children whose first call is a collective, and who then leave their parent in two ways. */
static void parting(void) {
    for (int round = 0; round < (parent == MPI_COMM_NULL ? 5 : 1); round++) {
        MPI_Comm inter = family("parting", 3);
        MPI_Request request;
        if (parent != MPI_COMM_NULL) {
            CHECK(sum_over(MPI_COMM_WORLD, 1) == 3);
            MPI_Bcast(&round, 1, MPI_INT, 0, inter);
            if (round == 0) MPI_Recv_init(NULL, 0, MPI_INT, 0, 0, inter, &request);
            if (round == 0) MPI_Comm_disconnect(&inter), MPI_Abort(MPI_COMM_WORLD, 3);
            int pid = getpid();
            if (rank_in(inter) == 0) usleep(20000), MPI_Send(&pid, 1, MPI_INT, 0, 0, inter);
            return;
        }
        MPI_Bcast(&round, 1, MPI_INT, MPI_ROOT, inter);
        if (round == 0) {
            /* A request that is never freed does not keep the jobs connected. */
            MPI_Send_init(NULL, 0, MPI_INT, 0, 0, inter, &request);
            MPI_Comm_disconnect(&inter);
            continue;
        }
        int pid;
        MPI_Irecv(&pid, 1, MPI_INT, 0, 0, inter, &request);
        MPI_Comm_free(&inter);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        while (!kill(pid, 0)) usleep(1000);
    }
    puts("parted");
}

/* The child has errors returned from the start, and the parent does not. */
static void initial_handler(void) {
    MPI_Errhandler handler;
    MPI_Comm_get_errhandler(MPI_COMM_WORLD, &handler);
    CHECK(handler == (parent == MPI_COMM_NULL ? MPI_ERRORS_ARE_FATAL : MPI_ERRORS_RETURN));
    if (parent != MPI_COMM_NULL) {
        FAILS(MPI_Send(NULL, 0, MPI_INT, 9, 0, parent), MPI_ERR_RANK, "");
        MPI_Comm_disconnect(&parent);
        return;
    }
    MPI_Info info;
    MPI_Comm child;
    MPI_Info_create(&info);
    MPI_Info_set(info, "mpi_initial_errhandler", "MPI_ERRORS_RETURN");
    MPI_Comm_spawn(self, (char *[]){"initial", NULL}, 1, info, 0, MPI_COMM_WORLD, &child, MPI_ERRCODES_IGNORE);
    MPI_Comm_disconnect(&child);
}

static void deadlock(void) {
    MPI_Comm inter = family("deadlock", 1);
    announce("ready", parent != MPI_COMM_NULL);
    MPI_Recv(NULL, 0, MPI_INT, 0, 7, inter, MPI_STATUS_IGNORE);
}

static void checkpoint(void) {
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm inter = family("checkpoint", 1), all;
    FAILS(MPIX_Ckpt_save(), MPI_ERR_OTHER, parent == MPI_COMM_NULL ? "connected to another" : "spawned");
    MPI_Intercomm_merge(inter, 0, &all);
    try_messages(all);
    MPI_Comm_free(&all);
    MPI_Comm_disconnect(&inter);
    if (parent == MPI_COMM_NULL) CHECK(!MPIX_Ckpt_save());
}

int main(int count, char **words) {
    CHECK(count > 1 && readlink("/proc/self/exe", self, sizeof self - 1) > 0);
    char *name = words[1];
    if (!strcmp(name, "join")) return join(), 0;
    MPI_Init(NULL, NULL);
    MPI_Comm_get_parent(&parent);
    if (!strcmp(name, "spanning")) spanning(words[2], words + 3);
    else if (!strcmp(name, "errors")) errors();
    else if (!strcmp(name, "server") || !strcmp(name, "client")) service(*name == 's');
    else if (!strcmp(name, "rounds")) rounds(atoi(words[2]));
    else if (!strcmp(name, "round")) MPI_Barrier(parent), MPI_Comm_disconnect(&parent);
    else if (!strcmp(name, "parting")) parting();
    else if (!strcmp(name, "initial")) initial_handler();
    else if (!strcmp(name, "deadlock")) deadlock();
    else if (!strcmp(name, "checkpoint")) checkpoint();
    else loss(name);
    MPI_Finalize();
}
