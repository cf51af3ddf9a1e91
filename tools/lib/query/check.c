#include "check.h"

#include "runtime/base/text.h"
#include "tools/lib/context/job.h"

/* The search for what a wrong field name meant. */
typedef struct field_search {
    tg_string typed;
    char *nearest;
    size_t distance;
    const char *elsewhere; /* a record type that has the field, but was not named */
} field_search;

/* `rank` may mean `comm.rank`, though a name that is one slip away comes first. */
static void consider(field_search *self, const char *name) {
    const char *dot = strrchr(name, '.');
    tg_suggestion near = {0};
    tg_suggest(&near, self->typed.data, self->typed.size, name);
    if (dot && name_equals(self->typed, dot + 1)) near = (tg_suggestion){name, 2};
    if (!near.best || (self->nearest && near.distance >= self->distance)) return;
    release(self->nearest);
    self->nearest = copy_text(name, strlen(name));
    self->distance = near.distance;
}

static void search_format(field_search *self, const selection *chosen) {
    for (size_t kind = 0; kind < chosen->format->record_type_count; kind++) {
        const tg_record_type *type = &chosen->format->record_types[kind];
        tg_field found;
        if (!self->elsewhere && fields_find(type, self->typed, &found))
            self->elsewhere = type->name;
        if (!chosen->is_named[kind]) continue;
        for (size_t i = 0; i < type->field_count; i++) consider(self, type->fields[i].name);
        field_list fields = fields_flatten(type);
        for (size_t i = 0; i < fields.count; i++) consider(self, fields.items[i].name);
        fields_free(&fields);
    }
}

static filter_problem explain_field(tg_string name, const selection_list *formats) {
    field_search search = {.typed = name};
    for (size_t i = 0; i < formats->count; i++) search_format(&search, formats->items[i]);
    filter_problem problem = {0};
    int size = name.size < 80 ? (int)name.size : 80;
    if (search.nearest) {
        note_problem(&problem, name.data, "unknown field '%.*s'; did you mean '%s'?", size,
                     name.data, search.nearest);
    } else if (search.elsewhere) {
        note_problem(&problem, name.data, "no chosen record type has the field '%.*s'; %s has it",
                     size, name.data, search.elsewhere);
    } else {
        note_problem(&problem, name.data, "unknown field '%.*s'", size, name.data);
    }
    release(search.nearest);
    return problem;
}

static filter_problem explain_record(const filter_name *typed, const selection_list *formats) {
    tg_suggestion near = {0};
    for (size_t i = 0; i < formats->count; i++) {
        const tg_type *names = &formats->items[i]->name_type;
        for (size_t kind = 0; kind < names->count; kind++) {
            tg_suggest(&near, typed->name, strlen(typed->name), names->names[kind]);
        }
    }
    filter_problem problem = {0};
    if (near.best && !strcmp(near.best, typed->name)) {
        note_problem(&problem, typed->at, "there are '%s' records only with --unknown keep",
                     near.best);
    } else if (near.best) {
        note_problem(&problem, typed->at, "unknown record type '%.80s'; did you mean '%s'?",
                     typed->name, near.best);
    } else {
        note_problem(&problem, typed->at, "no record type of %s matches '%.80s'",
                     formats->count == 1 ? formats->items[0]->format->name : "these formats",
                     typed->name);
    }
    return problem;
}

filter_problem check_condition(const where *condition, const selection_list *formats) {
    where_node *const *nodes = condition->nodes.items;
    for (size_t i = 0; i < condition->nodes.count; i++) {
        if (nodes[i]->kind == WHERE_NAME && !nodes[i]->is_known)
            return explain_field(nodes[i]->token, formats);
    }
    for (size_t i = 0; i < condition->nodes.count; i++) {
        if (!nodes[i]->is_test || nodes[i]->has_compiled) continue;
        filter_problem problem = nodes[i]->problem;
        note_problem(&problem, nodes[i]->token.data,
                     "no record type has all the fields of this comparison");
        return problem;
    }
    return (filter_problem){0};
}

static bool may_choose_any(const selection_list *formats) {
    for (size_t i = 0; i < formats->count; i++) {
        for (size_t kind = 0; kind < formats->items[i]->format->record_type_count; kind++) {
            if (selection_may_choose(formats->items[i], kind)) return true;
        }
    }
    return false;
}

void check_filters(const filters *wanted, const selection_list *formats) {
    for (size_t i = 0; i < wanted->records.count; i++) {
        const filter_name *each = &wanted->records.items[i];
        if (each->is_known) continue;
        filter_problem problem = explain_record(each, formats);
        refuse_filter("--record", each->list, &problem);
    }
    for (size_t i = 0; i < wanted->conditions.count; i++) {
        filter_problem problem = check_condition(&wanted->conditions.items[i], formats);
        if (problem.at) refuse_filter("--where", wanted->conditions.items[i].text, &problem);
    }
    for (size_t i = 0; i < wanted->fields.count; i++) {
        const filter_name *each = &wanted->fields.items[i];
        if (each->is_known) continue;
        filter_problem problem = explain_field((tg_string){each->at, strlen(each->name)}, formats);
        refuse_filter("--fields", each->list, &problem);
    }
    if (may_choose_any(formats)) return;
    job_report_at(TG_WARNING, NULL, 0, "no record type can meet the whole of --where");
}
