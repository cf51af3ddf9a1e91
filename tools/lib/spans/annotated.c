/* The spans that a grammar's annotations make. Those with a begin and an end record are nested as
 * they come. A format in which one record gives a whole span may have them in any order, so its
 * spans are held and sorted. */
#include "event_times.h"
#include "event_tracks.h"
#include "held.h"
#include "open_spans.h"
#include "reader.h"

typedef struct reader {
    const event_types *events;
    nester *maker;
    oddities *found;
    bool has_moments;     /* instants and samples, for a timeline of records */
    bool misses_timeless; /* a file of definitions has no times to miss */
    phrase_reader phrases;
    time_finder times;
    track_finder tracks;
    open_spans open;
    held_spans held;
    const track *latest; /* of the latest span */
    struct known_track {
        uint64_t id;
        track *track;
    } * known; /* by kind, for plain events */
} reader;

/* ---- Spans ---- */

TG_INLINE span *span_for(reader *self, const event *at, track *owner) {
    nester *maker = self->maker;
    const tg_record *record = at->record;
    const span_name *name = phrase_name(&self->phrases, &at->type->of[TG_ROLE_LABEL], record);
    if (!name) name = call_tree_name(&maker->tree, maker->record_names[record->kind]);
    span *made = span_new(maker, owner);
    made->head = (span_head){at->time,
                             INT64_MAX,
                             record->offset,
                             record->column ? record->line : 0,
                             name,
                             record->kind,
                             .is_chosen = at->is_chosen};
    if (at->is_chosen && span_columns_carry(maker->columns))
        span_columns_pack(maker->columns, record, &made->carried);
    return made;
}

/* A track's latest span gets the waits that follow, and so is not held yet. `made` may be NULL. */
static void make_latest(reader *self, track *owner, span *made) {
    if (owner->latest && owner->latest->head.end != INT64_MAX)
        held_add(&self->held, self->maker, owner->latest);
    owner->latest = self->events->has_waits ? made : NULL;
    self->latest = owner;
}

TG_INLINE void end_span(reader *self, span *closed, int64_t end) {
    track_note_time(closed->track, end);
    closed->head.end = MAX(end, closed->head.start);
    if (!self->events->has_whole_spans) {
        span_end(self->maker, closed, end);
    } else if (closed != closed->track->latest) {
        held_add(&self->held, self->maker, closed);
    }
}

TG_INLINE bool span_key(reader *self, const event *at, tg_role role, const track *owner,
                        uint64_t *key) {
    if (!event_has(at->type, role) || !event_key(&self->phrases, at, role, key)) return false;
    if (self->events->ends_name_tracks) *key += (owner->index + 1) * self->phrases.seed;
    return true;
}

TG_INLINE bool open_span(reader *self, const event *at, track *owner) {
    uint64_t key;
    if (!span_key(self, at, TG_ROLE_BEGIN, owner, &key)) return false;
    span *opened = span_for(self, at, owner);
    open_spans_add(&self->open, opened, key);
    if (self->events->has_whole_spans) {
        make_latest(self, owner, opened);
    } else {
        span_begin(self->maker, opened);
    }
    return true;
}

/* Returns whether that is to be shown. */
TG_INLINE bool close_span(reader *self, const event *at, const track *owner) {
    uint64_t key;
    if (!span_key(self, at, TG_ROLE_END, owner, &key)) return false;
    span *closed = open_spans_take(&self->open, key);
    self->found->unbegun += !closed;
    if (!closed) return false;
    bool is_chosen = closed->head.is_chosen;
    end_span(self, closed, at->time);
    return is_chosen;
}

static void add_wait(reader *self, event *at) {
    const track *owner =
        event_has(at->type, TG_ROLE_TRACK) ? track_of_event(&self->tracks, at) : self->latest;
    found_times times = find_any_times(&self->times, at, TG_ROLE_WAIT);
    self->found->backwards += times == ENDS_TOO_EARLY;
    if (times == TIME_AND_END && owner && owner->latest)
        tg_buffer_append(&owner->latest->waits, (int64_t[]){at->time, at->end}, 2 * sizeof at->end);
}

/* ---- Instants and samples ---- */

/* Returns false unless the record has a value that the counter can show. */
static bool add_sample(reader *self, const event *at, track *owner, const tg_field *counter) {
    tg_scalar value = scalar_value(counter->type, tg_field_value(counter, at->record));
    if (!value.kind || !__builtin_isfinite(tg_as_real(value))) return false;
    span *made = span_new(self->maker, owner);
    made->head =
        (span_head){at->time, .name = call_tree_name(&self->maker->tree, string_of(counter->name)),
                    at->record->kind, .is_chosen = true};
    made->row.sample = value;
    span_put_moment(self->maker, made, EVENT_SAMPLE);
    return true;
}

/* A record that only names a track or sets a clock is no event. */
static bool is_setting(const event *at) {
    const event_type *type = at->type;
    bool sets_clock = has_time_for(at, TG_ROLE_CLOCK) || has_time_for(at, TG_ROLE_OFFSET);
    return event_has(type, TG_ROLE_TRACK_NAME) || event_has(type, TG_ROLE_PARENT_NAME) ||
           (sets_clock && !event_has(type, TG_ROLE_TRACK) && !event_has(type, TG_ROLE_LABEL));
}

static void add_moments(reader *self, const event *at, track *owner, bool is_shown) {
    ARRAY_EACH(const tg_field, counter, at->type->counters)
        is_shown |= add_sample(self, at, owner, counter);
    if (!is_shown && !is_setting(at))
        span_put_moment(self->maker, span_for(self, at, owner), EVENT_INSTANT);
}

/* ---- Records ---- */

/* An absent @until makes an instant, as of a call that never returns. */
static bool should_have_end(const event *at) {
    return has_time_for(at, TG_ROLE_TIME) &&
           (has_time_for(at, TG_ROLE_UNTIL) || event_has(at->type, TG_ROLE_DURATION));
}

TG_OUTLINE void add_event(reader *self, event *at) {
    if (event_has(at->type, TG_ROLE_TRACK_NAME) || event_has(at->type, TG_ROLE_PARENT_NAME) ||
        (event_has(at->type, TG_ROLE_TRACK_PARENT) && !self->events->has_nested_keys))
        describe_track(&self->tracks, at);
    if (has_time_for(at, TG_ROLE_WAIT)) {
        add_wait(self, at);
        return;
    }
    found_times times = find_times(&self->times, at);
    if (times == NO_TIME) {
        self->found->timeless += self->misses_timeless && at->is_chosen && !is_setting(at) &&
                                 (self->has_moments || event_has(at->type, TG_ROLE_TIME));
        return;
    }
    track *owner = track_of_event(&self->tracks, at);
    track_note_time(owner, at->time);
    if (!owner->gap && event_has(at->type, TG_ROLE_GAP))
        owner->gap = phrase_name(&self->phrases, &at->type->of[TG_ROLE_GAP], at->record);
    bool is_shown = close_span(self, at, owner), is_opened = open_span(self, at, owner);
    is_shown |= is_opened;
    if (times == TIME_AND_END) {
        span *whole = span_for(self, at, owner);
        make_latest(self, owner, whole);
        end_span(self, whole, at->end);
        is_shown = true;
    } else if (times == ENDS_TOO_EARLY || (!is_shown && should_have_end(at))) {
        self->found->backwards += times == ENDS_TOO_EARLY;
        self->found->endless += times == ONLY_TIME && at->is_chosen;
        if (!is_opened) make_latest(self, owner, NULL); /* its waits are left out with it */
    }
    if (self->has_moments && at->is_chosen) add_moments(self, at, owner, is_shown);
}

/* The same for most records of a trace of calls. Returns false if it has done nothing. */
TG_INLINE bool add_plain_event(reader *self, event *at) {
    const event_type *type = at->type;
    const tg_field *id = &type->track_id;
    const void *value = id->type ? tg_field_value(id, at->record) : NULL;
    if ((id->type && !value) ||
        !role_nanoseconds(&type->times.of[TG_ROLE_TIME], at->record, &self->times.rate, &at->time))
        return false;
    struct known_track *known = &self->known[at->record->kind];
    uint64_t number = value ? tg_unsigned_value(id->type, value) : 0;
    if (TG_UNLIKELY(!known->track || known->id != number))
        *known = (struct known_track){number, track_of_event(&self->tracks, at)};
    track_note_time(known->track, at->time);
    close_span(self, at, known->track);
    open_span(self, at, known->track);
    return true;
}

static void add_records(void *state, const batch *rows) {
    reader *self = state;
    self->times.clock = rows->clock;
    bool may_be_plain = !self->has_moments && !clock_correction(rows->clock);
    for (size_t i = 0; i < rows->count; i++) {
        const tg_record *record = rows->rows[i];
        const event_type *type = self->events->by_kind[record->kind];
        bool is_chosen = rows->chosen >> i & 1;
        if (may_be_plain && type->is_plain &&
            add_plain_event(self, &(event){record, type, .is_chosen = is_chosen}))
            continue;
        for (; type; type = type->next) {
            if (!type->when || predicate_accepts(type->when, record))
                add_event(self, &(event){record, type, .is_chosen = is_chosen});
        }
    }
}

/* ---- A file ---- */

static void *begin_file(const span_source *source) {
    const partition *file = source->file;
    const event_types *events = source->events;
    uint64_t seed = new_id_map().seed | 1;
    reader *self = allocate(1, sizeof *self);
    *self = (reader){events, source->maker, source->found, .has_moments = !source->wanted->view};
    self->misses_timeless = file->table->format->engine->file_count == 1 ||
                            events_have_times(events, file->table, &file->file->file_kind);
    self->phrases = (phrase_reader){origin_of(file->file), file->name, &self->maker->tree,
                                    .seed = seed, new_buffer()};
    self->phrases.caches = allocate(events->phrase_count, sizeof *self->phrases.caches);
    self->times.has_clock = events->has_clock;
    self->tracks = (track_finder){events, &self->phrases, .tracks = &self->maker->tracks};
    self->open = open_spans_new(seed);
    self->known = allocate(file->table->types.count, sizeof *self->known);
    return self;
}

static void end_unfinished(reader *self) {
    span_list open = open_spans_free(&self->open);
    /* After a stop, their ends are only unread. */
    if (!self->maker->rows.is_stopped) self->found->unfinished += open.count;
    ARRAY_EACH(span *, each, open) {
        (*each)->head.is_unfinished = true;
        end_span(self, *each, (*each)->track->last);
    }
    release(open.items);
}

static void end_file(void *state) {
    reader *self = state;
    end_unfinished(self);
    ARRAY_EACH(track *, each, self->maker->tracks.all) make_latest(self, *each, NULL);
    held_nest(&self->held, self->maker);
    for (size_t i = 0; i < self->events->phrase_count; i++)
        tg_id_map_free(&self->phrases.caches[i].by_id);
    release(self->phrases.caches);
    tg_buffer_free(&self->phrases.text);
    release(self->known);
    release(self);
}

const span_reader annotated_spans = {NULL, begin_file, add_records, end_file};
