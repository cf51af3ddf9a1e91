#include "tracks.h"

/* A trace could make parents form a loop, or make each child hold a copy of a huge name. */
enum { MOST_ANCESTORS = 16, LONGEST_PREFIX = 1024 };

track *tracks_find(track_set *self, uint64_t key) {
    size_t index = number_of_key(&self->by_key, key);
    if (index < self->all.count) return self->all.items[index];
    track *added = arena_allocate(&self->memory, sizeof *added);
    *added = (track){(uint32_t)index, .first = INT64_MAX, INT64_MIN};
    ARRAY_PUSH(self->all, added);
    return added;
}

static bool begins_with(tg_string text, tg_string start) {
    return text.size >= start.size && (!start.size || !memcmp(text.data, start.data, start.size));
}

void tracks_name(track_set *self, track *named, tg_string name, bool is_by_record) {
    if (named->was_named && named->name.size == name.size && begins_with(named->name, name)) return;
    char *copy = arena_allocate(&self->memory, name.size + 1);
    named->name = (tg_string){name.size ? memcpy(copy, name.data, name.size) : copy, name.size};
    named->was_named = is_by_record;
    self->version++;
}

void tracks_set_parent(track_set *self, track *child, const track *parent) {
    self->version += child->parent != parent;
    child->parent = parent;
}

/* Whether the name is a path already, as "top::cpu0::load" is anywhere below "top". */
static bool names_an_ancestor(const track *self) {
    const track *above = self->parent;
    for (unsigned i = 0; above && i < MOST_ANCESTORS; i++, above = above->parent) {
        size_t size = above->was_named ? MIN(above->name.size, LONGEST_PREFIX) : 0;
        if (size && begins_with(self->name, (tg_string){above->name.data, size}) &&
            (self->name.size == size || !tg_is_word(self->name.data[size])))
            return true;
    }
    return false;
}

void tracks_make_title(track_set *self, track *titled) {
    const track *parent = titled->parent;
    tg_string name = titled->name, old = titled->title;
    titled->title_version = self->version;
    if (!parent || !parent->name.size || !(parent->was_named || titled->is_within_parent) ||
        parent->name.size >= LONGEST_PREFIX || names_an_ancestor(titled)) {
        titled->title = name;
        return;
    }
    size_t before = parent->name.size + 2;
    if (old.size == before + name.size && begins_with(old, parent->name) &&
        begins_with((tg_string){old.data + before, name.size}, name))
        return;
    char *text = arena_allocate(&self->memory, before + name.size);
    memcpy(mempcpy(mempcpy(text, parent->name.data, before - 2), ": ", 2), name.data, name.size);
    titled->title = (tg_string){text, before + name.size};
}

void tracks_free(track_set *self) {
    release(self->all.items);
    tg_id_map_free(&self->by_key);
    arena_free(&self->memory);
}
