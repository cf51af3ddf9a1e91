/* The cells of a row, as RFC 4180 has them. Blanks round a cell, in quotes or not, are no part of
 * it. */
#ifndef TRACEGRAM_RUNTIME_CELLS_H
#define TRACEGRAM_RUNTIME_CELLS_H

#include "runtime/scan/scan_state.h"

#include <tracegram/internal/table.h>

TG_INLINE const tg_table *tg_table_of(const tg_scan *scan) {
    return scan->format->engine->syntax.table;
}

TG_INLINE bool tg_is_name(tg_string text, const char *name) {
    return strlen(name) == text.size && tg_same_but_for_case(text.data, name, text.size);
}

/* Without doubled quotes. It lives in the input or the scratch area; NULL data if memory runs out.
 */
TG_LOCAL tg_string tg_cell_text(tg_scan *scan, const tg_cell *cell);

#endif
