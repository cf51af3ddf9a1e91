/* Newline search, with the widest vectors that the processor turns out to have. */
#ifndef TRACEGRAM_RUNTIME_NEWLINE_H
#define TRACEGRAM_RUNTIME_NEWLINE_H

#include <tracegram/internal/base.h>

/* The first newline or zero byte. There must be one, with TG_PADDING after it. */
TG_LOCAL const char *tg_find_break(const char *at);
TG_LOCAL const char *tg_find_break_portable(const char *at);

TG_LOCAL size_t tg_count_newlines(const char *at, size_t size);
TG_LOCAL size_t tg_count_newlines_portable(const char *at, size_t size);

/* The first CR in a line that is not part of its end, or NULL. `end` is its newline. */
TG_LOCAL const char *tg_find_lone_cr(const char *at, const char *end);
#define TG_LONE_CR_ADVICE "a line ends with LF or CRLF, not CR alone"

#endif
