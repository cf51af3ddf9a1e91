/* What a grammar's annotations make of a record: none, one or several events. */
#ifndef TRACEGRAM_LIB_SPANS_EVENT_TYPES_H
#define TRACEGRAM_LIB_SPANS_EVENT_TYPES_H

#include "phrases.h"
#include "tools/lib/ops/predicate.h"
#include "tools/lib/table/times.h"

typedef struct event_type {
    struct event_type *next; /* of the same record type */
    predicate *when;         /* or NULL */
    record_roles times;
    phrase of[TG_ROLE_COUNT];
    field_list counters;
    uint32_t roles;    /* a bit for each that it has */
    tg_field track_id; /* the one integer that its track follows from, if any */
    uint32_t index;    /* among those of the table */
} event_type;

typedef struct event_types {
    event_type **by_kind;
    uint32_t count, most_of_a_record, phrase_count;
    bool has_clock, has_waits, has_gaps, names_parents;
    bool has_whole_spans;  /* that one record gives, and so in any order */
    bool ends_name_tracks; /* then each track has its own span keys */
    bool has_nested_keys;  /* a track's key counts only within its parent */
} event_types;

event_types event_types_of(schema *records);
/* In any record, if `file_kind` is NULL. */
bool events_have_times(const event_types *self, const schema *records, const unsigned *file_kind);

TG_INLINE bool event_has(const event_type *self, tg_role role) {
    return self->roles >> role & 1;
}

#endif
