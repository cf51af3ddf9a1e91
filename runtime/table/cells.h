/* The cells of a row, as RFC 4180 has them. Blanks round a cell, in quotes or not, are no part of
 * it. */
#ifndef TRACEGRAM_RUNTIME_CELLS_H
#define TRACEGRAM_RUNTIME_CELLS_H

#include "runtime/scan/scan_state.h"

#include <tracegram/internal/table.h>

typedef struct tg_cell {
    tg_string text;    /* a quote in it is still doubled */
    const char *start; /* after blanks */
    const char *end;   /* its separator or newline; NULL if its quote does not close before one */
    bool is_quoted;
} tg_cell;

TG_INLINE const tg_table *tg_table_of(const tg_scan *scan) {
    return scan->format->engine->syntax.table;
}

TG_LOCAL tg_cell tg_find_cell(const tg_scan *scan, const char *at, char separator);
/* The quote that closes the one at `open`, or NULL. */
TG_LOCAL const char *tg_closing_quote(const char *open, const char *end);
/* Without doubled quotes. It lives in the input or the scratch area; NULL data if memory runs out.
 */
TG_LOCAL tg_string tg_cell_text(tg_scan *scan, const tg_cell *cell);

#endif
