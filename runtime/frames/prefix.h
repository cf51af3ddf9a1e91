/* Finds out whether an input's lines are records but for a prefix that the grammar does not know,
 * such as a time stamp. One message then says more than an error for each line. */
#ifndef TRACEGRAM_RUNTIME_PREFIX_H
#define TRACEGRAM_RUNTIME_PREFIX_H

#include "framer.h"

/* So many bad lines, as a batch system prints before its job starts, rule out no format. */
enum { TG_STRAY_LINES = 4 };

/* It starts as all zeros, and goes through the lines as they come. */
typedef struct tg_prefix_search {
    enum { TG_PREFIX_UNDECIDED, TG_PREFIX_ABSENT, TG_PREFIX_FOUND } verdict;
    size_t searched; /* bytes */
    uint64_t lines, prefixed_lines, other_lines;
    struct {
        uint64_t line;
        size_t offset, size, prefix_size;
    } first; /* that has one */
} tg_prefix_search;

/* Goes on through what `framer` has read ahead. A failed allocation fails its source. */
TG_LOCAL void tg_search_prefix(tg_prefix_search *self, tg_framer *framer, const tg_format *format,
                               tg_unknown unknown);

/* The diagnostic's text lives in `storage`. */
TG_LOCAL tg_diagnostic tg_explain_prefix(const tg_prefix_search *self, const tg_framer *framer,
                                         const tg_format *format, tg_buffer *storage);

#endif
