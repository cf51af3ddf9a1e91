/* --record and --where: chooses rows by their type, and by conditions. */
#include "names.h"
#include "predicate.h"
#include "runtime/base/text.h"

#include <fnmatch.h>

typedef struct filter {
    op op;
    generation *parser;
    item_list patterns;
    ARRAY(condition *) conditions;
} filter;

static bool is_named(item_list *patterns, const char *name) {
    bool found = !patterns->count;
    for (list_item *each = patterns->items; each < ARRAY_END(*patterns); each++) {
        if (fnmatch(each->name, name, 0) == 0) found = each->is_known = true;
    }
    return found;
}

static schema *name_types(op *base, schema *table) {
    for (row_type *type = table->types.items; type < ARRAY_END(table->types); type++)
        type->is_named = type->is_named && is_named(&((filter *)base)->patterns, type->all.name);
    return table;
}

static void compile_predicate(op *base, schema *table, size_t kind, void *plan) {
    const filter *self = (filter *)base;
    row_type *type = &table->types.items[kind];
    predicate *own = plan;
    if (type->is_named) {
        own->start = ACCEPT;
        scope within = scope_of(table, kind);
        for (size_t i = 0; i < self->conditions.count; i++) {
            predicate_require(own, type_condition(self->parser, self->conditions.items[i], &within),
                              (uint32_t)kind, &table->kind_type);
        }
        predicate_finish(own);
    }
    type->may_occur = own->start != REJECT;
}

static _Noreturn void refuse_pattern(generation *parser, const list_item *typed,
                                     const schema_list *tables) {
    tg_suggestion near = {0};
    for (size_t i = 0; i < tables->count; i++) {
        const tg_type *names = &tables->items[i]->kind_type;
        for (size_t kind = 0; kind < names->count; kind++)
            tg_suggest(&near, typed->name, strlen(typed->name), names->names[kind]);
    }
    if (near.best && !strcmp(near.best, typed->name))
        refuse(parser, typed->at, NULL, "there are '%s' records only with --unknown keep",
               near.best);
    if (near.best) {
        refuse(parser, typed->at, near_miss_hint(parser, near, NULL), "unknown record type '%.80s'",
               typed->name);
    }
    refuse(parser, typed->at, NULL, "no record type of %s matches '%.80s'",
           tables->count == 1 ? tables->items[0]->name : "these formats", typed->name);
}

static void check(op *base, const schema_list *tables, bool is_final) {
    const filter *self = (filter *)base;
    for (const list_item *each = self->patterns.items; each < ARRAY_END(self->patterns); each++) {
        if (!each->is_known) refuse_pattern(self->parser, each, tables);
    }
    for (size_t i = 0; i < self->conditions.count; i++)
        check_condition(self->parser, self->conditions.items[i], tables);
    bool may_choose = !is_final;
    for (size_t i = 0; i < tables->count; i++) {
        for (size_t kind = 0; kind < tables->items[i]->types.count; kind++)
            may_choose |= tables->items[i]->types.items[kind].may_occur;
    }
    if (!may_choose)
        job_report_at(TG_WARNING, NULL, 0, "no record type can meet the whole of --where");
}

static void choose(op_state *state, batch *rows) {
    rows->chosen &= predicates_choose(op_plans(state, rows), rows);
    op_pass(state, rows);
}

op *filter_op(const record_query *wanted) {
    if (!wanted->records.count && !wanted->conditions.count) return NULL;
    filter *self = op_new(sizeof *self, (op){name_types, compile_predicate, check, .push = choose,
                                             .plan_size = sizeof(predicate)});
    self->parser = query_parser_new();
    self->patterns = parse_patterns(self->parser, "--record", wanted->records);
    for (size_t i = 0; i < wanted->conditions.count; i++)
        ARRAY_PUSH(self->conditions,
                   parse_where(self->parser, "--where", wanted->conditions.items[i]));
    return &self->op;
}
