/* The sink that adds records up. Workers keep groups of their own, which meet at the end of a file
 * or once they are many. */
#include "tally.h"

#include <math.h>

/* How a record type tells its time. All but the last have a shortcut. */
typedef enum timing { UNTIMED, FLOAT_INSTANT, FLOAT_INTERVAL, OTHERWISE_TIMED } timing;

typedef struct record_plan {
    record_roles roles;
    timing timing;
    bool lacks_key, has_one_group; /* in a file */
    field_list numbers;
    size_t *places; /* of their summaries */
} record_plan;

/* What a worker has of one record type. */
typedef struct worker_kind {
    group *only;        /* if the type has one group */
    double first, last; /* in the time field's unit, which puts off converting to picoseconds */
} worker_kind;

typedef struct worker_sums {
    group_table groups;
    group_key key;
    worker_kind *kinds; /* NULL until the worker has records */
    uint64_t left_out;
    number_summary times;
    file_clock clock;
    bool clock_was_used;
    char gap[64]; /* keeps the next worker off this cache line */
} worker_sums;

/* ---- A format's plan ---- */

field_list numbers_of(const tg_record_type *type) {
    field_list all = fields_flatten(type);
    size_t kept = 0;
    for (size_t i = 0; i < all.count; i++) {
        if (type_is_number(all.items[i].type)) {
            all.items[kept++] = all.items[i];
        } else {
            release((char *)all.items[i].name);
        }
    }
    all.count = kept;
    return all;
}

static timing timing_of(const record_roles *roles) {
    const role_field *time = &roles->of[TG_ROLE_TIME], *until = &roles->of[TG_ROLE_UNTIL];
    if (roles->of[TG_ROLE_DURATION].field.type) return OTHERWISE_TIMED;
    if (!time->field.type) return until->field.type ? OTHERWISE_TIMED : UNTIMED;
    if (time->field.type->kind != TG_TYPE_FLOAT) return OTHERWISE_TIMED;
    if (!until->field.type) return FLOAT_INSTANT;
    return until->field.type->kind == TG_TYPE_FLOAT && until->unit == time->unit ? FLOAT_INTERVAL
                                                                                 : OTHERWISE_TIMED;
}

static size_t place_of(format_stats *self, const tg_field *number) {
    measure wanted = {number->name, number->type->meaning ? NANOSECOND_DECIMALS : 0};
    size_t index = 0;
    while (index < self->measures.count &&
           (strcmp(self->measures.items[index].name, wanted.name) != 0 ||
            self->measures.items[index].decimals != wanted.decimals))
        index++;
    if (index == self->measures.count) ARRAY_PUSH(self->measures, wanted);
    return FIRST_MEASURE + index;
}

/* In the order of --fields, whichever types have them. */
static void place_measures(format_stats *self, const filter_names *names) {
    for (size_t i = 0; i < names->count; i++) {
        for (const record_plan *plan = self->plans; plan < self->plans + self->chosen->rows.count;
             plan++) {
            for (size_t j = 0; j < plan->numbers.count; j++) {
                if (field_is_within(plan->numbers.items[j].name, names->items[i].name))
                    plan->places[j] = place_of(self, &plan->numbers.items[j]);
            }
        }
    }
}

static record_plan plan_of(const format_stats *self, const record_roles *roles, size_t kind) {
    const filters *wanted = &self->counter->source->filters;
    record_plan plan = {*roles, timing_of(roles), .has_one_group = !self->counter->bucket};
    for (size_t i = 0; i < wanted->keys.count; i++) {
        const tg_type *type = self->chosen->keys[kind][i].type;
        plan.lacks_key |= !type;
        plan.has_one_group &= type == &file_type || type == &self->chosen->name_type;
    }
    if (wanted->fields.count && !plan.lacks_key)
        plan.numbers = numbers_of(&self->chosen->rows.types[kind]);
    plan.places = allocate(plan.numbers.count, sizeof *plan.places);
    return plan;
}

static void *new_stats(void *context, const row_types *rows) {
    const counter *counted = context;
    const tg_format *format = rows->format;
    format_stats *self = allocate(1, sizeof *self);
    *self = (format_stats){format, counted, .plans = allocate(rows->count, sizeof(record_plan)),
                           format_needs_clock(format), time_type(TG_MEANS_DURATION)};
    for (selection **each = counted->source->selections.items; !self->chosen; each++)
        self->chosen = (*each)->format == format ? *each : NULL;
    const record_roles *roles = roles_of_format(format);
    for (size_t kind = rows->count; kind--;) {
        self->plans[kind] = plan_of(self, &roles[kind], kind);
        const tg_type *time = roles[kind].of[TG_ROLE_TIME].field.type;
        if (time && tg_has_date(time->meaning)) self->time_type = time_type(time->meaning);
    }
    place_measures(self, &counted->source->filters.fields);
    self->groups = groups_new(FIRST_MEASURE + self->measures.count);
    return self;
}

/* ---- A record's group ---- */

static bool time_of(const record_roles *roles, const worker_sums *sums, const tg_record *record,
                    picoseconds *time) {
    if (role_time(&roles->of[TG_ROLE_TIME], record, time)) return true;
    *time = sums->clock.now;
    return sums->clock.is_set;
}

static bool add_bucket(const format_stats *self, worker_sums *sums, const tg_record *record) {
    const record_roles *roles = &self->plans[record->kind].roles;
    picoseconds time, size = self->counter->bucket;
    if (!time_of(roles, sums, record, &time) &&
        !role_time(&roles->of[TG_ROLE_UNTIL], record, &time))
        return false;
    time += clock_correction(&sums->clock);
    picoseconds into = time % size, start = (time - into - (into < 0 ? size : 0)) / 1000;
    key_add_value(&sums->key, self->time_type, &(int64_t){(int64_t)start});
    return start == (int64_t)start;
}

/* NULL if the record lacks a key. */
TG_OUTLINE group *find_group(const row_source *file, worker_sums *sums, const tg_record *record) {
    const format_stats *self = file->rows->prepared;
    const tg_field *keys = self->chosen->keys[record->kind];
    sums->key.count = 0;
    for (size_t i = 0; i < self->counter->source->filters.keys.count; i++) {
        if (keys[i].type == &file_type) {
            key_add_name(&sums->key, file->name);
            continue;
        }
        const void *value = tg_field_value(&keys[i], record);
        if (!value) return NULL;
        key_add_value(&sums->key, keys[i].type, value);
    }
    if (self->counter->bucket && !add_bucket(self, sums, record)) return NULL;
    if (!sums->key.count) key_add_name(&sums->key, file->rows->types[record->kind].name);
    group *found = groups_find(&sums->groups, sums->key.items, sums->key.count);
    if (self->plans[record->kind].has_one_group) sums->kinds[record->kind].only = found;
    return found;
}

/* ---- Adding up ---- */

TG_INLINE void sum_fields(const record_plan *plan, group *own, const tg_record *record) {
    for (size_t i = 0; i < plan->numbers.count; i++) {
        const tg_type *type = plan->numbers.items[i].type;
        const void *value = tg_field_value(&plan->numbers.items[i], record);
        if (!value) continue;
        if (type->kind != TG_TYPE_FLOAT) {
            summary_add_integer(&own->summaries[plan->places[i]], integer_value(type, value));
        } else if (!isnan(*(const double *)value)) {
            summary_add_real(&own->summaries[plan->places[i]], *(const double *)value);
        }
    }
}

TG_OUTLINE void time_record(const record_roles *roles, worker_sums *sums, group *own,
                            const tg_record *record) {
    picoseconds start, duration = 0;
    bool has_start = time_of(roles, sums, record, &start);
    bool has_duration = record_duration(roles, record, has_start ? &start : NULL, &duration);
    if (has_duration) summary_add_integer(own->summaries, duration);
    if (!has_start && !role_time(&roles->of[TG_ROLE_UNTIL], record, &start)) return;
    start += clock_correction(&sums->clock);
    summary_add_integer(&sums->times, start);
    if (has_start && has_duration && duration > 0)
        summary_add_integer(&sums->times, start + duration);
}

/* Does time_record()'s work for floats that are present and of an ordinary size. */
TG_INLINE bool time_floats(const record_plan *plan, worker_kind *kind, group *own,
                           const tg_record *record) {
    const role_field *role = &plan->roles.of[TG_ROLE_TIME];
    bool is_interval = plan->timing == FLOAT_INTERVAL;
    const double *start = tg_field_value(&role->field, record);
    const double *end =
        is_interval ? tg_field_value(&plan->roles.of[TG_ROLE_UNTIL].field, record) : start;
    if (!start || !end) return false;
    double unit = (double)role->unit, duration = (*end - *start) * unit;
    if (!(fabs(*start) * unit < 0x1p72 && duration >= 0 && duration < 0x1p62)) return false;
    if (is_interval) {
        if (!is_exact_time(*start, role->unit) || !is_exact_time(*end, role->unit)) return false;
        summary_add_integer(own->summaries, round_to_integer(duration));
    }
    kind->first = *start < kind->first ? *start : kind->first;
    kind->last = *end > kind->last ? *end : kind->last;
    return true;
}

TG_INLINE void count_chosen(const row_source *file, worker_sums *sums, const batch *records,
                            uint64_t chosen) {
    const format_stats *self = file->rows->prepared;
    size_t line_end = !self->format->binary;
    while (chosen) {
        const tg_record *record = batch_take(records, &chosen);
        const record_plan *plan = &self->plans[record->kind];
        worker_kind *kind = &sums->kinds[record->kind];
        group *own = kind->only;
        if (!own && (plan->lacks_key || !(own = find_group(file, sums, record)))) {
            sums->left_out++;
            continue;
        }
        own->records++;
        own->bytes += record->raw.size + line_end;
        sum_fields(plan, own, record);
        if (plan->timing == UNTIMED) {
            sums->clock_was_used = true;
        } else if (plan->timing == OTHERWISE_TIMED || !time_floats(plan, kind, own, record)) {
            time_record(&plan->roles, sums, own, record);
        }
    }
}

static void settle_clock(worker_sums *sums) {
    if (sums->clock.is_set && sums->clock_was_used)
        summary_add_integer(&sums->times, sums->clock.now + clock_correction(&sums->clock));
    sums->clock_was_used = false;
}

static void flush_floats(const format_stats *self, worker_sums *sums, picoseconds correction) {
    for (size_t kind = 0; kind < self->format->record_type_count; kind++) {
        worker_kind *own = &sums->kinds[kind];
        picoseconds time;
        int64_t unit = self->plans[kind].roles.of[TG_ROLE_TIME].unit;
        if (real_time(own->first, unit, &time))
            summary_add_integer(&sums->times, time + correction);
        if (real_time(own->last, unit, &time)) summary_add_integer(&sums->times, time + correction);
        *own = (worker_kind){own->only, INFINITY, -INFINITY};
    }
}

/* ---- Workers ---- */

static void begin_file(row_source *file) {
    file->in_order = ((const format_stats *)file->rows->prepared)->needs_clock;
    file->state = allocate(file->threads, sizeof(worker_sums));
}

static void begin_worker(const format_stats *self, worker_sums *sums) {
    sums->groups = groups_new(self->groups.width);
    sums->kinds = allocate(self->format->record_type_count, sizeof *sums->kinds);
    for (size_t kind = 0; kind < self->format->record_type_count; kind++)
        sums->kinds[kind] = (worker_kind){.first = INFINITY, .last = -INFINITY};
}

static void end_worker(format_stats *self, worker_sums *sums) {
    flush_floats(self, sums, clock_correction(&sums->clock));
    job_lock();
    for (size_t i = 0; i < sums->groups.groups.count; i++) {
        const group *part = sums->groups.groups.items[i];
        key_normalise(&sums->key, key_of(&sums->groups, part), part->key_size);
        group_merge(groups_find(&self->groups, sums->key.items, sums->key.count), part,
                    self->groups.width);
    }
    job_unlock();
    groups_free(&sums->groups);
    release(sums->kinds);
    sums->kinds = NULL;
}

static void count_records(row_source *file, unsigned worker, const batch *records, tg_buffer *out) {
    (void)out;
    format_stats *self = file->rows->prepared;
    worker_sums *sums = (worker_sums *)file->state + worker;
    if (!sums->kinds) begin_worker(self, sums);
    uint64_t left = records->chosen;
    for (size_t i = 0; self->needs_clock && i < records->count; i++) {
        const tg_record *record = batch_at(records, i);
        const record_roles *roles = &self->plans[record->kind].roles;
        if (!roles->moves_clock &&
            !clock_has_comment_due(&sums->clock, &file->counts, record->line))
            continue;
        uint64_t before = left & ((1ULL << i) - 1);
        count_chosen(file, sums, records, before);
        left ^= before;
        settle_clock(sums);
        picoseconds correction = clock_correction(&sums->clock);
        clock_advance(&sums->clock, &file->counts, roles, record);
        if (clock_correction(&sums->clock) != correction) flush_floats(self, sums, correction);
    }
    count_chosen(file, sums, records, left);
    if (sums->groups.groups.count >= MOST_GROUPS_OF_A_THREAD) end_worker(self, sums);
}

static void end_file(row_source *file) {
    format_stats *self = file->rows->prepared;
    worker_sums *all = file->state;
    for (worker_sums *sums = all; sums < all + file->threads; sums++) {
        if (sums->kinds) end_worker(self, sums);
        settle_clock(sums);
        job_lock();
        self->files += sums == all && !file->continues;
        self->left_out += sums->left_out;
        summary_merge(&self->times, &sums->times);
        job_unlock();
        release(sums->key.items);
    }
    release(all);
}

sink counting_sink(counter *self) {
    return (sink){FILES_SIDE_BY_SIDE, new_stats,      begin_file, count_records, NULL,
                  end_file,           .context = self};
}
