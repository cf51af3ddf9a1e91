/* The tracks of one file, and their names. */
#ifndef TRACEGRAM_LIB_SPANS_TRACKS_H
#define TRACEGRAM_LIB_SPANS_TRACKS_H

#include "tools/lib/job/arrays.h"

typedef struct track {
    uint32_t index; /* in order of appearance */
    tg_string name; /* its key's text, until a record names it */
    bool was_named;
    bool is_within_parent; /* its key counts only there, as a thread's does in its process */
    const struct track *parent;
    int64_t first, last; /* of its events so far */

    /* After its parent's name. It holds until any track of the file changes. */
    tg_string title;
    uint64_t title_version;

    struct span *latest; /* for annotated.c */

    /* For nesting.c. */
    const struct span_name *gap; /* of the time between its spans, or NULL */
    struct span_stack *running, *spare;
    uint32_t stack_count, open_stacks;
    int64_t idle_since;
} track;

/* Empty when all zeros. Tracks and their texts never move. */
typedef struct track_set {
    ARRAY(track *) all;
    tg_id_map by_key;
    uint64_t version;
    arena memory;
} track_set;

/* A new track has a name with no data. */
track *tracks_find(track_set *self, uint64_t key);
void tracks_name(track_set *self, track *named, tg_string name, bool is_by_record);
void tracks_set_parent(track_set *self, track *child, const track *parent);
void tracks_make_title(track_set *self, track *titled);
void tracks_free(track_set *self);

TG_INLINE tg_string tracks_title(track_set *self, track *titled) {
    if (TG_UNLIKELY(titled->title_version != self->version)) tracks_make_title(self, titled);
    return titled->title;
}

TG_INLINE void track_note_time(track *self, int64_t time) {
    if (TG_UNLIKELY(time < self->first)) self->first = time;
    if (TG_LIKELY(time > self->last)) self->last = time;
}

#endif
