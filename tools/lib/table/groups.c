#include "groups.h"

#include "tools/lib/job/packing.h"

enum { FIRST_SLOTS = 256 };

group_table groups_new(size_t width) {
    return (group_table){width, new_id_map().seed, allocate(FIRST_SLOTS, sizeof(group *)),
                         .mask = FIRST_SLOTS - 1};
}

void groups_free(group_table *self) {
    for (size_t i = 0; i < self->groups.count; i++) {
        for (size_t j = 0; j < self->width; j++)
            summary_clear(&self->groups.items[i]->summaries[j]);
    }
    release(self->slots);
    release(self->groups.items);
    arena_free(&self->memory);
}

static void place(group_table *self, group *member) {
    size_t slot = member->hash;
    while (self->slots[slot & self->mask]) slot++;
    self->slots[slot & self->mask] = member;
}

static void grow(group_table *self) {
    release(self->slots);
    self->mask = 4 * self->mask + 3;
    self->slots = allocate(self->mask + 1, sizeof(group *));
    for (size_t i = 0; i < self->groups.count; i++) place(self, self->groups.items[i]);
}

group *groups_add(group_table *self, const uint64_t *key, size_t size) {
    if (self->groups.count == MOST_GROUPS)
        job_fail("there are more than %d groups; group by less, or filter first", MOST_GROUPS);
    if (2 * self->groups.count > self->mask) grow(self);
    size_t head = sizeof(group) + self->width * sizeof(number_summary);
    group *made = memset(arena_allocate(&self->memory, head + size * sizeof *key), 0, head);
    *made = (group){groups_hash(self, key, size), .index = (uint32_t)self->groups.count,
                    (uint32_t)size};
    if (size) memcpy(made->summaries + self->width, key, size * sizeof *key);
    ARRAY_PUSH(self->groups, made);
    place(self, made);
    return made;
}

void group_merge(group *self, const group *other, size_t width) {
    self->records += other->records;
    self->bytes += other->bytes;
    for (size_t i = 0; i < width; i++) summary_merge(&self->summaries[i], &other->summaries[i]);
}

void group_pack(const group *self, size_t width, tg_buffer *out) {
    pack_word(out, self->records);
    pack_word(out, self->bytes);
    for (size_t i = 0; i < width; i++) summary_pack(&self->summaries[i], out);
}

void group_merge_packed(group *self, size_t width, tg_string *in) {
    self->records += unpack_word(in);
    self->bytes += unpack_word(in);
    for (size_t i = 0; i < width; i++) summary_merge_packed(&self->summaries[i], in);
}
