/* The store has a column for each field of a definition that some path leads to. store.c fills and
 * searches the columns, and paths.c works out which there are. */
#ifndef TRACEGRAM_RUNTIME_DEFINITIONS_STORE_H
#define TRACEGRAM_RUNTIME_DEFINITIONS_STORE_H

#include "runtime/base/id_map.h"

#include <tracegram/internal/definitions.h>

/* Where a record stands in the input. */
typedef struct tg_id_place {
    tg_origin origin;
    uint64_t offset;
} tg_id_place;

typedef struct tg_id_column {
    struct tg_id_column *next;
    tg_definitions *store;
    const tg_ids *ids;
    const tg_definer *model; /* all that fill the column have keys like this one's */
    const tg_type *key_types[TG_MOST_KEYS];
    tg_field field;

    tg_buffer entries;
    tg_id_map index;   /* from a key's hash to its entry's offset, plus 1 */
    tg_buffer blocks;  /* the places where they begin, in order */
    tg_id_map lookups; /* from a key's hash to those since its value last changed, plus 1 */
} tg_id_column;

/* A type of record that fills a column, or else begins its blocks. */
typedef struct tg_id_source {
    tg_id_column *column;
    const tg_format *format;
    uint32_t kind;
    const tg_definer *definer; /* NULL if it begins blocks */
    tg_field keys[TG_MOST_KEYS], value, overrides;
} tg_id_source;

struct tg_definitions {
    tg_allocator allocator;
    bool failed;
    tg_path *last_path;
    tg_id_column *columns;
    tg_buffer sources;
    tg_id_map texts; /* from a hash to bytes that values point at. Each is kept once */
    uint64_t *early;
};

/* The value for these keys, as a record at `*place` sees it; `*place` becomes the definition's. */
TG_LOCAL const void *tg_id_column_find(tg_id_column *self, const tg_path *const *keys,
                                       const void *const *values, tg_id_place *place);

#endif
