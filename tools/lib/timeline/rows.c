#include "rows.h"

/* Older viewers keep a slice's depth in a byte. */
enum { MOST_LEVELS = 250 };

static timeline_row *row_of_stack(track_rows *self, row_counts *counts, uint64_t key) {
    return KEYED_ITEM(self->nested, key,
                      (timeline_row){++counts->latest_number, INT64_MIN, INT64_MIN});
}

uint64_t rows_first(track_rows *self, row_counts *counts) {
    return row_of_stack(self, counts, 0)->number;
}

static uint64_t place_apart(track_rows *self, row_counts *counts, int64_t start, int64_t end) {
    ARRAY_EACH(timeline_row, row, self->further) {
        if (start < row->end && end > row->start) continue;
        *row = (timeline_row){row->number, MIN(row->start, start), MAX(row->end, end)};
        return row->number;
    }
    if (self->further.count + 1 < MOST_ROWS) {
        ARRAY_PUSH(self->further, (timeline_row){++counts->latest_number, start, end});
    } else {
        counts->crowded++;
    }
    return ARRAY_END(self->further)[-1].number;
}

uint64_t rows_place(track_rows *self, row_counts *counts, const span_row *span, int64_t end) {
    rows_first(self, counts); /* so that it has the lowest number */
    timeline_row *row =
        row_of_stack(self, counts, pair_key(span->depth / MOST_LEVELS, span->stack));
    /* A stack's span follows or encloses the one before, unless a file's times run backwards. */
    bool nests = span->start >= row->end || (span->start <= row->start && end >= row->end);
    if (span->is_crossed || !nests) return place_apart(self, counts, span->start, end);
    *row = (timeline_row){row->number, span->start, end};
    return row->number;
}

void rows_free(track_rows *self) {
    KEYED_FREE(self->nested);
    release(self->further.items);
}
