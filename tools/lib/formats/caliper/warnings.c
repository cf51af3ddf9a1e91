/* The parts of a query that had no effect, or not the one that was meant. cali-query passes over
 * them in silence. The rows stay the same as its own. */
#include "expansion.h"

#define WARN(...) job_report_at(TG_WARNING, NULL, 0, __VA_ARGS__)

static bool is_result(const cali_call *calls, size_t count, const char *name) {
    for (size_t i = 0; i < count; i++) {
        if (!strcmp(calls[i].result, name)) return true;
    }
    return false;
}

/* A LET's result is missing only if an operand is, or if no snapshot meets its condition. */
static void require(cali_view *view, const char *name) {
    if (!is_result(view->query->lets.items, view->query->lets.count, name))
        cali_view_require(view, name);
}

/* Those of first() are alternatives, so one is enough. */
static void require_operands(cali_view *view, const cali_call *call) {
    for (size_t i = 0; call->function->operation == CALI_FIRST && i < cali_operand_count(call);
         i++) {
        if (cali_view_use(view, call->arguments.items[i])->attribute) return;
    }
    for (size_t i = 0; i < cali_operand_count(call); i++) require(view, call->arguments.items[i]);
}

/* With `above_leaf`, a node counts only if it has a child. */
static bool is_on_path(const cali_tree *tree, const cali_attribute *attribute, bool above_leaf) {
    for (size_t id = CALI_BUILT_IN_IDS; id < tree->nodes.count; id++) {
        const cali_node *node = above_leaf ? tree->nodes.items[id]->parent : tree->nodes.items[id];
        if (node && node->pair.attribute == attribute) return true;
    }
    return false;
}

static void check_aggregate(cali_expansion *self, const cali_aggregate *aggregate) {
    const cali_function *function = aggregate->call->function;
    require_operands(&self->view, aggregate->call);
    for (size_t i = 0; i < TG_COUNT(aggregate->operands) && aggregate->operands[i]; i++) {
        const cali_attribute *operand = aggregate->operands[i]->attribute;
        if (!operand) continue;
        const char *name = aggregate->operands[i]->text.data;
        bool reads_leaf =
            function->operation == CALI_AVERAGE || function->operation == CALI_VARIANCE;
        bool is_copied = self->subject == CALI_ATTRIBUTES ||
                         (self->query->adds_globals && operand->flags & CALI_GLOBAL);
        if (function->operation != CALI_ANY && !cali_is_number(operand->type)) {
            WARN("%s() needs numbers, but '%s' has the type %s", function->name, name,
                 cali_types[cali_type_number(operand->type)].name);
        } else if (!is_copied && is_on_path(&self->tree, operand, reads_leaf)) {
            WARN("%s() misses the values of '%s' that are on paths; give it the result of "
                 "LET x = first(%s)",
                 function->name, name, name);
        }
    }
}

static bool sorts(const cali_expansion *self) {
    const cali_function *format = self->query->format;
    return self->target.writer ||
           (format && (format->operation == CALI_TABLE || format->operation == CALI_TREE));
}

static void check_stages(cali_expansion *self) {
    const cali_query *query = self->query;
    cali_view *view = &self->view;
    const cali_aggregation *all = self->aggregation;
    for (size_t i = 0; i < query->lets.count; i++) require_operands(view, &query->lets.items[i]);
    for (size_t i = 0; i < query->conditions.count; i++)
        require(view, query->conditions.items[i].name);
    for (size_t i = 0; all && i < all->aggregates.count; i++)
        check_aggregate(self, &all->aggregates.items[i]);
    for (size_t i = 0; all && i < query->keys.count; i++) require(view, query->keys.items[i]);
    if (query->has_keys && !all)
        WARN("GROUP BY has no effect without an aggregate such as count()");
    if (query->orders.count && !sorts(self)) {
        WARN(
            "ORDER BY has no effect in the format %s; a table, a tree, JSON Lines and CSV are sorted",
            query->format ? query->format->name : "expand");
    }
}

void cali_warn_of_query(cali_expansion *self) {
    const cali_query *query = self->query;
    if (self->subject != CALI_GLOBALS) check_stages(self);
    for (size_t i = 0; i < query->selected.count; i++) {
        const char *name = query->selected.items[i];
        if (!is_result(query->aggregates.items, query->aggregates.count, name))
            require(&self->view, name);
    }
    if (query->has_star && query->has_selection)
        WARN("'*' has no effect before a name in SELECT; put it last");
}
