#include "held.h"

#include "tools/lib/job/packing.h"

enum { BLOCK_SIZE = 16 << 10 };

typedef struct held_span {
    span_head head;
    uint64_t bytes; /* where they begin, plus 1; or 0 */
} held_span;

/* A part of the spool, read a block at a time. */
typedef struct sorted_run {
    uint64_t offset, end;
    tg_buffer block;
    tg_string left;
} sorted_run;

typedef struct held_track {
    ARRAY(held_span) spans;
    ARRAY(sorted_run) runs;
} held_track;

/* ---- Sorting ---- */

/* A span comes before those within it. One of no length lies outside those that it touches. */
TG_INLINE bool begins_before(const span_head *a, const span_head *b) {
    if (a->start != b->start) return a->start < b->start;
    if (a->end == b->end) return a->offset < b->offset;
    return a->end == a->start || (a->end > b->end && b->end != b->start);
}

/* A merge sort, which takes linear time where the spans are nearly in order. */
static void sort_spans(held_span *all, size_t count, held_span *room) {
    if (count < 2) return;
    held_span *right = all + count / 2, *end = all + count;
    sort_spans(all, count / 2, room);
    sort_spans(right, count - count / 2, room);
    held_span *out = right;
    while (out > all && begins_before(&right->head, &out[-1].head)) out--;
    held_span *left = room, *left_end = mempcpy(room, out, (size_t)(right - out) * sizeof *all);
    while (left < left_end)
        *out++ = right < end && begins_before(&right->head, &left->head) ? *right++ : *left++;
}

static void sort_track(held_track *self) {
    held_span *room = allocate_raw((self->spans.count / 2 + 1) * sizeof *room);
    sort_spans(self->spans.items, self->spans.count, room);
    release(room);
}

/* ---- Holding ---- */

static tg_string bytes_of(const held_spans *self, const held_span *held) {
    tg_string from = {self->bytes.data, self->bytes.size};
    if (!held->bytes) return (tg_string){0};
    unpack(&from, held->bytes - 1);
    return unpack_bytes(&from);
}

static void spill_track(held_spans *self, held_track *own, tg_buffer *block) {
    sorted_run added = {.offset = self->runs.size};
    sort_track(own);
    ARRAY_EACH(const held_span, each, own->spans) {
        tg_string bytes = bytes_of(self, each);
        PACK(block, each->head);
        pack_bytes(block, bytes.data, bytes.size);
        if (block->size < BLOCK_SIZE && each + 1 < ARRAY_END(own->spans)) continue;
        spool_append_block(&self->runs, bytes_in(block));
        block->size = 0;
    }
    added.end = self->runs.size;
    ARRAY_PUSH(own->runs, added);
    release(own->spans.items);
    memset(&own->spans, 0, sizeof own->spans);
}

static void spill(held_spans *self) {
    tg_buffer block = new_buffer();
    ARRAY_EACH(held_track, each, self->tracks) {
        if (each->spans.count) spill_track(self, each, &block);
    }
    tg_buffer_free(&block);
    self->count = self->bytes.size = 0;
}

void held_add(held_spans *self, nester *maker, span *whole) {
    if (!self->tracks.count) self->bytes = new_buffer();
    while (self->tracks.count <= whole->track->index) ARRAY_PUSH(self->tracks, (held_track){0});
    held_span added = {.head = whole->head};
    if (whole->carried.size || whole->waits.size) {
        added.bytes = self->bytes.size + 1;
        pack_word(&self->bytes, sizeof(uint64_t) + whole->carried.size + whole->waits.size);
        pack_bytes(&self->bytes, whole->carried.data, whole->carried.size);
        pack(&self->bytes, whole->waits.data, whole->waits.size);
    }
    ARRAY_PUSH(self->tracks.items[whole->track->index].spans, added);
    span_delete(maker, whole);
    if (++self->count * sizeof added + self->bytes.size >= MOST_HELD_BYTES) spill(self);
}

/* ---- The sweep over one track ---- */

/* What is due at a time. Of several at one time, these come in this order, and inner spans first.
 */
typedef struct due_step {
    int64_t time;
    enum { RESUME, END, WAIT } kind;
    uint64_t number;
    span *span;
    int64_t until; /* of a wait */
} due_step;

typedef struct sweep {
    nester *maker;
    track *track;
    ARRAY(due_step) due; /* a heap */
    uint64_t count;
} sweep;

TG_INLINE bool is_due_before(const due_step *a, const due_step *b) {
    if (a->time != b->time) return a->time < b->time;
    return a->kind != b->kind ? a->kind < b->kind : a->number > b->number;
}

static void add_step(sweep *self, due_step added) {
    size_t at = self->due.count;
    ARRAY_PUSH(self->due, added);
    due_step *heap = self->due.items;
    for (; at && is_due_before(&added, &heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = added;
}

static due_step take_step(sweep *self) {
    size_t at = 0, count = --self->due.count;
    due_step *heap = self->due.items, first = *heap;
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && is_due_before(&heap[child + 1], &heap[child]);
        if (!is_due_before(&heap[child], &heap[count])) break;
        heap[at] = heap[child];
    }
    heap[at] = heap[count];
    return first;
}

static void advance(sweep *self, int64_t time) {
    while (self->due.count && self->due.items->time <= time) {
        due_step step = take_step(self);
        if (step.kind == END) {
            span_end(self->maker, step.span, step.time);
        } else if (step.kind == RESUME) {
            span_resume(step.span);
        } else {
            span_wait(self->maker, step.span, step.time, step.until);
            add_step(self, (due_step){step.until, RESUME, step.number, .span = step.span});
        }
    }
}

static void begin_span(sweep *self, const span_head *head, tg_string bytes) {
    advance(self, head->start);
    span *opened = span_new(self->maker, self->track);
    opened->head = *head;
    tg_string carried = bytes.size ? unpack_bytes(&bytes) : bytes;
    if (carried.size) tg_buffer_append(&opened->carried, carried.data, carried.size);
    span_begin(self->maker, opened);
    add_step(self, (due_step){head->end, END, ++self->count, .span = opened});
    while (bytes.size) {
        int64_t wait[2];
        UNPACK(&bytes, wait);
        due_step step = {MAX(wait[0], head->start), WAIT, self->count, opened,
                         MIN(wait[1], head->end)};
        if (step.time < step.until) add_step(self, step);
    }
}

/* NULL at its end. */
static const span_head *next_in(const held_spans *self, sorted_run *run) {
    if (!run->left.size && run->offset < run->end) {
        if (!run->block.data) run->block = new_buffer();
        spool_read_block(&self->runs, &run->offset, &run->block);
        run->left = bytes_in(&run->block);
    }
    return run->left.size ? (const void *)run->left.data : NULL;
}

/* Takes spans from the earliest run until another has an earlier one, so that runs which follow
 * each other are not compared for each span. */
static void merge_runs(const held_spans *self, held_track *own, sweep *over) {
    for (;;) {
        sorted_run *first = NULL;
        const span_head *head = NULL, *rival = NULL;
        ARRAY_EACH(sorted_run, each, own->runs) {
            const span_head *next = next_in(self, each);
            if (next && (!head || begins_before(next, head))) {
                rival = head;
                head = next;
                first = each;
            } else if (next && (!rival || begins_before(next, rival))) {
                rival = next;
            }
        }
        if (!first) return;
        for (; head && !(rival && begins_before(rival, head)); head = next_in(self, first)) {
            unpack(&first->left, sizeof *head);
            begin_span(over, head, unpack_bytes(&first->left));
        }
    }
}

void held_nest(held_spans *self, nester *maker) {
    if (self->runs.size) spill(self);
    sweep over = {.maker = maker};
    ARRAY_EACH(held_track, own, self->tracks) {
        over.track = maker->tracks.all.items[own - self->tracks.items];
        sort_track(own);
        ARRAY_EACH(const held_span, each, own->spans)
            begin_span(&over, &each->head, bytes_of(self, each));
        merge_runs(self, own, &over);
        advance(&over, INT64_MAX);
        ARRAY_EACH(sorted_run, each, own->runs) tg_buffer_free(&each->block);
        release(own->runs.items);
        release(own->spans.items);
    }
    release(over.due.items);
    release(self->tracks.items);
    release(self->runs.fd);
    tg_buffer_free(&self->bytes);
}
