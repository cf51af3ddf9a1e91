/* Turns snapshots into rows. Each thread has a renderer of its own. A renderer never reports: it
 * declines a snapshot, and the thread that reads in order tries again or says what is wrong. */
#ifndef TRACEGRAM_LIB_FORMATS_CALIPER_RENDER_H
#define TRACEGRAM_LIB_FORMATS_CALIPER_RENDER_H

#include "aggregation.h"
#include "cache.h"
#include "let.h"
#include "printer.h"
#include "tools/lib/ops/ops.h"

/* What becomes of rows. All threads share it. */
typedef struct cali_pipeline {
    cali_view view;
    cali_lets lets;
    cali_aggregation *aggregation; /* or NULL */
    /* A row goes to the first of these that is not NULL, or else is text. */
    cali_rows *unsorted;
    cali_printer *printer;
    op *writer;
    partition rows;
    column_list columns;
} cali_pipeline;

typedef struct cali_renderer {
    cali_cache cache;
    cali_pipeline *pipeline;
    cali_collector collector;
    unsigned worker;
    /* A row is declined if `out` would grow past this size. */
    size_t limit;
    /* Room to work in. */
    cali_entries entries, flat;
    cali_pairs pairs;
    ARRAY(struct cali_cell) cells;
    ARRAY(size_t) cell_of_label, next_pair;
    ARRAY(uint32_t) shape;
    tg_buffer row;

    /* The types of the rows so far, by a hash of their shapes. */
    tg_id_map type_of_shape;
    schema *table;
    ARRAY(const uint32_t *) shapes; /* by kind */
    size_t types_weight;
} cali_renderer;

cali_renderer *cali_renderer_new(cali_stream *stream, bool is_in_order, cali_pipeline *pipeline);
/* A table for typed rows, which the writer has prepared. */
schema *cali_new_table(const cali_pipeline *pipeline);

/* Sets `entries` to those of a `Ctx` or a `Globals`. Returns false unless it is sound. */
bool cali_read_entries(cali_renderer *self, const caliper_record *record);

/* Appends the rows of the `Ctx` records up to the first record that is none, or is declined.
 * Returns that record, or `end`. */
const caliper_record *cali_render(cali_renderer *self, const caliper_record *record,
                                  const caliper_record *end, tg_buffer *out);
/* The same for a row, which LET adds to. Returns false, with nothing appended, to decline. */
bool cali_take_entries(cali_renderer *self, cali_entries *entries, tg_buffer *out);
/* Appends a row as it is. Declines likewise. */
bool cali_render_entries(cali_renderer *self, const cali_entries *entries, tg_buffer *out);

/* ---- The layouts, for render.c ---- */

/* cali_render() for text, whatever the conditions say. */
const caliper_record *cali_text_of_records(cali_renderer *self, const caliper_record *record,
                                           const caliper_record *end, tg_buffer *out);
/* cali_render() for aggregates without LET. It leaves unusual snapshots to the caller. */
const caliper_record *cali_sums_of_records(cali_renderer *self, const caliper_record *record,
                                           const caliper_record *end);
/* After `false` these may leave part of a row. */
bool cali_text_of_entries(cali_renderer *self, const cali_entries *entries, tg_buffer *out);
bool cali_row_of_entries(cali_renderer *self, const cali_entries *entries, tg_buffer *out);

#endif
