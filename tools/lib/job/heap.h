/* The current job's memory. Where an allocation fails, these escape; and what is not released by
 * the job's end is released then. */
#ifndef TRACEGRAM_LIB_JOB_HEAP_H
#define TRACEGRAM_LIB_JOB_HEAP_H

#include "runtime/base/id_map.h"

#include <stdlib.h>

_Noreturn void out_of_memory(void);

/* Passes on the result of a call that gives NULL when memory runs out. */
static inline void *must(void *result) {
    if (TG_UNLIKELY(!result)) out_of_memory();
    return result;
}

/* Zeroed. */
__attribute__((returns_nonnull)) void *allocate(size_t count, size_t size);
/* Not zeroed, so that only the pages that are used cost anything. */
__attribute__((returns_nonnull)) void *allocate_raw(size_t size);
/* A zeroed block that stands for more than memory, such as an open file. `drop` lets go of that
 * before the block is freed, and must not allocate. */
__attribute__((returns_nonnull)) void *allocate_resource(size_t size, void (*drop)(void *self));
/* `block` may be NULL. */
void release(void *block);

char *copy_text(const char *data, size_t size);
TG_PRINTF(1, 2) char *format_text(const char *format, ...);

/* Empty ones that grow in the job's memory, and so never fail. */
tg_buffer new_buffer(void);
tg_id_map new_id_map(void);
/* For the runtime's objects, which must see a failure and not an escape. */
tg_allocator runtime_allocator(void);

/* A descriptor, at first -1, that is closed on release. */
int *new_descriptor(void);
/* The root of a tree for tsearch(). Releasing it leaves the items alone. */
void **new_search_tree(void);

/* A map of all zeros becomes one of new_id_map(). */
static inline uint64_t *id_map_put(tg_id_map *self, uint64_t id) {
    if (TG_UNLIKELY(!self->allocator.context)) *self = new_id_map();
    return must(tg_id_map_put(self, id));
}

static inline tg_string string_of(const char *text) {
    return (tg_string){text, strlen(text)};
}

static inline tg_string bytes_in(const tg_buffer *buffer) {
    return (tg_string){buffer->data, buffer->size};
}

typedef struct text_list {
    const char *const *items;
    size_t count;
} text_list;

/* A growing array, empty when all zeros. */
#define ARRAY(type)                                                                                \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

/* Not even 0 may be added to a null pointer. */
#define ARRAY_END(array) ((array).count ? (array).items + (array).count : (array).items)

#define ARRAY_PUSH(array, ...)                                                                     \
    do {                                                                                           \
        if (TG_UNLIKELY((array).count == (array).capacity)) {                                      \
            (array).items = grow_array((array).items, &(array).capacity, sizeof *(array).items);   \
        }                                                                                          \
        (array).items[(array).count] = (__VA_ARGS__);                                              \
        (array).count++;                                                                           \
    } while (0)

__attribute__((returns_nonnull)) void *grow_array(void *items, size_t *capacity, size_t item_size);

/* Many small blocks that are released together. Empty when all zeros. */
typedef struct arena {
    ARRAY(char *) blocks;
    char *room;
    size_t room_size;
} arena;

/* Not zeroed, and aligned for any type. */
__attribute__((returns_nonnull)) void *arena_allocate(arena *self, size_t size);
void arena_free(arena *self);

#endif
