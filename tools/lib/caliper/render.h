/* Turns snapshots into rows. Each thread has a renderer of its own. A renderer never reports: it
 * declines a snapshot, and the thread that reads in order tries again or says what is wrong. */
#ifndef TRACEGRAM_TOOLS_EXPAND_RENDER_H
#define TRACEGRAM_TOOLS_EXPAND_RENDER_H

#include "cache.h"
#include "table.h"
#include "view.h"

typedef enum cali_layout { CALI_AS_TEXT, CALI_AS_JSONL, CALI_AS_CSV } cali_layout;

typedef struct cali_renderer {
    cali_cache cache;
    const cali_view *view;
    cali_layout layout;
    cali_table *table; /* for CSV */
    /* A row is declined if `out` would grow past this size. */
    size_t limit;
    /* Room to work in. */
    cali_entries entries;
    cali_pairs pairs;
    tg_buffer text;
    ARRAY(struct cali_group) groups;
    ARRAY(size_t) group_of_label, next_pair, group_of_column;
} cali_renderer;

cali_renderer *cali_renderer_new(cali_stream *stream, bool is_in_order, const cali_view *view,
                                 cali_layout layout, cali_table *table);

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
bool cali_json_of_entries(cali_renderer *self, const cali_entries *entries, tg_buffer *out);
bool cali_csv_of_entries(cali_renderer *self, const cali_entries *entries, tg_buffer *out);

#endif
