/* What a snapshot says of its time, its thread and its regions. Each node is worked out once. */
#ifndef TRACEGRAM_LIB_FORMATS_CALIPER_SNAPSHOTS_H
#define TRACEGRAM_LIB_FORMATS_CALIPER_SNAPSHOTS_H

#include "metrics.h"
#include "stream.h"
#include "threads.h"
#include "tools/lib/spans/memo.h"

/* Of one file. Set the first two members, and leave the rest zero. */
typedef struct cali_snapshot_reader {
    const cali_stream *stream; /* which changes only under the job's lock */
    call_tree *regions;
    bool has_coarse_times;            /* they are not nanoseconds */
    ARRAY(struct node_facts *) facts; /* by the nodes' indices */
    ARRAY(const cali_node *) unknown;
    cali_path path;
    arena memory;
} cali_snapshot_reader;

/* Returns false if the record is not sound. `known` is the calling thread's own. A thread that does
 * not read `in_order` also gives up on a record with anything new in it. */
bool cali_read_snapshot(cali_snapshot_reader *self, memo *known, bool in_order,
                        const caliper_record *record, cali_snapshot *out);
/* The names from the root on. They last until the next call of either function in order. */
const cali_path *cali_list_regions(cali_snapshot_reader *self, const call_path *regions);
void cali_snapshot_reader_free(cali_snapshot_reader *self);

#endif
