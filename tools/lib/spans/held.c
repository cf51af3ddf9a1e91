#include "held.h"

#include "sweep.h"
#include "tools/lib/job/tasks.h"
#include "tools/lib/job/varint.h"

enum {
    MOST_HELD_BYTES = 16 << 20,
    WRITE_SIZE = 256 << 10,
    LONGEST_SLICE = 1 << 16,
    SMALLEST_TASK = 1 << 14,
    SHORTEST_RUN = 1 << 12,
    FEW_SPANS = 8,
    WORTH_THREADS = 64 << 10
};

typedef struct held_span {
    span_head head;
    uint64_t bytes; /* where they begin, plus 1; or 0 */
} held_span;

typedef struct held_track {
    ARRAY(held_span) spans;
} held_track;

/* Spans of one track. The tape has the bytes of the next, if it has any, and then the rest. */
typedef struct sorted_run {
    span_head next;
    bool has_bytes;
    int64_t last; /* of their ends */
    size_t track;
    tape_part rest;
} sorted_run;

/* ---- Sorting ---- */

/* A span comes before those within it. One of no length lies outside those that it touches. */
TG_INLINE bool begins_before(const span_head *a, const span_head *b) {
    if (a->start != b->start) return a->start < b->start;
    if (a->end == b->end) return a->offset < b->offset;
    return a->end == a->start || (a->end > b->end && b->end != b->start);
}

/* A merge sort, which takes linear time where the spans are nearly in order. */
static void sort_spans(held_span *all, size_t count, held_span *room) {
    if (count <= FEW_SPANS) {
        for (size_t i = 1; i < count; i++) {
            held_span *each = all + i, *at;
            if (!begins_before(&each->head, &each[-1].head)) continue;
            held_span moved = *each;
            for (at = each; at > all && begins_before(&moved.head, &at[-1].head); at--)
                *at = at[-1];
            *at = moved;
        }
        return;
    }
    held_span *right = all + count / 2, *end = all + count;
    sort_spans(all, count / 2, room);
    sort_spans(right, count - count / 2, room);
    held_span *out = right;
    while (out > all && begins_before(&right->head, &out[-1].head)) out--;
    held_span *left = room, *left_end = mempcpy(room, out, (size_t)(right - out) * sizeof *all);
    while (left < left_end)
        *out++ = right < end && begins_before(&right->head, &left->head) ? *right++ : *left++;
}

/* ---- Spans as bytes. A head is told by how it differs from the one before. ---- */

enum { LONGEST_HEAD = 6 * LONGEST_VARINT, LONGEST_SIZES = 2 * LONGEST_VARINT };

TG_INLINE size_t print_step(char *out, uint64_t from, uint64_t to) {
    return print_varint(out, to < from ? 2 * (from - to) - 1 : 2 * (to - from));
}

TG_INLINE uint64_t take_step(const char **at) {
    uint64_t step = take_varint(at);
    return step / 2 ^ -(step % 2);
}

static void put_head(tg_buffer *out, const held_span *held, const span_head *before) {
    const span_head *own = &held->head;
    char *start = tg_buffer_room(out, LONGEST_HEAD), *at = start;
    at += print_varint(at, (uint64_t)own->start - (uint64_t)before->start);
    at += print_varint(at, (uint64_t)own->end - (uint64_t)own->start);
    at += print_step(at, before->offset, own->offset);
    at += print_step(at, before->line, own->line);
    at += print_varint(at, 2 * (uint64_t)own->name->index + !!held->bytes);
    at += print_varint(at, 4 * own->record_kind + 2U * own->is_chosen + own->is_unfinished);
    out->size += (size_t)(at - start);
}

TG_INLINE void take_head(sorted_run *run, const call_tree *tree) {
    span_head *own = &run->next;
    const char *at = run->rest.at;
    own->start = (int64_t)((uint64_t)own->start + take_varint(&at));
    own->end = (int64_t)((uint64_t)own->start + take_varint(&at));
    own->offset += take_step(&at);
    own->line += take_step(&at);
    uint64_t name = take_varint(&at), kind = take_varint(&at);
    own->name = tree->names.items[name / 2];
    run->has_bytes = name & 1;
    own->record_kind = (uint32_t)(kind / 4);
    own->is_chosen = kind & 2;
    own->is_unfinished = kind & 1;
    run->rest.at = at;
}

/* Their two sizes, and then what the span carries and its waits. */
static void put_bytes(tg_buffer *out, const span *whole) {
    char *room = tg_buffer_room(out, LONGEST_SIZES);
    size_t size = print_varint(room, whole->carried.size);
    out->size += size + print_varint(room + size, whole->waits.size);
    tg_buffer_append(out, whole->carried.data, whole->carried.size);
    tg_buffer_append(out, whole->waits.data, whole->waits.size);
}

static void copy_bytes(tg_buffer *out, const char *start) {
    const char *at = start;
    size_t size = take_varint(&at);
    size += take_varint(&at);
    tg_buffer_append(out, start, (size_t)(at - start) + size);
}

static void take_bytes(const tape *all, tape_part *part, tg_string *carried, tg_string *waits) {
    tape_read(all, part, LONGEST_SIZES);
    carried->size = take_varint(&part->at);
    waits->size = take_varint(&part->at);
    tape_read(all, part, carried->size + waits->size);
    carried->data = part->at;
    waits->data = part->at + carried->size;
    part->at = waits->data + waits->size;
}

/* ---- Holding ---- */

/* What one task sorts: of each of these tracks, up to LONGEST_SLICE spans from `first` on. */
typedef struct slice {
    held_spans *held;
    size_t track, end_track, first;
    size_t most_in_memory; /* of the tape */
} slice;

typedef ARRAY(sorted_run) run_list;

/* A run ends where no span is open. */
static void put_runs(const slice *self, size_t index, run_list *runs, tg_buffer *out) {
    const held_track *own = &self->held->tracks.items[index];
    size_t count = MIN(own->spans.count - self->first, LONGEST_SLICE);
    if (!count) return;
    held_span *each = own->spans.items + self->first, *end = each + count;
    held_span *room = allocate_raw((count / 2 + 1) * sizeof *room);
    sort_spans(each, count, room);
    release(room);
    while (each < end) {
        const held_span *first = each;
        sorted_run run = {first->head, first->bytes, INT64_MIN, index, {.offset = out->size}};
        for (; each < end && (each - first < SHORTEST_RUN || each->head.start <= run.last);
             each++) {
            run.last = MAX(run.last, each->head.end);
            if (each != first) put_head(out, each, &each[-1].head);
            if (each->bytes) copy_bytes(out, self->held->bytes.data + each->bytes - 1);
        }
        run.rest.end = out->size;
        ARRAY_PUSH(*runs, run);
    }
}

static void sort_slice(void *slices, size_t index, unsigned worker) {
    (void)worker;
    const slice *own = (slice *)slices + index;
    run_list runs = {0};
    tg_buffer out = new_buffer();
    for (size_t i = own->track; i < own->end_track; i++) put_runs(own, i, &runs, &out);

    task_begin_ordered();
    tape *all = &own->held->tape;
    ARRAY_EACH(sorted_run, each, runs) {
        each->rest.offset += tape_size(all);
        each->rest.end += tape_size(all);
        ARRAY_PUSH(own->held->runs, *each);
    }
    tg_buffer_append(&all->latest, out.data, out.size);
    tape_spill(all, own->most_in_memory);
    task_end_ordered();
    release(runs.items);
    tg_buffer_free(&out);
}

/* Short tracks share a task, since tasks wait for each other. */
static void make_runs(held_spans *self, unsigned threads, size_t most_in_memory) {
    ARRAY(slice) slices = {0};
    size_t taken = SMALLEST_TASK; /* all spans of the latest slice's tracks */
    for (size_t i = 0; i < self->tracks.count; i++) {
        size_t count = self->tracks.items[i].spans.count;
        for (size_t at = 0; at < count; at += LONGEST_SLICE, taken += count) {
            if (taken >= SMALLEST_TASK) {
                ARRAY_PUSH(slices, (slice){self, i, .first = at, most_in_memory});
                taken = 0;
            }
            ARRAY_END(slices)[-1].end_track = i + 1;
        }
    }
    run_tasks(slices.count, threads, sort_slice, slices.items);
    release(slices.items);
    ARRAY_EACH(held_track, own, self->tracks) {
        release(own->spans.items);
        *own = (held_track){0};
    }
    self->count = self->bytes.size = 0;
}

void held_add(held_spans *self, nester *maker, span *whole) {
    if (!self->tracks.count) self->bytes = self->tape.latest = new_buffer();
    while (self->tracks.count <= whole->track->index) ARRAY_PUSH(self->tracks, (held_track){0});
    size_t bytes = whole->carried.size || whole->waits.size ? self->bytes.size + 1 : 0;
    if (bytes) put_bytes(&self->bytes, whole);
    ARRAY_PUSH(self->tracks.items[whole->track->index].spans, (held_span){whole->head, bytes});
    span_delete(maker, whole);
    if (++self->count * sizeof(held_span) + self->bytes.size >= MOST_HELD_BYTES)
        make_runs(self, maker->threads, WRITE_SIZE);
}

/* ---- Merging ---- */

typedef struct piece_list {
    const tape *tape;
    nester *maker;
    ARRAY(sorted_run *) starts; /* and then the end of the last */
} piece_list;

/* Sweeps its spans up to the rival, which may be NULL. Returns whether some are left. */
static bool drain_run(const piece_list *self, sorted_run *run, const span_head *rival,
                      sweep *over) {
    do {
        tg_string carried = {0}, waits = {0};
        if (run->has_bytes) take_bytes(self->tape, &run->rest, &carried, &waits);
        sweep_add(over, &run->next, carried, waits);
        if (!tape_read(self->tape, &run->rest, LONGEST_HEAD)) return false;
        take_head(run, &self->maker->tree);
    } while (!rival || !begins_before(rival, &run->next));
    return true;
}

/* NULL if it has none. */
static sorted_run *earlier_child(sorted_run *heap, size_t count, size_t parent) {
    size_t child = 2 * parent + 1;
    if (child >= count) return NULL;
    return &heap[child +
                 (child + 1 < count && begins_before(&heap[child + 1].next, &heap[child].next))];
}

/* The runs are sorted by their next spans, and so are a heap. */
static void merge_runs(const piece_list *self, sorted_run *heap, size_t count, sweep *over) {
    while (count) {
        sorted_run *at = heap, *child = earlier_child(heap, count, 0);
        sorted_run moved =
            drain_run(self, heap, child ? &child->next : NULL, over) ? *heap : heap[--count];
        while ((child = earlier_child(heap, count, (size_t)(at - heap))) &&
               begins_before(&child->next, &moved.next)) {
            *at = *child;
            at = child;
        }
        *at = moved;
    }
}

static int by_track_and_start(const void *left, const void *right) {
    const sorted_run *a = left, *b = right;
    if (a->track != b->track) return COMPARE(a->track, b->track);
    return begins_before(&b->next, &a->next) - begins_before(&a->next, &b->next);
}

static void nest_piece(void *context, size_t index, unsigned worker) {
    const piece_list *self = context;
    sorted_run *first = self->starts.items[index];
    nester *maker = nester_of_worker(self->maker, worker);
    sweep over = {maker,
                  .track = nester_own_track(maker, self->maker->tracks.all.items[first->track])};
    merge_runs(self, first, (size_t)(self->starts.items[index + 1] - first), &over);
    sweep_end(&over);
}

/* A piece of a track is some runs that overlap no others. */
static void nest_pieces(const held_spans *self, nester *maker) {
    piece_list all = {&self->tape, .maker = maker};
    int64_t last = 0;
    ARRAY_EACH(sorted_run, run, self->runs) {
        if (!all.starts.count || run->track != run[-1].track || run->next.start > last) {
            ARRAY_PUSH(all.starts, run);
            last = run->last;
        }
        last = MAX(last, run->last);
    }
    size_t count = all.starts.count;
    ARRAY_PUSH(all.starts, ARRAY_END(self->runs));
    unsigned workers = tape_size(&self->tape) > WORTH_THREADS ? nester_share(maker) : 1;
    /* Rows that are written wait for earlier files, and so must stay in this file's task. */
    if (workers > 1) run_tasks(count, workers, nest_piece, &all);
    for (size_t i = 0; workers == 1 && i < count; i++) nest_piece(&all, i, 0);
    release(all.starts.items);
}

void held_nest(held_spans *self, nester *maker) {
    make_runs(self, maker->threads, SIZE_MAX);
    ARRAY_SORT(self->runs, by_track_and_start);
    nest_pieces(self, maker);
    release(self->tracks.items);
    release(self->runs.items);
    tape_free(&self->tape);
    tg_buffer_free(&self->bytes);
}
