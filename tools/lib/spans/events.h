/* What a grammar's annotations make of a record: none, one or several events. */
#ifndef TRACEGRAM_LIB_SPANS_EVENTS_H
#define TRACEGRAM_LIB_SPANS_EVENTS_H

#include "call_tree.h"
#include "tools/lib/ops/names.h"
#include "tools/lib/ops/predicate.h"
#include "tools/lib/table/times.h"

/* A literal, or a value of the record. */
typedef struct phrase_part {
    const char *literal;
    const tg_path *path; /* followed only when the text is needed, and so with no cell */
    bound_item item;
} phrase_part;

/* A key or a name. Mostly it is one field. */
typedef struct phrase {
    ARRAY(phrase_part) parts; /* none if the event lacks the role */
    tg_field field;           /* if it is only that */
    tg_field id;              /* otherwise, the one id that all its values follow from, if any */
    bool is_empty;            /* as the key of a @begin or an @end that has none */
    uint32_t index;           /* among the table's phrases */
} phrase;

typedef struct event_type {
    struct event_type *next; /* of the same record type */
    predicate *when;         /* or NULL */
    record_roles times;
    phrase of[TG_ROLE_COUNT];
    field_list counters;
    uint32_t roles; /* a bit for each that it has */
    /* It has an integer for its time, at most one for its track, and no more than a span's begin or
     * end. It is its record's only event. */
    bool is_plain;
    tg_field track_id;
} event_type;

typedef struct event_types {
    event_type **by_kind;
    uint32_t phrase_count;
    bool has_clock, has_waits, names_parents;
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

/* One record as one event. */
typedef struct event {
    const tg_record *record;
    const event_type *type;
    bool is_chosen;
    int64_t time, end;
} event;

/* ---- Phrases, in one file ---- */

typedef struct phrase_reader {
    tg_origin origin;
    const char *file;
    call_tree *names;
    struct phrase_cache {
        tg_id_map by_id;
        uint64_t latest_id;
        const span_name *latest;
    } * caches; /* by phrase */
    uint64_t seed;
    tg_buffer text;
} phrase_reader;

/* Each returns NULL or false if the record lacks a value. A text lasts until the next call. */
const tg_string *phrase_text(phrase_reader *self, const phrase *wanted, const tg_record *record,
                             tg_string *room);
const span_name *phrase_name_anew(phrase_reader *self, const phrase *wanted,
                                  const tg_record *record);
bool phrase_other_key(phrase_reader *self, const phrase *wanted, const tg_record *record,
                      uint64_t *key);

TG_INLINE const span_name *phrase_name(phrase_reader *self, const phrase *wanted,
                                       const tg_record *record) {
    const void *value = wanted->id.type ? tg_field_value(&wanted->id, record) : NULL;
    if (!value) return phrase_name_anew(self, wanted, record);
    struct phrase_cache *cache = &self->caches[wanted->index];
    uint64_t id = tg_unsigned_value(wanted->id.type, value), known;
    if (cache->latest && cache->latest_id == id) return cache->latest;
    cache->latest_id = id;
    if ((known = tg_id_map_get(&cache->by_id, id)))
        return cache->latest = self->names->names.items[known - 1];
    if ((cache->latest = phrase_name_anew(self, wanted, record)))
        *id_map_put(&cache->by_id, id) = cache->latest->index + 1;
    return cache->latest;
}

/* An integer is its own key. That of a text is a hash with a random seed, which no file can make
 * collide. */
TG_INLINE bool phrase_key(phrase_reader *self, const phrase *wanted, const tg_record *record,
                          uint64_t *key) {
    *key = self->seed;
    if (wanted->is_empty) return true;
    if (!wanted->field.type || !type_is_integer(wanted->field.type))
        return wanted->parts.count && phrase_other_key(self, wanted, record, key);
    const void *value = tg_field_value(&wanted->field, record);
    if (value) *key = (uint64_t)integer_value(wanted->field.type, value);
    return value;
}

TG_INLINE bool event_key(phrase_reader *self, const event *at, tg_role role, uint64_t *key) {
    return phrase_key(self, &at->type->of[role], at->record, key);
}

#endif
