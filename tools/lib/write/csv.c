#include "csv.h"

#include "runtime/base/text.h"
#include "tools/lib/table/fields.h"
#include "values.h"

/* ---- Cells ---- */

/* Spreadsheets trim a cell before they look at it. */
static bool is_formula(tg_string text) {
    if (text.size && (text.data[0] == '\t' || text.data[0] == '\r')) return true;
    size_t at = 0;
    while (at < text.size && (unsigned char)text.data[at] <= ' ') at++;
    return at < text.size && strchr("=+-@", text.data[at]);
}

/* Where the comma is the decimal mark, spreadsheets split at semicolons and tabs. */
static bool needs_quotes(tg_string text) {
    for (size_t i = 0; i < text.size; i++) {
        char byte = text.data[i];
        if (byte == ',' || byte == '"' || byte == ';' || (unsigned char)byte < ' ') return true;
    }
    return false;
}

/* Returns whether all of `text` can stand as it is, having appended it if so. */
static bool append_plain(tg_buffer *out, tg_string text) {
    char *room = must(tg_buffer_room(out, text.size));
    for (size_t i = 0; i < text.size; i++) {
        char byte = room[i] = text.data[i];
        if (((signed char)byte <= ',' && byte != ' ') || byte == ';') return false;
    }
    if (text.size && *text.data <= '@' && is_formula(text)) return false;
    out->size += text.size;
    return true;
}

static void append_text(tg_buffer *out, tg_string text) {
    if (append_plain(out, text)) return;
    job_check_utf8(text);
    bool quoted = needs_quotes(text);
    if (quoted) tg_buffer_append(out, "\"", 1);
    if (is_formula(text)) tg_buffer_append(out, "'", 1);
    for (const char *quote; quoted && (quote = memchr(text.data, '"', text.size));) {
        size_t size = (size_t)(quote + 1 - text.data);
        tg_append_utf8(out, (tg_string){text.data, size});
        tg_buffer_append(out, "\"", 1);
        text = (tg_string){quote + 1, text.size - size};
    }
    tg_append_utf8(out, text);
    if (quoted) tg_buffer_append(out, "\"", 1);
}

static void append_path(tg_buffer *out, tg_list path) {
    for (size_t i = 0; i < path.count; i++) {
        const any_value *item = (const any_value *)path.items + i;
        if (i) tg_buffer_append(out, "/", 1);
        if (item->type->kind == TG_TYPE_STRING) {
            tg_buffer_append(out, item->as.string.data, item->as.string.size);
        } else if (item->type != &nothing_type) {
            text_append_value(out, item->type, &item->as);
        }
    }
}

/* Several values are text even if they are numbers: a spreadsheet would compute "-1/2". They are
 * joined at the end of `out`, and the cell is then moved to where they began. */
static void append_list(tg_buffer *out, const tg_type *type, const void *value) {
    size_t start = out->size;
    if (type == &path_type) append_path(out, list_value(value));
    if (type != &path_type) json_append_value(out, type, value);
    size_t size = out->size - start;
    if (!tg_buffer_room(out, 3 * size + 4)) return; /* so that the text does not move */
    append_text(out, (tg_string){out->data + start, size});
    out->size -= size;
    memmove(out->data + start, out->data + start + size, out->size - start);
}

void csv_append_cell(tg_buffer *out, const tg_type *type, const void *value) {
    if (type->kind == TG_TYPE_STRING) {
        append_text(out, *(const tg_string *)value);
    } else if (type->kind == TG_TYPE_LIST && !type->meaning) {
        append_list(out, type, value);
    } else if (type != &nothing_type) {
        text_append_value(out, type, value);
    }
}

/* ---- Rows ---- */

csv_table csv_table_new(void) {
    return (csv_table){.places = new_id_map()};
}

static uint64_t place_of(csv_table *self, const char *name) {
    return tg_id_map_get(&self->places, tg_id_map_name(&self->places, string_of(name)));
}

void csv_add_column(csv_table *self, const char *name) {
    if (place_of(self, name)) return;
    ARRAY_PUSH(self->columns, copy_text(name, strlen(name)));
    *id_map_put(&self->places, tg_id_map_name(&self->places, string_of(name))) =
        self->columns.count;
}

plan csv_plan_row(csv_table *self, const tg_record_type *type) {
    plan row = {.print_other = csv_append_cell, .columns = type->name != NULL};
    field_list fields = fields_flatten(type);
    const tg_field **cells = allocate(self->columns.count + 1, sizeof(tg_field *));
    for (size_t i = 0; i < fields.count; i++) {
        uint64_t place = place_of(self, fields.items[i].name);
        cells[place] = &fields.items[i];
        if (place > row.columns) row.columns = place;
    }
    if (type->name) plan_text(&row, type->name);
    for (size_t place = 1; place <= row.columns; place++) {
        if (place > 1) plan_text(&row, ",");
        if (!cells[place]) continue;
        size_t condition = plan_if(&row, cells[place]->has_offset);
        plan_value(&row, cells[place]->type, cells[place]->offset);
        plan_end_if(&row, condition);
    }
    plan_finish(&row);
    release(cells);
    fields_free(&fields);
    return row;
}

/* A blank line would be no row to most readers. */
void csv_end_row(const csv_table *self, tg_buffer *out, size_t size, size_t columns) {
    size_t commas = self->columns.count - (columns ? columns : 1);
    char *room = must(tg_buffer_room(out, commas + 4));
    char *end = (char *)memset(room, ',', commas) + commas;
    if (!size && !commas) end = mempcpy(end, "\"\"", 2);
    end = mempcpy(end, "\r\n", 2);
    out->size += (size_t)(end - room);
}

void csv_append_header(const csv_table *self, tg_buffer *out) {
    size_t start = out->size;
    for (size_t i = 0; i < self->columns.count; i++) {
        if (i) tg_buffer_append(out, ",", 1);
        append_text(out, string_of(self->columns.items[i]));
    }
    csv_end_row(self, out, out->size - start, self->columns.count);
}
