/* What an input holds, by a look at its start. */
#ifndef TRACEGRAM_LIB_RUN_CONTENT_H
#define TRACEGRAM_LIB_RUN_CONTENT_H

#include "feed.h"
#include "run.h"

/* Sets the path's `content` and `format`. It rewinds `bytes`. */
void examine_feed(input_path *path, feed *bytes, const read_settings *settings);
/* The same for a file or a pipe, once. A pipe stays open as the path's `stream`. */
void examine_path(input_path *path, const read_settings *settings);
/* The same for those of `paths` that are no pipes, side by side. All processes call it. */
void examine_files(input_path *paths, size_t count, const read_settings *settings);

#endif
