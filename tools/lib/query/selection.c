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

/* Where a record came from. In a binary format its column is 0, which marks the line absent. */
static void keep_origin(selection *self, filter_name *wanted, tg_record_type *type) {
    static const tg_type number = {TG_TYPE_UNSIGNED, sizeof(uint64_t), .name = "u64"};
    const tg_field origins[] = {
        {"record", &self->name_type, .offset = offsetof(tg_record, kind)},
        {"file", .type = &file_type},
        {"line", &number, offsetof(tg_record, line),
         .has_offset = self->format->binary ? offsetof(tg_record, column) : 0},
        {"offset", &number, .offset = offsetof(tg_record, offset)}};
    size_t index = index_of(wanted->name, origins, TG_COUNT(origins));
    if (index == TG_COUNT(origins) || strchr(wanted->name, '.')) return;
    wanted->is_known = true;
    keep_field(wanted->name, origins, TG_COUNT(origins), (tg_field *)type->fields,
               &type->field_count);
}

static void keep_fields(selection *self, filters *wanted, size_t kind) {
    filter_names *names = &wanted->fields;
    const tg_record_type *whole = &self->format->record_types[kind];
    tg_field *kept = allocate(whole->field_count + names->count, sizeof *kept), found;
    self->rows.types[kind].fields = kept;
    for (size_t i = 0; i < names->count; i++) {
        filter_name *each = &names->items[i];
        each->is_known |= !strcmp(each->name, "record"); /* it is always there */
        if (!fields_find(whole, string_of(each->name), &found)) {
            if (wanted->offers_origin) keep_origin(self, each, &self->rows.types[kind]);
            continue;
        }
        each->is_known = true;
        keep_field(each->name, whole->fields, whole->field_count, kept,
                   &self->rows.types[kind].field_count);
    }
}

static void select_kind(selection *self, filters *wanted, size_t kind) {
    self->is_named[kind] = is_named(&wanted->records, self->rows.types[kind].name);
    if (!self->is_named[kind]) return;
    if (wanted->fields.count) keep_fields(self, wanted, kind);
    tg_field name_field = {"record", &self->name_type, .offset = offsetof(tg_record, kind)};
    self->predicates[kind].start = ACCEPT;
    for (size_t i = 0; i < wanted->conditions.count; i++) {
        predicate_require(&self->predicates[kind], wanted->run, wanted->conditions.items[i],
                          self->format, (uint32_t)kind, &name_field);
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
    self->takes_all = !wanted->records.count && !wanted->conditions.count;

    const char **names = allocate(count, sizeof *names);
    self->name_type = (tg_type){TG_TYPE_ENUM, sizeof(uint32_t), "record", .names = names, count};
    for (size_t kind = 0; kind < count; kind++) {
        self->rows.types[kind] = format->record_types[kind];
        if (wanted->fields.count) self->rows.types[kind].field_count = 0;
        names[kind] = self->rows.types[kind].name;
    }
    for (size_t kind = unknown == TG_UNKNOWN_KEEP ? 0 : 1; kind < count; kind++)
        select_kind(self, wanted, kind);
    return self;
}
