#include "events.h"

#define ROLE(name) (1U << TG_ROLE_##name)

/* ---- Times ---- */

static bool has_time_for(const event *at, tg_role role) {
    const tg_field *field = &at->type->times.of[role].field;
    return field->type && (!field->has_offset || ((const char *)at->record)[field->has_offset]);
}

/* Sets the event's time and its end, as far as it has them. Returns whether it has a time. */
static bool find_any_times(const event_finder *self, event *at, tg_role start_role) {
    const record_roles *roles = &at->type->times;
    picoseconds start, duration;
    bool has_start = role_time(&roles->of[start_role], at->record, &start);
    if (!has_start) start = self->clock->now;
    has_start |= self->types->has_clock;
    if (!has_start && !role_time(&roles->of[TG_ROLE_UNTIL], at->record, &start)) return false;
    bool has_duration = record_duration(roles, at->record, has_start ? &start : NULL, &duration);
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
TG_INLINE bool find_times(event_finder *self, event *at) {
    const role_field *of = at->type->times.of;
    uint32_t roles = at->type->roles & (ROLE(TIME) | ROLE(UNTIL) | ROLE(DURATION));
    if (!roles) {
        at->time = self->clock_time;
        return self->has_clock_time;
    }
    if (self->is_corrected ||
        !role_nanoseconds(&of[TG_ROLE_TIME], at->record, &self->rate, &at->time))
        return find_any_times(self, at, TG_ROLE_TIME);
    if (roles == ROLE(TIME)) return true;
    bool has_until = roles & ROLE(UNTIL);
    if (!role_nanoseconds(&of[has_until ? TG_ROLE_UNTIL : TG_ROLE_DURATION], at->record,
                          &self->rate, &at->end) ||
        (has_until ? at->end <= at->time : (at->end += at->time) >= LATEST_NANOSECOND))
        return find_any_times(self, at, TG_ROLE_TIME);
    at->does = HAS_END;
    return true;
}

/* ---- Tracks ---- */

/* An event's own track, and those that its @track or its @track_parent stands for by itself. */
typedef enum track_sense { OWN_TRACK, KEY_ALONE, PARENT_TRACK, SENSE_COUNT } track_sense;

typedef struct track_cache {
    KEYED_ARRAY(known_track *) by_key;
    known_track *latest;
} track_cache;

TG_INLINE bool key_of(event_finder *self, const event *at, tg_role role, uint64_t *key) {
    return event_has(at->type, role) &&
           phrase_key(&self->phrases, &at->type->of[role], at->record, key);
}

/* A number gets its field's name, as in "cpu 3". */
static tg_string name_after_key(event_finder *self, const event *at, tg_role role) {
    const phrase *key = &at->type->of[role];
    const tg_string *text = phrase_text(&self->phrases, key, at->record, &(tg_string){0});
    if (!text) return string_of(self->phrases.file);
    const tg_type *type = key->field.type;
    tg_buffer name = new_buffer();
    if (type && (type_is_json(type)
                     ? *((const tg_string *)tg_field_value(&key->field, at->record))->data != '"'
                     : type_is_number(type)))
        tg_buffer_printf(&name, "%s ", key->field.name);
    tg_buffer_append(&name, text->data, text->size);
    tg_string kept = known_text_of(&self->phrases, bytes_in(&name))->text;
    tg_buffer_free(&name);
    return kept;
}

static known_track *track_with_key(event_finder *self, const event *at, track_sense sense);

static TG_COLD known_track *add_track(event_finder *self, const event *at, track_sense sense,
                                      uint64_t key) {
    known_track *added = arena_allocate(&self->phrases.memory, sizeof *added);
    *added = (known_track){
        key, name_after_key(self, at, sense == PARENT_TRACK ? TG_ROLE_TRACK_PARENT : TG_ROLE_TRACK),
        .is_within_parent = sense == OWN_TRACK && self->types->has_nested_keys};
    if (added->is_within_parent) added->parent = track_with_key(self, at, PARENT_TRACK);
    return added;
}

TG_INLINE known_track *find_track(event_finder *self, const event *at, track_sense sense,
                                  uint64_t key) {
    track_cache *cache = &self->tracks[at->type->index * SENSE_COUNT + sense];
    if (cache->latest && cache->latest->key == key) return cache->latest;
    return cache->latest = *KEYED_ITEM(cache->by_key, key, add_track(self, at, sense, key));
}

/* NULL if the key is absent. */
static known_track *track_with_key(event_finder *self, const event *at, track_sense sense) {
    uint64_t key;
    bool has_key =
        key_of(self, at, sense == PARENT_TRACK ? TG_ROLE_TRACK_PARENT : TG_ROLE_TRACK, &key);
    return has_key ? find_track(self, at, sense, key) : NULL;
}

TG_INLINE known_track *own_track(event_finder *self, const event *at) {
    uint64_t key, parent, seed = self->phrases.seed;
    bool has_key = key_of(self, at, TG_ROLE_TRACK, &key);
    if (!has_key) key = ~seed;
    if (self->types->has_nested_keys) {
        if (!key_of(self, at, TG_ROLE_TRACK_PARENT, &parent)) parent = ~seed;
        key = has_key ? tg_id_mix(parent, seed) + key : parent;
    }
    return find_track(self, at, OWN_TRACK, key);
}

static void name_track(event_finder *self, const event *at, tg_role role, known_track *named,
                       tg_buffer *out) {
    event added = {NAMES_TRACK, .track = named,
                   .name = phrase_name(&self->phrases, &at->type->of[role], at->record)};
    if (named) tg_buffer_append(out, &added, sizeof added);
}

static void describe_track(event_finder *self, const event *at, tg_buffer *out) {
    event added = {SETS_PARENT, .track = own_track(self, at),
                   .parent = track_with_key(self, at, PARENT_TRACK)};
    if (added.parent) tg_buffer_append(out, &added, sizeof added);
    name_track(self, at, TG_ROLE_PARENT_NAME, added.parent, out);
    name_track(self, at, TG_ROLE_TRACK_NAME, added.track, out);
    /* Its children know it by its own key alone. */
    if (self->types->has_nested_keys && !self->types->names_parents)
        name_track(self, at, TG_ROLE_TRACK_NAME, track_with_key(self, at, KEY_ALONE), out);
}

/* ---- Events ---- */

bool event_is_setting(const event *self) {
    bool sets_clock = has_time_for(self, TG_ROLE_CLOCK) || has_time_for(self, TG_ROLE_OFFSET);
    return self->type->roles & (ROLE(TRACK_NAME) | ROLE(PARENT_NAME)) ||
           (sets_clock && !(self->type->roles & (ROLE(TRACK) | ROLE(LABEL))));
}

/* An absent @until makes an instant, as of a call that never returns. */
static bool should_have_end(const event *at) {
    return has_time_for(at, TG_ROLE_TIME) &&
           (has_time_for(at, TG_ROLE_UNTIL) || event_has(at->type, TG_ROLE_DURATION));
}

/* Returns false if the event is to be left out. */
TG_INLINE bool fill_event(event_finder *self, event *at) {
    const event_type *type = at->type;
    if (event_has(type, TG_ROLE_WAIT) && has_time_for(at, TG_ROLE_WAIT)) {
        at->track = event_has(type, TG_ROLE_TRACK) ? own_track(self, at) : NULL;
        find_any_times(self, at, TG_ROLE_WAIT);
        at->does |= WAITS;
        return true;
    }
    if (!find_times(self, at)) {
        at->does = HAS_NO_TIME;
        return (self->has_moments || event_has(type, TG_ROLE_TIME)) && at->is_chosen &&
               !event_is_setting(at);
    }
    at->track = own_track(self, at);
    if (type->roles & (ROLE(UNTIL) | ROLE(DURATION)) && !at->does && should_have_end(at))
        at->does = LACKS_END;
    if (key_of(self, at, TG_ROLE_END, &at->closed_key)) at->does |= CLOSES;
    if (key_of(self, at, TG_ROLE_BEGIN, &at->opened_key)) at->does |= OPENS;
    if (!(at->does & (OPENS | HAS_END)) && !self->has_moments) return true;
    at->name = phrase_name(&self->phrases, &type->of[TG_ROLE_LABEL], at->record);
    at->kind = at->record->kind;
    at->offset = at->record->offset;
    at->line = at->record->column ? at->record->line : 0;
    return true;
}

void find_events(event_finder *self, const batch *records, tg_buffer *out) {
    uint32_t describing = ROLE(TRACK_NAME) | ROLE(PARENT_NAME) |
                          (self->types->has_nested_keys ? 0 : ROLE(TRACK_PARENT));
    picoseconds correction = clock_correction(self->clock = records->clock);
    self->is_corrected = correction != 0;
    self->has_clock_time = self->types->has_clock &&
                           round_to_nanoseconds(self->clock->now + correction, &self->clock_time);
    for (size_t i = 0; i < records->count; i++) {
        const tg_record *record = records->rows[i];
        for (const event_type *type = self->types->by_kind[record->kind]; type; type = type->next) {
            if (type->when && !predicate_accepts(type->when, record)) continue;
            if (TG_UNLIKELY(type->roles & describing))
                describe_track(self, &(event){.type = type, record}, out);
            event *added = must(tg_buffer_room(out, sizeof *added));
            added->does = 0;
            added->is_chosen = records->chosen >> i & 1;
            added->type = type;
            added->record = record;
            if (fill_event(self, added)) out->size += sizeof *added;
        }
    }
}

event_finder *event_finder_new(const event_types *types, const partition *file, bool has_moments,
                               uint64_t seed) {
    event_finder *self = allocate(1, sizeof *self);
    *self = (event_finder){types, has_moments, phrase_reader_new(file, types->phrase_count, seed),
                           .tracks = allocate(types->count, SENSE_COUNT * sizeof(track_cache))};
    return self;
}

void event_finder_delete(event_finder *self) {
    if (!self) return;
    for (size_t i = 0; i < (size_t)self->types->count * SENSE_COUNT; i++)
        KEYED_FREE(self->tracks[i].by_key);
    release(self->tracks);
    phrase_reader_free(&self->phrases);
    release(self);
}
