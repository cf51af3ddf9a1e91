#include "requests.h"

static int compare_keys(const void *left, const void *right) {
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return COMPARE(a, b);
}

slot_table slot_table_of(const tg_id_map *addresses, unsigned entry_size) {
    if (addresses->count >= UINT32_MAX) out_of_memory();
    slot_table self = {allocate(addresses->count + 1, sizeof *self.keys),
                       .shift = (unsigned)__builtin_ctz(entry_size)};
    for (size_t i = 0; addresses->entries && i <= addresses->mask; i++) {
        const tg_id_entry *entry = &addresses->entries[i];
        if (entry->value) self.keys[self.count++] = slot_key(&self, entry->id);
    }
    qsort(self.keys, self.count, sizeof *self.keys, compare_keys);
    self.has_gaps = self.count && self.keys[self.count - 1] - self.keys[0] != self.count - 1;
    return self;
}

size_t count_keys_below(const slot_table *self, uint64_t key) {
    size_t first = 0;
    for (size_t left = self->count; left > 1; left -= left / 2) {
        first += self->keys[first + left / 2 - 1] < key ? left / 2 : 0;
    }
    return first + (self->count && self->keys[first] < key);
}

slot_range slots_at(const slot_table *self, uint64_t address, uint64_t count) {
    size_t first = first_slot_from(self, address);
    if (!count) return (slot_range){first, first};
    uint64_t room = ~address >> self->shift; /* entries after the first, before addresses end */
    uint64_t last = address + (MIN(count - 1, room) << self->shift);
    size_t end = count == 1 ? first : first_slot_from(self, last);
    return (slot_range){first,
                        end + (end < self->count && self->keys[end] == slot_key(self, last))};
}

void slot_set_init(slot_set *self, size_t slots) {
    *self = (slot_set){0};
    do {
        slots = slots / 64 + 1;
        self->levels[self->depth++] = allocate(slots, sizeof(uint64_t));
    } while (slots > 1);
}

void slot_set_free(slot_set *self) {
    while (self->depth) release(self->levels[--self->depth]);
}

/* `unnamed` has the slots that no wait or poll names between here and their next request. */
static void step_back(const slot_table *slots, slot_set *unnamed, call_block *block, size_t index) {
    const mpi_call *call = &block->calls.items[index];
    bool writes = call->flags & CALL_WRITES_REQUEST || call->action == DO_FREE_REQUEST;
    bool polls = call->action == DO_WAITANY || call->action == DO_TEST;
    if (writes || call->action == DO_START) {
        slot_range range = slots_at(slots, call->request, writes ? 1 : call->size);
        for (size_t slot = range.first; slot < range.end; slot++) slot_set_add(unnamed, slot);
    } else if (polls || call->action == DO_WAIT || call->action == DO_WAITALL) {
        slot_range range = slots_at(slots, call->request, call->size);
        for (size_t slot = range.first; (slot = slot_set_next(unnamed, slot)) < range.end;) {
            slot_set_remove(unnamed, slot);
            if (polls)
                ARRAY_PUSH(block->endings, (request_ending){(uint32_t)index, (uint32_t)slot});
        }
    }
}

void find_request_endings(const slot_table *slots, spool *calls, stored_block *blocks, size_t count,
                          call_block *block) {
    slot_set unnamed;
    slot_set_init(&unnamed, slots->count);
    for (size_t slot = 0; slot < slots->count; slot++) slot_set_add(&unnamed, slot);
    while (count--) {
        spool_load(calls, &blocks[count], block);
        for (size_t i = block->calls.count; i--;) step_back(slots, &unnamed, block, i);
        spool_store_endings(calls, block, &blocks[count]);
    }
    slot_set_free(&unnamed);
}
