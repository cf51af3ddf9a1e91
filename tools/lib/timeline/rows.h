/* Places the slices of one track on rows. A viewer loses slices that overlap on a row unless they
 * nest. So each stack of spans has a row, and spans that do not nest there get further ones. */
#ifndef TRACEGRAM_LIB_TIMELINE_ROWS_H
#define TRACEGRAM_LIB_TIMELINE_ROWS_H

#include "tools/lib/spans/spans.h"

/* Past this many, the spans that do not nest share the last row. */
enum { MOST_ROWS = 256 };

typedef struct timeline_row {
    uint64_t number;
    int64_t start, end; /* of a stack's latest slice, or of all slices of a further row */
} timeline_row;

/* Empty when all zeros. */
typedef struct track_rows {
    KEYED_ARRAY(timeline_row) nested;
    ARRAY(timeline_row) further;
} track_rows;

typedef struct row_counts {
    uint64_t latest_number, crowded;
} row_counts;

/* Each returns a row's number. Spans must come in the order of their table. */
uint64_t rows_first(track_rows *self, row_counts *counts);
uint64_t rows_place(track_rows *self, row_counts *counts, const span_row *span, int64_t end);
void rows_free(track_rows *self);

#endif
