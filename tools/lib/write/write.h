/* Writers: the operators that end a list. Each opens its output when it is made, and completes it
 * when it finishes. A `path` of NULL or "-" is the host's descriptor. */
#ifndef TRACEGRAM_LIB_WRITE_WRITE_H
#define TRACEGRAM_LIB_WRITE_WRITE_H

#include "arrow_batch.h"
#include "tools/lib/ops/ops.h"

typedef enum output_form {
    FORM_TEXT,
    FORM_JSONL,
    FORM_CSV,
    FORM_SQLITE,
    FORM_NATIVE,
    FORM_PERFETTO,
    FORM_ARROW,
    FORM_ARROW_BY_TYPE
} output_form;

/* The `finish` of a writer that has nothing left to write. */
static inline void finish_output(op *self) {
    output_finish(self->out);
}

/* ---- For any table ---- */

op *text_writer(const char *path, bool names_files);
op *jsonl_writer(const char *path);
/* Records of several types may go to a directory. A growing table with no `columns` has one for
 * each name in order of first appearance, so its rows wait in a temporary file. */
op *csv_writer(const char *path);
op *sqlite_writer(const char *path);

typedef enum arrow_tables {
    ARROW_BY_TYPE, /* a table for each record type that occurs */
    ARROW_STREAM,  /* one for all records, whose first batch is empty and comes at once */
    ARROW_WHOLE    /* one for made rows. It is held until the end, when its columns are known */
} arrow_tables;

op *arrow_writer(arrow_receiver receiver, arrow_tables tables);

/* ---- For records ---- */

op *native_writer(const char *path, size_t files);
/* Its input must be read with `explains`. */
op *explain_writer(const char *path);

/* ---- For groups, with a summary of each format ---- */

op *stats_text_writer(const char *path);
op *stats_jsonl_writer(const char *path);

#endif
