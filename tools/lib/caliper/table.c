#include "table.h"

#include "tools/lib/context/report.h"
#include "tools/lib/export/csv.h"
#include "tools/lib/export/pieces.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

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
    tg_buffer text = {0};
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
    *self = (cali_table){.out = out, .spool = view->has_selection ? -1 : open_spool_file()};
    if (!view->has_selection) return;
    for (size_t i = 0; i < view->labels.count; i++)
        cali_table_add_column(self, view->labels.items[i]);
    write_header(self);
}

size_t cali_table_begin_row(const cali_table *self, tg_buffer *rows) {
    if (self->spool >= 0) piece_begin(rows);
    if (rows->failed) out_of_memory();
    return rows->size;
}

void cali_table_end_row(const cali_table *self, tg_buffer *rows, size_t start, size_t width) {

    if (self->spool >= 0) {
        piece_end(rows, start, width);
    } else {
        fill_row(self, rows, rows->size - start, width);
    }
}

void cali_table_write(cali_table *self, const char *rows, size_t size) {
    if (self->spool < 0) {
        output_write(self->out, rows, size);
    } else if (!write_all(self->spool, rows, size)) {
        fail_to_write("a temporary file");
    }
}

_Noreturn static void fail_to_read_back(void) {
    fail("cannot read a temporary file: %s", strerror(errno));
}

static void copy_rows(const cali_table *self, FILE *spool) {
    tg_buffer text = {0};
    for (piece_header row; fread(&row, sizeof row, 1, spool);) {
        size_t stored = row.size + -row.size % 8;
        if (fread(must(tg_buffer_room(&text, stored)), 1, stored, spool) != stored)
            fail_to_read_back();
        text.size += row.size;
        fill_row(self, &text, row.size, row.tag);
        if (text.size >= PIECE_SIZE) output_drain(self->out, &text);
    }
    if (ferror(spool)) fail_to_read_back();
    output_drain(self->out, &text);
    tg_buffer_free(&text);
}

void cali_table_finish(cali_table *self) {
    if (self->spool >= 0) {
        char *buffer = allocate(PIECE_SIZE, 1);
        FILE *spool = lseek(self->spool, 0, SEEK_SET) == 0 ? fdopen(self->spool, "r") : NULL;
        if (!spool) fail_to_read_back();
        setvbuf(spool, buffer, _IOFBF, PIECE_SIZE);
        if (self->columns.count) {
            write_header(self);
            copy_rows(self, spool);
        }
        fclose(spool);
        free(buffer);
    }
    free(self->columns.items);
}
