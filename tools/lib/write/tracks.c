#include "tracks.h"

#include <search.h>

/* A trace could make parents form a loop, or make each child hold a copy of a huge name. */
enum { MOST_ANCESTORS = 16, LONGEST_PREFIX = 1024 };

/* Tracks and spans both begin with their key. */
static int compare_keys(const void *first, const void *second) {
    const tg_string *a = first, *b = second;
    if (a->size != b->size) return a->size < b->size ? -1 : 1;
    return a->size ? memcmp(a->data, b->data, a->size) : 0;
}

static int compare_names(const void *a, const void *b) {
    return strcmp(a, b);
}

static tg_string copy_key(tg_string key) {
    return (tg_string){copy_text(key.size ? key.data : "", key.size), key.size};
}

void tracks_init(track_set *self) {
    *self = (track_set){.tracks_by_key = new_search_tree(),
                        .spans_by_key = new_search_tree(),
                        .counter_names = new_search_tree()};
}

track *tracks_get(track_set *self, tg_string key) {
    track **found = tfind(&key, self->tracks_by_key, compare_keys);
    if (found) return *found;
    track *added = allocate(1, sizeof *added);
    added->key = copy_key(key);
    must(tsearch(added, self->tracks_by_key, compare_keys));
    ARRAY_PUSH(self->tracks, added);
    return added;
}

static void add_row(track_set *self, track *owner) {
    ARRAY_PUSH(owner->rows, (track_row){.number = ++self->row_count});
}

uint64_t tracks_first_row(track_set *self, track *owner) {
    if (!owner->rows.count) add_row(self, owner);
    return owner->rows.items[0].number;
}

/* `end` is NULL for a span that is still open. */
static bool is_free(const track_row *row, picoseconds start, const picoseconds *end) {
    return !row->has_spans || (!row->is_open && start >= row->last) || (end && *end <= row->first);
}

static size_t take_row(track_set *self, track *owner, picoseconds start, const picoseconds *end) {
    size_t index = 0;
    while (index < owner->rows.count && index + 1 < MOST_ROWS &&
           !is_free(&owner->rows.items[index], start, end))
        index++;
    if (index == owner->rows.count) add_row(self, owner);
    track_row *row = &owner->rows.items[index];
    self->crowded += !is_free(row, start, end);
    picoseconds last = end ? *end : start;
    if (!row->has_spans || start < row->first) row->first = start;
    if (!row->has_spans || last > row->last) row->last = last;
    row->has_spans = true;
    row->is_open |= !end;
    return index;
}

uint64_t tracks_place(track_set *self, track *owner, picoseconds start, picoseconds end) {
    size_t index = take_row(self, owner, start, &end);
    return owner->rows.items[index].number;
}

/* Whether the name is a path already, as "top::cpu0::load" is anywhere below "top". */
static bool names_an_ancestor(const track *self) {
    const track *above = self->parent;
    for (unsigned i = 0; above && i < MOST_ANCESTORS; i++, above = above->parent) {
        size_t size = above->was_named ? strnlen(above->name, LONGEST_PREFIX) : 0;
        if (size && !strncmp(self->name, above->name, size) && !tg_is_word(self->name[size]))
            return true;
    }
    return false;
}

char *track_title(const track *self) {
    if (!self->parent || !self->parent->was_named || names_an_ancestor(self) ||
        strnlen(self->parent->name, LONGEST_PREFIX) == LONGEST_PREFIX) {
        return format_text("%s", self->name);
    }
    return format_text("%s: %s", self->parent->name, self->name);
}

const char *tracks_counter_name(track_set *self, track *owner) {
    if (owner->counter) return owner->counter;
    char *title = track_title(owner), *name = format_text("%s", title);
    while (*(char **)must(tsearch(name, self->counter_names, compare_names)) != name) {
        release(name);
        name = format_text("%s #%zu", title, ++self->renamed_counters + 1);
    }
    release(title);
    return owner->counter = name;
}

span *tracks_open_span(track_set *self, tg_string key, track *owner, picoseconds start) {
    span *added = allocate(1, sizeof *added);
    *added =
        (span){copy_key(key), owner, .start = start, .text = new_buffer(), .older = self->newest};
    if (owner) added->row = take_row(self, owner, start, NULL);
    *(self->newest ? &self->newest->newer : &self->oldest) = added;
    self->newest = added;
    span **slot = must(tsearch(added, self->spans_by_key, compare_keys));
    if (*slot != added) added->outer = *slot;
    *slot = added;
    return added;
}

span *tracks_close_span(track_set *self, tg_string key, picoseconds end) {
    span **slot = tfind(&key, self->spans_by_key, compare_keys);
    if (!slot) return NULL;
    span *closed = *slot;
    if (closed->outer) {
        *slot = closed->outer;
    } else {
        tdelete(&key, self->spans_by_key, compare_keys);
    }
    *(closed->older ? &closed->older->newer : &self->oldest) = closed->newer;
    *(closed->newer ? &closed->newer->older : &self->newest) = closed->older;
    if (!closed->track) return closed;
    track_row *row = &closed->track->rows.items[closed->row];
    row->is_open = false;
    if (end > row->last) row->last = end;
    return closed;
}

void span_free(span *self) {
    tg_buffer_free(&self->text);
    release((char *)self->key.data);
    release(self);
}

static void delete_track(track *self) {
    release(self->counter);
    release((char *)self->key.data);
    release(self->name);
    release(self->rows.items);
    release(self);
}

void tracks_drop(track_set *self) {
    for (size_t i = 0; i < self->tracks.count; i++) delete_track(self->tracks.items[i]);
    release(self->tracks_by_key);
    release(self->counter_names);
    release(self->spans_by_key);
    for (span *each = self->oldest, *next; each; each = next) {
        next = each->newer;
        span_free(each);
    }
    release(self->tracks.items);
}
