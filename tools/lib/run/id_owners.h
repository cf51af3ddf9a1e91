/* The ids that span the files of a run, divided among the processes.
 *
 * In a first pass each use of an id goes to the process that owns it, and counts as sound. The
 * owners then tell each process of the ids that may be at fault in its partitions. If there are
 * any, it reads those again, and its validator reports the findings in their places.
 */
#ifndef TRACEGRAM_LIB_RUN_ID_OWNERS_H
#define TRACEGRAM_LIB_RUN_ID_OWNERS_H

#include "run.h"

typedef struct id_owners id_owners;

/* `files` are all those of the run, and must last. Returns NULL if one process reads them all. */
id_owners *id_owners_new(const path_list *files);
void id_owners_delete(id_owners *self);

/* Makes the validator defer to the owners. All processes name their formats in one order. */
void id_owners_serve(id_owners *self, const tg_format *format, tg_validator *validator);
void id_owners_begin_file(id_owners *self, const input_path *file);

/* For the driver, around the first pass. The first returns whether any validator defers to the
 * owners, and the second whether this process needs another pass. */
bool id_owners_begin_pass(id_owners *self, const path_list *partitions);
bool id_owners_resolve(id_owners *self);

#endif
