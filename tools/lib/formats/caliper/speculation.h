/* Expanding files before the earlier ones are known, and merging the results.
 *
 * What a query makes of a file depends on the attributes that earlier files have defined: a name
 * means the first that has it, and a path is printed by their ages. So later partitions are read as
 * if there were none, and again if that has made a difference. Each context is a cali_expansion. */
#ifndef TRACEGRAM_LIB_FORMATS_CALIPER_SPECULATION_H
#define TRACEGRAM_LIB_FORMATS_CALIPER_SPECULATION_H

#include "expansion.h"

extern const speculation cali_speculation;

/* As in a `pass`: the attributes, and for a summary all nodes, the globals and the groups. */
void cali_pack_result(void *context, tg_buffer *out);
void cali_merge_result(void *context, tg_string later);

#endif
