/* The ids that span the files of a run, divided among the processes of a team.
 *
 * In a first pass each use of an id goes to the process that owns it, and counts as sound. The
 * owners then tell each process of the ids that may be at fault in its share. If there are any, it
 * reads its share again, and its validator words the findings in their places.
 */
#ifndef TRACEGRAM_LIB_RUN_ID_OWNERS_H
#define TRACEGRAM_LIB_RUN_ID_OWNERS_H

#include "run.h"

typedef struct id_owners id_owners;

/* `files` are all those of the run, and must last. */
id_owners *id_owners_new(const path_list *files);
void id_owners_delete(id_owners *self);

/* Makes the validator defer to the owners. All processes name their formats in one order. */
void id_owners_serve(id_owners *self, const tg_format *format, tg_validator *validator);
/* Whether any validator defers to them. */
bool id_owners_may_object(const id_owners *self);
/* All call it before the first pass. */
void id_owners_begin_partitions(id_owners *self, const path_list *share);
void id_owners_begin_file(id_owners *self, const input_path *file);
/* All call it after the first pass. Returns whether this process needs a second. */
bool id_owners_resolve(id_owners *self);

#endif
