/* Turns snapshots into rows. Each thread has a renderer of its own. A renderer never reports: it
 * declines a snapshot, and the thread that reads in order tries again or says what is wrong. */
#ifndef TRACEGRAM_TOOLS_EXPAND_RENDER_H
#define TRACEGRAM_TOOLS_EXPAND_RENDER_H

#include "cache.h"
#include "tools/lib/query/rows.h"
#include "view.h"

typedef struct cali_renderer {
    cali_cache cache;
    const cali_view *view;
    const sink *sink; /* NULL for text */
    row_source source;
    unsigned worker;
    /* A row is declined if `out` would grow past this size. */
    size_t limit;
    /* Room to work in. */
    cali_entries entries;
    cali_pairs pairs;
    ARRAY(struct cali_group) groups;
    ARRAY(size_t) group_of_label, next_pair;
    ARRAY(uint32_t) shape;
    tg_buffer row;

    /* The types of the rows so far, by a hash of their shapes. */
    tg_id_map type_of_shape;
    ARRAY(struct cali_row_type *) types;
    size_t types_weight;
} cali_renderer;

/* `source` is what the sink began with. */
cali_renderer *cali_renderer_new(cali_stream *stream, bool is_in_order, const cali_view *view,
                                 const sink *target, row_source source);

/* Appends the rows of the `Ctx` records up to the first record that is none, or is declined.
 * Returns that record, or `end`. */
const caliper_record *cali_render(cali_renderer *self, const caliper_record *record,
                                  const caliper_record *end, tg_buffer *out);
/* Appends a row whatever the conditions say. Returns false, with nothing appended, to decline. */
bool cali_render_entries(cali_renderer *self, const cali_entries *entries, tg_buffer *out);

/* ---- The layouts, for render.c ---- */

/* cali_render() for text, whatever the conditions say. */
const caliper_record *cali_text_of_records(cali_renderer *self, const caliper_record *record,
                                           const caliper_record *end, tg_buffer *out);
/* After `false` these may leave part of a row. */
bool cali_text_of_entries(cali_renderer *self, const cali_entries *entries, tg_buffer *out);
bool cali_row_of_entries(cali_renderer *self, const cali_entries *entries, tg_buffer *out);

#endif
