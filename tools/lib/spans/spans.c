/* The spans operator. It takes all records of a file in order, also those that a filter has not
 * chosen, and pairs begins with ends. Such spans are nested as they come. A format in which one
 * record gives a whole span may have them in any order, so its spans are held and sorted. */
#include "events.h"
#include "held.h"
#include "reader.h"
#include "tools/lib/check/adapter.h"
#include "tools/lib/job/packing.h"
#include "tools/lib/table/clock.h"

#include <inttypes.h>

typedef struct spans {
    op op;
    record_query wanted;
    oddities found;
} spans;

typedef struct format_plan {
    event_types events;
    const span_columns *columns;
    const span_reader *reader; /* or NULL */
} format_plan;

typedef struct file_state {
    op_state state;
    const event_types *events;
    bool has_moments;     /* instants and samples, for a timeline of records */
    bool misses_timeless; /* a file of definitions has no times to miss */
    nester maker;
    held_spans held;
    phrase_reader phrases;
    tick_rate rate;
    const file_clock *clock;
    oddities found;
    const span_reader *reader;
    void *reader_state;

    struct known_track {
        uint64_t id;
        track *track;
    } * known; /* by kind, for plain events */
    track *latest_track;
    uint64_t latest_key;
    span *latest; /* gets the waits that follow, and so is not held yet */
    bool has_latest_ended;
    span **open; /* a hash table, with the latest of a key first */
    size_t open_count, mask;
} file_state;

/* One record as one event. */
typedef struct event {
    const tg_record *record;
    const event_type *type;
    int64_t time;
    bool is_chosen;
} event;

/* ---- Tracks ---- */

TG_INLINE bool key_of_role(file_state *self, const event *at, tg_role role, uint64_t *key) {
    return phrase_key(&self->phrases, &at->type->of[role], at->record, key);
}

TG_INLINE uint64_t key_within(const file_state *self, uint64_t outer, uint64_t key) {
    return tg_id_mix(outer, self->phrases.seed) + key;
}

/* Until a record names it, a track is named after its key. A number gets its field's name, as in
 * "cpu 3". */
static void name_after_key(file_state *self, const event *at, tg_role role, track *added) {
    const phrase *key = &at->type->of[role];
    const tg_string *text = phrase_text(&self->phrases, key, at->record, &(tg_string){0});
    const tg_type *type = text ? key->field.type : NULL;
    tg_buffer name = new_buffer();
    if (type && (type_is_json(type)
                     ? *((const tg_string *)tg_field_value(&key->field, at->record))->data != '"'
                     : type_is_number(type)))
        tg_buffer_printf(&name, "%s ", key->field.name);
    if (text) tg_buffer_append(&name, text->data, text->size);
    tracks_name(&self->maker.tracks, added, text ? bytes_in(&name) : string_of(self->phrases.file),
                false);
    tg_buffer_free(&name);
}

/* The track that this one value stands for, as a @track_parent does. NULL if it is absent. */
static track *track_with_key(file_state *self, const event *at, tg_role role) {
    uint64_t key;
    if (!key_of_role(self, at, role, &key)) return NULL;
    track *found = tracks_find(&self->maker.tracks, key);
    if (!found->name.data) name_after_key(self, at, role, found);
    return found;
}

TG_OUTLINE track *find_track(file_state *self, const event *at, uint64_t key) {
    track *found = self->latest_track = tracks_find(&self->maker.tracks, self->latest_key = key);
    if (found->name.data) return found;
    found->is_within_parent = self->events->has_nested_keys;
    track *parent = found->is_within_parent ? track_with_key(self, at, TG_ROLE_TRACK_PARENT) : NULL;
    if (parent == found) return found; /* the record has no key but the parent's */
    found->parent = parent;
    name_after_key(self, at, TG_ROLE_TRACK, found);
    return found;
}

TG_INLINE track *track_of(file_state *self, const event *at) {
    uint64_t key, parent;
    bool has_key = key_of_role(self, at, TG_ROLE_TRACK, &key);
    if (!has_key) key = ~self->phrases.seed;
    if (self->events->has_nested_keys) {
        if (!key_of_role(self, at, TG_ROLE_TRACK_PARENT, &parent)) parent = ~self->phrases.seed;
        key = has_key ? key_within(self, parent, key) : parent;
    }
    if (self->latest_track && self->latest_key == key) return self->latest_track;
    return find_track(self, at, key);
}

static void name_track(file_state *self, const event *at, tg_role role, track *named) {
    const tg_string *name =
        phrase_text(&self->phrases, &at->type->of[role], at->record, &(tg_string){0});
    if (named && name && name->size) tracks_name(&self->maker.tracks, named, *name, true);
}

static void describe_track(file_state *self, const event *at) {
    track *parent = track_with_key(self, at, TG_ROLE_TRACK_PARENT), *own = track_of(self, at);
    if (parent && parent != own) tracks_set_parent(&self->maker.tracks, own, parent);
    name_track(self, at, TG_ROLE_PARENT_NAME, parent);
    name_track(self, at, TG_ROLE_TRACK_NAME, own);
    /* Its children know it by its own key alone. */
    if (self->events->has_nested_keys && !self->events->names_parents)
        name_track(self, at, TG_ROLE_TRACK_NAME, track_with_key(self, at, TG_ROLE_TRACK));
}

/* ---- Spans ---- */

TG_INLINE span *span_for(file_state *self, const event *at, track *owner) {
    nester *maker = &self->maker;
    const tg_record *record = at->record;
    const span_name *name = phrase_name(&self->phrases, &at->type->of[TG_ROLE_LABEL], record);
    if (!name) name = call_tree_name(&maker->tree, maker->record_names[record->kind]);
    if (!owner->gap && event_has(at->type, TG_ROLE_GAP))
        owner->gap = phrase_name(&self->phrases, &at->type->of[TG_ROLE_GAP], record);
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

static void make_latest(file_state *self, span *made) {
    if (self->has_latest_ended) held_add(&self->held, &self->maker, self->latest);
    self->latest = made;
    self->has_latest_ended = false;
}

TG_INLINE void end_span(file_state *self, span *closed, int64_t end) {
    track_note_time(closed->track, end);
    closed->head.end = MAX(end, closed->head.start);
    if (!self->events->has_whole_spans) {
        span_end(&self->maker, closed, end);
    } else if (closed == self->latest) {
        self->has_latest_ended = true;
    } else {
        held_add(&self->held, &self->maker, closed);
    }
}

TG_INLINE span **bucket_of(const file_state *self, uint64_t key) {
    return &self->open[__builtin_bswap64(key * self->phrases.seed) & self->mask];
}

/* Each chain splits into two, which keep their order. */
static TG_COLD void grow_open_spans(file_state *self) {
    span **old = self->open;
    size_t size = self->mask + 1;
    self->mask += size;
    self->open = allocate(2 * size, sizeof(span *));
    for (size_t i = 0; i < size; i++) {
        span **ends[] = {&self->open[i], &self->open[i + size]};
        for (span *each = old[i]; each; each = each->next) {
            span ***end = &ends[bucket_of(self, each->key) != &self->open[i]];
            **end = each;
            *end = &each->next;
        }
        *ends[0] = *ends[1] = NULL;
    }
    release(old);
}

TG_INLINE bool span_key(file_state *self, const event *at, tg_role role, const track *owner,
                        uint64_t *key) {
    if (!event_has(at->type, role) || !key_of_role(self, at, role, key)) return false;
    if (self->events->ends_name_tracks) *key += (owner->index + 1) * self->phrases.seed;
    return true;
}

TG_INLINE bool open_span(file_state *self, const event *at, track *owner) {
    uint64_t key;
    if (!span_key(self, at, TG_ROLE_BEGIN, owner, &key)) return false;
    if (++self->open_count > self->mask) grow_open_spans(self);
    span *opened = span_for(self, at, owner), **bucket = bucket_of(self, key);
    opened->key = key;
    opened->next = *bucket;
    *bucket = opened;
    if (self->events->has_whole_spans) {
        make_latest(self, opened);
    } else {
        span_begin(&self->maker, opened);
    }
    return true;
}

/* Returns whether that is to be shown. */
TG_INLINE bool close_span(file_state *self, const event *at, const track *owner) {
    uint64_t key;
    if (!span_key(self, at, TG_ROLE_END, owner, &key)) return false;
    span **link = bucket_of(self, key);
    while (*link && (*link)->key != key) link = &(*link)->next;
    span *closed = *link;
    self->found.unbegun += !closed;
    if (!closed) return false;
    *link = closed->next;
    self->open_count--;
    bool is_chosen = closed->head.is_chosen;
    end_span(self, closed, at->time);
    return is_chosen;
}

static int latest_first(const void *a, const void *b) {
    return COMPARE((*(span *const *)b)->head.offset, (*(span *const *)a)->head.offset);
}

static void end_unfinished(file_state *self) {
    ARRAY(span *) all = {0};
    for (size_t i = 0; i <= self->mask; i++) {
        for (span *each = self->open[i]; each; each = each->next) ARRAY_PUSH(all, each);
    }
    ARRAY_SORT(all, latest_first);
    ARRAY_EACH(span *, each, all) {
        (*each)->head.is_unfinished = true;
        end_span(self, *each, (*each)->track->last);
    }
    self->found.unfinished += all.count;
    release(all.items);
}

/* ---- Instants and samples ---- */

/* Returns false unless the record has a value that the counter can show. */
static bool add_sample(file_state *self, const event *at, track *owner, const tg_field *counter) {
    tg_scalar value = scalar_value(counter->type, tg_field_value(counter, at->record));
    if (!value.kind || !__builtin_isfinite(tg_as_real(value))) return false;
    span *made = span_new(&self->maker, owner);
    made->head =
        (span_head){at->time, .name = call_tree_name(&self->maker.tree, string_of(counter->name)),
                    at->record->kind, .is_chosen = true};
    made->row.sample = value;
    span_put_moment(&self->maker, made, EVENT_SAMPLE);
    return true;
}

/* A record that only names a track or sets a clock is no event. */
static bool is_setting(const event *at) {
    const event_type *type = at->type;
    bool sets_clock = role_value(&type->times.of[TG_ROLE_CLOCK], at->record) ||
                      role_value(&type->times.of[TG_ROLE_OFFSET], at->record);
    return event_has(type, TG_ROLE_TRACK_NAME) || event_has(type, TG_ROLE_PARENT_NAME) ||
           (sets_clock && !event_has(type, TG_ROLE_TRACK) && !event_has(type, TG_ROLE_LABEL));
}

static void add_moments(file_state *self, const event *at, track *owner, bool is_shown) {
    ARRAY_EACH(const tg_field, counter, at->type->counters)
        is_shown |= add_sample(self, at, owner, counter);
    if (!is_shown && !is_setting(at))
        span_put_moment(&self->maker, span_for(self, at, owner), EVENT_INSTANT);
}

/* ---- Records ---- */

/* Sets the event's time, and its end if it has one. Returns how many of the two it has. */
TG_OUTLINE int find_any_times(file_state *self, event *at, tg_role start_role, int64_t *end) {
    const record_roles *roles = &at->type->times;
    picoseconds start, duration;
    bool has_start = role_time(&roles->of[start_role], at->record, &start);
    if (!has_start) start = self->clock->now;
    has_start |= self->events->has_clock;
    if (!has_start && !role_time(&roles->of[TG_ROLE_UNTIL], at->record, &start)) return 0;
    bool has_duration = record_duration(roles, at->record, has_start ? &start : NULL, &duration);
    self->found.backwards += has_duration && duration < 0;
    has_duration = has_duration && duration >= 0;
    start += clock_correction(self->clock) - (has_duration && !has_start ? duration : 0);
    int64_t time;
    if (!round_to_nanoseconds(start, &time)) return 0;
    at->time = time;
    return has_duration && round_to_nanoseconds(start + duration, end) ? 2 : 1;
}

/* The same, with a shortcut for integers that need no correction. */
TG_INLINE int find_times(file_state *self, event *at, int64_t *end) {
    const role_field *of = at->type->times.of;
    if (clock_correction(self->clock) || of[TG_ROLE_UNTIL].field.type ||
        !role_nanoseconds(&of[TG_ROLE_TIME], at->record, &self->rate, &at->time))
        return find_any_times(self, at, TG_ROLE_TIME, end);
    if (!of[TG_ROLE_DURATION].field.type) return 1;
    if (!role_nanoseconds(&of[TG_ROLE_DURATION], at->record, &self->rate, end) || *end < 0 ||
        (*end += at->time) >= LATEST_NANOSECOND)
        return find_any_times(self, at, TG_ROLE_TIME, end);
    return 2;
}

TG_OUTLINE void add_event(file_state *self, event *at) {
    int64_t end = 0;
    if (event_has(at->type, TG_ROLE_TRACK_NAME) || event_has(at->type, TG_ROLE_PARENT_NAME) ||
        (event_has(at->type, TG_ROLE_TRACK_PARENT) && !self->events->has_nested_keys))
        describe_track(self, at);
    if (role_value(&at->type->times.of[TG_ROLE_WAIT], at->record)) {
        if (self->latest && find_any_times(self, at, TG_ROLE_WAIT, &end) == 2)
            tg_buffer_append(&self->latest->waits, (int64_t[]){at->time, end}, 2 * sizeof end);
        return;
    }
    int times = find_times(self, at, &end);
    if (!times) {
        self->found.timeless += self->misses_timeless && at->is_chosen && !is_setting(at) &&
                                (self->has_moments || event_has(at->type, TG_ROLE_TIME));
        return;
    }
    track *owner = track_of(self, at);
    track_note_time(owner, at->time);
    bool is_shown = close_span(self, at, owner);
    is_shown |= open_span(self, at, owner);
    if (times == 2) {
        make_latest(self, span_for(self, at, owner));
        end_span(self, self->latest, end);
    }
    if (self->has_moments && at->is_chosen) add_moments(self, at, owner, is_shown || times == 2);
}

/* The same for most records of a trace of calls. Returns false if it has done nothing. */
TG_INLINE bool add_plain_event(file_state *self, event *at) {
    const event_type *type = at->type;
    const tg_field *id = &type->track_id;
    const void *value = id->type ? tg_field_value(id, at->record) : NULL;
    if ((id->type && !value) ||
        !role_nanoseconds(&type->times.of[TG_ROLE_TIME], at->record, &self->rate, &at->time))
        return false;
    struct known_track *known = &self->known[at->record->kind];
    uint64_t number = value ? tg_unsigned_value(id->type, value) : 0;
    if (TG_UNLIKELY(!known->track || known->id != number))
        *known = (struct known_track){number, track_of(self, at)};
    track_note_time(known->track, at->time);
    close_span(self, at, known->track);
    open_span(self, at, known->track);
    return true;
}

static void add_records(op_state *state, batch *rows) {
    file_state *self = (file_state *)state;
    self->clock = rows->clock;
    if (self->reader) {
        self->reader->add(self->reader_state, rows);
        return;
    }
    bool may_be_plain = !self->has_moments && !clock_correction(self->clock);
    for (size_t i = 0; i < rows->count; i++) {
        const tg_record *record = rows->rows[i];
        const event_type *type = self->events->by_kind[record->kind];
        bool is_chosen = rows->chosen >> i & 1;
        if (may_be_plain && type->is_plain &&
            add_plain_event(self, &(event){record, type, 0, is_chosen}))
            continue;
        for (; type; type = type->next) {
            if (!type->when || predicate_accepts(type->when, record))
                add_event(self, &(event){record, type, 0, is_chosen});
        }
    }
    state->partition->is_stopped |= self->maker.rows.is_stopped;
}

/* ---- The operator ---- */

static bool has_times(const event_types *events, const schema *table, const unsigned *file_kind) {
    bool found = events->has_clock;
    for (size_t kind = 0; kind < table->types.count; kind++) {
        if (file_kind && table->format->record_types[kind].file_kind != *file_kind) continue;
        for (const event_type *each = events->by_kind[kind]; each; each = each->next)
            found |= event_has(each, TG_ROLE_TIME);
    }
    return found;
}

static schema *prepare(op *base, schema *table) {
    format_plan *plan = op_table_plan(base, table)->whole = allocate(1, sizeof *plan);
    plan->events = event_types_of(table);
    plan->columns =
        span_columns_new(table, table->name, plan->events.has_waits, &((spans *)base)->wanted);
    if (descends_from(table->format, caliper_spans.format)) plan->reader = &caliper_spans;
    table->is_ordered = true;
    return plan->columns->table;
}

static void require_times(op *base, const schema_list *tables, bool is_final) {
    ARRAY_EACH(schema *const, table, *tables) {
        const format_plan *plan = op_table_plan(base, *table)->whole;
        if (((spans *)base)->wanted.metric && is_final && !plan->reader)
            job_fail("--metric is for Caliper; %s has only time", (*table)->name);
        if (plan->reader || has_times(&plan->events, *table, NULL)) return;
    }
    job_fail("%s has no %s: no field of its grammar is marked @time or @clock",
             tables->items[0]->name, ((spans *)base)->wanted.view ? "spans" : "timeline");
}

static void begin_file(op_state *state) {
    file_state *self = (file_state *)state;
    const record_query *wanted = &((spans *)state->op)->wanted;
    const partition *file = state->partition;
    const format_plan *plan = op_table_plan(state->op, file->table)->whole;
    if (state->worker) return;
    self->events = &plan->events;
    self->has_moments = !wanted->view;
    self->misses_timeless = file->table->format->engine->file_count == 1 ||
                            has_times(self->events, file->table, &file->file->file_kind);
    nester_begin(&self->maker, state->op, file, plan->columns, wanted);
    self->phrases = (phrase_reader){
        origin_of(file->file), file->name,
        &self->maker.tree,     allocate(plan->events.phrase_count, sizeof *self->phrases.caches),
        new_id_map().seed | 1, new_buffer()};
    self->known = allocate(file->table->types.count, sizeof *self->known);
    self->open = allocate(1, sizeof(span *));
    self->reader = plan->reader;
    if (self->reader)
        self->reader_state = self->reader->begin_file(&self->maker, wanted, &self->found);
    state->partition->is_stopped |= self->maker.rows.is_stopped;
}

static void add_oddities(op *base, tg_string later) {
    oddities *all = &((spans *)base)->found, more;
    memcpy(&more, later.data, sizeof more);
    *all = (oddities){all->unfinished + more.unfinished, all->unbegun + more.unbegun,
                      all->backwards + more.backwards, all->timeless + more.timeless};
}

static void pack_oddities(op *base, tg_buffer *out) {
    PACK(out, ((spans *)base)->found);
}

static void end_file(op_state *state) {
    file_state *self = (file_state *)state;
    if (state->worker) return;
    if (self->maker.rows.is_stopped) self->found.unfinished -= self->open_count; /* only unread */
    if (self->reader) self->reader->end_file(self->reader_state);
    end_unfinished(self);
    make_latest(self, NULL);
    held_nest(&self->held, &self->maker);
    nester_end(&self->maker);
    state->partition->is_stopped |= self->maker.rows.is_stopped;
    for (size_t i = 0; i < self->events->phrase_count; i++)
        tg_id_map_free(&self->phrases.caches[i].by_id);
    release(self->phrases.caches);
    tg_buffer_free(&self->phrases.text);
    release(self->known);
    release(self->open);
    job_lock();
    add_oddities(state->op, (tg_string){(const char *)&self->found, sizeof self->found});
    job_unlock();
}

static void note_count(tg_severity severity, const char *before, uint64_t count,
                       const char *after) {
    if (count)
        job_report_at(severity, NULL, 0, "%s %" PRIu64 " %.*s%s%s", before, count,
                      (int)strcspn(after, " "), after, plural(count), strchr(after, ' '));
}

/* A timeline of records shows all but the last as what they are. */
static void finish(op *base) {
    const spans *self = (spans *)base;
    job_list_all_notes();
    if (self->wanted.view) {
        note_count(TG_NOTE, "took the track's last time as the end of", self->found.unfinished,
                   "span without one");
        note_count(TG_NOTE, "left out", self->found.unbegun, "end without a beginning");
        note_count(TG_NOTE, "left out", self->found.backwards, "record with a negative duration");
    }
    note_count(TG_WARNING, "left out", self->found.timeless, "record without a time");
}

op *spans_op(const record_query *wanted) {
    spans *self =
        op_new(sizeof *self, (op){prepare, .check = require_times, begin_file, end_file,
                                  add_records, .pack = pack_oddities, add_oddities, finish,
                                  .state_size = sizeof(file_state), .makes_rows = true});
    self->wanted = *wanted;
    window_of(wanted); /* refuses a wrong one before any reading */
    return &self->op;
}
