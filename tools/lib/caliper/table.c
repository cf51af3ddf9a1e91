#include "table.h"

#include "tools/lib/context/job.h"
#include "tools/lib/export/csv.h"
#include "tools/lib/export/pieces.h"

enum { PIECE_SIZE = 128 << 10 };

/* Ends a row of `size` bytes. A blank line would be no row to most readers. */
static void fill_row(const cali_table *self, tg_buffer *out, size_t size, size_t width) {
    size_t commas = self->columns.count - (width ? width : 1);
    char *room = must(tg_buffer_room(out, commas + 4));
    char *end = (char *)memset(room, ',', commas) + commas;
    if (!size && !commas) end = mempcpy(end, "\"\"", 2);
    end = mempcpy(end, "\r\n", 2);
    out->size += (size_t)(end - room);
}

static void write_header(const cali_table *self) {
    tg_buffer text = new_buffer();
    for (size_t i = 0; i < self->columns.count; i++) {
        if (i) tg_buffer_append(&text, ",", 1);
        const char *key = self->columns.items[i]->key;
        csv_append_text(&text, (tg_string){key, strlen(key)});
    }
    fill_row(self, &text, text.size, self->columns.count);
    output_drain(self->out, &text);
    tg_buffer_free(&text);
}

void cali_table_add_column(cali_table *self, cali_label *label) {
    ARRAY_PUSH(self->columns, label);
    label->column = self->columns.count;
}

void cali_table_init(cali_table *self, const cali_view *view, output *out) {
    *self = (cali_table){.out = out, .has_fixed_columns = view->has_selection};
    if (!view->has_selection) return;
    for (size_t i = 0; i < view->labels.count; i++)
        cali_table_add_column(self, view->labels.items[i]);
    write_header(self);
}

size_t cali_table_begin_row(const cali_table *self, tg_buffer *rows) {
    if (!self->has_fixed_columns) piece_begin(rows);
    if (rows->failed) out_of_memory();
    return rows->size;
}

void cali_table_end_row(const cali_table *self, tg_buffer *rows, size_t start, size_t width) {

    if (!self->has_fixed_columns) {
        piece_end(rows, start, width);
    } else {
        fill_row(self, rows, rows->size - start, width);
    }
}

void cali_table_write(cali_table *self, const char *rows, size_t size) {
    if (self->has_fixed_columns) {
        output_write(self->out, rows, size);
    } else if (size) {
        spool_append(&self->rows, &size, sizeof size);
        spool_append(&self->rows, rows, size);
    }
}

void cali_table_finish(cali_table *self) {
    if (self->has_fixed_columns || !self->columns.count) return;
    write_header(self);
    tg_buffer stored = new_buffer(), text = new_buffer();
    for (uint64_t offset = 0; offset < self->rows.size;) {
        size_t size;
        spool_read(&self->rows, offset, &size, sizeof size);
        spool_read(&self->rows, offset + sizeof size, tg_buffer_reserve(&stored, size), size);
        offset += sizeof size + size;
        for (const char *at = stored.data; at < stored.data + size;) {
            size_t width;
            tg_string row = piece_take(&at, &width);
            tg_buffer_append(&text, row.data, row.size);
            fill_row(self, &text, row.size, width);
            if (text.size >= PIECE_SIZE) output_drain(self->out, &text);
        }
    }
    output_drain(self->out, &text);
}
