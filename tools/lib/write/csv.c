#include "csv.h"

#include "runtime/base/text.h"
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

/* Several values are text even if they are numbers: a spreadsheet would compute "-1/2". They are
 * joined at the end of `out`, and the cell is then moved to where they began. */
static void append_list(tg_buffer *out, const tg_type *type, const void *value) {
    size_t start = out->size;
    append_as_text(out, type, value);
    size_t size = out->size - start;
    if (!tg_buffer_room(out, 3 * size + 4)) return; /* so that the text does not move */
    append_text(out, (tg_string){out->data + start, size});
    out->size -= size;
    memmove(out->data + start, out->data + start + size, out->size - start);
}

static void append_cell(tg_buffer *out, const tg_type *type, const void *value) {
    value = unwrap(&type, value);
    if (type->kind == TG_TYPE_STRING && !type_is_json(type)) {
        append_text(out, *(const tg_string *)value);
    } else if (type_is_json(type) || (type->kind == TG_TYPE_LIST && !type->meaning)) {
        append_list(out, type, value);
    } else if (!type_is(type, TYPE_NULL)) {
        text_append_value(out, type, value);
    }
}

/* ---- Rows ---- */

plan csv_plan_row(column_set *header, schema *table, const tg_record_type *type) {
    plan row = {.print_other = append_cell, .columns = type->name != NULL};
    field_list fields = fields_flatten(type);
    const tg_field **cells = allocate(header->columns.count + 1, sizeof(tg_field *));
    for (size_t i = 0; i < fields.count; i++) {
        size_t place = column_set_find(header, fields.items[i].name) + 1;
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
    plan_finish(&row, table);
    release(cells);
    fields_free(&fields);
    return row;
}

/* A blank line would be no row to most readers. */
void csv_end_row(const column_set *header, tg_buffer *out, size_t size, size_t columns) {
    size_t commas = header->columns.count - (columns ? columns : 1);
    char *room = must(tg_buffer_room(out, commas + 4));
    char *end = (char *)memset(room, ',', commas) + commas;
    if (!size && !commas) end = mempcpy(end, "\"\"", 2);
    end = mempcpy(end, "\r\n", 2);
    out->size += (size_t)(end - room);
}

void csv_append_header(const column_set *header, tg_buffer *out) {
    size_t start = out->size;
    for (size_t i = 0; i < header->columns.count; i++) {
        if (i) tg_buffer_append(out, ",", 1);
        append_text(out, string_of(header->columns.items[i].name));
    }
    csv_end_row(header, out, out->size - start, header->columns.count);
}
