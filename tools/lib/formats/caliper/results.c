/* The aggregates of a group, from its summaries. Each is the operand's values together with the
 * state that an earlier query left in the rows. */
#include "aggregation.h"

/* Children come before their parents. */
static int by_newest_node(const void *left, const void *right) {
    return COMPARE(((const cali_link *)right)->node, ((const cali_link *)left)->node);
}

static void add_up_totals(cali_aggregation *self) {
    size_t width = self->width;
    self->totals = allocate(width, sizeof(number_summary));
    for (size_t i = 0; i < self->groups.groups.count; i++) {
        number_summary *sums = self->groups.groups.items[i]->summaries;
        for (size_t j = 0; j < width; j++) summary_merge(&self->totals[j], &sums[j]);
        for (size_t j = width; j < self->groups.width; j++)
            summary_merge(&sums[j], &sums[j - width]);
    }
    ARRAY_SORT(self->links, by_newest_node);
    ARRAY_EACH(const cali_link, link, self->links) {
        for (size_t j = width; j < 2 * width; j++)
            summary_merge(&link->parent->summaries[j], &link->child->summaries[j]);
    }
}

/* One aggregate of one group, on its way into a row. */
typedef struct reckoning {
    cali_aggregation *whole;
    const cali_aggregate *aggregate;
    const group *member;
    const number_summary *sums; /* the group's, with its children if the aggregate is inclusive */
    cali_entries *row;
} reckoning;

static const number_summary *summary_of(const number_summary *sums, const cali_name *name,
                                        cali_reading reading) {
    return &sums[name->summaries[reading] - 1];
}

/* The caller clears it. */
static number_summary joined(const number_summary *a, const number_summary *b) {
    number_summary both = {0};
    summary_merge(&both, a);
    summary_merge(&both, b);
    return both;
}

/* An integer gets the attribute's type, or else one that holds it. */
static any_value value_of(tg_scalar number, const cali_name *name) {
    if (!number.kind) return (any_value){0};
    if (number.kind == TG_SCALAR_INTEGER &&
        (number.integer < INT64_MIN || number.integer > UINT64_MAX)) {
        job_report_at(TG_ERROR, NULL, 0, "a sum of '%s' does not fit in 64 bits, and is left out",
                      name->text.data);
        return (any_value){0};
    }
    return cali_number_value(
        number, name->attribute && name->attribute->type == CALI_INT ? CALI_INT : CALI_UINT);
}

static any_value sample_of(const reckoning *self, const cali_name *name) {
    return cali_sample(self->whole, self->member, name->summaries[CALI_OWN]);
}

static tg_scalar number_of(const reckoning *self, const number_summary *sums, size_t argument,
                           tg_scalar (*read)(const number_summary *)) {
    const cali_name *operand = self->aggregate->operands[argument];
    if (!operand->attribute) return (tg_scalar){0};
    number_summary both = joined(summary_of(sums, operand, CALI_OWN),
                                 summary_of(sums, self->aggregate->states[argument], CALI_OWN));
    tg_scalar number = read(&both);
    summary_clear(&both);
    return number;
}

/* Of what is no number, cali-query keeps the first value. `read` is NULL to ask for that. */
static any_value reduce(const reckoning *self, size_t argument,
                        tg_scalar (*read)(const number_summary *)) {
    const cali_name *operand = self->aggregate->operands[argument];
    tg_scalar number = read ? number_of(self, self->sums, argument, read) : (tg_scalar){0};
    if (number.kind || !operand->attribute) return value_of(number, operand);
    any_value first = sample_of(self, operand);
    return first.type ? first : sample_of(self, self->aggregate->states[argument]);
}

static void add_state(const reckoning *self, size_t index, any_value value) {
    const cali_state *state = &self->aggregate->call->function->states[index];
    const cali_name *name = self->aggregate->states[index];
    if (!value.type) return;
    cali_add_own(self->row,
                 cali_view_define(self->whole->base.view, name, value.type, state->flags), value);
}

static void add_result(const reckoning *self, const tg_type *type, any_value value) {
    const cali_name *name = self->aggregate->result;
    cali_add_own(self->row, cali_view_define(self->whole->base.view, name, type, CALI_AGGREGATABLE),
                 value);
}

static void add_real(const reckoning *self, double value) {
    add_result(self, CALI_DOUBLE, cali_real_value(value));
}

static const number_summary *state_of(const reckoning *self, size_t index) {
    return summary_of(self->sums, self->aggregate->states[index], CALI_OWN_OR_LEAF);
}

/* `count` and the counts that rows brought along. */
static uint64_t count_with(const reckoning *self, size_t state, uint64_t count) {
    tg_scalar more = summary_total(state_of(self, state));
    if (more.kind == TG_SCALAR_REAL)
        more = tg_integer_scalar(more.real > 0 && more.real < 0x1p64 ? (uint64_t)more.real : 0);
    tg_wide total = count + (more.kind && more.integer > 0 ? more.integer : 0);
    return total ? value_of(tg_integer_scalar(total), self->aggregate->states[state]).as.bits : 0;
}

static void add_count(const reckoning *self) {
    uint64_t records = self->member->records, counted = summary_count(state_of(self, 0));
    uint64_t count = count_with(self, 0, records > counted ? records - counted : 0);
    if (!count) return;
    add_state(self, 0, cali_uint_value(count));
    if (self->aggregate->call->function->operation == CALI_SCALED_COUNT)
        add_real(self, self->aggregate->call->scale * (double)count);
}

/* The mean of integers is one too, rounded towards 0. */
static void add_average(const reckoning *self) {
    const cali_name *operand = self->aggregate->operands[0];
    const number_summary *values = summary_of(self->sums, operand, CALI_OWN_OR_LEAF);
    uint64_t count = operand->attribute ? count_with(self, 1, summary_count(values)) : 0;
    number_summary all = joined(values, state_of(self, 0));
    tg_scalar total = summary_total(&all);
    if (count && total.kind) {
        tg_scalar mean = total.kind == TG_SCALAR_REAL ? tg_real_scalar(summary_mean(&all, count))
                                                      : tg_integer_scalar(total.integer / count);
        add_result(self, operand->attribute->type, value_of(mean, operand));
        add_state(self, 0, value_of(total, operand));
        add_state(self, 1, cali_uint_value(count));
    }
    summary_clear(&all);
}

static void add_variance(const reckoning *self) {
    const cali_name *operand = self->aggregate->operands[0];
    const number_summary *values = summary_of(self->sums, operand, CALI_OWN_OR_LEAF);
    uint64_t count = operand->attribute ? count_with(self, 1, summary_count(values)) : 0;
    number_summary all = joined(values, state_of(self, 2));
    number_summary squares =
        joined(summary_of(self->sums, operand, CALI_SQUARES), state_of(self, 3));
    if (count && summary_count(&all) && summary_count(&squares)) {
        add_state(self, 0, cali_real_value(summary_variance(&all, &squares, count)));
        add_state(self, 2, cali_real_value(tg_as_real(summary_total(&all))));
        add_state(self, 3, cali_real_value(tg_as_real(summary_total(&squares))));
        add_state(self, 1, cali_uint_value(count));
    }
    summary_clear(&all);
    summary_clear(&squares);
}

/* Both scale() and ratio(). */
static void add_scaled(const reckoning *self) {
    bool divides = self->aggregate->operands[1];
    any_value sum = reduce(self, 0, summary_total);
    any_value divisor = divides ? reduce(self, 1, summary_total) : cali_real_value(1);
    add_state(self, 0, sum);
    if (divides) add_state(self, 1, divisor);
    if (sum.type && divisor.type)
        add_real(self, self->aggregate->call->scale * cali_as_real(&sum) / cali_as_real(&divisor));
}

/* Its state is the group's own sum even if it is inclusive, and is there even if it is empty. */
static void add_percent(const reckoning *self) {
    tg_scalar part = number_of(self, self->sums, 0, summary_total);
    tg_scalar total = number_of(self, self->whole->totals, 0, summary_total);
    if (!part.kind || !(tg_as_real(total) > 0)) return;
    const cali_name *operand = self->aggregate->operands[0];
    const cali_attribute *state = self->aggregate->states[0]->attribute;
    if (state)
        cali_add_own(self->row, state,
                     value_of(number_of(self, self->member->summaries, 0, summary_total), operand));
    add_real(self, 100 * tg_as_real(part) / tg_as_real(total));
}

static void drop_needless(cali_entries *row, size_t first) {
    size_t kept = first;
    for (size_t i = first; i < row->count; i++) {
        const cali_attribute *attribute = row->items[i].pair.attribute;
        bool is_needed = !(attribute->flags & CALI_HIDDEN) || attribute->meaning->is_selected;
        for (size_t j = first; j < kept; j++)
            is_needed &= row->items[j].pair.attribute != attribute;
        if (is_needed) row->items[kept++] = row->items[i];
    }
    row->count = kept;
}

/* The key and the results. A typed row has each result once, and hidden ones only if selected. */
static void make_row(cali_aggregation *self, const group *member, cali_entries *row) {
    cali_unpack(key_of(&self->groups, member), member->key_size, row);
    size_t keys = row->count;
    ARRAY_EACH(const cali_aggregate, aggregate, self->aggregates) {
        const cali_function *function = aggregate->call->function;
        const reckoning *one =
            &(reckoning){self, aggregate, member,
                         member->summaries + (function->is_inclusive ? self->width : 0), row};
        switch (function->operation) {
        case CALI_SUM: add_state(one, 0, reduce(one, 0, summary_total)); break;
        case CALI_MIN: add_state(one, 0, reduce(one, 0, summary_least)); break;
        case CALI_MAX: add_state(one, 0, reduce(one, 0, summary_greatest)); break;
        case CALI_ANY: add_state(one, 0, reduce(one, 0, NULL)); break;
        case CALI_AVERAGE: add_average(one); break;
        case CALI_VARIANCE: add_variance(one); break;
        case CALI_SCALE:
        case CALI_RATIO: add_scaled(one); break;
        case CALI_PERCENT: add_percent(one); break;
        default: add_count(one);
        }
    }
    if (self->base.view->is_typed) drop_needless(row, keys);
}

void cali_push_groups(op *base) {
    cali_aggregation *self = (cali_aggregation *)base;
    add_up_totals(self);
    cali_worker *out = cali_begin_rows(&self->base);
    for (size_t i = 0; i < self->groups.groups.count; i++)
        make_row(self, self->groups.groups.items[i], cali_new_row(out, 0));
    cali_end_rows(out);
}
