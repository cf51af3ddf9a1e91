/* Where a row ends, and whether it is a header. The scanner and the framer both ask here, so a
 * table reads the same wherever its frames end.
 *
 * The first header is the first row that names two columns, or all that are required. A later one
 * names all the columns that the header above does, or has nothing but names.
 */
#ifndef TRACEGRAM_RUNTIME_SURVEY_H
#define TRACEGRAM_RUNTIME_SURVEY_H

#include "cells.h"

/* A row as one dialect divides it. */
typedef struct tg_row {
    tg_layout layout;     /* that it gives as a header */
    size_t filled, named; /* cells; the latter have a column's name */
    tg_cell repeated, last;
    const char *end; /* its newline; if a quote does not close, that line's */
    bool is_header;
} tg_row;

/* `above` is the layout of the header above, or all 0. */
TG_LOCAL tg_row tg_survey_row(const tg_scan *scan, const char *at, const tg_layout *above);
/* The first column that the row lacks of those in `wanted`, or without that of the required ones.
 */
TG_LOCAL const tg_column *tg_missing_column(const tg_table *table, const tg_row *row,
                                            const tg_layout *wanted);
/* Whether the row is a header that rows can be read by. */
TG_LOCAL bool tg_is_sound_header(const tg_table *table, const tg_row *row);
/* A column's index plus 1, or 0. */
TG_LOCAL size_t tg_column_named(const tg_table *table, tg_string name);
/* "Total" or the like, if that is the first cell of the line with a word in it; or no text. */
TG_LOCAL tg_string tg_total_label(const tg_table *table, const char *line);

TG_INLINE bool tg_has_column(const tg_layout *layout, size_t index) {
    return layout->columns[index / 64] >> index % 64 & 1;
}

TG_INLINE const tg_layout *tg_layout_of(const tg_scan *scan) {
    static const tg_layout none;
    const tg_header_row *header = scan->context.values;
    return scan->context.headers_read ? &header->layout : &none;
}

#endif
