/* --to perfetto: Trace Event JSON, from the grammar's annotations. A file is a process, and each
 * row of a track is one of its threads. Filters drop events, but clocks, the names of tracks and
 * the ends of spans are read from all records. */
#include "from_zero.h"
#include "json.h"
#include "tools/lib/job/job.h"
#include "tools/lib/table/clock.h"
#include "tracks.h"
#include "values.h"
#include "write.h"

#include <inttypes.h>

typedef struct timeline_format {
    record_roles *roles;
    bool has_clock;
    bool ends_name_tracks; /* then each track has its own span keys */
    bool has_nested_keys;  /* a track's key counts only within its parent */
    field_list *counters;  /* by kind: the one role that several fields may have */
} timeline_format;

typedef struct timeline {
    op op;
    bool has_events;
    uint64_t left_out, crowded;
    held_run *held; /* NULL unless each run starts at zero */
    size_t latest_clock;

    /* Of the file at hand. */
    const schema *table;
    const timeline_format *format;
    char *file_name; /* as the inside of a JSON string */
    uint64_t process, rows_before;
    track_set tracks;
    const file_clock *clock;
    tg_buffer key, scratch;
} timeline;

/* One record on its way to an event. */
typedef struct moment {
    const tg_record *record;
    const record_roles *roles;
    picoseconds time;
} moment;

/* ---- Names and keys ---- */

/* Appends a value as the inside of a JSON string, if the record has it. */
static bool append_role(tg_buffer *out, const moment *at, tg_role role) {
    const tg_type *type = at->roles->of[role].field.type;
    const void *value = role_value(&at->roles->of[role], at->record);
    if (value && type_is_json(type)) {
        tg_buffer text = new_buffer();
        append_as_utf8(&text, type, value);
        json_append_escaped(out, bytes_in(&text));
        tg_buffer_free(&text);
    } else if (value && type->kind == TG_TYPE_STRING) {
        job_check_utf8(*(const tg_string *)value);
        json_append_escaped(out, *(const tg_string *)value);
    } else if (value) {
        text_append_value(out, type, value);
    }
    return value;
}

/* One part of a key, with its size after it. It has a string's own bytes, since those that are not
 * UTF-8 would all look alike. */
static void append_key(tg_buffer *out, const moment *at, tg_role role) {
    const tg_string *text = role_value(&at->roles->of[role], at->record);
    size_t start = out->size;
    if (text && at->roles->of[role].field.type->kind == TG_TYPE_STRING) {
        tg_buffer_append(out, text->data, text->size);
    } else {
        append_role(out, at, role);
    }
    size_t size = text ? out->size - start : SIZE_MAX;
    tg_buffer_append(out, &size, sizeof size);
}

static void append_track_key(timeline *self, const moment *at) {
    if (self->format->has_nested_keys) append_key(&self->key, at, TG_ROLE_TRACK_PARENT);
    append_key(&self->key, at, TG_ROLE_TRACK);
}

/* The track that this one value stands for, as a @track_parent does. */
static track *track_with_key(timeline *self, const moment *at, tg_role role) {
    self->key.size = 0;
    append_key(&self->key, at, role);
    return tracks_get(&self->tracks, bytes_in(&self->key));
}

/* A number gets its field's name, as in "cpu 3". Returns false if the record has no such value. */
static bool append_key_name(tg_buffer *out, const moment *at, tg_role role) {
    const tg_field *field = &at->roles->of[role].field;
    const tg_string *value = role_value(&at->roles->of[role], at->record);
    if (!value) return false;
    if (out->size) tg_buffer_append_text(out, ": ");
    if (type_is_json(field->type) ? *value->data != '"' : type_is_number(field->type))
        tg_buffer_printf(out, "%s ", field->name);
    return append_role(out, at, role);
}

/* Until a record names it, a track is named after its key. */
static track *track_of(timeline *self, const moment *at) {
    self->key.size = 0;
    append_track_key(self, at);
    track *found = tracks_get(&self->tracks, bytes_in(&self->key));
    if (found->name) return found;
    tg_buffer *name = &self->scratch;
    name->size = 0;
    bool has_key = self->format->has_nested_keys && append_key_name(name, at, TG_ROLE_TRACK_PARENT);
    has_key |= append_key_name(name, at, TG_ROLE_TRACK);
    if (!has_key) tg_buffer_append_text(name, self->file_name);
    found->name = copy_text(name->size ? name->data : "", name->size);
    return found;
}

static void name_track(track *named, tg_string name) {
    release(named->name);
    named->name = copy_text(name.data, name.size);
    named->was_named = true;
}

static void describe_track(timeline *self, const moment *at) {
    if (role_value(&at->roles->of[TG_ROLE_TRACK_PARENT], at->record)) {
        track *parent = track_with_key(self, at, TG_ROLE_TRACK_PARENT);
        track_of(self, at)->parent = parent;
    }
    if (!role_value(&at->roles->of[TG_ROLE_TRACK_NAME], at->record)) return;
    track *named = track_of(self, at);
    self->scratch.size = 0;
    append_role(&self->scratch, at, TG_ROLE_TRACK_NAME);
    tg_string name = bytes_in(&self->scratch);
    if (!name.size) return;
    name_track(named, name);
    /* Its children know it by its own key alone. */
    if (self->format->has_nested_keys) name_track(track_with_key(self, at, TG_ROLE_TRACK), name);
}

/* Returns false if the record has no such key. */
static bool make_span_key(timeline *self, const moment *at, tg_role role) {
    if (!role_value(&at->roles->of[role], at->record)) return false;
    self->key.size = 0;
    if (self->format->ends_name_tracks) append_track_key(self, at);
    append_key(&self->key, at, role);
    return true;
}

/* ---- Events ---- */

static void begin_event(timeline *self, tg_buffer *out, const char *phase, uint64_t row) {
    tg_buffer_append_text(out, self->has_events ? ",\n{\"ph\":\"" : "\n{\"ph\":\"");
    self->has_events = true;
    tg_buffer_append_text(out, phase);
    tg_buffer_append_text(out, "\",\"pid\":");
    append_scaled(out, self->process, 0);
    if (!row) return;
    tg_buffer_append_text(out, ",\"tid\":");
    append_scaled(out, self->rows_before + row, 0);
}

/* The viewer rounds a start and a duration to nanoseconds apart, which could make slices that only
 * touch overlap. So both ends are rounded here. */
static picoseconds whole_nanoseconds(picoseconds time) {
    picoseconds shifted = time + 500, rest = shifted % 1000;
    return shifted - (rest < 0 ? rest + 1000 : rest);
}

static void append_time(tg_buffer *out, const char *key, picoseconds time) {
    tg_buffer_append_text(out, key);
    append_scaled(out, time, MICROSECOND_DECIMALS);
}

static void append_start(timeline *self, tg_buffer *out, picoseconds time) {
    tg_buffer_append_text(out, ",\"ts\":");
    if (self->held)
        held_run_mark(self->held, out, time);
    else
        append_scaled(out, time, MICROSECOND_DECIMALS);
}

/* The end of an event: its title, its record's type and its record's fields. */
static void append_details(const timeline *self, tg_buffer *out, const moment *at) {
    const tg_record_type *type = &self->table->types.items[at->record->kind].shown;
    tg_buffer_append_text(out, ",\"name\":\"");
    if (!append_role(out, at, TG_ROLE_LABEL)) tg_buffer_append_text(out, type->name);
    tg_buffer_append_text(out, "\",\"cat\":\"");
    tg_buffer_append_text(out, type->name);
    tg_buffer_append_text(out, "\",\"args\":");
    json_append_value(
        out, &(tg_type){TG_TYPE_STRUCT, .fields = type->fields, .count = type->field_count},
        at->record);
    tg_buffer_append_text(out, "}");
}

static void add_instant(timeline *self, tg_buffer *out, const moment *at) {
    begin_event(self, out, "i", tracks_first_row(&self->tracks, track_of(self, at)));
    tg_buffer_append_text(out, ",\"s\":\"t\"");
    append_start(self, out, at->time);
    append_details(self, out, at);
}

static void add_slice(timeline *self, tg_buffer *out, const moment *at, picoseconds duration) {
    picoseconds start = whole_nanoseconds(at->time), end = whole_nanoseconds(at->time + duration);
    begin_event(self, out, "X", tracks_place(&self->tracks, track_of(self, at), start, end));
    append_start(self, out, start);
    append_time(out, ",\"dur\":", end - start);
    append_details(self, out, at);
}

/* Returns false unless the record has a value that the counter can show. */
static bool add_sample(timeline *self, tg_buffer *out, const moment *at, const tg_field *counter) {
    const tg_type *type = counter->type;
    const void *value = tg_field_value(counter, at->record);
    if (!value) return false;
    if (type->kind == TG_TYPE_FLOAT && !__builtin_isfinite(*(const double *)value)) return false;
    begin_event(self, out, "C", 0);
    append_start(self, out, at->time);
    tg_buffer_append_text(out, ",\"name\":\"");
    tg_buffer_append_text(out, tracks_counter_name(&self->tracks, track_of(self, at)));
    tg_buffer_append_text(out, "\",\"args\":{\"");
    tg_buffer_append_text(out, counter->name);
    tg_buffer_append_text(out, "\":");
    if (type->kind == TG_TYPE_FLOAT)
        json_append_value(out, type, value);
    else
        append_scaled(out, integer_value(type, value), 0);
    tg_buffer_append_text(out, "}}");
    return true;
}

/* `end` is NULL for a span that never ended. */
static void add_span(timeline *self, tg_buffer *out, const span *whole, const picoseconds *end) {
    if (!whole->track) return;
    begin_event(self, out, end ? "X" : "B", whole->track->rows.items[whole->row].number);
    append_start(self, out, whole->start);
    if (end) append_time(out, ",\"dur\":", *end > whole->start ? *end - whole->start : 0);
    tg_buffer_append(out, bytes_in(&whole->text).data, whole->text.size);
}

static bool open_span(timeline *self, const moment *at, bool is_chosen) {
    if (!role_value(&at->roles->of[TG_ROLE_BEGIN], at->record)) return false;
    track *owner = is_chosen ? track_of(self, at) : NULL;
    make_span_key(self, at, TG_ROLE_BEGIN);
    span *opened =
        tracks_open_span(&self->tracks, bytes_in(&self->key), owner, whole_nanoseconds(at->time));
    if (is_chosen) append_details(self, &opened->text, at);
    return true;
}

/* Returns whether that made an event. */
static bool close_span(timeline *self, tg_buffer *out, const moment *at) {
    if (!make_span_key(self, at, TG_ROLE_END)) return false;
    picoseconds end = whole_nanoseconds(at->time);
    span *closed = tracks_close_span(&self->tracks, bytes_in(&self->key), end);
    if (!closed) return false;
    bool is_shown = closed->track;
    add_span(self, out, closed, &end);
    span_free(closed);
    return is_shown;
}

static void add_record(timeline *self, tg_buffer *out, const tg_record *record, bool is_chosen) {
    moment at = {record, &self->format->roles[record->kind], 0};
    bool sets_clock = role_value(&at.roles->of[TG_ROLE_CLOCK], record) ||
                      role_value(&at.roles->of[TG_ROLE_OFFSET], record);
    describe_track(self, &at);
    /* A record that only names a track or sets a clock is no event. */
    bool is_setting = at.roles->of[TG_ROLE_TRACK_NAME].field.type ||
                      (sets_clock && !at.roles->of[TG_ROLE_TRACK].field.type &&
                       !at.roles->of[TG_ROLE_LABEL].field.type);
    bool has_start = role_time(&at.roles->of[TG_ROLE_TIME], record, &at.time);
    if (!has_start) at.time = self->clock->now;
    has_start |= self->format->has_clock;
    if (!has_start && !role_time(&at.roles->of[TG_ROLE_UNTIL], record, &at.time)) {
        self->left_out += is_chosen && !is_setting;
        return;
    }

    picoseconds duration;
    bool has_duration =
        record_duration(at.roles, record, has_start ? &at.time : NULL, &duration) && duration >= 0;
    if (has_duration && !has_start) at.time -= duration;
    at.time += clock_correction(self->clock);

    bool is_shown = close_span(self, out, &at);
    is_shown |= open_span(self, &at, is_chosen);
    if (!is_chosen) return;
    const field_list *counters = &self->format->counters[record->kind];
    for (size_t i = 0; i < counters->count; i++)
        is_shown |= add_sample(self, out, &at, &counters->items[i]);
    if (has_duration) {
        add_slice(self, out, &at, duration);
    } else if (!is_shown && !is_setting) {
        add_instant(self, out, &at);
    }
}

/* ---- Files ---- */

static const char opening[] = "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[";

/* Gives a @track_parent to each record with a @track, or else returns false. A record that has
 * repeated the field with another annotation shows only that one. */
static bool give_all_tracks_parents(const schema *table, record_roles *roles) {
    const char *name = NULL;
    for (size_t kind = 0; kind < table->types.count && !name; kind++)
        name = roles[kind].of[TG_ROLE_TRACK_PARENT].field.name;
    for (size_t kind = 0; kind < table->types.count && name; kind++) {
        tg_field *parent = &roles[kind].of[TG_ROLE_TRACK_PARENT].field, same;
        if (parent->type || !roles[kind].of[TG_ROLE_TRACK].field.type) continue;
        if (!fields_find(&table->format->record_types[kind], (tg_string){name, strlen(name)},
                         &same) ||
            (same.role != TG_ROLE_BEGIN && same.role != TG_ROLE_END))
            return false;
        *parent = same;
    }
    return name;
}

static schema *prepare(op *base, schema *table) {
    timeline_format *self = op_table_plan(base, table)->whole = allocate(1, sizeof *self);
    *self = (timeline_format){roles_of_table(table), format_has_role(table->format, TG_ROLE_CLOCK),
                              true, .counters = allocate(table->types.count, sizeof(field_list))};
    self->has_nested_keys = give_all_tracks_parents(table, self->roles);
    table->is_ordered = true;
    for (size_t kind = 0; kind < table->types.count; kind++) {
        const role_field *of = self->roles[kind].of;
        bool has_key = of[TG_ROLE_BEGIN].field.type || of[TG_ROLE_END].field.type;
        if (has_key && !of[TG_ROLE_TRACK].field.type) self->ends_name_tracks = false;
        field_list fields = fields_flatten(&table->format->record_types[kind]);
        for (const tg_field *each = fields.items; each < ARRAY_END(fields); each++) {
            if (each->role == TG_ROLE_COUNTER && type_is_number(each->type))
                ARRAY_PUSH(self->counters[kind], *each);
        }
    }
    return table;
}

static void begin_file(op_state *state) {
    timeline *self = (timeline *)state->op;
    const partition *file = state->partition;
    if (state->worker) return;
    if (!self->process) output_write(self->op.out, opening, sizeof opening - 1);
    if (self->held && self->process && file->file->clock != self->latest_clock)
        held_run_flush(self->held, self->op.out);
    self->latest_clock = file->file->clock;
    self->table = file->table;
    self->format = op_table_plan(state->op, file->table)->whole;
    self->process++;
    tracks_init(&self->tracks);
    self->scratch.size = 0;
    json_append_escaped(&self->scratch, (tg_string){file->name, strlen(file->name)});
    self->file_name = copy_text(bytes_in(&self->scratch).data, self->scratch.size);
}

static void add_records(op_state *state, batch *rows) {
    timeline *self = (timeline *)state->op;
    self->clock = rows->clock;
    for (size_t i = 0; i < rows->count; i++)
        add_record(self, state->out, rows->rows[i], rows->chosen >> i & 1);
}

static void put_events(op_state *state, tg_string text) {
    timeline *self = (timeline *)state->op;
    if (self->held) {
        spool_append_block(&self->held->text, text);
    } else {
        op_write(state, text);
    }
}

static void name_rows(timeline *self, tg_buffer *out, const track *owner) {
    if (!owner->rows.count) return;
    char *title = track_title(owner);
    for (size_t i = 0; i < owner->rows.count; i++) {
        begin_event(self, out, "M", owner->rows.items[i].number);
        tg_buffer_printf(out, ",\"name\":\"thread_name\",\"args\":{\"name\":\"%s", title);
        if (i) tg_buffer_printf(out, " (%zu)", i + 1);
        tg_buffer_append_text(out, "\"}}");
    }
    release(title);
}

static void end_file(op_state *state) {
    timeline *self = (timeline *)state->op;
    if (state->worker) return;
    tg_buffer text = new_buffer();
    for (const span *each = self->tracks.oldest; each; each = each->newer)
        add_span(self, &text, each, NULL);
    begin_event(self, &text, "M", 0);
    tg_buffer_printf(&text, ",\"name\":\"process_name\",\"args\":{\"name\":\"%s\"}}",
                     self->file_name);
    for (size_t i = 0; i < self->tracks.tracks.count; i++)
        name_rows(self, &text, self->tracks.tracks.items[i]);
    put_events(state, bytes_in(&text));
    tg_buffer_free(&text);
    self->rows_before += self->tracks.row_count;
    self->crowded += self->tracks.crowded;
    tracks_drop(&self->tracks);
    release(self->file_name);
}

static void require_times(op *self, const schema_list *tables, bool is_final) {
    (void)self, (void)is_final;
    for (size_t i = 0; i < tables->count; i++) {
        const tg_format *format = tables->items[i]->format;
        if (format_has_role(format, TG_ROLE_TIME) || format_has_role(format, TG_ROLE_CLOCK)) return;
    }
    job_fail("%s has no timeline: no field of its grammar is marked @time or @clock",
             tables->items[0]->name);
}

static void finish(op *base) {
    static const char closing[] = "\n]}\n";
    timeline *self = (timeline *)base;
    if (!self->process) output_write(base->out, opening, sizeof opening - 1);
    if (self->held) held_run_flush(self->held, base->out);
    output_write(base->out, closing, sizeof closing - 1);
    if (self->left_out) {
        job_report_at(TG_WARNING, NULL, 0, "left out %" PRIu64 " record%s without a time",
                      self->left_out, plural(self->left_out));
    }
    if (self->crowded) {
        job_report_at(
            TG_WARNING, NULL, 0,
            "%" PRIu64
            " slice%s found no free row among a track's %d, and the viewer may not show them; choose fewer with a filter",
            self->crowded, plural(self->crowded), MOST_ROWS);
    }
    output_finish(base->out);
}

op *perfetto_writer(const char *path, size_t files, bool from_zero) {
    timeline *self = op_new(sizeof *self,
                            (op){prepare, .check = require_times, begin_file, end_file, add_records,
                                 put_events, .finish = finish, .order = FILES_ONE_BY_ONE,
                                 "--to perfetto", .out = output_open(path)});
    /* The viewer takes a thread whose number is a process's for that process's main thread. */
    self->rows_before = files;
    self->held = from_zero ? allocate(1, sizeof(held_run)) : NULL;
    self->key = self->scratch = new_buffer();
    return &self->op;
}
