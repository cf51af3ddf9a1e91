/* Divides the runtime's C into what stands at its top level, and finds the names in that.
 *
 * This is no C parser. It relies on the project's layout: a top-level piece begins and ends a line,
 * and a macro that makes a definition has the name as its first argument. */
#ifndef TRACEGRAM_GEN_C_SOURCE_H
#define TRACEGRAM_GEN_C_SOURCE_H

#include "generation.h"

typedef struct c_name_list {
    struct c_name_list *next;
    const char *text;
} c_name_list;

/* A declaration, a definition or a directive. */
typedef struct c_piece {
    const char *text; /* whole lines, without comments or empty lines */
    c_name_list *defined, *used;
} c_piece;

static inline bool begins_with(const char *text, const char *start) {
    return !strncmp(text, start, strlen(start));
}

/* Takes the next piece from `*at`. Its text is empty after the last. */
c_piece take_c_piece(generation *run, const char **at);
/* Each name in any C, but for members after a dot or an arrow. */
c_name_list *names_in_c(generation *run, const char *text);

#endif
