#include "id_pages.h"

void tg_id_pages_init(tg_id_pages *self, const tg_allocator *allocator) {
    *self = (tg_id_pages){.pages.allocator = *allocator};
    tg_id_map_init(&self->directory, allocator);
}

void tg_id_pages_free(tg_id_pages *self) {
    tg_id_map_free(&self->directory);
    tg_buffer_free(&self->pages);
}

void tg_id_pages_clear(tg_id_pages *self) {
    tg_id_map_clear(&self->directory);
    self->pages.size = 0;
    self->latest_page = NULL;
}

bool tg_id_pages_set_slowly(tg_id_pages *self, uint64_t id, uint64_t value) {
    enum { PAGE_BYTES = 16 * sizeof value };
    uint64_t *entry = tg_id_map_put(&self->directory, id >> 4);
    if (!entry) return false;
    if (!*entry || (*entry & 31) == ((id & 15) << 1 | 1)) {
        *entry = value << 5 | (id & 15) << 1 | 1;
        /* Names that count upwards carry into their second byte, which is 16 groups on. */
        const tg_id_map *map = &self->directory;
        __builtin_prefetch(&map->entries[tg_id_map_home(map, (id >> 4) + 16) & map->mask]);
        return true;
    }
    if (*entry & 1) {
        char *room = tg_buffer_room(&self->pages, PAGE_BYTES);
        if (!room) return false;
        uint64_t *page = memset(room, 0, PAGE_BYTES);
        page[*entry >> 1 & 15] = *entry >> 5;
        *entry = self->pages.size += PAGE_BYTES;
    }
    self->latest_group = id >> 4;
    self->latest_page = tg_id_page_at(self, *entry);
    self->latest_page[id & 15] = value;
    return true;
}

bool tg_id_pages_next(const tg_id_pages *self, tg_id_cursor *cursor) {
    const tg_id_map *map = &self->directory;
    for (size_t at = cursor->next; map->entries && at / 16 <= map->mask; at++) {
        if (!map->entries[at / 16].value) {
            at |= 15;
            continue;
        }
        uint64_t id = map->entries[at / 16].id << 4 | at % 16, value = tg_id_pages_get(self, id);
        if (!value) continue;
        *cursor = (tg_id_cursor){at + 1, id, value};
        return true;
    }
    return false;
}
