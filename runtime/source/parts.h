/* Decompresses several members of one input side by side.
 *
 * Between two members, the input ahead is cut into parts where other members seem to begin, and
 * each part gets a thread. That is a guess, so a part counts only if the source arrives exactly at
 * its start. The source then takes over its output and its codec's state, which may be within a
 * member. A part that has failed is left to the source, which alone reports damage. */
#ifndef TRACEGRAM_RUNTIME_PARTS_H
#define TRACEGRAM_RUNTIME_PARTS_H

#include "source.h"

/* For a source that is between two members. Returns false if no part begins there. Otherwise the
 * source has moved on, and has the part's output in `inflated`. */
TG_LOCAL bool tg_take_part(tg_source *source);
/* Of a source that may have none. */
TG_LOCAL void tg_free_parts(tg_source *source);

#endif
