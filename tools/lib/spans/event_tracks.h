/* Finds the track of an event, and gives tracks the names and parents that events say. */
#ifndef TRACEGRAM_LIB_SPANS_EVENT_TRACKS_H
#define TRACEGRAM_LIB_SPANS_EVENT_TRACKS_H

#include "events.h"
#include "tracks.h"

typedef struct track_finder {
    const event_types *events;
    phrase_reader *phrases;
    track_set *tracks;
    track *latest;
    uint64_t latest_key;
} track_finder;

void describe_track(track_finder *self, const event *at);
/* The slow path of track_of_event(). */
track *find_track(track_finder *self, const event *at, uint64_t key);

TG_INLINE track *track_of_event(track_finder *self, const event *at) {
    uint64_t key, parent;
    bool has_key = event_key(self->phrases, at, TG_ROLE_TRACK, &key);
    if (!has_key) key = ~self->phrases->seed;
    if (self->events->has_nested_keys) {
        if (!event_key(self->phrases, at, TG_ROLE_TRACK_PARENT, &parent))
            parent = ~self->phrases->seed;
        key = has_key ? tg_id_mix(parent, self->phrases->seed) + key : parent;
    }
    if (self->latest && self->latest_key == key) return self->latest;
    return find_track(self, at, key);
}

#endif
