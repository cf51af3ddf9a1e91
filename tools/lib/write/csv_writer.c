/* --to csv: one table, or a directory with a table for each record type. */
#include "csv.h"
#include "tools/lib/job/pieces.h"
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
    csv_append_header(&self->one.header, &text);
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
        self->one = new_file(true);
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
    *(plan *)room = csv_plan_row(&file->header, table, type);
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
            csv_end_row(&file->header, out, out->size - start, own->columns);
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
            csv_append_header(&own->header, &own->text);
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
            csv_end_row(&self->one.header, text, row.size, columns);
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
