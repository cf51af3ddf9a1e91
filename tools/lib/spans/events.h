/* Makes events of records, on any thread. An event has all that its record says of times, tracks
 * and names, so that little is left for the thread that takes them in order. */
#ifndef TRACEGRAM_LIB_SPANS_EVENTS_H
#define TRACEGRAM_LIB_SPANS_EVENTS_H

#include "event_types.h"
#include "tools/lib/table/clock.h"
#include "tracks.h"

/* A track as one thread has met it. It never moves. */
typedef struct known_track {
    uint64_t key;
    tg_string name; /* until a record names it */
    bool is_within_parent;
    struct known_track *parent; /* only then */
    track *track;               /* the thread that reads in order sets it */
} known_track;

/* What an event does. The first four exclude each other. */
enum {
    SETS_PARENT = 1 << 0,
    NAMES_TRACK = 1 << 1, /* if it has a `name` */
    WAITS = 1 << 2,
    HAS_NO_TIME = 1 << 3, /* though it should */
    CLOSES = 1 << 4,
    OPENS = 1 << 5,
    HAS_END = 1 << 6,
    ENDS_TOO_EARLY = 1 << 7,
    LACKS_END = 1 << 8,
    MAY_BE_INSTANT = 1 << 9, /* unless it shows as something else */
};

typedef struct event {
    uint16_t does;
    bool is_chosen;
    uint32_t kind;
    known_track *track;
    int64_t time, end; /* nanoseconds on the run's corrected clock */
    union {
        struct {
            uint64_t closed_key, opened_key;
        };
        known_track *parent;
    };
    known_text *name; /* or NULL */
    uint64_t offset, line;
    const event_type *type;
    const tg_record *record; /* lasts only as long as its batch */
} event;

typedef struct event_finder {
    const event_types *types;
    bool has_moments; /* instants and samples, for a timeline of records */
    phrase_reader phrases;
    memo *tracks;               /* by type, and then by track_sense */
    known_track *default_track; /* of the events with no key */
    tick_rate rate;
    const file_clock *clock;
    bool is_corrected, has_clock_time;
    int64_t clock_time;
} event_finder;

event_finder *event_finder_new(const event_types *types, const partition *file, bool has_moments,
                               uint64_t seed);
/* `self` may be NULL. */
void event_finder_delete(event_finder *self);
/* Appends the events of all the records, also of those that are not chosen. */
void find_events(event_finder *self, const batch *records, tg_buffer *out);

#endif
