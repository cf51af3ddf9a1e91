#include "arrows.h"

#include "match.h"
#include "tools/lib/formats/mpi/decode/read.h"
#include "tools/lib/run/shuffle.h"

typedef struct arrow_end {
    int64_t start; /* of the call */
    uint64_t id;
    uint16_t kind;
    bool is_head, is_taken;
    uint32_t alike; /* how many of the next ones have its start and its kind */
} arrow_end;

typedef struct drawn_run {
    mpi_run *run;
    shuffle *ends; /* to the ranks that they are on */
} drawn_run;

struct mpi_arrows {
    time_window window;
    uint64_t count;
    KEYED_ARRAY(drawn_run) runs; /* by the clock of their files */
    drawn_run at_hand;
    ARRAY(arrow_end) ends; /* of the file at hand, by time */
    tg_buffer tails, heads;
};

/* ---- Finding ---- */

static void add_end(const mpi_arrows *self, int64_t from, int64_t rank, arrow_end end) {
    *(arrow_end *)shuffle_add(self->at_hand.ends, 0, (uint32_t)from, (uint32_t)rank) = end;
}

static void add_arrow(void *context, const tg_record *base, unsigned worker) {
    (void)worker;
    mpi_arrows *self = context;
    const message_row *row = (const message_row *)base;
    if (!row->is_received || row->received <= row->sent || row->received > self->window.until ||
        MIN(row->sent, row->blocked) < self->window.from)
        return;
    uint64_t id = ++self->count;
    add_end(self, row->dest, row->source,
            (arrow_end){row->sent, id, row->send_kind, .is_head = false});
    add_end(self, row->dest, row->dest,
            (arrow_end){row->blocked, id, row->receive_kind, .is_head = true});
}

static void add_run(mpi_arrows *self, mpi_run *run, size_t clock) {
    /* Spans are not corrected for drift. */
    for (rank_trace *each = run->ranks; each < run->ranks + run->size; each++)
        each->facts.last_offset = each->facts.first_offset;
    self->at_hand = (drawn_run){run, shuffle_new(&run->paths, sizeof(arrow_end), 1)};
    if (!match_run(run, false, FILES_ONE_BY_ONE, add_arrow, self, &(matching_outcome){0})) return;
    shuffle_exchange(self->at_hand.ends);
    (void)KEYED_ITEM(self->runs, clock, self->at_hand);
}

mpi_arrows *find_arrows(const path_list *files, const read_settings *reading, time_window window) {
    mpi_arrows *self = allocate(1, sizeof *self);
    self->window = window;
    self->tails = self->heads = new_buffer();
    for (input_path *first = files->items, *end; first < ARRAY_END(*files); first = end) {
        for (end = first; end < ARRAY_END(*files) && end->clock == first->clock;) end++;
        mpi_run *run = reread_mpi_run(&(path_list){first, .count = (size_t)(end - first)}, reading);
        if (!run) continue;
        add_run(self, run, first->clock);
        drop_calls(run);
    }
    return self;
}

/* ---- Taking ---- */

static int compare_ends(const void *left, const void *right) {
    const arrow_end *a = left, *b = right;
    if (a->start != b->start) return COMPARE(a->start, b->start);
    if (a->kind != b->kind) return COMPARE(a->kind, b->kind);
    return a->id != b->id ? COMPARE(a->id, b->id) : COMPARE(a->is_head, b->is_head);
}

void arrows_begin_file(mpi_arrows *self, const input_path *file) {
    const drawn_run *known = KEYED_FIND(self->runs, file->clock);
    self->ends.count = 0;
    if (!known) return;
    self->at_hand = *known;
    uint32_t rank = rank_of_file(self->at_hand.run, file);
    if (rank == NO_INDEX) return;
    release(self->ends.items);
    self->ends.items = shuffle_items_to(self->at_hand.ends, rank, &self->ends.count);
    ARRAY_SORT(self->ends, compare_ends);
    for (size_t i = self->ends.count; i > 1; i--) {
        arrow_end *next = &self->ends.items[i - 1];
        if (next[-1].start == next->start && next[-1].kind == next->kind)
            next[-1].alike = next->alike + 1;
    }
}

/* A time that was logged as a float may have been rounded the other way. */
arrow_ids arrows_take(mpi_arrows *self, tg_string name, int64_t start) {
    self->tails.size = self->heads.size = 0;
    size_t low = 0;
    for (size_t high = self->ends.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (self->ends.items[middle].start < start - 1)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < self->ends.count && self->ends.items[low].start <= start + 1;
         low += self->ends.items[low].alike + 1) {
        arrow_end *first = &self->ends.items[low];
        if (first->is_taken ||
            !tg_string_is(name, self->at_hand.run->call_names.items[first->kind]))
            continue;
        first->is_taken = true;
        for (const arrow_end *each = first; each <= first + first->alike; each++)
            PACK(each->is_head ? &self->heads : &self->tails, each->id);
    }
    return (arrow_ids){bytes_in(&self->tails), bytes_in(&self->heads)};
}
