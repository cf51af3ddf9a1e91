/* The one driver. It cuts a run's files into partitions, reads those on threads and on processes,
 * and merges their results in the order of the input. So a job gives the same bytes and diagnostics
 * on any number of either, and need not know of them. */
#ifndef TRACEGRAM_LIB_RUN_DRIVER_H
#define TRACEGRAM_LIB_RUN_DRIVER_H

#include "id_owners.h"
#include "input.h"
#include "output.h"
#include "partitions.h"
#include "tools/lib/job/packing.h"

/* How freely files may be read side by side. Each takes all the threads where they may not. */
typedef enum file_order {
    FILES_IN_ANY_ORDER,
    FILES_WITH_ORDERED_OUTPUT, /* which waits in memory, so only small files gain */
    FILES_ONE_BY_ONE
} file_order;

/* For a job whose reading depends on a state that earlier partitions leave, such as names that they
 * define. Partitions that cannot wait for it are read as if there were none, and again if that has
 * made a difference. */
typedef struct speculation {
    /* Before reading: whether the state from before these partitions is known, as it is none. */
    void (*begin)(void *context, bool is_known);
    /* The state that the partitions leave, and combining it with a later one. */
    void (*pack)(void *context, tg_buffer *out);
    void (*append)(tg_buffer *earlier, tg_string later);
    /* Returns false, having begun anew with that state, if the partitions must be read again. */
    bool (*holds)(void *context, tg_string earlier);
} speculation;

/* One pass over a run. Only `read` or `read_all` must be there. */
typedef struct pass {
    void *context;
    partition_unit unit;
    file_order order;
    /* What in this job has no merge, such as "--limit". It is refused where there may be several
     * processes. */
    const char *obstacle;
    output *out; /* that `read` writes to */

    /* Reads one partition, on any thread. */
    void (*read)(void *context, const input_path *partition, unsigned worker);
    /* The result of the partitions so far as bytes, and adding such bytes of later partitions. */
    void (*pack)(void *context, tg_buffer *out);
    void (*merge)(void *context, tg_string later);
    /* Runs once, with the result of all partitions. */
    void (*finish)(void *context);
    const speculation *speculation;

    /* In place of `read`, for a job that starts its own tasks: it reads neighbouring
     * partitions, whose results need no merge. With PARTITION_RUNS it must start a pass for each
     * run, so that the driver may divide either the runs or each of those passes. */
    void (*read_all)(void *context, const path_list *partitions);
    /* Later passes need the result. After `finish` it is packed, and merged into every state, also
     * the one that it came from. So `pack` must empty the state, or `merge` skip what it has. */
    bool feeds_later_passes;
    /* If ids span the run: who judges them, and how to forget the partitions before they are read
     * again. */
    id_owners *owners;
    void (*forget)(void *context);
} pass;

/* While `read` runs, `reading` has the number of threads that each partition gets. Passes over the
 * same files in the same unit have the same partitions, so a state may go on from one to the next.
 */
void run_pass(const path_list *files, read_settings *reading, const pass *self);

/* For such a state, once the passes are over. The first is a pass's end alone, from `pack` on. The
 * second lets each state report, in the order of the input. */
void merge_states(const pass *self);
void report_states(void (*report)(void *context), void *context);
/* Each state says whether something holds in its partitions, and learns whether it does in any. */
bool holds_in_any_state(bool own);

#endif
