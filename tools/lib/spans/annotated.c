/* The spans that a grammar's annotations make. Those with a begin and an end record are nested as
 * they come. A format in which one record gives a whole span may have them in any order, so its
 * spans are held and sorted. */
#include "events.h"
#include "held.h"
#include "open_spans.h"
#include "reader.h"

typedef struct reader {
    /* The workers use only these. */
    const event_types *events;
    const partition *file;
    event_finder **finders; /* by worker, once it has records */
    uint64_t seed;
    bool has_moments; /* instants and samples, for a timeline of records */

    bool misses_timeless; /* a file of definitions has no times to miss */
    nester *maker;
    oddities *found;
    known_text *record_names; /* by kind */
    open_spans open;
    held_spans held;
    const track *latest; /* of the latest span */
} reader;

/* ---- Names and tracks. They are numbered here, and so alike on any number of threads. ---- */

TG_INLINE const span_name *name_of(reader *self, known_text *known) {
    if (TG_UNLIKELY(!known->name)) known->name = call_tree_name(&self->maker->tree, known->text);
    return known->name;
}

static TG_COLD track *find_track(track_set *all, known_track *known) {
    track *found = known->track = tracks_find(all, known->key);
    if (found->name.data) return found;
    found->is_within_parent = known->is_within_parent;
    track *parent = known->parent ? find_track(all, known->parent) : NULL;
    if (parent == found) return found; /* the record has no key but the parent's */
    found->parent = parent;
    tracks_name(all, found, known->name, false);
    return found;
}

TG_INLINE track *track_of(reader *self, known_track *known) {
    return known->track ? known->track : find_track(&self->maker->tracks, known);
}

static void describe_track(reader *self, const event *at) {
    const track *parent = at->does & SETS_PARENT ? track_of(self, at->parent) : NULL;
    track *own = track_of(self, at->track);
    if (parent && parent != own) tracks_set_parent(&self->maker->tracks, own, parent);
    if (at->name && at->name->text.size)
        tracks_name(&self->maker->tracks, own, at->name->text, true);
}

/* ---- Spans ---- */

TG_INLINE span *span_for(reader *self, const event *at, track *owner) {
    nester *maker = self->maker;
    const span_name *name = name_of(self, at->name ? at->name : &self->record_names[at->kind]);
    span *made = span_new(maker, owner);
    made->head = (span_head){
        at->time, INT64_MAX, at->offset, at->line, name, at->kind, .is_chosen = at->is_chosen};
    if (at->is_chosen && span_columns_carry(maker->columns))
        span_columns_pack(maker->columns, at->record, &made->carried);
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

TG_INLINE uint64_t span_key(const reader *self, uint64_t key, const track *owner) {
    return self->events->ends_name_tracks ? key + (owner->index + 1) * self->seed : key;
}

TG_INLINE void open_span(reader *self, const event *at, track *owner) {
    span *opened = span_for(self, at, owner);
    open_spans_add(&self->open, opened, span_key(self, at->opened_key, owner));
    if (self->events->has_whole_spans) {
        make_latest(self, owner, opened);
    } else {
        span_begin(self->maker, opened);
    }
}

/* Returns whether that is to be shown. */
TG_INLINE bool close_span(reader *self, const event *at, const track *owner) {
    span *closed = open_spans_take(&self->open, span_key(self, at->closed_key, owner));
    self->found->unbegun += !closed;
    if (!closed) return false;
    bool is_chosen = closed->head.is_chosen;
    end_span(self, closed, at->time);
    return is_chosen;
}

static void add_wait(reader *self, const event *at) {
    const track *owner = at->track ? track_of(self, at->track) : self->latest;
    if (at->does & ENDS_TOO_EARLY) self->found->backwards++;
    if (at->does & HAS_END && owner && owner->latest)
        tg_buffer_append(&owner->latest->waits, (int64_t[]){at->time, at->end}, 2 * sizeof at->end);
}

/* ---- What needs the record, and so is done only if the file is read in order ---- */

static void name_gaps(reader *self, const event *at, track *owner) {
    known_text *name =
        phrase_name(&(*self->finders)->phrases, &at->type->of[TG_ROLE_GAP], at->record);
    if (name) owner->gap = name_of(self, name);
}

/* Returns false unless the record has a value that the counter can show. */
static bool add_sample(reader *self, const event *at, track *owner, const tg_field *counter) {
    tg_scalar value = scalar_value(counter->type, tg_field_value(counter, at->record));
    if (!value.kind || !__builtin_isfinite(tg_as_real(value))) return false;
    span *made = span_new(self->maker, owner);
    made->head =
        (span_head){at->time, .name = call_tree_name(&self->maker->tree, string_of(counter->name)),
                    at->kind, .is_chosen = true};
    made->row.sample = value;
    span_put_moment(self->maker, made, EVENT_SAMPLE);
    return true;
}

static void add_moments(reader *self, const event *at, track *owner, bool is_shown) {
    ARRAY_EACH(const tg_field, counter, at->type->counters)
        is_shown |= add_sample(self, at, owner, counter);
    if (!is_shown && at->does & MAY_BE_INSTANT)
        span_put_moment(self->maker, span_for(self, at, owner), EVENT_INSTANT);
}

/* ---- Events ---- */

TG_INLINE void add_timed_event(reader *self, const event *at) {
    track *owner = track_of(self, at->track);
    track_note_time(owner, at->time);
    if (self->events->has_gaps && !owner->gap) name_gaps(self, at, owner);
    bool is_shown = (at->does & CLOSES && close_span(self, at, owner)) || at->does & OPENS;
    if (at->does & OPENS) open_span(self, at, owner);
    if (at->does & HAS_END) {
        span *whole = span_for(self, at, owner);
        make_latest(self, owner, whole);
        end_span(self, whole, at->end);
        is_shown = true;
    } else if (at->does & ENDS_TOO_EARLY || (at->does & LACKS_END && !is_shown)) {
        self->found->backwards += !(at->does & LACKS_END);
        self->found->endless += at->does & LACKS_END && at->is_chosen;
        if (!(at->does & OPENS)) make_latest(self, owner, NULL); /* its waits go with it */
    }
    if (self->has_moments && at->is_chosen) add_moments(self, at, owner, is_shown);
}

static void add_events(void *state, tg_string bytes) {
    reader *self = state;
    const event *at = (const void *)bytes.data;
    for (size_t left = bytes.size / sizeof *at; left--; at++) {
        if (!(at->does & (SETS_PARENT | NAMES_TRACK | WAITS | HAS_NO_TIME))) {
            add_timed_event(self, at);
        } else if (at->does & WAITS) {
            add_wait(self, at);
        } else if (at->does & HAS_NO_TIME) {
            self->found->timeless += self->misses_timeless;
        } else {
            describe_track(self, at);
        }
    }
}

/* ---- A file ---- */

static void add_records(void *state, unsigned worker, const batch *records, tg_buffer *out) {
    const reader *self = state;
    event_finder **own = &self->finders[worker];
    if (!*own) *own = event_finder_new(self->events, self->file, self->has_moments, self->seed);
    find_events(*own, records, out);
}

static void *begin_file(const span_source *source) {
    partition *file = source->file;
    const event_types *events = source->events;
    reader *self = allocate(1, sizeof *self);
    *self = (reader){events,
                     file,
                     allocate(file->workers, sizeof(event_finder *)),
                     new_id_map().seed | 1,
                     !source->wanted->view,
                     .maker = source->maker,
                     source->found};
    /* Spans that are nested as they come gain little from the workers, whose events take room. */
    file->is_ordered |= !events->has_whole_spans || self->has_moments || events->has_gaps ||
                        span_columns_carry(self->maker->columns);
    self->misses_timeless = file->table->format->engine->file_count == 1 ||
                            events_have_times(events, file->table, &file->file->file_kind);
    self->record_names = allocate(file->table->types.count, sizeof(known_text));
    for (size_t i = 0; i < file->table->types.count; i++)
        self->record_names[i].text = self->maker->record_names[i];
    self->open = open_spans_new(self->seed);
    return self;
}

static void end_unfinished(reader *self) {
    span_list open = open_spans_free(&self->open);
    /* After a stop, their ends are only unread. */
    if (!self->maker->rows->is_stopped) self->found->unfinished += open.count;
    ARRAY_EACH(span *, each, open) {
        (*each)->head.is_unfinished = true;
        end_span(self, *each, (*each)->track->last);
    }
    release(open.items);
}

static void end_file(void *state) {
    reader *self = state;
    for (size_t i = 0; i < self->file->workers; i++) event_finder_delete(self->finders[i]);
    end_unfinished(self);
    ARRAY_EACH(track *, each, self->maker->tracks.all) make_latest(self, *each, NULL);
    held_nest(&self->held, self->maker);
    release(self->finders);
    release(self->record_names);
    release(self);
}

const span_reader annotated_spans = {NULL, begin_file, add_records, add_events, end_file};
