#include "selection.h"

#include <fnmatch.h>

static bool is_named(filter_names *patterns, const char *name) {
    bool found = !patterns->count;
    for (size_t i = 0; i < patterns->count; i++) {
        if (fnmatch(patterns->items[i].name, name, 0) == 0)
            found = patterns->items[i].is_known = true;
    }
    return found;
}

/* The index of the field that `path` begins with; `count` if there is none. */
static size_t index_of(const char *path, const tg_field *fields, size_t count) {
    size_t index = 0;
    while (index < count && !field_is_within(path, fields[index].name)) index++;
    return index;
}

/* Adds the field at `path`, which exists among `all`, to the `*count` that are kept. A struct that
 * is kept in part gets a type of its own. */
static void keep_field(const char *path, const tg_field *all, size_t all_count, tg_field *kept,
                       size_t *count) {
    const tg_field *whole = &all[index_of(path, all, all_count)];
    size_t index = index_of(path, kept, *count);
    const char *rest = path + strlen(whole->name);
    bool is_new = index == *count;
    *count += is_new;
    if (is_new || !*rest) kept[index] = *whole;
    if (!*rest || (!is_new && kept[index].type == whole->type)) return;
    if (is_new) {
        tg_type *part = allocate(1, sizeof *part);
        *part = *whole->type;
        part->fields = allocate(part->count, sizeof(tg_field));
        part->count = 0;
        kept[index].type = part;
    }
    tg_type *part = (tg_type *)kept[index].type;
    keep_field(rest + 1, whole->type->fields, whole->type->count, (tg_field *)part->fields,
               &part->count);
}

/* The field that an item of --fields or --by stands for, under the item's name. */
static bool find_item(selection *self, filters *wanted, size_t kind, filter_name *item,
                      tg_field *found) {
    if (item->formula) {
        scope within = selection_scope(self, kind);
        const term *value = type_formula(wanted->run, item->formula, &within);
        if (!value) return false;
        *found = selection_add_formula(self, kind, item->name, value);
    } else if (!fields_find(&self->format->record_types[kind], string_of(item->source), found) &&
               !selection_find_origin(self, item->source, found)) {
        return false;
    }
    found->name = item->name;
    return item->is_known = true;
}

static void keep_fields(selection *self, filters *wanted, size_t kind) {
    filter_names *names = &wanted->fields;
    const tg_record_type *whole = &self->format->record_types[kind];
    tg_field *kept = allocate(whole->field_count + names->count, sizeof *kept), found;
    size_t *count = &self->rows.types[kind].field_count;
    self->rows.types[kind].fields = kept;
    for (filter_name *each = names->items; each < ARRAY_END(*names); each++) {
        if (!find_item(self, wanted, kind, each, &found)) continue;
        bool is_plain = filter_is_plain(each);
        if (is_plain &&
            index_of(each->name, whole->fields, whole->field_count) < whole->field_count) {
            keep_field(each->name, whole->fields, whole->field_count, kept, count);
        } else if (!is_plain || (index_of(each->name, kept, *count) == *count &&
                                 (found.type != &self->name_type || wanted->offers_record))) {
            selection_require(self, &found);
            kept[(*count)++] = found;
        }
    }
}

static void find_keys(selection *self, filters *wanted, size_t kind) {
    for (size_t i = 0; i < wanted->keys.count; i++) {
        tg_field found;
        filter_name *key = &wanted->keys.items[i];
        if (!find_item(self, wanted, kind, key, &found)) continue;
        if (type_is_single(found.type)) self->keys[kind][i] = found;

        if (!type_is_single(found.type)) key->compound = found.type;
    }
}

static void select_kind(selection *self, filters *wanted, size_t kind) {
    if (wanted->fields.count) keep_fields(self, wanted, kind);
    find_keys(self, wanted, kind);
    self->predicates[kind].start = ACCEPT;
    scope within = selection_scope(self, kind);
    for (size_t i = 0; i < wanted->conditions.count; i++) {
        predicate_require(&self->predicates[kind],
                          type_condition(wanted->run, wanted->conditions.items[i], &within),
                          (uint32_t)kind, &self->name_type);
    }
    predicate_finish(&self->predicates[kind]);
}

selection *selection_new(filters *wanted, const tg_format *format, tg_unknown unknown) {
    size_t count = format->record_type_count;
    selection *self = allocate(1, sizeof *self);
    self->format = format;
    self->rows = (row_types){format, allocate(count, sizeof(tg_record_type)), .count = count};
    self->is_named = allocate(count, sizeof *self->is_named);
    self->predicates = allocate(count, sizeof *self->predicates);
    self->keys = allocate(count, sizeof(tg_field *));
    self->formulas = allocate(count, sizeof *self->formulas);
    self->takes_all = !wanted->records.count && !wanted->conditions.count;

    const char **names = allocate(count, sizeof *names);
    self->name_type = (tg_type){TG_TYPE_ENUM, sizeof(uint32_t), "record", .names = names, count};
    for (size_t kind = 0; kind < count; kind++) {
        self->rows.types[kind] = format->record_types[kind];
        if (wanted->fields.count) self->rows.types[kind].field_count = 0;
        names[kind] = self->rows.types[kind].name;
        self->keys[kind] = allocate(wanted->keys.count, sizeof(tg_field));
        self->is_named[kind] =
            (kind || unknown == TG_UNKNOWN_KEEP) && is_named(&wanted->records, names[kind]);
    }
    for (size_t kind = 0; kind < count; kind++) {
        if (self->is_named[kind]) select_kind(self, wanted, kind);
    }
    return self;
}
