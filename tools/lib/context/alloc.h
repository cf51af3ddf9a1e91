/* Allocation for the command, which has nothing better to do without memory than to stop. Each of
 * these ends the program with exit code 2 where it would fail. */
#ifndef TRACEGRAM_TOOLS_ALLOC_H
#define TRACEGRAM_TOOLS_ALLOC_H

#include "runtime/base/memory.h"

#include <stdlib.h>

_Noreturn void out_of_memory(void);

/* Passes on the result of a call that gives NULL when memory runs out. */
static inline void *must(void *result) {
    if (TG_UNLIKELY(!result)) out_of_memory();
    return result;
}

/* Zeroed. */
void *allocate(size_t count, size_t size);
char *copy_text(const char *data, size_t size);
TG_PRINTF(1, 2) char *format_text(const char *format, ...);

/* A growing array, empty when all zeros. Free its `items`. */
#define ARRAY(type)                                                                                \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

#define ARRAY_PUSH(array, ...)                                                                     \
    do {                                                                                           \
        if (TG_UNLIKELY((array).count == (array).capacity)) {                                      \
            (array).items = grow_array((array).items, &(array).capacity, sizeof *(array).items);   \
        }                                                                                          \
        (array).items[(array).count] = (__VA_ARGS__);                                              \
        (array).count++;                                                                           \
    } while (0)

__attribute__((returns_nonnull)) void *grow_array(void *items, size_t *capacity, size_t item_size);

#endif
