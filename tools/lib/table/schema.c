#include "table.h"

#include <tracegram/internal/scan.h>

const tg_type file_type = {TG_TYPE_STRING, sizeof(tg_string), .name = "file"};

schema *schema_new(const char *name, const char *format_name) {
    schema *self = allocate(1, sizeof *self);
    self->name = name;
    self->format_name = format_name;
    return self;
}

schema *schema_of_format(const tg_format *format, tg_unknown unknown) {
    schema *self = schema_new(format->name, format->name);
    self->format = format;
    self->row_size = format->record_size;
    size_t count = format->record_type_count;
    const char **names = schema_allocate(self, count, sizeof *names);
    for (size_t kind = 0; kind < count; kind++)
        names[schema_add_type(self, format->record_types[kind])] = format->record_types[kind].name;
    self->kind_type = (tg_type){TG_TYPE_ENUM, sizeof(uint32_t), "record", .names = names, count};
    self->types.items->is_named = self->types.items->may_occur = unknown == TG_UNKNOWN_KEEP;
    return self;
}

schema *schema_of_view(const char *name, const char *format_name, const tg_field *columns,
                       size_t count, size_t size) {
    static const struct tg_engine no_engine;
    tg_record_type *type = allocate(1, sizeof *type);
    *type = (tg_record_type){name, .fields = columns, count};
    tg_format *format = allocate(1, sizeof *format);
    *format =
        (tg_format){TG_ABI_VERSION, name, .binary = true, size, type, 1, .engine = &no_engine};
    schema *self = schema_of_format(format, TG_UNKNOWN_KEEP);
    self->format_name = format_name;
    self->types.items->shown.name = NULL; /* so that no writer prints it as `record` */
    return self;
}

void schema_delete(schema *self) {
    for (size_t i = 0; i < MOST_OPERATORS; i++) release(self->plans[i].by_kind);
    release(self->types.items);
    arena_free(&self->memory);
    release(self);
}

void *schema_allocate(schema *self, size_t count, size_t size) {
    return memset(arena_allocate(&self->memory, count * size), 0, count * size);
}

uint32_t schema_add_type(schema *self, tg_record_type type) {
    ARRAY_PUSH(self->types, (row_type){type, type, true, .may_occur = true});
    return (uint32_t)self->types.count - 1;
}

static uint32_t widen_rows(schema *self, size_t size) {
    if (self->row_size == self->format->record_size) self->row_size += file_type.size;
    self->row_size += size;
    return (uint32_t)(self->row_size - size);
}

uint32_t schema_add_cell(schema *self, size_t size) {
    self->all_have_cells = true;
    return widen_rows(self, size);
}

tg_field schema_cell_for(schema *self, const char *name, tg_field model) {
    size_t size = (tg_value_size(model.type) + 7) / 8 * 8;
    const tg_field *known = self->cells.items;
    while (known < ARRAY_END(self->cells) &&
           (strcmp(known->name, name) != 0 || known->has_offset - known->offset != size))
        known++;
    tg_field cell = {.type = model.type, .per_second = model.per_second, model.ids};
    if (known < ARRAY_END(self->cells)) {
        cell.name = known->name;
        cell.offset = known->offset;
    } else {
        cell.name = copy_text(name, strlen(name));
        cell.offset = widen_rows(self, size + 8);
    }
    cell.has_offset = cell.offset + (uint32_t)size;
    ARRAY_PUSH(self->cells, cell);
    return cell;
}

/* Returns a copy of the fields, with room for one more. A struct that holds the field gets a type
 * of its own. Its members then reach beyond it, to the cell. */
static tg_field *with_field(schema *self, const tg_field *fields, size_t count, const char *name,
                            tg_field cell) {
    tg_field *copy = schema_allocate(self, count + 1, sizeof *copy);
    for (size_t i = 0; i < count; i++) {
        copy[i] = fields[i];
        if (!strcmp(name, fields[i].name)) {
            copy[i] = cell;
            copy[i].name = fields[i].name;
        } else if (fields[i].type->fields && field_is_within(name, fields[i].name)) {
            tg_type *own = memcpy(schema_allocate(self, 1, sizeof *own), copy[i].type, sizeof *own);
            tg_field inner = cell;
            inner.offset -= fields[i].offset;
            inner.has_offset -= fields[i].offset;
            own->fields =
                with_field(self, own->fields, own->count, name + strlen(fields[i].name) + 1, inner);
            copy[i].type = own;
        }
    }
    return copy;
}

void schema_put_field(schema *self, tg_record_type *type, const char *name, tg_field cell) {
    tg_field *fields = with_field(self, type->fields, type->field_count, name, cell);
    if (!fields_find(type, string_of(name), &(tg_field){0})) fields[type->field_count++] = cell;
    type->fields = fields;
}

/* `task_id.name` is a column of its own, and no member of `task_id`. */
static bool is_in_column(const tg_record_type *type, const char *name, const char *column) {
    for (const tg_field *each = type->fields; each < type->fields + type->field_count; each++) {
        if (field_is_within(name, each->name) && strlen(each->name) > strlen(column)) return false;
    }
    return field_is_within(name, column);
}

field_list schema_flatten(const schema *self) {
    field_list all = {0};
    for (size_t i = 0; i < self->columns.count || i == 0; i++) {
        for (const row_type *type = self->types.items; type < ARRAY_END(self->types); type++) {
            field_list own = type->may_occur ? fields_flatten(&type->shown) : (field_list){0};
            for (const tg_field *field = own.items; field < ARRAY_END(own); field++) {
                if (!self->columns.count ||
                    is_in_column(&type->shown, field->name, self->columns.items[i])) {
                    ARRAY_PUSH(all, *field);
                } else {
                    release((char *)field->name);
                }
            }
            release(own.items);
        }
    }
    return all;
}

/* ---- Columns by name ---- */

column_set column_set_new(void) {
    return (column_set){.places = new_id_map()};
}

size_t column_set_find(column_set *self, const char *name) {
    return tg_id_map_get(&self->places, tg_id_map_name(&self->places, string_of(name))) - 1;
}

size_t column_set_add(column_set *self, const char *name, const tg_type *type) {
    uint64_t *place = id_map_put(&self->places, tg_id_map_name(&self->places, string_of(name)));
    if (!*place) {
        ARRAY_PUSH(self->columns, (tg_field){copy_text(name, strlen(name)), .type = type});
        *place = self->columns.count;
    }
    return *place - 1;
}
