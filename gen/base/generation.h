/* One run of the generator, or of its parser of conditions: the arena that holds all its data, and
 * its way out on an error. */
#ifndef TRACEGRAM_GEN_GENERATION_H
#define TRACEGRAM_GEN_GENERATION_H

#include "runtime/base/text.h"

#include <setjmp.h>

/* Walks a list whose nodes begin with `next`. */
#define EACH(type, node, list) for (type *node = (list); node; node = node->next) /* NOLINT */
#define NEW(run, type) ((type *)arena_take(run, sizeof(type)))

typedef struct grammar_file {
    struct grammar_file *next;
    const char *name;
    const char *text; /* terminated */
    size_t size;
    bool on_disk;
    size_t raw_escape; /* where a string first has a line break or a zero byte; or 0 */
} grammar_file;

typedef struct place {
    const grammar_file *file;
    size_t offset, end;
} place;

typedef struct generation {
    struct arena_block *blocks;
    size_t arena_size;
    grammar_file *files;         /* in the order read */
    const char *workshop;        /* a folder for the compiler's files, if there is one */
    int lock;                    /* the descriptor that guards it, if above 0 */
    const tg_diagnostic *errors; /* not yet reported */
    void (*on_error)(void *context, const tg_diagnostic *diagnostic);
    void *context;
    tg_allocator allocator;
    jmp_buf escape;
} generation;

/* Frees the arena and removes the workshop, after an error too. */
void generation_end(generation *run);

/* Zeroed. It lasts until generation_end(). */
__attribute__((returns_nonnull)) void *arena_take(generation *run, size_t size);

char *arena_copy(generation *run, const char *data, size_t size);
TG_PRINTF(2, 3) char *arena_text(generation *run, const char *format, ...);
TG_PRINTF(2, 0) char *arena_vtext(generation *run, const char *format, va_list values);

/* For lists whose nodes begin with `next`. */
void *list_reversed(void *list);
void list_append(void *head, void *node);

/* Reports an error and jumps to `escape`. `hint` may be NULL, and `at` all zeros. */
_Noreturn TG_PRINTF(4, 5) void refuse(generation *run, place at, const char *hint,
                                      const char *format, ...);
/* The same with a note at `first`. */
_Noreturn TG_PRINTF(5, 6) void refuse_again(generation *run, place at, place first,
                                            const char *hint, const char *format, ...);
/* For several errors at once: add each, and then refuse. The texts must last until then. */
enum { MOST_ERRORS = 20 };
void add_error(generation *run, place at, const char *hint, const char *message);
_Noreturn void refuse_all(generation *run);
/* "did you mean ...?", or `otherwise`. */
const char *near_miss_hint(generation *run, tg_suggestion suggestion, const char *otherwise);

#endif
