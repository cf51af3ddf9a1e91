/* A team's messages. All but team_deal() take a number of steps that is logarithmic in its size. */
#include "processes.h"

#define NOBODY SIZE_MAX

size_t team_size(void) {
    const job_team *team = job_get_host()->team;
    return team ? (size_t)team->size : 1;
}

size_t team_rank(void) {
    const job_team *team = job_get_host()->team;
    return team ? (size_t)team->rank : 0;
}

void team_refuse(const char *what) {
    if (job_get_host()->team)
        job_fail("%s cannot be divided among processes; plain tracegram takes it", what);
}

/* A rank that the team does not have stands for nobody. */
static tg_buffer exchange(size_t to, tg_string out, size_t from) {
    tg_buffer in = {.allocator = runtime_allocator()};
    bool is_done = job_get_host()->team->exchange(to < team_size() ? (int)to : -1, out,
                                                  from < team_size() ? (int)from : -1, &in);
    if (in.failed) out_of_memory();
    if (!is_done) job_cancel();
    in.allocator = new_buffer().allocator;
    return in;
}

void team_send(size_t to, tg_string bytes) {
    exchange(to, bytes, NOBODY);
}

tg_buffer team_receive(size_t from) {
    return exchange(NOBODY, (tg_string){0}, from);
}

/* In the tree, a process stands for itself and those after it, up to this many in all. Its parent
 * is as far before it. */
static size_t reach(void) {
    size_t size = 1;
    while (size < team_size() && !(team_rank() & size)) size *= 2;
    return size;
}

void team_merge(team_packer *pack_own, team_taker *take, void *context) {
    size_t rank = team_rank();
    for (size_t step = 1; step < reach() && rank + step < team_size(); step *= 2) {
        tg_buffer in = team_receive(rank + step);
        take(context, bytes_in(&in));
        tg_buffer_free(&in);
    }
    if (!rank) return;
    tg_buffer out = new_buffer();
    pack_own(context, &out);
    team_send(rank - reach(), bytes_in(&out));
    tg_buffer_free(&out);
}

void team_broadcast(tg_buffer *bytes) {
    size_t rank = team_rank();
    if (rank) {
        tg_buffer_free(bytes);
        *bytes = team_receive(rank - reach());
    }
    for (size_t step = reach() / 2; step; step /= 2) team_send(rank + step, bytes_in(bytes));
}

static void hand_over(void *bytes, tg_buffer *out) {
    *out = *(tg_buffer *)bytes;
    *(tg_buffer *)bytes = new_buffer();
}

static void append_bytes(void *bytes, tg_string in) {
    tg_buffer_append(bytes, in.data, in.size);
}

void team_gather(tg_buffer *bytes) {
    team_merge(hand_over, append_bytes, bytes);
    team_broadcast(bytes);
}

/* After each step, `before` covers twice as many processes. */
void team_scan(tg_buffer *bytes, void (*append)(tg_buffer *earlier, tg_string later)) {
    tg_buffer before = new_buffer();
    for (size_t step = 1; step < team_size(); step *= 2) {
        tg_buffer out = new_buffer();
        append_bytes(&out, bytes_in(&before));
        append(&out, bytes_in(bytes));
        tg_buffer in = exchange(team_rank() + step, bytes_in(&out), team_rank() - step);
        append(&in, bytes_in(&before));
        tg_buffer_free(&out);
        tg_buffer_free(&before);
        before = in;
    }
    tg_buffer_free(bytes);
    *bytes = before;
}

static void pack_sum(void *sum, tg_buffer *out) {
    pack_word(out, *(uint64_t *)sum);
}

static void add_sum(void *sum, tg_string in) {
    *(uint64_t *)sum += unpack_word(&in);
}

uint64_t team_sum(uint64_t own) {
    if (team_size() == 1) return own;
    team_merge(pack_sum, add_sum, &own);
    tg_buffer bytes = new_buffer();
    pack_word(&bytes, own);
    team_broadcast(&bytes);
    memcpy(&own, bytes.data, sizeof own);
    tg_buffer_free(&bytes);
    return own;
}

void team_deal(tg_buffer *outboxes, team_taker *take, void *context) {
    size_t rank = team_rank(), size = team_size();
    take(context, bytes_in(&outboxes[rank]));
    tg_buffer_free(&outboxes[rank]);
    for (size_t step = 1; step < size; step++) {
        size_t to = (rank + step) % size;
        tg_buffer in = exchange(to, bytes_in(&outboxes[to]), (rank + size - step) % size);
        tg_buffer_free(&outboxes[to]);
        take(context, bytes_in(&in));
        tg_buffer_free(&in);
    }
}
