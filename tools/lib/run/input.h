/* One trace being read: a reader whose diagnostics, progress and failures reach the job. run.h
 * says which traces a job has. */
#ifndef TRACEGRAM_LIB_RUN_INPUT_H
#define TRACEGRAM_LIB_RUN_INPUT_H

#include "feed.h"
#include "run.h"

/* Every job warns of it, and `validate` can allow it. */
#define UNTERMINATED_LINE_RULE "unterminated-line"

typedef struct input {
    input_path path;
    const char *name; /* for messages */
    const tg_format *format;
    tg_reader *reader;
    const read_settings *settings;
    feed *bytes; /* of a pipe, a followed file or a member; otherwise NULL */
    tg_counts listed;
    uint64_t progress;
} input;

/* Returns NULL, having said why, if the file cannot be read or has no known format. `settings`
 * must last until it is closed. */
input *input_open(const input_path *path, const read_settings *settings);
/* tg_reader_next_batch(), with progress. */
const tg_record *input_next_batch(input *self, size_t *count);
/* tg_reader_map(), with progress. Its callbacks run within the job, and may escape. */
void input_map(input *self, const tg_mapper *mapper);
tg_counts input_close(input *self);

/* Returns how many of `paths` to read side by side, and leaves in `settings` the threads of each.
 */
unsigned divide_threads(const path_list *paths, read_settings *settings);

#endif
