/* One job on several processes. Without a team a job is a team of one, and these cost nothing.
 *
 * All processes run the same code on the same data, and the first speaks for them. Between
 * team_part() and team_join() each works on its own stretch of the input. The stretches are in the
 * order of the ranks, so whatever is put together in that order is what one process would have.
 *
 * The job ends everywhere when it ends on the first process, or fails on any.
 */
#ifndef TRACEGRAM_LIB_RUN_PROCESSES_H
#define TRACEGRAM_LIB_RUN_PROCESSES_H

#include "tools/lib/job/job.h"
#include "tools/lib/job/packing.h"

size_t team_size(void);
size_t team_rank(void);

static inline bool team_leads(void) {
    return !team_rank();
}

/* Fails the job if it has a team, even of one, so that a script works with any number or none. */
void team_refuse(const char *what);

/* ---- Parting. All processes call the first and the last. ---- */

/* Diagnostics then wait for team_join(), but for those of the first unless it `may_retract`. */
void team_part(bool may_retract);
bool team_has_parted(void);
/* Forgets what this process has said and counted since. */
void team_retract(void);
/* Lists the diagnostics in order, and gives every process the sums of the counts. */
void team_join(void);

/* ---- Messages. All processes call these, on the job's own thread. ---- */

typedef void team_packer(void *context, tg_buffer *out);
typedef void team_taker(void *context, tg_string in);

/* In a tree: a process takes in what those after it have packed, in order, and then packs all of
 * it. So the first ends with the whole. */
void team_merge(team_packer *pack_own, team_taker *take, void *context);
/* Replaces the bytes with those of the first process. */
void team_broadcast(tg_buffer *bytes);
/* Replaces them with those of all processes, in order. */
void team_gather(tg_buffer *bytes);
/* Replaces them with those of the processes before this one, combined in order by `append`. */
void team_scan(tg_buffer *bytes, void (*append)(tg_buffer *earlier, tg_string later));
uint64_t team_sum(uint64_t own);
/* Sends each process its outbox, and empties that. */
void team_deal(tg_buffer *outboxes, team_taker *take, void *context);

/* ---- Between two processes ---- */

void team_send(size_t to, tg_string bytes);
/* The caller frees them. */
tg_buffer team_receive(size_t from);

#endif
