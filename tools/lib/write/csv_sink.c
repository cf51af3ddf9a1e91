/* One table of CSV. Until all columns are known, a row is a piece whose tag says how many it has.
 */
#include "csv.h"
#include "tools/lib/job/pieces.h"
#include "tools/lib/run/processes.h"
#include "writers.h"

enum { WORTH_WRITING = 128 << 10 };

typedef struct table_writer {
    output *out;
    csv_table table;
    bool is_growing;
    spool rows; /* stretches of pieces, each after its size */
} table_writer;

static void *plan_rows(void *context, const row_types *rows) {
    table_writer *self = context;
    plan *plans = allocate(rows->count, sizeof *plans);
    for (size_t kind = 0; kind < rows->count; kind++) {
        const tg_record_type *type = &rows->types[kind];
        for (size_t i = 0; self->is_growing && i < type->field_count; i++)
            csv_add_column(&self->table, type->fields[i].name);
        plans[kind] = csv_plan_row(&self->table, type);
    }
    return plans;
}

static void print_rows(row_source *file, unsigned worker, const batch *records, tg_buffer *out) {
    (void)worker;
    const table_writer *self = file->context;
    const plan *plans = file->rows->prepared;
    for (uint64_t left = records->chosen; left;) {
        const tg_record *row = batch_take(records, &left);
        size_t start = self->is_growing ? piece_begin(out) : out->size;
        plan_print(&plans[row->kind], row, out);
        if (self->is_growing) piece_end(out, start, plans[row->kind].columns);
        if (!self->is_growing)
            csv_end_row(&self->table, out, out->size - start, plans[row->kind].columns);
    }
}

static void put_rows(row_source *file, const char *data, size_t size) {
    table_writer *self = file->context;
    if (!self->is_growing) {
        output_write(self->out, data, size);
        return;
    }
    spool_append(&self->rows, &size, sizeof size);
    spool_append(&self->rows, data, size);
}

static void write_header(const table_writer *self) {
    tg_buffer text = new_buffer();
    csv_append_header(&self->table, &text);
    output_drain(self->out, &text);
}

static void write_waiting_rows(void *context) {
    const table_writer *self = context;
    if (!self->is_growing || !self->table.columns.count) return;
    write_header(self);
    tg_buffer stored = new_buffer(), text = new_buffer();
    for (uint64_t offset = 0; offset < self->rows.size;) {
        size_t size;
        spool_read(&self->rows, offset, &size, sizeof size);
        spool_read(&self->rows, offset + sizeof size, tg_buffer_reserve(&stored, size), size);
        offset += sizeof size + size;
        for (const char *at = stored.data; at < stored.data + size;) {
            size_t columns;
            tg_string row = piece_take(&at, &columns);
            tg_buffer_append(&text, row.data, row.size);
            csv_end_row(&self->table, &text, row.size, columns);
            if (text.size >= WORTH_WRITING) output_drain(self->out, &text);
        }
    }
    output_drain(self->out, &text);
}

sink csv_sink(output *out, const column_list *columns) {
    table_writer *self = allocate(1, sizeof *self);
    *self = (table_writer){out, csv_table_new(), .is_growing = !columns->count};
    for (size_t i = 0; i < columns->count; i++) csv_add_column(&self->table, columns->items[i]);
    if (columns->count && is_first_process()) write_header(self);
    return (sink){FILES_ONE_BY_ONE,       plan_rows,
                  .map = print_rows,      .consume = put_rows,
                  .forget = plans_forget, .finish = write_waiting_rows,
                  .context = self};
}
