#include "threads.h"

#include "caliper.h"
#include "tools/lib/job/varint.h"
#include "tools/lib/table/times.h"

#include <inttypes.h>

enum { MOST_IN_MEMORY = 1 << 20, LONGEST_MOMENT = 4 * LONGEST_VARINT };

/* Neighbouring snapshots, each of which begins where the one before ends. */
typedef struct cali_run {
    cali_ids ids;
    int64_t start, end;
    uint64_t first, last; /* where its bytes begin and end */
} cali_run;

typedef struct thread {
    cali_ids ids;
    track *track;
    cali_moment latest;
    span *top;
} thread;

typedef struct replay {
    nester *maker;
    ARRAY(thread) threads;
    tg_id_map by_ids, by_end; /* the index, plus 1, of the thread that was last to have them */
    tg_id_map counts;         /* of the threads, by ids */
    ARRAY(const span_name *) opened;
} replay;

/* ---- Holding ---- */

static bool are_same(cali_ids a, cali_ids b) {
    return a.rank == b.rank && a.thread == b.thread;
}

/* A thread gets its ids only as MPI and OpenMP start. */
static bool may_become(cali_ids earlier, cali_ids later) {
    return (!earlier.rank || earlier.rank == later.rank) &&
           (!earlier.thread || earlier.thread == later.thread);
}

/* As differences from the moment before it in its run, which mostly fit in a byte or two. */
static size_t print_moment(char *out, const cali_moment *own, const cali_moment *before) {
    uint64_t path = own->regions ? own->regions->index + 1 : 0;
    size_t size = print_varint(out, (uint64_t)(own->time - before->time));
    size += print_varint(out + size, own->offset - before->offset);
    size += print_varint(out + size, own->line - before->line);
    return size +
           print_varint(out + size, 4 * path + 2 * (uint64_t)own->is_chosen + own->ends_region);
}

static void take_moment(const char **at, const call_tree *tree, cali_moment *own) {
    own->time += (int64_t)take_varint(at);
    own->offset += take_varint(at);
    own->line += take_varint(at);
    uint64_t rest = take_varint(at);
    own->regions = rest / 4 ? tree->paths.items[rest / 4 - 1] : NULL;
    own->is_chosen = rest & 2;
    own->ends_region = rest & 1;
}

void cali_threads_add(cali_threads *self, const cali_snapshot *snapshot) {
    const cali_ids *ids = &snapshot->ids;
    int64_t duration = snapshot->duration;
    bool has_run = self->runs.count;
    cali_run *run = has_run ? &self->runs.items[self->runs.count - 1] : NULL;
    cali_moment added = snapshot->moment;
    if (added.time < 0) {
        int64_t *clock = KEYED_ITEM(self->clocks, cali_key_of(*ids),
                                    has_run && may_become(run->ids, *ids) ? run->end : 0);
        added.time = *clock = MIN(*clock + duration, LATEST_NANOSECOND / 2);
    }
    int64_t start = added.time - MAX(duration, 0);
    if (!has_run) self->moments.latest = new_buffer();
    if (!has_run || !are_same(run->ids, *ids) || added.time < run->end ||
        (duration >= 0 && llabs(start - run->end) > self->slack)) {
        ARRAY_PUSH(self->runs, (cali_run){*ids, start, .first = tape_size(&self->moments)});
        run = ARRAY_END(self->runs) - 1;
        self->previous = (cali_moment){0};
    }
    tape_spill(&self->moments, MOST_IN_MEMORY);
    char *room = tg_buffer_room(&self->moments.latest, LONGEST_MOMENT);
    self->moments.latest.size += print_moment(room, &added, &self->previous);
    self->previous = added;
    run->end = added.time;
    run->last = tape_size(&self->moments);
}

/* ---- Threads ---- */

void cali_name_track(nester *maker, track *named, cali_ids ids, unsigned number) {
    tg_buffer name = new_buffer();
    if (ids.rank) tg_buffer_printf(&name, "rank %" PRIu64, ids.rank - 1);
    if (ids.thread)
        tg_buffer_printf(&name, "%sthread %" PRIu64, ids.rank ? ": " : "", ids.thread - 1);
    if (!name.size) tg_buffer_append_text(&name, maker->rows->name);
    if (number > 1) tg_buffer_printf(&name, " (%u)", number);
    tracks_name(&maker->tracks, named, bytes_in(&name), ids.rank || ids.thread);
    tg_buffer_free(&name);
}

static uint64_t end_key(const replay *self, cali_ids ids, int64_t time) {
    return tg_id_mix(cali_key_of(ids), self->by_end.seed) + (uint64_t)time;
}

/* Best is one that ends just where the run starts, and then one that has the run's ids already. */
static thread *thread_before(replay *self, const cali_run *run, int64_t slack) {
    for (unsigned choice = 0; choice < 8; choice++) {
        cali_ids ids = {choice & 2 ? 0 : run->ids.rank, choice & 1 ? 0 : run->ids.thread};
        uint64_t place = choice < 4 ? tg_id_map_get(&self->by_end, end_key(self, ids, run->start))
                                    : tg_id_map_get(&self->by_ids, cali_key_of(ids));
        thread *found = place ? &self->threads.items[place - 1] : NULL;
        if (found && are_same(found->ids, ids) && found->latest.time <= run->start + slack &&
            (found->top || are_same(ids, run->ids)))
            return found;
    }
    return NULL;
}

static thread *thread_of(replay *self, const cali_run *run, int64_t slack) {
    thread *own = thread_before(self, run, slack);
    if (own && are_same(own->ids, run->ids)) return own;
    if (!own) {
        track *added = tracks_find(&self->maker->tracks, self->threads.count);
        ARRAY_PUSH(self->threads, (thread){.track = added, {.time = run->start}});
        own = ARRAY_END(self->threads) - 1;
        track_note_time(added, run->start);
    }
    own->ids = run->ids;
    cali_name_track(self->maker, own->track, own->ids,
                    (unsigned)++*id_map_put(&self->counts, cali_key_of(own->ids)));
    return own;
}

/* Regions end at the snapshot before, and begin at `since`. Those differ only after a gap. */
static void go_to(replay *self, thread *own, const cali_moment *next, int64_t since) {
    const call_path *from = own->latest.regions, *to = next->regions;
    int64_t now = own->latest.time;
    while (from != to) {
        if (from && (!to || from->depth >= to->depth)) {
            span *closed = own->top;
            own->top = closed->outer;
            span_end(self->maker, closed, now);
            from = from->parent;
        } else {
            ARRAY_PUSH(self->opened, to->name);
            to = to->parent;
        }
    }
    while (self->opened.count) {
        own->top = span_new(self->maker, own->track);
        own->top->head = (span_head){MAX(now, since),
                                     INT64_MAX,
                                     next->offset,
                                     next->line,
                                     self->opened.items[--self->opened.count],
                                     caliper_kind_Ctx,
                                     .is_chosen = next->is_chosen};
        span_begin(self->maker, own->top);
    }
    own->latest = *next;
    own->latest.time = MAX(now, next->time);
    track_note_time(own->track, own->latest.time);
}

static void replay_run(replay *self, const cali_threads *held, const cali_run *run) {
    thread *own = thread_of(self, run, held->slack);
    cali_moment moment = {0};
    tape_part part = {run->first, .end = run->last};
    while (tape_read(&held->moments, &part, LONGEST_MOMENT)) {
        take_moment(&part.at, &self->maker->tree, &moment);
        go_to(self, own, &moment, run->start);
    }
    uint64_t place = (uint64_t)(own - self->threads.items) + 1;
    *id_map_put(&self->by_ids, cali_key_of(own->ids)) = place;
    *id_map_put(&self->by_end, end_key(self, own->ids, own->latest.time)) = place;
}

static int by_start(const void *left, const void *right) {
    const cali_run *a = left, *b = right;
    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->first, b->first);
}

uint64_t cali_threads_nest(cali_threads *self, nester *maker) {
    replay all = {maker, .by_ids = new_id_map(), new_id_map()};
    uint64_t unfinished = 0;
    ARRAY_SORT(self->runs, by_start);
    ARRAY_EACH(const cali_run, run, self->runs) replay_run(&all, self, run);
    ARRAY_EACH(thread, each, all.threads) {
        span *open = each->top && each->latest.ends_region ? each->top->outer : each->top;
        for (; open; open = open->outer, unfinished++) open->head.is_unfinished = true;
        go_to(&all, each, &(cali_moment){0}, 0);
    }
    release(all.threads.items);
    release(all.opened.items);
    tg_id_map_free(&all.by_ids);
    tg_id_map_free(&all.by_end);
    tg_id_map_free(&all.counts);
    release(self->runs.items);
    tape_free(&self->moments);
    KEYED_FREE(self->clocks);
    return unfinished;
}
