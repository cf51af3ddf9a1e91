/* An expansion on the processes of a team.
 *
 * What a query makes of a file depends on the attributes that earlier files have defined: a name
 * means the first that has it, and a path is printed by their ages. A process cannot know those
 * before it reads. So it reads as if there were none, and again if that has made a difference.
 */
#ifndef TRACEGRAM_LIB_FORMATS_CALIPER_DIVISION_H
#define TRACEGRAM_LIB_FORMATS_CALIPER_DIVISION_H

#include "expansion.h"

/* Refuses what needs all rows in one place, if the job has a team. */
void cali_require_divisible(const cali_expansion *self);

/* All call it after reading, until none has had to read again. Returns NULL if this process's
 * result holds. Otherwise it returns an expansion to read with, which knows the earlier attributes.
 */
cali_expansion *cali_reconsider(cali_expansion *self);

/* Brings the attributes, groups and globals to the first process, and the rows to the output. */
void cali_unite(cali_expansion *self);

#endif
