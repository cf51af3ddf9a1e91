/* What a job says and counts from a mark on. It can be held back, and then be dropped, or be
 * replayed after what another has said. */
#ifndef TRACEGRAM_LIB_JOB_REPLAY_H
#define TRACEGRAM_LIB_JOB_REPLAY_H

#include "job.h"

/* If it `holds`, diagnostics and remarks do not reach the host. */
void job_set_mark(bool holds);
bool job_has_mark(void);
void job_clear_mark(void);

/* Forgets what is held, and takes the counts back to the mark. */
void job_retract(void);
/* Lists what is held, and holds no more. */
void job_stop_holding(void);
/* `current` is job_current(). */
void job_pack_since_mark(void *current, tg_buffer *out);
/* Adds the counts in such bytes, and lists or holds as many diagnostics as still have room. */
void job_replay(void *current, tg_string packed);

/* All counts, and replacing them. */
void job_pack_counts(tg_buffer *out);
void job_set_counts(tg_string packed);

#endif
