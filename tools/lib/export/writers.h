/* The outputs of `dump`. Each reads the query to its end. `path` is the value of -o, or NULL. */
#ifndef TRACEGRAM_TOOLS_WRITERS_H
#define TRACEGRAM_TOOLS_WRITERS_H

#include "output.h"
#include "tools/lib/query/tally.h"

void write_text(query *source, const char *path);
void write_jsonl(query *source, const char *path);
void write_native(query *source, const char *path);
void write_csv(query *source, const char *path);
void write_sqlite(query *source, const char *path);
void write_perfetto(query *source, const char *path);

/* The results of `stats`. */
void print_table(const format_stats *self, tg_buffer *out);
void print_jsonl(const format_stats *self, tg_buffer *out);

#endif
