/* A matched put, a triggered broadcast and a recovery from flow control, on two ranks or more.
 *
 *     cc tour.c $(pkg-config --cflags --libs portals4) -o tour && mpiexec -n 4 ./tour
 */
#include <portals4.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define REQUIRE(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "rank %u, line %d: %s\n", rank, __LINE__, #condition), exit(1)))
#define CALL(call) REQUIRE((call) == PTL_OK)

enum { BARRIER, RING, BROADCAST, SCARCE }; /* portal indexes */

static ptl_handle_ni_t ni;
static ptl_handle_eq_t acks;
static ptl_handle_md_t everything; /* its offsets are addresses */
static ptl_handle_ct_t barrier_arrivals;
static ptl_rank_t rank, size;

static ptl_handle_eq_t new_queue(void) {
    ptl_handle_eq_t queue;
    CALL(PtlEQAlloc(ni, 64, &queue));
    return queue;
}

static void open_portal(ptl_pt_index_t index, unsigned options, ptl_handle_eq_t queue) {
    CALL(PtlPTAlloc(ni, options, queue, index, &index));
}

static void expect(ptl_pt_index_t index, ptl_match_bits_t bits, void *start, ptl_size_t length, unsigned options,
                   ptl_handle_ct_t counter) {
    ptl_me_t entry = {.start = start, .length = length, .ct_handle = counter, .uid = PTL_UID_ANY,
                      .options = options | PTL_ME_OP_PUT | PTL_ME_EVENT_LINK_DISABLE | PTL_ME_EVENT_UNLINK_DISABLE,
                      .match_id.rank = PTL_RANK_ANY, .match_bits = bits};
    ptl_handle_me_t handle;
    CALL(PtlMEAppend(ni, index, &entry, PTL_PRIORITY_LIST, NULL, &handle));
}

/* Puts, and repeats for as long as the target answers with `excuse`. */
static void put(const void *start, ptl_size_t length, ptl_rank_t to, ptl_pt_index_t index, ptl_match_bits_t bits,
                ptl_ni_fail_t excuse) {
    for (;; usleep(1000)) {
        ptl_event_t ack;
        CALL(PtlPut(everything, (uintptr_t)start, length, PTL_ACK_REQ, (ptl_process_t){.rank = to}, index, bits, 0, NULL, 0));
        CALL(PtlEQWait(acks, &ack));
        if (ack.ni_fail_type == PTL_NI_OK) return;
        REQUIRE(ack.ni_fail_type == excuse);
    }
}

/* Portals has no barrier. At the first one a peer may not have its portal yet, and then drops the put. */
static void barrier(void) {
    static ptl_size_t rounds;
    ptl_ct_event_t count;
    for (ptl_rank_t peer = 0; peer < size; peer++) put(NULL, 0, peer, BARRIER, 0, PTL_NI_DROPPED);
    CALL(PtlCTWait(barrier_arrivals, ++rounds * size, &count));
}

static void matched_put(void) {
    static ptl_rank_t passed_over = PTL_RANK_ANY, received;
    ptl_handle_eq_t queue = new_queue();
    ptl_event_t event;
    open_portal(RING, 0, queue);
    expect(RING, 0xbad, &passed_over, sizeof passed_over, PTL_ME_USE_ONCE, PTL_CT_NONE);
    expect(RING, 0xc0ffee, &received, sizeof received, PTL_ME_USE_ONCE, PTL_CT_NONE);
    barrier();
    put(&rank, sizeof rank, (rank + 1) % size, RING, 0xc0ffee, PTL_NI_OK);
    CALL(PtlEQWait(queue, &event));
    REQUIRE(event.type == PTL_EVENT_PUT && event.start == &received && passed_over == PTL_RANK_ANY);
    REQUIRE(received == (rank + size - 1) % size && event.initiator.rank == received);
    if (rank == 0) printf("matched put: rank 0 heard from rank %u\n", received);
}

/* Each rank tells the library in advance to pass the text on to its children in a binary tree. */
static void triggered_broadcast(void) {
    static const char news[] = "passed on with no call";
    static char text[sizeof news];
    ptl_handle_ct_t arrived;
    ptl_ct_event_t count;
    CALL(PtlCTAlloc(ni, &arrived));
    open_portal(BROADCAST, 0, PTL_EQ_NONE);
    expect(BROADCAST, 0, text, sizeof text, PTL_ME_EVENT_CT_COMM, arrived);
    for (ptl_rank_t child = 2 * rank + 1; child <= 2 * rank + 2 && child < size; child++)
        CALL(PtlTriggeredPut(everything, (uintptr_t)text, sizeof text, PTL_NO_ACK_REQ, (ptl_process_t){.rank = child},
                             BROADCAST, 0, 0, NULL, 0, arrived, 1));
    barrier();
    if (rank == 0) put(news, sizeof news, 0, BROADCAST, 0, PTL_NI_OK);
    CALL(PtlCTWait(arrived, 1, &count));
    REQUIRE(strcmp(text, news) == 0);
    barrier();
    if (rank == 0) printf("triggered broadcast: %u ranks have \"%s\"\n", size, text);
}

/* Rank 0 has room for two messages at a time, and every other rank sends it five. */
static void flow_control(void) {
    enum { ROOM = 2, EACH = 5 };
    static unsigned slots[ROOM];
    ptl_handle_eq_t queue = new_queue();
    open_portal(SCARCE, PTL_PT_FLOWCTRL, queue);
    barrier();
    for (unsigned number = 1; rank != 0 && number <= EACH; number++)
        put(&number, sizeof number, 0, SCARCE, 0, PTL_NI_PT_DISABLED);
    unsigned received = 0, sum = 0, recoveries = 0;
    while (rank == 0 && received < EACH * (size - 1)) {
        ptl_event_t event;
        CALL(PtlEQWait(queue, &event));
        if (event.type == PTL_EVENT_PUT) {
            received++;
            sum += *(unsigned *)event.start;
            continue;
        }
        /* Every event before this one has been read, so the slots are free again. */
        REQUIRE(event.type == PTL_EVENT_PT_DISABLED);
        for (int slot = 0; slot < ROOM; slot++) expect(SCARCE, 0, &slots[slot], sizeof *slots, PTL_ME_USE_ONCE, PTL_CT_NONE);
        CALL(PtlPTEnable(ni, SCARCE));
        recoveries++;
    }
    REQUIRE(rank != 0 || sum == (size - 1) * EACH * (EACH + 1) / 2);
    if (rank == 0) printf("flow control: %u messages, none lost, after %u recoveries\n", received, recoveries);
}

int main(void) {
    ptl_process_t self;
    ptl_size_t ranks;
    CALL(PtlInit());
    CALL(PtlNIInit(PTL_IFACE_DEFAULT, PTL_NI_MATCHING | PTL_NI_LOGICAL, PTL_PID_ANY, NULL, NULL, &ni));
    CALL(PtlGetId(ni, &self));
    CALL(PtlGetMap(ni, 0, NULL, &ranks));
    rank = self.rank;
    size = (ptl_rank_t)ranks;

    acks = new_queue();
    ptl_md_t memory = {.length = PTL_SIZE_MAX, .options = PTL_MD_EVENT_SEND_DISABLE, .eq_handle = acks, .ct_handle = PTL_CT_NONE};
    CALL(PtlMDBind(ni, &memory, &everything));
    CALL(PtlCTAlloc(ni, &barrier_arrivals));
    open_portal(BARRIER, 0, PTL_EQ_NONE);
    expect(BARRIER, 0, NULL, 0, PTL_ME_EVENT_CT_COMM, barrier_arrivals);

    matched_put();
    triggered_broadcast();
    flow_control();

    barrier();
    CALL(PtlNIFini(ni));
    PtlFini();
    return 0;
}
