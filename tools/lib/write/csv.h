/* CSV as RFC 4180 has it. Text that a spreadsheet would run as a formula gets a leading apostrophe,
 * and a byte that is not UTF-8 becomes U+FFFD. */
#ifndef TRACEGRAM_LIB_WRITE_CSV_H
#define TRACEGRAM_LIB_WRITE_CSV_H

#include "plan.h"

void csv_append_header(const column_set *header, tg_buffer *out);

/* Prints the fields that have a column, up to the last of them. If the type has a name, the first
 * column is for that. */
plan csv_plan_row(column_set *header, schema *table, const tg_record_type *type);
/* Ends a row of `size` bytes that reaches over so many `columns`. */
void csv_end_row(const column_set *header, tg_buffer *out, size_t size, size_t columns);

#endif
