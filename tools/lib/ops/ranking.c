/* The order of the rows of `stats`. */
#include "tally.h"

const char *const figure_names[FIGURES] = {"count", "total", "mean", "min", "max"};

tg_scalar figure_of(const number_summary *self, figure which, unsigned decimals) {
    uint64_t count = summary_count(self);
    if (!count) return (tg_scalar){0};
    switch (which) {
    case FIGURE_COUNT: return tg_integer_scalar(count);
    case FIGURE_TOTAL: return summary_total(self);
    case FIGURE_MEAN:
        return tg_real_scalar(summary_mean(self, count) / (double)tg_power_of_ten(decimals));
    default: return which == FIGURE_MIN ? summary_least(self) : summary_greatest(self);
    }
}

double seconds_of(picoseconds time, uint64_t divisor) {
    return (double)((long double)time / PICOSECONDS_PER_SECOND / (long double)divisor);
}

double duration_figure(const number_summary *durations, size_t index) {
    return index == 2
               ? seconds_of(durations->max, 1)
               : seconds_of(summary_total(durations).integer, index ? durations->integers : 1);
}

/* ---- --sort ---- */

static bool drop_suffix(char *name, const char *suffix) {
    size_t size = strlen(name), own = strlen(suffix);
    if (size <= own || strcmp(name + size - own, suffix) != 0) return false;
    name[size - own] = '\0';
    return true;
}

static bool find_column(sort_order *self, const char *name) {
    if (!strcmp(name, "count") || !strcmp(name, "share")) return true;
    self->subject = BY_BYTES;
    if (!strcmp(name, "bytes")) return true;
    self->subject = BY_DURATION;
    for (self->figure = FIGURE_TOTAL; self->figure < FIGURES; self->figure++) {
        const char *own = figure_names[self->figure];
        if (self->figure != FIGURE_MIN &&
            (!strcmp(name, own) || !strcmp(name, format_text("%s_s", own))))
            return true;
    }
    return false;
}

static bool find_key(sort_order *self, const counter *counted, const char *name) {
    *self = (sort_order){.subject = BY_KEY};
    if (!counted->key_names.count) return !strcmp(name, "record");
    for (; self->key < counted->key_names.count; self->key++) {
        const char *own = counted->key_names.items[self->key];
        if (!strcmp(name, own) || !strcmp(name, format_text("by.%s", own))) return true;
    }
    return false;
}

/* Where the formats are known, so are the members of a struct. */
static bool is_measure(const query *source, const char *name) {
    bool found = false;
    for (size_t i = 0; i < source->filters.fields.count; i++)
        found |= field_is_within(name, source->filters.fields.items[i].name);
    if (!found || source->unseen_streams) return found;
    for (size_t i = 0; i < source->selections.count; i++) {
        const row_types *rows = &source->selections.items[i]->rows;
        for (size_t kind = 0; kind < rows->count; kind++) {
            field_list numbers = numbers_of(&rows->types[kind]);
            for (size_t j = 0; j < numbers.count; j++) {
                if (!strcmp(numbers.items[j].name, name)) return true;
            }
        }
    }
    return !source->selections.count;
}

static bool find_measure(sort_order *self, const query *source, const char *name) {
    for (figure which = 0; which < FIGURES; which++) {
        char *field = format_text("%s", name);
        *self = (sort_order){BY_MEASURE, field, which, .descends = true};
        if (drop_suffix(field, format_text(".%s", figure_names[which])) &&
            is_measure(source, field))
            return true;
    }
    *self = (sort_order){BY_MEASURE, name, FIGURE_TOTAL, .descends = true};
    return is_measure(source, name);
}

sort_order sort_order_of(const counter *counted, const char *text) {
    sort_order order = {.descends = true};
    if (!text && !counted->bucket) return order;
    char *name = format_text("%s", text ? text : BUCKET_KEY);
    bool ascends = drop_suffix(name, ":asc"), descends = !ascends && drop_suffix(name, ":desc");
    if (!find_column(&order, name) && !find_key(&order, counted, name) &&
        !find_measure(&order, counted->source, name)) {
        job_fail(
            "--sort takes count, bytes, total, mean, max, a key of --by, or a number of --fields "
            "as in FIELD.total; not '%s'",
            text);
    }
    bool is_key = find_key(&(sort_order){0}, counted, name);
    if (order.subject < BY_MEASURE && (is_key || is_measure(counted->source, name))) {
        job_report_at(TG_NOTE, NULL, 0, "--sort takes '%s' for the usual column; yours is '%s%s%s'",
                      name, is_key ? "by." : "", name, is_key ? "" : ".total");
    }
    order.descends = descends || (order.descends && !ascends);
    return order;
}

/* ---- Sorting ---- */

typedef struct ranked {
    tg_scalar value;
    const group *row;
} ranked;

typedef struct sorter {
    const format_stats *stats;
    sort_order order;
} sorter;

/* Compares the keys from `first` up to `end`, or to their last. */
static int compare_keys(const group_table *groups, const group *a, const group *b, size_t first,
                        size_t end) {
    const uint64_t *x = key_of(groups, a), *y = key_of(groups, b), *last = x + a->key_size;
    int order = 0;
    for (size_t i = 0; !order && i < end && x < last; i++) {
        any_value left = key_take_value(&x), right = key_take_value(&y);
        if (i >= first) order = compare_key_values(&left, &right);
    }
    return order;
}

/* Rows that lack the value come last, and equal ones in the order of their keys. */
static int by_order(const void *left, const void *right, void *context) {
    const sorter *self = context;
    const group_table *groups = &self->stats->groups;
    const ranked *a = left, *b = right;
    if (!a->value.kind != !b->value.kind) return a->value.kind ? -1 : 1;
    unsigned outcome = a->value.kind ? tg_order(a->value, b->value) : TG_EQUAL;
    int order = (outcome == TG_GREATER) - (outcome == TG_LESS);
    if (self->order.subject == BY_KEY)
        order = compare_keys(groups, a->row, b->row, self->order.key, self->order.key + 1);
    if (order) return self->order.descends ? -order : order;
    return compare_keys(groups, a->row, b->row, 0, SIZE_MAX);
}

static tg_scalar sort_value(const format_stats *stats, const sort_order *order, const group *row) {
    if (order->subject <= BY_BYTES)
        return tg_integer_scalar(order->subject ? row->bytes : row->records);
    if (order->subject == BY_DURATION) return figure_of(row->summaries, order->figure, 0);
    for (size_t i = 0; order->subject == BY_MEASURE && i < stats->measures.count; i++) {
        if (strcmp(stats->measures.items[i].name, order->measure) != 0) continue;
        tg_scalar value = figure_of(&row->summaries[FIRST_MEASURE + i], order->figure, 0);
        if (value.kind && !__builtin_isnan(tg_as_real(value))) return value;
    }
    return (tg_scalar){0};
}

ranking rank_groups(const format_stats *stats, sort_order order, uint64_t top) {
    size_t count = stats->groups.groups.count;
    ranking all = {stats, .count = count < top ? count : top};
    ranked *items = allocate(count, sizeof *items);
    for (size_t i = 0; i < count; i++) {
        const group *row = stats->groups.groups.items[i];
        items[i] = (ranked){sort_value(stats, &order, row), row};
        all.records += row->records;
        all.bytes += row->bytes;
        all.has_durations |= row->summaries->integers != 0;
    }
    qsort_r(items, count, sizeof *items, by_order, &(sorter){stats, order});
    all.rows = allocate(all.count, sizeof(group *));
    for (size_t i = 0; i < all.count; i++) all.rows[i] = items[i].row;
    release(items);
    return all;
}
