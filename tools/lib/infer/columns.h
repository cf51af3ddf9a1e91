/* Reads lines side by side. Each step proposes parts, from the narrowest to the widest, and takes
 * the first that all lines have next. */
#ifndef TRACEGRAM_LIB_INFER_COLUMNS_H
#define TRACEGRAM_LIB_INFER_COLUMNS_H

#include "infer.h"

#include <tracegram/internal/read_text.h>

/* Past these, the lines are not taken for columns any more. */
enum { MOST_PARTS = 120, MOST_PROSE_FIELDS = 3 };

typedef struct aligner {
    cursors lines;
    part_list parts;
    char separator;
    const char *closer; /* of the bracket that is open, or NULL */
    size_t slack;       /* how many lines may still be dropped */
    bool in_header;     /* there a word that never changes, such as a host, is still a field */
} aligner;

/* Each adds parts and moves the lines past them, or returns false and changes nothing. */
bool take_next(aligner *self);
/* The token at `until` must follow it, and becomes a literal. NULL stands for a separator. */
bool take_field(aligner *self, part field, const char *until);

/* The line that parts are proposed from. */
static inline const char *pilot(const aligner *self) {
    return self->lines.items[self->lines.count / 2];
}

static inline const part *last_part(const aligner *self) {
    return ARRAY_END(self->parts) - 1;
}

static inline bool is_separator(const aligner *self, const char *at) {
    return self->separator == ' ' ? tg_is_blank(*at) : *at == self->separator;
}

static inline bool is_at_end(const char *at) {
    return *tg_skip_blanks(at) == '\n';
}

#endif
