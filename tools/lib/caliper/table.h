/* The frame of a CSV file: its columns, its header and the ends of its rows.
 *
 * Unless a selection fixes the columns, they are known only at the end. Until then rows go to a
 * temporary file, each after a note of its size and width, to be filled up with commas later.
 */
#ifndef TRACEGRAM_TOOLS_EXPAND_TABLE_H
#define TRACEGRAM_TOOLS_EXPAND_TABLE_H

#include "tools/lib/export/output.h"
#include "view.h"

typedef struct cali_table {
    output *out;
    ARRAY(const cali_label *) columns;
    bool has_fixed_columns;
    spool rows;
} cali_table;

void cali_table_init(cali_table *self, const cali_view *view, output *out);
void cali_table_add_column(cali_table *self, cali_label *label);

/* Any thread may put a row's first `width` cells between these two. */
size_t cali_table_begin_row(const cali_table *self, tg_buffer *rows);
void cali_table_end_row(const cali_table *self, tg_buffer *rows, size_t start, size_t width);

/* Takes the next rows. */
void cali_table_write(cali_table *self, const char *rows, size_t size);
/* Writes what is left, and frees the table. */
void cali_table_finish(cali_table *self);

#endif
