#include "summary.h"

#include "match.h"
#include "runtime/base/text.h"
#include "tools/lib/formats/mpi/decode/read.h"
#include "tools/lib/run/driver.h"
#include "tools/lib/run/shuffle.h"
#include "tools/lib/write/grid.h"

#include <inttypes.h>

/* One array of sums for each thread, which add up the same in any order: the waits by the rank and
 * by the call that they were for, and then the two matrices. */
typedef struct summing {
    mpi_run *run;
    mpi_summary *result;
    /* A call that ends a non-blocking collective may wait for several things at once. Such waits go
     * to their rank, which keeps the longest of each call. */
    shuffle *overlapping;
    _Atomic bool has_overlaps;
    uint64_t **sums;
    size_t by_call, bytes, messages, count; /* where each begins, and the end */
} summing;

static uint64_t *sums_of(const summing *self, unsigned worker) {
    if (!self->sums[worker]) self->sums[worker] = allocate(self->count, sizeof(uint64_t));
    return self->sums[worker];
}

typedef struct call_wait {
    int64_t since, time;
    uint32_t for_rank, for_kind;
} call_wait;

static void add_wait(const summing *self, unsigned worker, call_wait wait) {
    uint64_t *sums = sums_of(self, worker);
    sums[wait.for_rank] += (uint64_t)wait.time;
    sums[self->by_call + wait.for_kind] += (uint64_t)wait.time;
}

static void post_wait(summing *self, unsigned worker, int64_t rank, call_wait wait) {
    *(call_wait *)shuffle_add(self->overlapping, worker, 0, (uint32_t)rank) = wait;
    if (!self->has_overlaps) self->has_overlaps = true;
}

static void add_message(void *context, const tg_record *base, unsigned worker) {
    summing *self = context;
    const mpi_summary *result = self->result;
    const message_row *row = (const message_row *)base;
    uint32_t cell = (uint32_t)row->source / result->ranks_per_block * result->blocks +
                    (uint32_t)row->dest / result->ranks_per_block;
    uint64_t *sums = sums_of(self, worker);
    sums[self->bytes + cell] += row->size;
    sums[self->messages + cell]++;
    call_wait wait = {row->blocked, row->wait, (uint32_t)row->source, row->send_kind};
    if (!wait.time) return;
    if (self->has_overlaps)
        post_wait(self, worker, row->dest, wait);
    else
        add_wait(self, worker, wait);
}

static void add_collective(void *self, const tg_record *base, unsigned worker) {
    const collective_row *row = (const collective_row *)base;
    call_wait wait = {row->blocked, row->wait, (uint32_t)row->waited_for, row->kind};
    if (!wait.time) return;
    if (row->blocked != row->start)
        post_wait(self, worker, row->rank, wait);
    else
        add_wait(self, worker, wait);
}

static int compare_waits(const void *left, const void *right) {
    const call_wait *a = left, *b = right;
    if (a->since != b->since) return COMPARE(a->since, b->since);
    if (a->time != b->time) return COMPARE(b->time, a->time);
    return COMPARE(pair_key(a->for_rank, a->for_kind), pair_key(b->for_rank, b->for_kind));
}

static void add_longest_waits(void *context, const input_path *file, unsigned worker) {
    const summing *self = context;
    size_t count;
    call_wait *waits = shuffle_items_to(self->overlapping, (uint32_t)file->index, &count);
    qsort(waits, count, sizeof *waits, compare_waits);
    for (size_t i = 0; i < count; i++) {
        if (!i || waits[i].since != waits[i - 1].since) add_wait(self, worker, waits[i]);
    }
    release(waits);
}

static bool add_rows(summing *self) {
    mpi_run *run = self->run;
    matching_outcome first, second;
    if (!match_run(run, true, FILES_IN_ANY_ORDER, add_collective, self, &first)) return false;
    self->has_overlaps = holds_in_any_state(self->has_overlaps);
    if (!match_run(run, false, FILES_IN_ANY_ORDER, add_message, self, &second)) return false;
    self->result->has_omissions = first.omissions || second.omissions;
    self->result->has_wrong_clocks = first.has_wrong_clocks || second.has_wrong_clocks;
    shuffle_exchange(self->overlapping);
    run_pass(&run->paths, &run->reading, &(pass){self, PARTITION_FILES, .read = add_longest_waits});
    return true;
}

static void take_out_sums(void *context, tg_buffer *out) {
    summing *self = context;
    pack(out, *self->sums, self->count * sizeof(uint64_t));
    memset(*self->sums, 0, self->count * sizeof(uint64_t));
}

static void merge_sums(void *context, tg_string later) {
    summing *self = context;
    for (size_t i = 0; i < self->count; i++) self->sums[0][i] += unpack_word(&later);
}

/* Into the first thread's, on all processes. */
static void add_up(summing *self) {
    self->result->bytes = sums_of(self, 0) + self->bytes;
    self->result->messages = sums_of(self, 0) + self->messages;
    for (unsigned i = 1; i < self->run->reading.threads; i++) {
        if (self->sums[i])
            merge_sums(self, (tg_string){(char *)self->sums[i], self->count * sizeof(uint64_t)});
        release(self->sums[i]);
    }
    merge_states(
        &(pass){self, .pack = take_out_sums, .merge = merge_sums, .feeds_later_passes = true});
}

static void enter_culprit(culprit *list, culprit added) {
    size_t place = MOST_CULPRITS;
    for (; place && list[place - 1].nanoseconds < added.nanoseconds; place--)
        list[place] = list[place - 1];
    list[place] = added;
    list[MOST_CULPRITS] = (culprit){0};
}

static double ratio(double part, double whole) {
    return whole > 0 ? part / whole : 1;
}

static void work_out_figures(const summing *self) {
    const mpi_run *run = self->run;
    mpi_summary *result = self->result;
    const uint64_t *sums = *self->sums;
    double total = 0, longest = 0, useful = 0, most_useful = 0, waiting = 0;
    for (uint32_t rank = 0; rank < run->size; rank++) {
        const rank_facts *facts = &run->ranks[rank].facts;
        double span = MAX(facts->end - facts->begin, 0), own = MAX(span - facts->time_in_mpi, 0);
        total += span;
        longest = MAX(longest, span);
        useful += own;
        most_useful = MAX(most_useful, own);
        waiting += (double)sums[rank] / 1000;
        enter_culprit(result->late_ranks, (culprit){rank, .nanoseconds = (int64_t)sums[rank]});
    }
    for (size_t kind = 0; kind < run->call_names.count; kind++)
        enter_culprit(result->late_calls, (culprit){0, run->call_names.items[kind],
                                                    (int64_t)sums[self->by_call + kind]});
    result->computing = ratio(useful, total);
    result->waiting = MIN(ratio(waiting, total), 1 - result->computing);
    result->transfer = 1 - result->computing - result->waiting;
    result->load_balance = ratio(useful / run->size, most_useful);
    result->communication_efficiency = ratio(most_useful, longest);
}

mpi_summary *summarise_mpi_run(const path_list *files, const read_settings *reading) {
    mpi_run *run = reread_mpi_run(files, reading);
    if (!run) return NULL;
    mpi_summary *result = allocate(1, sizeof *result);
    result->ranks = run->size;
    result->ranks_per_block = (run->size - 1) / MOST_MATRIX_BLOCKS + 1;
    result->blocks = (run->size - 1) / result->ranks_per_block + 1;
    size_t cells = (size_t)result->blocks * result->blocks;
    summing self = {run, result, shuffle_new(&run->paths, sizeof(call_wait), reading->threads),
                    .sums = allocate(reading->threads, sizeof *self.sums), .by_call = run->size};
    self.bytes = self.by_call + run->call_names.count;
    self.messages = self.bytes + cells;
    self.count = self.messages + cells;
    bool is_whole = add_rows(&self);
    if (is_whole) {
        add_up(&self);
        work_out_figures(&self);
    }
    shuffle_delete(self.overlapping);
    drop_calls(run);
    return is_whole ? result : NULL;
}

/* ---- As text ---- */

static const char *describe_culprits(const char *heading, const culprit *list) {
    tg_buffer text = new_buffer();
    for (const culprit *each = list; each->nanoseconds; each++) {
        tg_buffer_append_text(&text, each == list ? heading : ", ");
        if (each->call)
            tg_append_visible(&text, each->call, strlen(each->call));
        else
            tg_buffer_printf(&text, "rank %" PRIu32, each->rank);
        tg_buffer_append_text(&text, " (");
        append_time(&text, (double)each->nanoseconds / 1e9);
        tg_buffer_printf(&text, ")");
    }
    return text.data;
}

text_list describe_mpi_run(const mpi_summary *self) {
    ARRAY(const char *) lines = {0};
    ARRAY_PUSH(lines,
               format_text("MPI: %.1f%% computing, %.1f%% waiting for other ranks, %.1f%% transfer",
                           100 * self->computing, 100 * self->waiting, 100 * self->transfer));
    ARRAY_PUSH(lines, format_text("load balance: %.1f%%, communication efficiency: %.1f%%",
                                  100 * self->load_balance, 100 * self->communication_efficiency));
    if (self->late_ranks->nanoseconds) {
        ARRAY_PUSH(lines, describe_culprits("ranks that others waited for: ", self->late_ranks));
        ARRAY_PUSH(lines, describe_culprits("calls that others waited for: ", self->late_calls));
    }
    if (self->has_wrong_clocks)
        ARRAY_PUSH(lines, "the ranks' clocks disagree, so these waits may be wrong");
    if (self->has_omissions)
        ARRAY_PUSH(lines, "some calls cannot be paired, so their waits count as transfer");
    return (text_list){lines.items, lines.count};
}
