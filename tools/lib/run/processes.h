/* One job on several processes, for this folder alone. With one process these cost nothing.
 *
 * All processes run the same code on the same data, and the first speaks for them. Between
 * processes_split() and processes_join() each works on its own partitions of the input. Those are
 * in the order of the ranks, so whatever is put together in that order is what one process would
 * have.
 *
 * The job ends everywhere when it ends on the first process, or fails on any.
 */
#ifndef TRACEGRAM_LIB_RUN_PROCESSES_H
#define TRACEGRAM_LIB_RUN_PROCESSES_H

#include "tools/lib/job/packing.h"
#include "tools/lib/job/replay.h"

size_t process_count(void);
size_t process_rank(void);

static inline bool is_first_process(void) {
    return !process_rank();
}

/* Fails the job under a launcher, even with one process, so that a script works with any number. */
void require_one_process(const char *what);

/* ---- Splitting. All processes call the first and the last. ---- */

/* Diagnostics then wait for processes_join(), but for those of the first unless it `may_retract`.
 */
void processes_split(bool may_retract);
bool processes_are_split(void);
/* Lists the diagnostics in order, and gives every process the sums of the counts. */
void processes_join(void);

/* ---- Messages. All processes call these, on the job's own thread. ---- */

typedef void state_packer(void *context, tg_buffer *out);
typedef void state_merger(void *context, tg_string in);

/* In a tree: a process takes in what those after it have packed, in order, and then packs all of
 * it. So the first ends with the whole. */
void processes_merge(state_packer *pack_own, state_merger *take, void *context);
/* Replaces the bytes with those of the first process. */
void processes_broadcast(tg_buffer *bytes);
/* Replaces them with those of all processes, in order. */
void processes_gather(tg_buffer *bytes);
/* Replaces them with those of the processes before this one, combined in order by `append`. */
void processes_scan(tg_buffer *bytes, void (*append)(tg_buffer *earlier, tg_string later));
uint64_t processes_sum(uint64_t own);
/* Sends each process its outbox, and empties that. */
void processes_all_to_all(tg_buffer *outboxes, state_merger *take, void *context);

/* ---- Between two processes ---- */

void process_send(size_t to, tg_string bytes);
/* The caller frees them. */
tg_buffer process_receive(size_t from);

#endif
