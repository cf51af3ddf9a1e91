/* Gives each pair of communicator and user tag, and each collective call, a GOAL tag of its own. */
#include "translate.h"

/* Ranges cost no memory, but waste the tags between those in use. They get half of all. */
enum { MOST_TAGS_IN_RANGES = MOST_GOAL_TAGS / 2 };

static uint32_t take_tags(conversion *self, uint64_t count) {
    self->tag_count += count;
    return (uint32_t)(self->tag_count - count);
}

static void require_room(const conversion *self) {
    if (self->tag_count + self->scattered_keys.count <= MOST_GOAL_TAGS) return;
    job_report_at(TG_ERROR, NULL, 0, "the run needs more than %d tags, which is all that GOAL has",
                  MOST_GOAL_TAGS);
    job_end_on_errors();
}

uint32_t scattered_tag(conversion *self, uint64_t key) {
    const uint64_t *found = KEYED_ITEM(self->scattered_keys, key, key);
    return (uint32_t)self->tag_count + (uint32_t)(found - self->scattered_keys.items);
}

/* Takes their tags back, since earlier partitions come first. */
static void pack_scattered_keys(void *trial, tg_buffer *out) {
    conversion *self = ((translator *)trial)->whole;
    pack(out, self->scattered_keys.items, self->scattered_keys.count * sizeof(uint64_t));
    KEYED_CLEAR(self->scattered_keys);
}

static void merge_scattered_keys(void *trial, tg_string later) {
    while (later.size) scattered_tag(((translator *)trial)->whole, unpack_word(&later));
}

static void survey_rank(const conversion *self, const handle_log *log) {
    tg_id_map collectives = {0};
    ARRAY_EACH(const handle_use, use, log->uses) {
        if (!is_translatable(use->comm)) continue;
        comm_tags *tags = &self->tags[use->comm->index];
        uint64_t so_far = *id_map_put(&collectives, use->comm->index) += use->traffic.collectives;
        tags->lowest = MIN(tags->lowest, use->traffic.lowest_tag);
        tags->highest = MAX(tags->highest, use->traffic.highest_tag);
        tags->collectives = MAX(tags->collectives, so_far);
    }
    tg_id_map_free(&collectives);
}

/* The world is first, and so keeps the program's own tags. */
void assign_tags(conversion *self) {
    const mpi_run *run = self->run;
    bool are_in_ranges = true;
    self->tags = allocate(run->comms.count, sizeof *self->tags);
    for (uint32_t rank = 0; rank < run->size; rank++) survey_rank(self, &run->ranks[rank].handles);
    for (size_t i = 0; i < run->comms.count; i++) {
        comm_tags *tags = &self->tags[i];
        uint64_t range = (uint64_t)((int64_t)tags->highest - tags->lowest) + 1;
        are_in_ranges &= tags->has_range = self->tag_count + range <= MOST_TAGS_IN_RANGES;
        if (tags->has_range) tags->first = take_tags(self, range);
        if (run->comms.items[i]->takes_any_tag) tags->shared = take_tags(self, 1);
        tags->first_collective = take_tags(self, tags->collectives);
    }
    require_room(self);
    if (are_in_ranges) return;
    /* The others are given out in the order of their first use, which only translating finds. */
    translate_on_trial(translator_new(self), (pass){.pack = pack_scattered_keys,
                                                    .merge = merge_scattered_keys,
                                                    .feeds_later_passes = true});
    require_room(self);
}
