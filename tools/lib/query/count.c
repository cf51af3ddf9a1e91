/* The sink that adds records up. Workers keep sums of their own, which meet at the end of a file.
 */
#include "tally.h"

#include <math.h>

/* A worker's sums for one record type. The shortcuts put off converting to picoseconds. */
typedef struct worker_tally {
    tally sums;
    double first, last; /* in the time field's unit */
    uint64_t intervals;
    picoseconds interval_total;
    double longest; /* in picoseconds */
} worker_tally;

typedef struct worker_sums {
    worker_tally *tallies;
    integer_summary times;
    picoseconds clock;
    bool has_clock, clock_was_used;
    char gap[64]; /* keeps the next worker off this cache line */
} worker_sums;

TG_INLINE void widen(integer_summary *self, tg_wide min, tg_wide max) {
    if (!self->count || min < self->min) self->min = min;
    if (!self->count || max > self->max) self->max = max;
}

TG_INLINE void add_integer(integer_summary *self, tg_wide value) {
    widen(self, value, value);
    self->total += value;
    self->count++;
}

static void merge(integer_summary *self, const integer_summary *other) {
    if (other->count) widen(self, other->min, other->max);
    self->total += other->total;
    self->count += other->count;
}

static void add_real(real_summary *self, double value) {
    if (__builtin_isnan(value)) return;
    if (!self->count || value < self->min) self->min = value;
    if (!self->count || value > self->max) self->max = value;
    self->total += value;
    self->count++;
}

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

static void *new_stats(void *context, const row_types *chosen) {
    const query *source = context;
    const tg_format *format = chosen->format;
    size_t count = format->record_type_count;
    format_stats *self = allocate(1, sizeof *self);
    *self = (format_stats){format, roles_of_format(format), allocate(count, sizeof(timing)),
                           format_has_role(format, TG_ROLE_CLOCK),
                           .tallies = allocate(count, sizeof(tally))};
    for (size_t kind = 0; kind < count; kind++) self->timings[kind] = timing_of(&self->roles[kind]);
    if (!source->filters.fields.count) return self;
    self->fields = allocate(count, sizeof *self->fields);
    self->summaries = allocate(count, sizeof(field_summary *));
    for (size_t kind = 0; kind < count; kind++) {
        self->fields[kind] = numbers_of(&chosen->types[kind]);
        self->summaries[kind] = allocate(self->fields[kind].count, sizeof(field_summary));
        for (size_t i = 0; i < self->fields[kind].count; i++)
            self->summaries[kind][i].decimals =
                self->fields[kind].items[i].type->meaning ? NANOSECOND_DECIMALS : 0;
    }
    return self;
}

static void begin_file(row_source *file) {
    const format_stats *self = file->rows->prepared;
    /* A sum of floats depends on their order, as the clock does. */
    file->in_order = self->has_clock || self->fields;
    worker_sums *sums = file->state = allocate(file->threads, sizeof *sums);
    for (unsigned i = 0; i < file->threads; i++) {
        size_t count = self->format->record_type_count;
        sums[i].tallies = allocate(count + 1, sizeof(worker_tally));
        for (size_t kind = 0; kind < count; kind++)
            sums[i].tallies[kind] = (worker_tally){.first = INFINITY, .last = -INFINITY};
    }
}

static void sum_fields(const format_stats *self, const batch *records) {
    for (uint64_t left = records->chosen; left;) {
        const tg_record *record = batch_take(records, &left);
        const field_list *fields = &self->fields[record->kind];
        for (size_t i = 0; i < fields->count; i++) {
            const tg_type *type = fields->items[i].type;
            const void *value = tg_field_value(&fields->items[i], record);
            field_summary *summary = &self->summaries[record->kind][i];
            if (value && type->kind == TG_TYPE_FLOAT)
                add_real(&summary->reals, *(const double *)value);
            if (value && type->kind != TG_TYPE_FLOAT)
                add_integer(&summary->integers, integer_value(type, value));
        }
    }
}

TG_OUTLINE void time_record(const record_roles *roles, worker_sums *sums, const tg_record *record) {
    picoseconds start, duration = 0;
    bool has_start = role_time(&roles->of[TG_ROLE_TIME], record, &start);
    if (!has_start) start = sums->clock;
    has_start |= sums->has_clock;
    bool has_duration = record_duration(roles, record, has_start ? &start : NULL, &duration);
    if (has_duration) add_integer(&sums->tallies[record->kind].sums.durations, duration);
    if (!has_start && !role_time(&roles->of[TG_ROLE_UNTIL], record, &start)) return;
    add_integer(&sums->times, start);
    if (has_start && has_duration && duration > 0) add_integer(&sums->times, start + duration);
}

/* Does time_record()'s work for floats that are present and of an ordinary size. */
TG_INLINE bool time_floats(const record_roles *roles, bool is_interval, worker_tally *own,
                           const tg_record *record) {
    const role_field *role = &roles->of[TG_ROLE_TIME];
    const double *start = tg_field_value(&role->field, record);
    const double *end =
        is_interval ? tg_field_value(&roles->of[TG_ROLE_UNTIL].field, record) : start;
    if (!start || !end) return false;
    double unit = (double)role->unit, duration = (*end - *start) * unit;
    if (!(fabs(*start) * unit < 0x1p72 && duration >= 0 && duration < 0x1p62)) return false;
    if (is_interval) {
        own->intervals++;
        own->interval_total += (uint64_t)round_to_integer(duration);
        own->longest = duration > own->longest ? duration : own->longest;
    }
    own->first = *start < own->first ? *start : own->first;
    own->last = *end > own->last ? *end : own->last;
    return true;
}

TG_INLINE void count_chosen(const format_stats *self, worker_sums *sums, const batch *records,
                            uint64_t chosen) {
    while (chosen) {
        const tg_record *record = batch_take(records, &chosen);
        const record_roles *roles = &self->roles[record->kind];
        worker_tally *own = &sums->tallies[record->kind];
        own->sums.count++;
        own->sums.bytes += record->raw.size;
        timing kind = self->timings[record->kind];
        if (kind == UNTIMED) {
            sums->clock_was_used = true;
        } else if (kind == OTHERWISE_TIMED ||
                   !time_floats(roles, kind == FLOAT_INTERVAL, own, record)) {
            time_record(roles, sums, record);
        }
    }
}

static void settle_clock(worker_sums *sums) {
    if (sums->has_clock && sums->clock_was_used) add_integer(&sums->times, sums->clock);
    sums->clock_was_used = false;
}

static void count_records(row_source *file, unsigned worker, const batch *records, tg_buffer *out) {
    (void)out;
    const format_stats *self = file->rows->prepared;
    worker_sums *sums = (worker_sums *)file->state + worker;
    uint64_t left = records->chosen;
    for (size_t i = 0; self->has_clock && i < records->count; i++) {
        const tg_record *record = batch_at(records, i);
        picoseconds clock;
        if (!role_time(&self->roles[record->kind].of[TG_ROLE_CLOCK], record, &clock)) continue;
        uint64_t before = left & ((1ULL << i) - 1);
        count_chosen(self, sums, records, before);
        left ^= before;
        settle_clock(sums);
        sums->clock = clock;
        sums->has_clock = true;
    }
    count_chosen(self, sums, records, left);
    if (self->fields) sum_fields(self, records);
}

static void merge_worker(format_stats *self, worker_sums *sums) {
    settle_clock(sums);
    merge(&self->times, &sums->times);
    for (size_t kind = 0; kind < self->format->record_type_count; kind++) {
        const worker_tally *part = &sums->tallies[kind];
        tally *whole = &self->tallies[kind];
        whole->count += part->sums.count;
        whole->bytes += part->sums.bytes + (self->format->binary ? 0 : part->sums.count);
        merge(&whole->durations, &part->sums.durations);
        merge(&whole->durations, &(integer_summary){part->intervals, part->interval_total,
                                                    .max = round_to_integer(part->longest)});
        picoseconds time;
        int64_t unit = self->roles[kind].of[TG_ROLE_TIME].unit;
        if (real_time(part->first, unit, &time)) add_integer(&self->times, time);
        if (real_time(part->last, unit, &time)) add_integer(&self->times, time);
    }
}

static void end_file(row_source *file) {
    format_stats *self = file->rows->prepared;
    worker_sums *sums = file->state;
    job_lock();
    self->files++;
    for (unsigned i = 0; i < file->threads; i++) {
        merge_worker(self, &sums[i]);
        release(sums[i].tallies);
    }
    job_unlock();
    release(sums);
}

sink counting_sink(query *source) {
    return (sink){source->filters.fields.count ? FILES_ONE_BY_ONE : FILES_SIDE_BY_SIDE,
                  new_stats,
                  begin_file,
                  count_records,
                  NULL,
                  end_file,
                  .context = source};
}
