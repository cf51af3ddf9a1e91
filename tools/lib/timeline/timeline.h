/* --to perfetto: a writer of the table of spans. A file is a process, and a track is some rows.
 *
 *   timeline.c      the operator: it turns spans into items, in the order that viewers need
 *   rows.h          places slices on rows
 *   items.h         what a timeline consists of
 *   trace_event.c   writes items as Trace Event JSON
 *   protobuf.c      writes them as a .pftrace */
#ifndef TRACEGRAM_LIB_TIMELINE_TIMELINE_H
#define TRACEGRAM_LIB_TIMELINE_TIMELINE_H

#include "tools/lib/ops/ops.h"

/* The query must have `makes_timeline` and `needs_clock`. */
op *timeline_writer(const char *path, const record_query *wanted, size_t files, bool from_zero);

#endif
