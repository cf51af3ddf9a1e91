#include "events.h"

#define ROLE(name) (1U << TG_ROLE_##name)

enum { MOST_DESCRIPTIONS = 4 }; /* from describe_track() */

/* ---- Times ---- */

static bool has_time_for(const event_type *type, const tg_record *record, tg_role role) {
    const tg_field *field = &type->times.of[role].field;
    return field->type && (!field->has_offset || ((const char *)record)[field->has_offset]);
}

/* Sets the event's time and its end, as far as it has them. Returns whether it has a time. */
static bool find_any_times(const event_finder *self, const event_type *type,
                           const tg_record *record, event *at, tg_role start_role) {
    const record_roles *roles = &type->times;
    picoseconds start, duration;
    bool has_start = role_time(&roles->of[start_role], record, &start);
    if (!has_start) start = self->clock->now;
    has_start |= self->types->has_clock;
    if (!has_start && !role_time(&roles->of[TG_ROLE_UNTIL], record, &start)) return false;
    bool has_duration = record_duration(roles, record, has_start ? &start : NULL, &duration);
    if (!has_start && has_duration && duration > 0) start -= duration;
    start += clock_correction(self->clock);
    if (!round_to_nanoseconds(start, &at->time)) return false;
    if (has_duration && duration < 0) {
        at->does = ENDS_TOO_EARLY;
    } else if (has_duration && round_to_nanoseconds(start + duration, &at->end)) {
        at->does = HAS_END;
    }
    return true;
}

/* The same from its @time, with shortcuts for the clock's time and for uncorrected integers. */
TG_INLINE bool find_times(event_finder *self, const event_type *type, const tg_record *record,
                          event *at) {
    const role_field *of = type->times.of;
    uint32_t roles = type->roles & (ROLE(TIME) | ROLE(UNTIL) | ROLE(DURATION));
    if (!roles) {
        at->time = self->clock_time;
        return self->has_clock_time;
    }
    if (self->is_corrected || !role_nanoseconds(&of[TG_ROLE_TIME], record, &self->rate, &at->time))
        return find_any_times(self, type, record, at, TG_ROLE_TIME);
    if (roles == ROLE(TIME)) return true;
    bool has_until = roles & ROLE(UNTIL);
    if (!role_nanoseconds(&of[has_until ? TG_ROLE_UNTIL : TG_ROLE_DURATION], record, &self->rate,
                          &at->end) ||
        (has_until ? at->end <= at->time : (at->end += at->time) >= LATEST_NANOSECOND))
        return find_any_times(self, type, record, at, TG_ROLE_TIME);
    at->does = HAS_END;
    return true;
}

/* ---- Tracks ---- */

/* Tracks are remembered by an event's keys, by the id that those follow from, or as what its @track
 * or its @track_parent stands for by itself. */
typedef enum track_sense { OWN_TRACK, BY_ID, KEY_ALONE, PARENT_TRACK, SENSE_COUNT } track_sense;

TG_INLINE memo *tracks_known(event_finder *self, const event_type *type, track_sense sense) {
    return &self->tracks[type->index * SENSE_COUNT + sense];
}

TG_INLINE bool key_of(event_finder *self, const event_type *type, const tg_record *record,
                      tg_role role, uint64_t *key) {
    return event_has(type, role) && phrase_key(&self->phrases, &type->of[role], record, key);
}

static tg_role role_of(track_sense sense) {
    return sense == PARENT_TRACK ? TG_ROLE_TRACK_PARENT : TG_ROLE_TRACK;
}

/* A number gets its field's name, as in "cpu 3". */
static tg_string name_after_key(phrase_reader *self, const phrase *key, const tg_record *record) {
    const tg_string *text = phrase_text(self, key, record, &(tg_string){0});
    if (!text) return string_of(self->file);
    const tg_type *kind = key->field.type;
    bool is_number =
        kind &&
        (type_is_json(kind) ? *((const tg_string *)tg_field_value(&key->field, record))->data != '"'
                            : type_is_number(kind));
    size_t before = is_number ? strlen(key->field.name) + 1 : 0;
    char *name = arena_allocate(&self->memory, before + text->size + 1);
    if (is_number) *stpcpy(name, key->field.name) = ' ';
    if (text->size) memcpy(name + before, text->data, text->size);
    return (tg_string){name, before + text->size};
}

static known_track *track_with_key(event_finder *self, const event_type *type,
                                   const tg_record *record, track_sense sense);

static TG_COLD known_track *new_track(event_finder *self, const event_type *type,
                                      const tg_record *record, track_sense sense, uint64_t key) {
    known_track *added = arena_allocate(&self->phrases.memory, sizeof *added);
    *added = (known_track){key, name_after_key(&self->phrases, &type->of[role_of(sense)], record),
                           .is_within_parent = sense == OWN_TRACK && self->types->has_nested_keys};
    if (added->is_within_parent) added->parent = track_with_key(self, type, record, PARENT_TRACK);
    return added;
}

TG_INLINE known_track *find_track(event_finder *self, const event_type *type,
                                  const tg_record *record, track_sense sense, uint64_t key) {
    memo *known = tracks_known(self, type, sense);
    known_track *found = memo_find(known, key);
    return found ? found : memo_add(known, key, new_track(self, type, record, sense, key));
}

/* NULL if the key is absent. */
static known_track *track_with_key(event_finder *self, const event_type *type,
                                   const tg_record *record, track_sense sense) {
    uint64_t key;
    bool has_key = key_of(self, type, record, role_of(sense), &key);
    return has_key ? find_track(self, type, record, sense, key) : NULL;
}

/* `id` is the event's `track_id`, or NULL. */
static known_track *track_by_keys(event_finder *self, const event_type *type,
                                  const tg_record *record, const void *id) {
    uint64_t key, parent, seed = self->phrases.seed;
    bool has_key = key_of(self, type, record, TG_ROLE_TRACK, &key);
    if (has_key && id)
        return memo_add(tracks_known(self, type, BY_ID), tg_unsigned_value(type->track_id.type, id),
                        new_track(self, type, record, OWN_TRACK, key));
    if (!has_key) key = ~seed;
    if (self->types->has_nested_keys) {
        if (!key_of(self, type, record, TG_ROLE_TRACK_PARENT, &parent)) parent = ~seed;
        key = has_key ? tg_id_mix(parent, seed) + key : parent;
    }
    known_track *found = find_track(self, type, record, OWN_TRACK, key);
    if (key == ~seed) self->default_track = found;
    return found;
}

TG_INLINE known_track *own_track(event_finder *self, const event_type *type,
                                 const tg_record *record) {
    const void *id = type->track_id.type ? tg_field_value(&type->track_id, record) : NULL;
    known_track *found = NULL;
    if (id) {
        found =
            memo_find(tracks_known(self, type, BY_ID), tg_unsigned_value(type->track_id.type, id));
    } else if (!(type->roles & (ROLE(TRACK) | ROLE(TRACK_PARENT)))) {
        found = self->default_track;
    }
    return TG_LIKELY(found) ? found : track_by_keys(self, type, record, id);
}

/* These two return the end of the events that they put at `out`. */
static event *name_track(event_finder *self, const event_type *type, const tg_record *record,
                         tg_role role, known_track *named, event *out) {
    *out = (event){NAMES_TRACK, .track = named,
                   .name = phrase_name(&self->phrases, &type->of[role], record)};
    return out + (named != NULL);
}

static event *describe_track(event_finder *self, const event_type *type, const tg_record *record,
                             event *out) {
    known_track *own = own_track(self, type, record),
                *parent = track_with_key(self, type, record, PARENT_TRACK);
    if (parent) *out++ = (event){SETS_PARENT, .track = own, .parent = parent};
    out = name_track(self, type, record, TG_ROLE_PARENT_NAME, parent, out);
    out = name_track(self, type, record, TG_ROLE_TRACK_NAME, own, out);
    if (!self->types->has_nested_keys || self->types->names_parents) return out;
    /* Its children know it by its own key alone. */
    return name_track(self, type, record, TG_ROLE_TRACK_NAME,
                      track_with_key(self, type, record, KEY_ALONE), out);
}

/* ---- Events ---- */

/* Whether it only names a track or sets a clock. */
static bool is_setting(const event_type *type, const tg_record *record) {
    bool sets_clock =
        has_time_for(type, record, TG_ROLE_CLOCK) || has_time_for(type, record, TG_ROLE_OFFSET);
    return type->roles & (ROLE(TRACK_NAME) | ROLE(PARENT_NAME)) ||
           (sets_clock && !(type->roles & (ROLE(TRACK) | ROLE(LABEL))));
}

/* An absent @until makes an instant, as of a call that never returns. */
static bool should_have_end(const event_type *type, const tg_record *record) {
    return has_time_for(type, record, TG_ROLE_TIME) &&
           (has_time_for(type, record, TG_ROLE_UNTIL) || event_has(type, TG_ROLE_DURATION));
}

/* Returns false if the event is to be left out. */
TG_INLINE bool fill_event(event_finder *self, const event_type *type, const tg_record *record,
                          event *at) {
    if (event_has(type, TG_ROLE_WAIT) && has_time_for(type, record, TG_ROLE_WAIT)) {
        at->track = event_has(type, TG_ROLE_TRACK) ? own_track(self, type, record) : NULL;
        find_any_times(self, type, record, at, TG_ROLE_WAIT);
        at->does |= WAITS;
        return true;
    }
    if (!find_times(self, type, record, at)) {
        at->does = HAS_NO_TIME;
        return (self->has_moments || event_has(type, TG_ROLE_TIME)) && at->is_chosen &&
               !is_setting(type, record);
    }
    at->track = own_track(self, type, record);
    at->type = type;
    at->record = record;
    if (type->roles & (ROLE(UNTIL) | ROLE(DURATION)) && !at->does && should_have_end(type, record))
        at->does = LACKS_END;
    if (key_of(self, type, record, TG_ROLE_END, &at->closed_key)) at->does |= CLOSES;
    if (key_of(self, type, record, TG_ROLE_BEGIN, &at->opened_key)) at->does |= OPENS;
    if (!(at->does & (OPENS | HAS_END)) && !self->has_moments) return true;
    at->name = phrase_name(&self->phrases, &type->of[TG_ROLE_LABEL], record);
    if (self->has_moments && !is_setting(type, record)) at->does |= MAY_BE_INSTANT;
    at->kind = record->kind;
    at->offset = record->offset;
    at->line = record->column ? record->line : 0;
    return true;
}

void find_events(event_finder *self, const batch *records, tg_buffer *out) {
    uint32_t describing = ROLE(TRACK_NAME) | ROLE(PARENT_NAME) |
                          (self->types->has_nested_keys ? 0 : ROLE(TRACK_PARENT));
    picoseconds correction = clock_correction(self->clock = records->clock);
    self->is_corrected = correction != 0;
    self->has_clock_time = self->types->has_clock &&
                           round_to_nanoseconds(self->clock->now + correction, &self->clock_time);
    size_t most = records->count * self->types->most_of_a_record * (MOST_DESCRIPTIONS + 1);
    event *first = must(tg_buffer_room(out, most * sizeof *first)), *next = first;
    event_type *const *by_kind = self->types->by_kind;
    uint64_t chosen = records->chosen;
    for (const tg_record *const *row = records->rows, *const *end = row + records->count; row < end;
         row++, chosen >>= 1) {
        const tg_record *record = *row;
        for (const event_type *type = by_kind[record->kind]; type; type = type->next) {
            if (type->when && !predicate_accepts(type->when, record)) continue;
            if (TG_UNLIKELY(type->roles & describing))
                next = describe_track(self, type, record, next);
            next->does = 0;
            next->is_chosen = chosen & 1;
            next += fill_event(self, type, record, next);
        }
    }
    out->size += (size_t)(next - first) * sizeof *first;
}

event_finder *event_finder_new(const event_types *types, const partition *file, bool has_moments,
                               uint64_t seed) {
    event_finder *self = allocate(1, sizeof *self);
    *self = (event_finder){types, has_moments, phrase_reader_new(file, types->phrase_count, seed),
                           .tracks = allocate(types->count, SENSE_COUNT * sizeof(memo))};
    return self;
}

void event_finder_delete(event_finder *self) {
    if (!self) return;
    for (size_t i = 0; i < (size_t)self->types->count * SENSE_COUNT; i++)
        memo_free(&self->tracks[i]);
    release(self->tracks);
    phrase_reader_free(&self->phrases);
    release(self);
}
