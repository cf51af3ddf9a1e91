/* Cells of CSV as RFC 4180 has it. A failed allocation shows in `out`. */
#ifndef TRACEGRAM_TOOLS_CSV_H
#define TRACEGRAM_TOOLS_CSV_H

#include <tracegram/tracegram.h>

/* One cell, in quotes where it needs them. Text that a spreadsheet would run as a formula gets a
 * leading apostrophe. A byte that is not UTF-8 becomes U+FFFD. */
void csv_append_text(tg_buffer *out, tg_string text);

#endif
