#include "held.h"

#include "sweep.h"
#include "tools/lib/job/packing.h"
#include "tools/lib/job/tasks.h"

enum { READ_SIZE = 32 << 10, WRITE_SIZE = 256 << 10, SHORTEST_RUN = 4096, FEW_SPANS = 8 };

typedef struct held_span {
    span_head head;
    /* In memory, where they begin, plus 1; or 0. In the spool they follow, and this is their size.
     */
    uint64_t bytes;
} held_span;

typedef struct held_track {
    ARRAY(held_span) spans;
} held_track;

/* Spans of one track, in memory or else in the spool. */
typedef struct sorted_run {
    span_head next;
    int64_t last; /* of their ends */
    size_t track;
    tg_string left; /* of what is in memory */
    uint64_t offset, end;
    tg_buffer block; /* that was last read from the spool */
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

/* Adds runs in memory, which end where no span is open. */
static void make_runs(held_spans *self) {
    held_span *room = allocate_raw((self->count / 2 + 1) * sizeof *room);
    for (size_t i = 0; i < self->tracks.count; i++) {
        held_span *each = self->tracks.items[i].spans.items,
                  *end = ARRAY_END(self->tracks.items[i].spans);
        sort_spans(each, self->tracks.items[i].spans.count, room);
        while (each != end) {
            const held_span *first = each;
            int64_t last = INT64_MIN;
            for (; each < end && (each - first < SHORTEST_RUN || each->head.start <= last); each++)
                last = MAX(last, each->head.end);
            ARRAY_PUSH(self->runs, (sorted_run){first->head, last, i,
                                                .left = {(const char *)first,
                                                         (size_t)(each - first) * sizeof *each}});
        }
    }
    release(room);
}

/* ---- Holding ---- */

static tg_string bytes_of(const held_spans *self, const held_span *held) {
    tg_string from = {self->bytes.data, self->bytes.size};
    if (!held->bytes) return (tg_string){0};
    unpack(&from, held->bytes - 1);
    return unpack_bytes(&from);
}

static void spill_run(held_spans *self, sorted_run *run, tg_buffer *out) {
    run->offset = self->spilled.size + out->size;
    while (run->left.size) {
        const held_span *each = unpack(&run->left, sizeof *each);
        tg_string bytes = bytes_of(self, each);
        *(held_span *)(void *)tg_buffer_room(out, sizeof *each) =
            (held_span){each->head, bytes.size};
        out->size += sizeof *each;
        if (bytes.size) tg_buffer_append(out, bytes.data, bytes.size);
        if (out->size < WRITE_SIZE) continue;
        spool_append(&self->spilled, out->data, out->size);
        out->size = 0;
    }
    run->end = self->spilled.size + out->size;
}

/* A track keeps its room if it has made good use of it, since new pages are slow to get. */
static void spill(held_spans *self) {
    size_t first = self->runs.count;
    tg_buffer out = new_buffer();
    make_runs(self);
    for (size_t i = first; i < self->runs.count; i++) spill_run(self, &self->runs.items[i], &out);
    spool_append(&self->spilled, out.data, out.size);
    tg_buffer_free(&out);
    ARRAY_EACH(held_track, each, self->tracks) {
        if (each->spans.count <= each->spans.capacity / 2) {
            release(each->spans.items);
            *each = (held_track){0};
        }
        each->spans.count = 0;
    }
    self->count = self->bytes.size = 0;
}

void held_add(held_spans *self, nester *maker, span *whole) {
    if (!self->tracks.count) self->bytes = new_buffer();
    while (self->tracks.count <= whole->track->index) ARRAY_PUSH(self->tracks, (held_track){0});
    size_t bytes = 0;
    if (whole->carried.size || whole->waits.size) {
        bytes = self->bytes.size + 1;
        pack_word(&self->bytes, sizeof(uint64_t) + whole->carried.size + whole->waits.size);
        pack_bytes(&self->bytes, whole->carried.data, whole->carried.size);
        pack(&self->bytes, whole->waits.data, whole->waits.size);
    }
    ARRAY_PUSH(self->tracks.items[whole->track->index].spans, (held_span){whole->head, bytes});
    span_delete(maker, whole);
    if (++self->count * sizeof(held_span) + self->bytes.size >= MOST_HELD_BYTES) spill(self);
}

/* ---- Merging ---- */

static void read_block(const held_spans *self, sorted_run *run, size_t least) {
    run->offset -= run->left.size;
    size_t size = MIN(run->end - run->offset, MAX(least, READ_SIZE));
    if (!run->block.data) run->block = new_buffer();
    spool_read(&self->spilled, run->offset, tg_buffer_reserve(&run->block, size), size);
    run->left = (tg_string){run->block.data, size};
    run->offset += size;
}

/* Sweeps its spans up to the rival, which may be NULL. Returns whether some are left. */
static bool drain_run(const held_spans *self, sorted_run *run, const span_head *rival,
                      sweep *over) {
    while (run->left.size || run->offset < run->end) {
        const held_span *next = (const void *)run->left.data;
        size_t size = sizeof *next + (run->end && run->left.size >= sizeof *next ? next->bytes : 0);
        if (run->left.size < size) {
            read_block(self, run, size);
        } else if (rival && begins_before(rival, &next->head)) {
            run->next = next->head;
            return true;
        } else {
            unpack(&run->left, size);
            sweep_add(over, &next->head,
                      run->end ? (tg_string){(const char *)(next + 1), next->bytes}
                               : bytes_of(self, next));
        }
    }
    tg_buffer_free(&run->block);
    return false;
}

/* The runs stay sorted by their next spans. */
static void merge_runs(const held_spans *self, sorted_run *first, sorted_run *end, sweep *over) {
    while (first < end) {
        if (!drain_run(self, first, first + 1 < end ? &first[1].next : NULL, over)) {
            first++;
            continue;
        }
        sorted_run moved = *first, *at = first;
        for (; at + 1 < end && begins_before(&at[1].next, &moved.next); at++) *at = at[1];
        *at = moved;
    }
}

/* ---- Pieces of tracks: runs that overlap no others ---- */

typedef struct piece_list {
    const held_spans *held;
    nester *maker;
    ARRAY(sorted_run *) starts; /* and then the end of the last */
} piece_list;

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
    merge_runs(self->held, first, self->starts.items[index + 1], &over);
    sweep_end(&over);
}

static void nest_pieces(const held_spans *self, nester *maker) {
    piece_list all = {self, .maker = maker};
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
    bool is_large = self->spilled.size || self->count > SHORTEST_RUN;
    unsigned workers = is_large ? nester_share(maker) : 1;
    if (workers > 1) run_tasks(count, workers, nest_piece, &all);
    for (size_t i = 0; workers == 1 && i < count; i++) nest_piece(&all, i, 0);
    release(all.starts.items);
}

void held_nest(held_spans *self, nester *maker) {
    make_runs(self);
    ARRAY_SORT(self->runs, by_track_and_start);
    nest_pieces(self, maker);
    ARRAY_EACH(held_track, each, self->tracks) release(each->spans.items);
    release(self->tracks.items);
    release(self->runs.items);
    release(self->spilled.fd);
    tg_buffer_free(&self->bytes);
}
