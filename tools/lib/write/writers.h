/* The forms that rows can be written in. */
#ifndef TRACEGRAM_LIB_WRITE_WRITERS_H
#define TRACEGRAM_LIB_WRITE_WRITERS_H

#include "arrow_batch.h"
#include "tools/lib/ops/tally.h"
#include "tools/lib/run/output.h"

/* ---- For any rows ---- */

sink text_sink(output *out, bool names_files);
sink jsonl_sink(output *out);

typedef ARRAY(const char *) column_list;

/* One table. With no `columns` there is one for each name in order of first appearance, so rows
 * wait in a temporary file until the end. */
sink csv_sink(output *out, const column_list *columns);

/* The same as an Arrow table, for rows that come in order. It is held in memory until the end. */
sink arrow_sink(arrow_receiver receiver, const column_list *columns);

/* ---- For a format's records. Each reads the query to its end; `path` is for output_open(). ----
 */

void write_native(query *source, const char *path);
void write_csv(query *source, const char *path);
void write_sqlite(query *source, const char *path);
void write_perfetto(query *source, const char *path, bool from_zero);

/* A table for each record type that occurs, or else one, whose first batch is empty and comes at
 * once. */
void write_arrow(query *source, arrow_receiver receiver, bool is_one_table);

/* The results of `stats`. */
void write_stats_table(const ranking *all, output *out);
void write_stats_jsonl(const ranking *all, output *out);
void write_stats_csv(const ranking *all, output *out);

#endif
