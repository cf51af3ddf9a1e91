/* The files in an archive, in any order.
 *
 * A first pass lists and examines them. They are then streamed from a second one. A member that is
 * passed before it is due waits in a spool, and if the spool is full the archive is read again.
 */
#ifndef TRACEGRAM_LIB_RUN_MEMBERS_H
#define TRACEGRAM_LIB_RUN_MEMBERS_H

#include "feed.h"
#include "run.h"

typedef struct archive_file archive_file;

/* Finds those that are not hidden, by directory and then by name. A name begins with the archive's.
 */
archive_file *list_members(const input_path *archive, const read_settings *settings,
                           path_list *paths);
/* Says which of them will be read, in this order. It reports damage that none of these will. */
void plan_members(archive_file *self, const input_path *chosen, size_t count);
/* Keeps them in memory, where they can be read at any time. It reorders the array. */
void hold_members(archive_member **members, size_t count);
tg_string held_bytes(const archive_member *self);
/* Only one member of an archive may be open at a time. */
feed *feed_of_member(archive_member *self);

#endif
