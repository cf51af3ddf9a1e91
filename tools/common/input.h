/* One trace being read: a reader whose diagnostics, progress and failures reach the user. */
#ifndef TRACEGRAM_TOOLS_INPUT_H
#define TRACEGRAM_TOOLS_INPUT_H

#include "paths.h"

typedef struct read_settings {
    const tg_format *format; /* NULL to recognise it */
    tg_unknown unknown;
    unsigned threads;
    bool quiet; /* say nothing of bad lines, as on a second pass over a file */
} read_settings;

typedef struct input {
    const char *name; /* for messages */
    const tg_format *format;
    tg_reader *reader;
    bool quiet;
    tg_counts listed;
    uint64_t progress;
} input;

/* Returns false, having said why, if the file cannot be read or has no known format. The input
 * must stay where it is until it is closed. */
bool input_open(input *self, const input_path *path, const read_settings *settings);
/* tg_reader_next_batch(), with progress. */
const tg_record *input_next_batch(input *self, size_t *count);
/* tg_reader_map(), with progress. */
void input_map(input *self, const tg_mapper *mapper);
tg_counts input_close(input *self);

/* Returns how many of `paths` to read side by side, and leaves in `settings` the threads of each.
 */
unsigned share_threads(const path_list *paths, read_settings *settings);

/* Drops the files found in directories that are no traces, or not of `format` if that is given,
 * with a note for each. */
void keep_traces(path_list *paths, const tg_format *format);

#endif
