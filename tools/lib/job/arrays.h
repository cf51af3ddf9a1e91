/* More to do with the ARRAY of heap.h: loops, sorting, and finding an item by a key. */
#ifndef TRACEGRAM_LIB_JOB_ARRAYS_H
#define TRACEGRAM_LIB_JOB_ARRAYS_H

#include "heap.h"

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

/* The array must not grow meanwhile. */
#define ARRAY_EACH(type, each, array)                                                              \
    for (type *each = (array).items; each < ARRAY_END(array); each++)

/* New items are not zeroed. */
#define ARRAY_RESIZE(array, size)                                                                  \
    for ((array).count = (size); (array).capacity < (array).count;)                                \
    (array).items = grow_array((array).items, &(array).capacity, sizeof *(array).items)

/* -1, 0 or 1, as qsort() wants it. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define ARRAY_SORT(array, compare)                                                                 \
    ((array).count ? qsort((array).items, (array).count, sizeof *(array).items, compare) : (void)0)

static inline uint64_t pair_key(uint64_t high, uint32_t low) {
    return high << 32 | low;
}

/* Numbers the keys from 0, in the order of their first use. */
TG_INLINE size_t number_of_key(tg_id_map *numbers, uint64_t key) {
    uint64_t *known = id_map_put(numbers, key);
    if (!*known) *known = numbers->count;
    return *known - 1;
}

/* An array with an item for each key, in that order. Empty when all zeros. */
#define KEYED_ARRAY(type)                                                                          \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
        tg_id_map numbers;                                                                         \
    }

/* Points to the key's item, until one is added. A new one has the value of the last argument. */
#define KEYED_ITEM(array, key, ...)                                                                \
    __extension__({                                                                                \
        size_t keyed_at = number_of_key(&(array).numbers, key);                                    \
        if (keyed_at == (array).count) ARRAY_PUSH(array, __VA_ARGS__);                             \
        &(array).items[keyed_at];                                                                  \
    })
/* The same, or NULL if it has none. */
#define KEYED_FIND(array, key)                                                                     \
    __extension__({                                                                                \
        uint64_t keyed_known = tg_id_map_get(&(array).numbers, key);                               \
        keyed_known ? &(array).items[keyed_known - 1] : NULL;                                      \
    })
#define KEYED_CLEAR(array) (tg_id_map_clear(&(array).numbers), (array).count = 0)
#define KEYED_FREE(array) (tg_id_map_free(&(array).numbers), release((array).items))

#endif
