/* A rank's part in a collective is an entry, and the number of the call is its tag. */
#include "matcher.h"

/* ---- Parts ---- */

static void post_part(const matcher *self, const open_operation *part, bool has_ended) {
    entry *posted = shuffle_add(self->whole->entries, self->worker, self->walk.rank, part->owner);
    *posted = part->entry;
    if (!has_ended) return;
    posted->has_ended = true;
    posted->blocked = corrected_time(self, self->walk.call->start);
    posted->end = corrected_time(self, self->walk.call->end);
}

static uint64_t size_of_part(const walker *walk, const handle_use *use) {
    const mpi_call *call = walk->call;
    if (call->action == DO_BARRIER) return 0;
    if (call->action == DO_OTHER_COLLECTIVE || call->flags & CALL_VARIES) return UNKNOWN_SIZE;
    return use->rank == (uint32_t)call->peer
               ? walk->block->values.items[call->values + VALUE_ROOT_SIZE]
               : call->size;
}

static uint64_t begin_part(walker *walk, const handle_use *use, uint64_t number) {
    matcher *self = (matcher *)walk;
    open_operation *part = operation_of(self, walk->call);
    part->owner = use->comm->members[0];
    begin_entry(self, &part->entry, use->comm, (int32_t)(number & INT32_MAX),
                size_of_part(walk, use));
    if (walk->call->flags & CALL_WRITES_REQUEST) return 1;
    post_part(self, part, true);
    return 0;
}

static void complete_part(walker *walk, size_t slot) {
    const matcher *self = (matcher *)walk;
    post_part(self, &self->open.items[slot], true);
}

static void abandon_part(walker *walk, size_t slot) {
    matcher *self = (matcher *)walk;
    note_finding(self, UNFINISHED, walk->rank, walk->requests[slot].line);
    post_part(self, &self->open.items[slot], false);
}

const visitor posts_collectives = {.collective = begin_part, complete_part, abandon_part};

/* ---- Calls ---- */

/* Whether no member can leave before all have arrived. */
static bool needs_all(const entry *part) {
    call_action action = part->action;
    bool has_data = part->size && part->size != UNKNOWN_SIZE;
    return action == DO_BARRIER || (has_data && (action == DO_ALLREDUCE || action == DO_ALLGATHER ||
                                                 action == DO_ALLTOALL));
}

/* Of those that arrive together, the lowest rank counts as the last. */
static int compare_arrivals(const void *left, const void *right) {
    const entry *a = left, *b = right;
    return a->start != b->start ? COMPARE(a->start, b->start)
                                : COMPARE(b->key.source, a->key.source);
}

static const entry *last_arrival_before(matcher *self, int64_t time) {
    if (!self->arrivals.count) {
        ARRAY_EACH(const entry, each, self->parts) ARRAY_PUSH(self->arrivals, *each);
        ARRAY_SORT(self->arrivals, compare_arrivals);
    }
    const entry *found = self->arrivals.items;
    for (size_t left = self->arrivals.count; left > 1; left -= left / 2)
        found += found[left / 2].start <= time ? left / 2 : 0;
    return found;
}

/* `last` is NULL if a member is missing. One that has left before it came did not wait for it. */
static void hand_on_part(matcher *self, const entry *part, const entry *last) {
    collective_row row = {.rank = part->key.source,
                          self->whole->call_names[part->kind],
                          self->whole->comm_names[part->key.comm],
                          (uint64_t)part->key.tag,
                          part->size == UNKNOWN_SIZE ? 0 : part->size,
                          part->start,
                          part->end,
                          .last = last ? last->key.source : 0,
                          .blocked = part->blocked,
                          .has_size = part->size != UNKNOWN_SIZE,
                          part->has_ended,
                          last != NULL,
                          .kind = part->kind};
    if (last && part->has_ended) {
        if (part->end < last->start && needs_all(part))
            note_skew(self, last->start - part->end, (uint32_t)row.rank, (uint32_t)row.last);
        else if (part->end < last->start)
            last = last_arrival_before(self, part->end);
        row.wait = wait_until(last->start, part->blocked, part->end);
        row.has_waited = row.wait > 0;
        row.waited_for = row.has_waited ? last->key.source : 0;
    }
    row.base.raw.size = row.size;
    row.has_wait = last && part->has_ended;
    self->handle(self->context, &row.base, self->worker);
}

void match_collectives(matcher *self) {
    for (entry first; inbox_take_any(self->inbox, &first, NULL);) {
        const communicator *comm = self->walk.run->comms.items[first.key.comm];
        self->parts.count = self->arrivals.count = 0;
        for (uint32_t i = 0; i < comm->size; i++) {
            entry part = first;
            match_key wanted = {(int32_t)comm->members[i], first.key.tag, first.key.comm};
            if (wanted.source == first.key.source || inbox_take(self->inbox, wanted, &part, NULL))
                ARRAY_PUSH(self->parts, part);
        }
        const entry *last = self->parts.items;
        ARRAY_EACH(const entry, each, self->parts) {
            if (compare_arrivals(each, last) > 0) last = each;
        }
        if (self->parts.count < comm->size) {
            note_finding(self, INCOMPLETE, (uint32_t)first.key.source, 0);
            last = NULL;
        }
        ARRAY_EACH(const entry, each, self->parts) hand_on_part(self, each, last);
        job_advance(0);
    }
}
