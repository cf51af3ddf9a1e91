#include "columns.h"

#include "tools/lib/job/packing.h"
#include "tools/lib/ops/names.h"
#include "tools/lib/table/times.h"
#include "tools/lib/write/json.h"

#include <tracegram/internal/times.h>

static const tg_type names_type = {TG_TYPE_LIST, sizeof(tg_list),
                                   .element = &basic_types[TYPE_STRING]};

#define COLUMN(name, member, type, ...)                                                            \
    { name, type, offsetof(span_row, member), __VA_ARGS__ }
#define TEXT(name, member, has) COLUMN(name, member, &basic_types[TYPE_STRING], .has_offset = (has))
#define TIME(member, role)                                                                         \
    COLUMN(#member, member, &basic_types[TYPE_DURATION], 0, role, .per_second = TG_NANOSECONDS)

static const tg_field columns[] = {
    TEXT("name", name, 0),
    TEXT("track", track_name, 0),
    TEXT("record", record, offsetof(span_row, has_record)),
    TEXT("file", file, 0),
    TIME(start, TG_ROLE_TIME),
    TIME(duration, TG_ROLE_DURATION),
    COLUMN("depth", depth, &basic_types[TYPE_U64], .has_offset = 0),
    COLUMN("path", path_names, &names_type, .has_offset = 0),
    TIME(self, TG_ROLE_NONE),
    TIME(wait, TG_ROLE_NONE),
};

static bool are_alike(const tg_type *a, const tg_type *b) {
    return a->kind == b->kind && a->size == b->size && a->meaning == b->meaning &&
           a->names == b->names;
}

/* Returns the type that all records agree on, or TYPE_ANY. NULL if none has the field. */
static const tg_type *find_in_records(schema *records, const char *name, tg_field *by_kind) {
    const tg_type *common = NULL;
    for (size_t kind = 0; kind < records->types.count; kind++) {
        tg_field found;
        if (!records->types.items[kind].is_named || !find_in_row(records, kind, name, &found) ||
            !(type_is_single(found.type) || type_is(found.type, TYPE_ANY)))
            continue;
        found = by_kind[kind] = field_as_time(found);
        common = !common || are_alike(common, found.type) ? found.type : &basic_types[TYPE_ANY];
    }
    return common;
}

static bool find_carried(schema *table, const char *name, tg_field *found) {
    span_columns *self = (span_columns *)table->details;
    tg_string start = {name, strcspn(name, ".[")};
    self->shows_path |= tg_string_is(start, "path");
    if (!self->records || fields_find(&table->types.items->all, start, found)) return false;
    ARRAY_EACH(const carried_field, each, self->carried) {
        *found = each->cell;
        if (!strcmp(found->name, name)) return true;
    }
    tg_field *by_kind = schema_allocate(table, self->records->types.count, sizeof *by_kind);
    const tg_type *type = find_in_records(self->records, name, by_kind);
    if (!type) return false;
    *found = schema_cell_for(table, name, (tg_field){.type = type});
    ARRAY_PUSH(self->carried, (carried_field){*found, by_kind});
    return true;
}

span_columns *span_columns_new(schema *records, const char *format_name, bool has_waits,
                               const record_query *wanted) {
    span_columns *self = allocate(1, sizeof *self);
    *self = (span_columns){{.has_waits = has_waits},
                           schema_of_view("spans", format_name, columns,
                                          TG_COUNT(columns) - !has_waits, sizeof(span_row)),
                           records,
                           .shows_path = wanted->writes_all_columns,
                           wanted->makes_timeline};
    self->table->details = self;
    self->table->find_further = find_carried;
    return self;
}

void span_columns_pack(const span_columns *self, const tg_record *record, tg_buffer *out) {
    ARRAY_EACH(const carried_field, each, self->carried) {
        const tg_field *field = &each->by_kind[record->kind];
        const void *bytes = field->type ? tg_field_value(field, record) : NULL;
        any_value value = {.type = bytes ? field->type : NULL};
        if (bytes) bytes = unwrap(&value.type, bytes);
        if (bytes) memcpy(&value.as, bytes, value.type->size);
        PACK(out, value);
        if (bytes && value.type->kind == TG_TYPE_STRING)
            pack(out, value.as.string.data, value.as.string.size);
    }
    if (!self->needs_arguments) return;
    const tg_record_type *shown = &self->records->types.items[record->kind].shown;
    tg_type fields = {TG_TYPE_STRUCT, .fields = shown->fields, .count = shown->field_count};
    pack_word(out, 0);
    size_t start = out->size;
    json_append_value(out, &fields, record);
    uint64_t size = out->size - start;
    memcpy(out->data + start - sizeof size, &size, sizeof size);
    tg_buffer_append(out, &(uint64_t){0}, -size % 8);
}

void span_columns_unpack(const span_columns *self, tg_string *in, span_row *row) {
    bool has_bytes = in->size;
    ARRAY_EACH(const carried_field, each, self->carried) {
        any_value value = {0};
        if (has_bytes) UNPACK(in, value);
        if (value.type && value.type->kind == TG_TYPE_STRING)
            value.as.string.data = unpack(in, value.as.string.size);
        const void *bytes = type_is(each->cell.type, TYPE_ANY) ? (void *)&value : &value.as;
        cell_set(&each->cell, &row->base, value.type ? bytes : NULL);
    }
    row->arguments = self->needs_arguments && has_bytes ? unpack_bytes(in) : string_of("{}");
}
