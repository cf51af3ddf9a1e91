/* --to csv: one table, or a directory with a table for each record type, as RFC 4180 has them. Text
 * that a spreadsheet would run as a formula gets a leading apostrophe, and a byte that is not UTF-8
 * becomes U+FFFD. */
#include "plan.h"
#include "runtime/base/text.h"
#include "tools/lib/job/pieces.h"
#include "values.h"
#include "write.h"

#include <unistd.h>

enum { WORTH_WRITING = 16 << 10 };

typedef struct csv_file {
    column_set header;
    output *out; /* NULL until there is a row */
    tg_buffer text;
} csv_file;

typedef struct csv_op {
    op op;
    const char *path;
    const schema *records;
    csv_file one, *by_kind; /* the second is for a directory */
    bool is_growing, has_header;
    spool rows; /* while columns may be added */
} csv_op;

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

/* ---- Lines ---- */

/* Prints the fields that have a column, up to the last of them. If the type has a name, the first
 * column is for that. */
static plan plan_cells(column_set *header, schema *table, const tg_record_type *type) {
    plan row = {.print_other = append_cell, .has_cells = true, .columns = type->name != NULL};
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

/* It has `size` bytes, and reaches over so many `columns`. A blank line would be no row to most
 * readers. */
static void end_row(const column_set *header, tg_buffer *out, size_t size, size_t columns) {
    size_t commas = header->columns.count - (columns ? columns : 1);
    char *room = must(tg_buffer_room(out, commas + 4));
    char *end = (char *)memset(room, ',', commas) + commas;
    if (!size && !commas) end = mempcpy(end, "\"\"", 2);
    end = mempcpy(end, "\r\n", 2);
    out->size += (size_t)(end - room);
}

static void append_header(const column_set *header, tg_buffer *out) {
    size_t start = out->size;
    for (size_t i = 0; i < header->columns.count; i++) {
        if (i) tg_buffer_append(out, ",", 1);
        append_text(out, string_of(header->columns.items[i].name));
    }
    end_row(header, out, out->size - start, header->columns.count);
}

/* ---- Columns ---- */

static csv_file new_file(bool names_types) {
    csv_file made = {column_set_new(), .text = new_buffer()};
    if (names_types) column_set_add(&made.header, "record", NULL);
    return made;
}

static void add_columns(csv_file *self, field_list fields) {
    for (size_t i = 0; i < fields.count; i++)
        column_set_add(&self->header, fields.items[i].name, NULL);
    fields_free(&fields);
}

static void write_header(csv_op *self) {
    if (self->has_header) return;
    self->has_header = true;
    tg_buffer text = new_buffer();
    append_header(&self->one.header, &text);
    output_write_once(self->op.out, &text);
}

static bool ends_with(const char *text, const char *end) {
    return strlen(text) >= strlen(end) && !strcasecmp(text + strlen(text) - strlen(end), end);
}

static void prepare_records(csv_op *self, schema *table) {
    size_t kinds = 0;
    for (size_t kind = 0; kind < table->types.count; kind++)
        kinds += table->types.items[kind].may_occur;
    bool needs_several = kinds > 1 && !table->columns.count;
    const char *path = self->path ? self->path : "-";
    if (means_directory(path,
                        ends_with(path, "/") || (needs_several && !ends_with(path, ".csv")))) {
        self->op.out = output_open_directory(path, ".csv");
        self->records = table;
        self->by_kind = allocate(table->types.count, sizeof *self->by_kind);
    } else if (needs_several) {
        job_fail(
            "%zu record types do not fit one table; choose one with --record, name the columns with --fields, or give -o DIRECTORY",
            kinds);
    } else {
        self->op.out = output_open(path);
        self->one = new_file(table->types.items->shown.name);
        add_columns(&self->one, schema_flatten(table));
        write_header(self);
    }
}

/* Made rows may come in several schemas, which are one table all the same. */
static schema *prepare(op *base, schema *table) {
    csv_op *self = (csv_op *)base;
    if (base->out) return table;
    if (table->format) {
        prepare_records(self, table);
        return table;
    }
    base->out = output_open(self->path);
    self->one = new_file(false);
    for (size_t i = 0; i < table->columns.count; i++)
        column_set_add(&self->one.header, table->columns.items[i], NULL);
    self->is_growing = table->is_growing && !table->columns.count;
    return table;
}

static void plan_row(op *base, schema *table, size_t kind, void *room) {
    csv_op *self = (csv_op *)base;
    const tg_record_type *type = &table->types.items[kind].shown;
    csv_file *file = self->by_kind ? &self->by_kind[kind] : &self->one;
    if (self->by_kind) *file = new_file(true);
    if (self->by_kind || (!table->format && !table->columns.count))
        add_columns(file, fields_flatten(type));
    *(plan *)room = plan_cells(&file->header, table, type);
}

/* ---- Rows ---- */

static void begin(op_state *state) {
    csv_op *self = (csv_op *)state->op;
    if (!self->by_kind && !self->is_growing) write_header(self);
}

/* Unless it goes straight to the output, a row is a piece. Its tag is its kind in a directory, and
 * else the number of its columns. */
static void print_rows(op_state *state, batch *rows) {
    const csv_op *self = (csv_op *)state->op;
    const plan *plans = op_plans(state, rows);
    tg_buffer *out = state->out;
    bool are_pieces = self->by_kind || self->is_growing;
    for (uint64_t left = rows->chosen; left;) {
        const tg_record *row = batch_take(rows, &left);
        const plan *own = &plans[row->kind];
        size_t start = are_pieces ? piece_begin(out) : out->size;
        plan_print(own, row, out);
        if (!self->is_growing) {
            const csv_file *file = self->by_kind ? &self->by_kind[row->kind] : &self->one;
            end_row(&file->header, out, out->size - start, own->columns);
        }
        if (are_pieces) piece_end(out, start, self->by_kind ? row->kind : own->columns);
    }
}

static void deal_rows(csv_op *self, const schema *table, tg_string pieces) {
    for (const char *at = pieces.data; at < pieces.data + pieces.size;) {
        size_t kind;
        tg_string row = piece_take(&at, &kind);
        csv_file *own = &self->by_kind[kind];
        if (!own->out) {
            append_header(&own->header, &own->text);
            own->out = output_open_member(self->op.out, table->types.items[kind].all.name,
                                          bytes_in(&own->text));
            own->text.size = 0;
        }
        tg_buffer_append(&own->text, row.data, row.size);
        if (own->text.size >= WORTH_WRITING) output_drain(own->out, &own->text);
    }
}

static void consume(op_state *state, tg_string bytes) {
    csv_op *self = (csv_op *)state->op;
    if (self->by_kind) {
        deal_rows(self, state->partition->table, bytes);
    } else if (self->is_growing) {
        spool_append_block(&self->rows, bytes);
    } else {
        op_write(state, bytes);
    }
}

static void drain_files(op_state *state) {
    const csv_op *self = (csv_op *)state->op;
    for (size_t kind = 0; self->by_kind && kind < state->partition->table->types.count; kind++) {
        csv_file *own = &self->by_kind[kind];
        if (own->out) output_drain(own->out, &own->text);
    }
}

static void write_waiting_rows(csv_op *self) {
    write_header(self);
    tg_buffer block = new_buffer(), *text = &self->one.text;
    for (uint64_t offset = 0; spool_read_block(&self->rows, &offset, &block);) {
        for (const char *at = block.data; at < block.data + block.size;) {
            size_t columns;
            tg_string row = piece_take(&at, &columns);
            tg_buffer_append(text, row.data, row.size);
            end_row(&self->one.header, text, row.size, columns);
            if (text->size >= (size_t)8 * WORTH_WRITING) output_drain(self->op.out, text);
        }
    }
    output_drain(self->op.out, text);
}

/* Such a file would pass for a part of this output. */
static void warn_of_old_tables(const csv_op *self) {
    size_t count = 0;
    const char *first = NULL;
    for (size_t kind = 0; kind < self->records->types.count; kind++) {
        const char *path =
            output_unused_path(self->op.out, self->records->types.items[kind].all.name);
        if (path && access(path, F_OK) == 0 && !count++) first = path;
    }
    if (!count) return;
    job_report_at(
        TG_WARNING, NULL, 0,
        "the directory still has %zu older table%s, for types with no record now; the first is %s",
        count, plural(count), first);
}

static void finish(op *base) {
    csv_op *self = (csv_op *)base;
    if (self->by_kind && !job_has_failed()) warn_of_old_tables(self);
    if (self->is_growing && self->one.header.columns.count) write_waiting_rows(self);
    if (base->out) output_finish(base->out);
}

op *csv_writer(const char *path) {
    csv_op *self =
        op_new(sizeof *self, (op){prepare, plan_row, .begin = begin, drain_files, print_rows,
                                  consume, .finish = finish, sizeof(plan),
                                  .order = FILES_ONE_BY_ONE, .takes_one_format = "--to csv"});
    self->path = path;
    return &self->op;
}
