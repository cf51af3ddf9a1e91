/* All but processes_all_to_all() take a number of steps that is logarithmic in that of processes.
 */
#include "processes.h"

#define NOBODY SIZE_MAX

size_t process_count(void) {
    const process_group *processes = job_get_host()->processes;
    return processes ? (size_t)processes->size : 1;
}

size_t process_rank(void) {
    const process_group *processes = job_get_host()->processes;
    return processes ? (size_t)processes->rank : 0;
}

void require_one_process(const char *what) {
    if (job_get_host()->processes)
        job_fail("%s cannot be divided among processes; plain tracegram takes it", what);
}

/* A rank that no process has stands for nobody. */
static tg_buffer exchange(size_t to, tg_string out, size_t from) {
    tg_buffer in = {.allocator = runtime_allocator()};
    bool is_done = job_get_host()->processes->exchange(
        to < process_count() ? (int)to : -1, out, from < process_count() ? (int)from : -1, &in);
    if (in.failed) out_of_memory();
    if (!is_done) job_cancel();
    in.allocator = new_buffer().allocator;
    return in;
}

void process_send(size_t to, tg_string bytes) {
    exchange(to, bytes, NOBODY);
}

tg_buffer process_receive(size_t from) {
    return exchange(NOBODY, (tg_string){0}, from);
}

/* In the tree, a process stands for itself and those after it, up to this many in all. Its parent
 * is as far before it. */
static size_t reach(void) {
    size_t size = 1;
    while (size < process_count() && !(process_rank() & size)) size *= 2;
    return size;
}

void processes_merge(state_packer *pack_own, state_merger *take, void *context) {
    size_t rank = process_rank();
    for (size_t step = 1; step < reach() && rank + step < process_count(); step *= 2) {
        tg_buffer in = process_receive(rank + step);
        take(context, bytes_in(&in));
        tg_buffer_free(&in);
    }
    if (!rank) return;
    tg_buffer out = new_buffer();
    pack_own(context, &out);
    process_send(rank - reach(), bytes_in(&out));
    tg_buffer_free(&out);
}

void processes_broadcast(tg_buffer *bytes) {
    size_t rank = process_rank();
    if (rank) {
        tg_buffer_free(bytes);
        *bytes = process_receive(rank - reach());
    }
    for (size_t step = reach() / 2; step; step /= 2) process_send(rank + step, bytes_in(bytes));
}

static void hand_over(void *bytes, tg_buffer *out) {
    *out = *(tg_buffer *)bytes;
    *(tg_buffer *)bytes = new_buffer();
}

static void append_bytes(void *bytes, tg_string in) {
    tg_buffer_append(bytes, in.data, in.size);
}

void processes_gather(tg_buffer *bytes) {
    processes_merge(hand_over, append_bytes, bytes);
    processes_broadcast(bytes);
}

/* After each step, `before` covers twice as many processes. */
void processes_scan(tg_buffer *bytes, void (*append)(tg_buffer *earlier, tg_string later)) {
    tg_buffer before = new_buffer();
    for (size_t step = 1; step < process_count(); step *= 2) {
        tg_buffer out = new_buffer();
        append_bytes(&out, bytes_in(&before));
        append(&out, bytes_in(bytes));
        tg_buffer in = exchange(process_rank() + step, bytes_in(&out), process_rank() - step);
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

uint64_t processes_sum(uint64_t own) {
    if (process_count() == 1) return own;
    processes_merge(pack_sum, add_sum, &own);
    tg_buffer bytes = new_buffer();
    pack_word(&bytes, own);
    processes_broadcast(&bytes);
    memcpy(&own, bytes.data, sizeof own);
    tg_buffer_free(&bytes);
    return own;
}

void processes_all_to_all(tg_buffer *outboxes, state_merger *take, void *context) {
    size_t rank = process_rank(), size = process_count();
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

/* ---- Splitting ---- */

void processes_split(bool may_retract) {
    if (process_count() > 1) job_set_mark(may_retract || !is_first_process());
}

bool processes_are_split(void) {
    return job_has_mark();
}

void processes_join(void) {
    if (!processes_are_split()) return;
    if (is_first_process()) job_stop_holding();
    processes_merge(job_pack_since_mark, job_replay, job_current());
    job_clear_mark();

    tg_buffer counts = new_buffer();
    job_pack_counts(&counts);
    processes_broadcast(&counts);
    job_set_counts(bytes_in(&counts));
    tg_buffer_free(&counts);
}
