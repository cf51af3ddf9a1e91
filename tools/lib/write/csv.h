/* CSV as RFC 4180 has it. Text that a spreadsheet would run as a formula gets a leading apostrophe,
 * and a byte that is not UTF-8 becomes U+FFFD. */
#ifndef TRACEGRAM_LIB_WRITE_CSV_H
#define TRACEGRAM_LIB_WRITE_CSV_H

#include "plan.h"

typedef struct csv_table {
    ARRAY(const char *) columns;
    tg_id_map places; /* from a column's name to its number, from 1 */
} csv_table;

csv_table csv_table_new(void);
/* Unless the table has it. If the rows' types have names, the first column is for those. */
void csv_add_column(csv_table *self, const char *name);
void csv_append_header(const csv_table *self, tg_buffer *out);

void csv_append_cell(tg_buffer *out, const tg_type *type, const void *value);
/* Prints the fields that have a column, up to the last of them. */
plan csv_plan_row(csv_table *self, const tg_record_type *type);
/* Ends a row of `size` bytes that reaches over so many `columns`. */
void csv_end_row(const csv_table *self, tg_buffer *out, size_t size, size_t columns);

#endif
