/* Gives each pair of communicator and user tag, and each collective call, a GOAL tag of its own. */
#include "translate.h"

/* Ranges cost no memory, but waste the tags between those in use. They get half of all. */
enum { MOST_TAGS_IN_RANGES = MOST_GOAL_TAGS / 2 };

static uint32_t take_tags(mpi_run *self, uint64_t count) {
    self->tag_count += count;
    return (uint32_t)(self->tag_count - count);
}

static void check_tag_count(const mpi_run *self) {
    if (self->tag_count + self->scattered_keys.count <= MOST_GOAL_TAGS) return;
    job_report_at(TG_ERROR, NULL, 0, "the run needs more than %d tags, which is all that GOAL has",
                  MOST_GOAL_TAGS);
}

/* These come after all other tags. */
uint32_t scattered_tag(mpi_run *self, uint64_t key) {
    const uint64_t *found = KEYED_ITEM(self->scattered_keys, key, key);
    return (uint32_t)self->tag_count + (uint32_t)(found - self->scattered_keys.items);
}

/* Takes their tags back, since earlier partitions come first. */
static void pack_scattered_keys(void *trial, tg_buffer *out) {
    mpi_run *self = ((translator *)trial)->run;
    pack(out, self->scattered_keys.items, self->scattered_keys.count * sizeof(uint64_t));
    KEYED_CLEAR(self->scattered_keys);
}

static void merge_scattered_keys(void *trial, tg_string later) {
    while (later.size) scattered_tag(((translator *)trial)->run, unpack_word(&later));
}

/* They are given out in the order of their first use, which only translating finds. */
void assign_scattered_tags(mpi_run *self) {
    bool has_any = false;
    for (size_t i = 0; i < self->comms.count; i++) has_any |= !self->comms.items[i]->has_tag_range;
    if (!has_any) return;
    translate_on_trial(translator_new(self), (pass){.pack = pack_scattered_keys,
                                                    .merge = merge_scattered_keys,
                                                    .feeds_later_passes = true});
    check_tag_count(self);
}

void reset_collective_counts(const handle_log *log) {
    ARRAY_EACH(const handle_use, use, log->uses) {
        if (use->comm) use->comm->collectives_so_far = 0;
    }
}

static void survey_rank(const handle_log *log) {
    reset_collective_counts(log);
    ARRAY_EACH(const handle_use, use, log->uses) {
        communicator *comm = use->comm;
        if (!is_translatable(comm)) continue;
        comm->lowest_tag = MIN(comm->lowest_tag, use->traffic.lowest_tag);
        comm->highest_tag = MAX(comm->highest_tag, use->traffic.highest_tag);
        comm->collectives_so_far += use->traffic.collectives;
        comm->collectives = MAX(comm->collectives, comm->collectives_so_far);
        if (!use->traffic.has_any_tag) continue;
        if (!comm->takes_any_tag) comm->takes_any_tag = allocate(comm->size, sizeof(bool));
        comm->takes_any_tag[use->rank] = true;
    }
}

static int compare_origins(const void *left, const void *right) {
    const communicator *a = *(communicator *const *)left, *b = *(communicator *const *)right;
    if (a->origin != b->origin) return COMPARE(a->origin, b->origin);
    if (a->first_use != b->first_use) return COMPARE(a->first_use, b->first_use);
    return COMPARE(a->index, b->index);
}

/* So that the tags do not depend on the order in which the handles were bound. The world stays
 * first, and so keeps the program's own tags. */
static void sort_by_origin(mpi_run *self) {
    for (size_t i = 0; i < self->comms.count; i++) self->comms.items[i]->first_use = UINT64_MAX;
    for (uint32_t rank = 0; rank < self->size; rank++) {
        const handle_log *log = &self->ranks[rank].handles;
        for (uint64_t i = 0; i < log->uses.count; i++) {
            communicator *comm = log->uses.items[i].comm;
            if (comm) comm->first_use = MIN(comm->first_use, pair_key(i, rank));
        }
    }
    qsort(self->comms.items + 1, self->comms.count - 1, sizeof *self->comms.items, compare_origins);
}

void assign_tags(mpi_run *self) {
    for (uint32_t rank = 0; rank < self->size; rank++) survey_rank(&self->ranks[rank].handles);
    sort_by_origin(self);
    for (size_t i = 0; i < self->comms.count; i++) {
        communicator *comm = self->comms.items[i];
        uint64_t range = (uint64_t)((int64_t)comm->highest_tag - comm->lowest_tag) + 1;
        comm->has_tag_range = self->tag_count + range <= MOST_TAGS_IN_RANGES;
        if (comm->has_tag_range) comm->first_tag = take_tags(self, range);
        if (comm->takes_any_tag) comm->shared_tag = take_tags(self, 1);
        comm->first_collective_tag = take_tags(self, comm->collectives);
    }
    check_tag_count(self);
}
