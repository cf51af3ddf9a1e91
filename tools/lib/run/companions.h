/* A trace of several files: the one that is named or found stands for all that its grammar lists.
 */
#ifndef TRACEGRAM_LIB_RUN_COMPANIONS_H
#define TRACEGRAM_LIB_RUN_COMPANIONS_H

#include "run.h"

bool has_companions(const tg_format *format);
/* Adds `first` and its companions to `files`, and reports those that are missing. `members` are
 * those of its archive, if it lies in one. */
void add_with_companions(path_list *files, const input_path *first, const tg_format *format,
                         const path_list *members, const read_settings *settings);
/* For a file that was named, and cannot be read: what to name instead, if it is named like a
 * companion. Otherwise NULL. `format` is NULL for any that is built in. */
const char *companion_hint(const char *name, const tg_format *format);

#endif
