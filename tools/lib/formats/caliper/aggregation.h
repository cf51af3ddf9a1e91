/* GROUP BY and the aggregates.
 *
 * A group's key is nodes of the tree, and groups come in the order of their first rows. So only the
 * thread that reads in order makes groups. Each thread adds rows up in a table of its own, under a
 * quick key: the marks of the row's nodes, its own values that are keys, and which operands it has.
 * A worker declines the first row of each quick key, so the first of all reaches that thread. So
 * does the first row after a node, at which cali-query makes the attributes of new results.
 *
 * A group has a summary for each attribute that is an operand. results.c combines those.
 */
#ifndef TRACEGRAM_LIB_FORMATS_CALIPER_AGGREGATION_H
#define TRACEGRAM_LIB_FORMATS_CALIPER_AGGREGATION_H

#include "view.h"

typedef struct cali_aggregate {
    const cali_call *call;
    cali_name *operands[2], *states[CALI_MOST_STATES], *result;
} cali_aggregate;

/* A group, and the one whose path is a node shorter. */
typedef struct cali_link {
    group *child, *parent;
    size_t node; /* the id of the child's path */
} cali_link;

typedef struct cali_aggregation {
    cali_view *view;
    ARRAY(cali_aggregate) aggregates;
    size_t
        width; /* If one is inclusive, `groups` has each summary twice; then with the children. */
    group_table groups;
    ARRAY(cali_link) links;
    tg_id_map linked;
    /* A group's first value of an operand, for any() and for what is no number. */
    tg_id_map sample_places;
    ARRAY(cali_value) samples;
    number_summary *totals; /* over all groups, at the end */
    /* From a key's id to that of the path of the keys up to it, plus 2, or 1 for none; of those
     * that are not nested, and of those that are. */
    tg_id_map paths[2];
    /* Room to work in. */
    cali_entries row;
    ARRAY(const cali_node *) steps;
    group_key key;
} cali_aggregation;

/* One thread's sums. */
typedef struct cali_collector {
    cali_aggregation *whole;
    group_table groups;
    group_key key;
    bool follows_node; /* or may; its user sets it */
} cali_collector;

/* Before the view marks anything. */
cali_aggregation *cali_aggregation_new(cali_view *view);
cali_collector cali_collector_new(cali_aggregation *whole);

/* Returns false to decline the row, which it never does if `is_in_order`. */
bool cali_collect(cali_collector *self, const cali_entries *row, bool is_in_order);
/* Adds a collector's groups, and frees them. Its declined rows must have been collected since. */
void cali_aggregation_merge(cali_aggregation *self, group_table *part);

TG_INLINE void cali_add_number(number_summary *sums, const cali_value *value) {
    if (TG_LIKELY(value->type == CALI_UINT)) {
        summary_add_integer(sums, value->bits);
    } else if (value->type == CALI_INT) {
        summary_add_integer(sums, value->integer);
    } else if (value->type == CALI_DOUBLE) {
        summary_add_real(sums, value->real);
    }
}

/* The pair is a row's own, or else at a path's leaf. */
TG_INLINE void cali_add_operand(group *member, const cali_pair *pair, bool is_own) {
    const uint32_t *places = pair->attribute->meaning->summaries;
    const cali_value *value = &pair->value;
    if (places[CALI_OWN] && is_own)
        cali_add_number(&member->summaries[places[CALI_OWN] - 1], value);
    if (!places[CALI_OWN_OR_LEAF]) return;
    cali_add_number(&member->summaries[places[CALI_OWN_OR_LEAF] - 1], value);
    if (places[CALI_SQUARES] && cali_is_number(value->type))
        summary_add_square(&member->summaries[places[CALI_SQUARES] - 1], cali_as_scalar(value));
}

/* `place` is that of the operand's summary. */
static inline uint64_t cali_sample_id(const cali_aggregation *self, const group *member,
                                      size_t place) {
    return member->index * self->width + place;
}

/* Keeps the value if it is the group's first. */
void cali_offer_sample(cali_aggregation *self, const group *member, size_t place, cali_value value);
/* Makes the attributes that any next row would. */
void cali_define_states(cali_aggregation *self);

/* ---- results.c ---- */

/* After the last merge. */
void cali_aggregation_finish(cali_aggregation *self);
/* Sets `row` to the key and the results of one of `groups`. A typed row has each result once, and
 * hidden ones only if they are selected. */
void cali_aggregation_row(cali_aggregation *self, const group *member, bool is_typed,
                          cali_entries *row);

#endif
