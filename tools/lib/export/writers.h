/* The forms that rows can be written in. */
#ifndef TRACEGRAM_TOOLS_WRITERS_H
#define TRACEGRAM_TOOLS_WRITERS_H

#include "output.h"
#include "tools/lib/query/tally.h"

/* ---- For any rows ---- */

sink text_sink(output *out, bool names_files);
sink jsonl_sink(output *out);

typedef ARRAY(const char *) column_list;

/* One table. With no `columns` there is one for each name in order of first appearance, so rows
 * wait in a temporary file until the end. */
sink csv_sink(output *out, const column_list *columns);

/* ---- For a format's records. Each reads the query to its end; `path` is for output_open(). ----
 */

void write_native(query *source, const char *path);
void write_csv(query *source, const char *path);
void write_sqlite(query *source, const char *path);
void write_perfetto(query *source, const char *path, bool from_zero);

/* The results of `stats`. */
void print_table(const format_stats *self, tg_buffer *out);
void print_jsonl(const format_stats *self, tg_buffer *out);

#endif
