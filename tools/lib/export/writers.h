/* The outputs of `dump`. Each reads the query to its end. `path` is the value of -o, or NULL. */
#ifndef TRACEGRAM_TOOLS_WRITERS_H
#define TRACEGRAM_TOOLS_WRITERS_H

#include "output.h"
#include "tools/lib/query/query.h"

void write_text(query *source, const char *path);
void write_jsonl(query *source, const char *path);
void write_native(query *source, const char *path);
void write_csv(query *source, const char *path);
void write_sqlite(query *source, const char *path);
void write_perfetto(query *source, const char *path);

#endif
