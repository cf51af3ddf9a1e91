#include "check.h"

#include "runtime/base/text.h"
#include "tools/lib/job/job.h"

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
    if (dot && tg_string_is(self->typed, dot + 1)) near = (tg_suggestion){name, 2};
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

static _Noreturn void refuse_field(generation *run, const char *name, place at,
                                   const selection_list *formats) {
    field_search search = {.typed = string_of(name)};
    for (size_t i = 0; i < formats->count; i++) search_format(&search, formats->items[i]);
    if (search.nearest || !search.elsewhere) {
        refuse(run, at, near_miss_hint(run, (tg_suggestion){.best = search.nearest}, NULL),
               "unknown field '%.80s'", name);
    }
    refuse(run, at, NULL, "no chosen record type has the field '%.80s'; %s has it", name,
           search.elsewhere);
}

static _Noreturn void refuse_record(generation *run, const filter_name *typed,
                                    const selection_list *formats) {
    tg_suggestion near = {0};
    for (size_t i = 0; i < formats->count; i++) {
        const tg_type *names = &formats->items[i]->name_type;
        for (size_t kind = 0; kind < names->count; kind++) {
            tg_suggest(&near, typed->name, strlen(typed->name), names->names[kind]);
        }
    }
    if (near.best && !strcmp(near.best, typed->name))
        refuse(run, typed->at, NULL, "there are '%s' records only with --unknown keep", near.best);
    if (near.best) {
        refuse(run, typed->at, near_miss_hint(run, near, NULL), "unknown record type '%.80s'",
               typed->name);
    }
    refuse(run, typed->at, NULL, "no record type of %s matches '%.80s'",
           formats->count == 1 ? formats->items[0]->format->name : "these formats", typed->name);
}

static bool may_choose_any(const selection_list *formats) {
    for (size_t i = 0; i < formats->count; i++) {
        for (size_t kind = 0; kind < formats->items[i]->format->record_type_count; kind++) {
            if (selection_may_choose(formats->items[i], kind)) return true;
        }
    }
    return false;
}

static void check_condition(generation *run, const condition *wanted,
                            const selection_list *formats) {
    const expression *unknown = first_unknown_name(wanted);
    if (unknown) refuse_field(run, unknown->text, unknown->at, formats);
    flaw found = first_flaw(wanted);
    if (found.message) refuse(run, found.at, found.hint, "%s", found.message);
}

static void check_fields(generation *run, const filter_names *names,
                         const selection_list *formats) {
    for (const filter_name *each = names->items; each < ARRAY_END(*names); each++) {
        if (each->formula) check_condition(run, each->formula, formats);
        if (!each->formula && !each->is_known) refuse_field(run, each->source, each->at, formats);
    }
}

static void check_key(generation *run, const filter_name *key) {
    if (!key->compound) return;
    if (key->compound->kind == TG_TYPE_LIST) {
        refuse(run, key->at, format_text("'count(%s)' is its length", key->source),
               "cannot group by a list");
    }
    refuse(run, key->at,
           key->compound->count ? format_text("name one of its fields, such as '%s.%s'",
                                              key->source, key->compound->fields[0].name)
                                : NULL,
           "cannot group by a struct");
}

void check_filters(const filters *wanted, const selection_list *formats) {
    generation *run = wanted->run;
    for (size_t i = 0; i < wanted->records.count; i++) {
        if (!wanted->records.items[i].is_known)
            refuse_record(run, &wanted->records.items[i], formats);
    }
    for (size_t i = 0; i < wanted->conditions.count; i++)
        check_condition(run, wanted->conditions.items[i], formats);
    check_fields(run, &wanted->fields, formats);
    check_fields(run, &wanted->keys, formats);
    for (size_t i = 0; i < wanted->keys.count; i++) check_key(run, &wanted->keys.items[i]);
    if (may_choose_any(formats)) return;
    job_report_at(TG_WARNING, NULL, 0, "no record type can meet the whole of --where");
}
