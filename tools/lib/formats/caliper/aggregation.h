/* GROUP BY and the aggregates.
 *
 * A group's key is nodes of the tree, and groups come in the order of their first rows. So only
 * worker 0 makes groups. Each worker adds rows up in a table of its own, under a
 * quick key: the marks of the row's nodes, its own values that are keys, and which operands it has.
 * The others cut off the first row of each quick key, so the first of all reaches worker 0. So
 * does the first row after a node, at which cali-query makes the attributes of new results.
 *
 * A group has a summary for each attribute that is an operand. results.c combines those.
 */
#ifndef TRACEGRAM_LIB_FORMATS_CALIPER_AGGREGATION_H
#define TRACEGRAM_LIB_FORMATS_CALIPER_AGGREGATION_H

#include "operators.h"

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
    cali_op base;
    ARRAY(cali_aggregate) aggregates;
    size_t width; /* with an inclusive one, `groups` has each summary again, with the children */
    group_table groups;
    KEYED_ARRAY(cali_link) links; /* by the child's index */
    /* A group's first value of an operand, for any() and for what is no number. */
    KEYED_ARRAY(any_value) samples;
    number_summary *totals; /* over all groups, at the end */
    /* From a key's id to that of the path of the keys up to it, plus 2, or 1 for none; of those
     * that are not nested, and of those that are. */
    tg_id_map paths[2];
    /* Room to work in. */
    cali_entries row;
    ARRAY(const cali_node *) steps;
    group_key key;
} cali_aggregation;

/* One worker's sums. */
typedef struct cali_collector {
    op_state state;
    group_table groups;
    group_key key;
} cali_collector;

TG_INLINE void cali_add_number(number_summary *sums, const any_value *value) {
    if (TG_LIKELY(value->type == CALI_UINT)) {
        summary_add_integer(sums, value->as.bits);
    } else if (value->type == CALI_INT) {
        summary_add_integer(sums, value->as.integer);
    } else if (value->type == CALI_DOUBLE) {
        summary_add_real(sums, value->as.real);
    }
}

/* Not inline, as it would cost every other aggregate its registers. */
void cali_add_square(number_summary *sums, const any_value *value);

/* The pair is a row's own, or else at a path's leaf. */
TG_INLINE void cali_add_operand(group *member, const cali_pair *pair, bool is_own) {
    const uint32_t *places = pair->attribute->meaning->summaries;
    const any_value *value = &pair->value;
    if (places[CALI_OWN] && is_own)
        cali_add_number(&member->summaries[places[CALI_OWN] - 1], value);
    if (!places[CALI_OWN_OR_LEAF]) return;
    cali_add_number(&member->summaries[places[CALI_OWN_OR_LEAF] - 1], value);
    if (places[CALI_SQUARES]) cali_add_square(&member->summaries[places[CALI_SQUARES] - 1], value);
}

/* The group's first value of the operand whose summary is at `place`; untyped if there is none. */
any_value cali_sample(const cali_aggregation *self, const group *member, size_t place);
/* Keeps the value if it is that first. */
void cali_keep_sample(cali_aggregation *self, const group *member, size_t place, any_value value);
/* Makes the attributes that any next row would. */
void cali_define_states(cali_aggregation *self);

/* The operator's `finish`, in results.c: it pushes a row for each group. */
void cali_push_groups(op *base);

#endif
