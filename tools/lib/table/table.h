/* A table is a schema and batches of rows. Records, Caliper's rows and groups are all tables.
 *
 * A row is a C struct that begins with a tg_record, whose `kind` picks its type in the schema, and
 * reflection describes the rest. So a batch points at a parser's own structs, with no copy.
 *
 * value.h has the values, times.h what annotations say of a row's time, and groups.h and summary.h
 * the hash table and the exact sums that grouping is made of. */
#ifndef TRACEGRAM_LIB_TABLE_TABLE_H
#define TRACEGRAM_LIB_TABLE_TABLE_H

#include "value.h"

#include <tracegram/internal/definitions.h>

/* ---- Fields by dotted names, such as `comm.size` ----
 *
 * A field from here has offsets from the start of the row, however deep it lies. One flag tells
 * whether it is present, because a struct that is absent is all zeros. */

typedef ARRAY(tg_field) field_list;

/* Every field that is not a struct, in output order. */
field_list fields_flatten(const tg_record_type *type);
void fields_free(field_list *self);

/* Finds structs too. The result's name is only the last part of `name`. */
bool fields_find(const tg_record_type *type, tg_string name, tg_field *found);

/* Whether it is an id that stands for one field of its definition, as in a string table. */
static inline bool field_shows_definition(const tg_field *self) {
    return self->ids && self->ids->shown && !self->defines && !self->type->element;
}

/* Whether `name` is `outer` or one of its members. */
bool field_is_within(const char *name, const char *outer);

/* ---- Schemas ---- */

/* A value that a dot or an index leads to, and the cell that gets it. */
typedef struct lookup {
    const tg_path *path; /* NULL if it lies `within` a field of `json` */
    tg_field cell, json;
    const char *within;
} lookup;

typedef struct row_type {
    tg_record_type all;   /* the fields that a name can reach. A made type may have no name */
    tg_record_type shown; /* those that are written */
    bool is_named;        /* by --record, or by its absence */
    bool may_occur;       /* after the filter */
    ARRAY(lookup) lookups;
} row_type;

/* What one operator has worked out for a table. */
typedef struct table_plan {
    void *whole;
    struct schema *output;
    char *by_kind;
    size_t kinds, capacity; /* that have their plan, and room for one */
} table_plan;

enum { MOST_OPERATORS = 32 };

typedef ARRAY(const char *) column_list;

/* Each operator in turn may change it, so that it describes the rows as the next one gets them. */
typedef struct schema {
    const char *name, *format_name;
    const tg_format *format;   /* NULL unless the rows are its records */
    ARRAY(row_type) types;     /* by kind */
    column_list columns;       /* the names of the shown fields, if their order is given */
    field_list keys;           /* the fields that tell the rows apart, if any do */
    bool is_growing;           /* types are added as rows come */
    bool is_ordered;           /* an operator needs each file's rows in order, on one thread */
    bool needs_whole_files;    /* or just that none is cut into partitions */
    size_t row_size;           /* of a record, with the cells that were added after it */
    tg_type kind_type;         /* an enum of the types' names: that of the field `record` */
    const char *hidden_origin; /* one that a condition names, but some record has as a field */
    const void *details;       /* what its maker knows beyond the rows */
    /* Is asked first for each name of a query, and may add a cell for it. May be NULL. */
    bool (*find_further)(struct schema *self, const char *name, tg_field *found);

    tg_definitions *definitions; /* that all tables of the job share */
    field_list cells;            /* of schema_cell_for() */
    bool all_have_cells;         /* and not just the rows of types with lookups */
    bool has_lookups, opens_json, rows_need_definitions;

    table_plan plans[MOST_OPERATORS];
    arena memory; /* for the plans too */
} schema;

/* A table whose rows are made, and not read. It has no types yet. */
schema *schema_new(const char *name, const char *format_name);
/* A format's records. */
schema *schema_of_format(const tg_format *format, tg_unknown unknown);
/* The rows of a view, such as spans. They pass for the records of a format with one type, so every
 * operator and writer takes them. `size` is that of their struct. */
schema *schema_of_view(const char *name, const char *format_name, const tg_field *columns,
                       size_t count, size_t size);
void schema_delete(schema *self);

/* Zeroed memory that lasts as long as the schema. */
__attribute__((returns_nonnull)) void *schema_allocate(schema *self, size_t count, size_t size);
/* Returns the new kind. Its fields must last as long as the schema. */
uint32_t schema_add_type(schema *self, tg_record_type type);

/* Of the string that names a record's file. */
extern const tg_type file_type;

/* Makes each row a copy of its record, with more room. The first `size` bytes that are asked for
 * follow the name of its file. Returns their offset. */
uint32_t schema_add_cell(schema *self, size_t size);
/* A cell for a value like `model`, which may be absent. Types that ask by one name share it.
 * By itself, it is only in the rows of types with lookups. */
tg_field schema_cell_for(schema *self, const char *name, tg_field model);
/* Puts the cell in place of the field of that name, or else after the last. */
void schema_put_field(schema *self, tg_record_type *type, const char *name, tg_field cell);

/* `value` may be NULL. A row with cells is a copy, and so may be written. */
TG_INLINE void cell_set(const tg_field *cell, const tg_record *row, const void *value) {
    ((bool *)row)[cell->has_offset] = value != NULL;
    if (value) {
        memcpy((char *)row + cell->offset, value, tg_value_size(cell->type));
    } else {
        memset((char *)row + cell->offset, 0, tg_value_size(cell->type));
    }
}

/* The fields that are no structs, of the types that may occur, in the order of `columns`. Of
 * several with one name, it has each. */
field_list schema_flatten(const schema *self);

/* ---- Columns by name, for a writer that puts several types of rows in one table ---- */

typedef struct column_set {
    field_list columns; /* only their names and types are set */
    tg_id_map places;   /* from a name to its index, plus 1 */
} column_set;

column_set column_set_new(void);
/* Returns the column's index, or SIZE_MAX if there is none. */
size_t column_set_find(column_set *self, const char *name);
/* The same, but a column that is missing is added. */
size_t column_set_add(column_set *self, const char *name, const tg_type *type);

/* ---- Batches ---- */

enum { BATCH_SIZE = 64 };

/* A few rows in input order. A filter leaves all of them there, and clears bits of `chosen`. */
typedef struct batch {
    const schema *schema;
    const tg_record *const *rows;
    size_t count;
    uint64_t chosen;
    const struct file_clock *clock; /* that holds for all the rows, after the clock operator */
} batch;

/* The bits of the first `count` rows. */
TG_INLINE uint64_t first_rows(size_t count) {
    return count ? UINT64_MAX >> (BATCH_SIZE - count) : 0;
}

/* Clears the lowest bit that is set, and returns its index. */
TG_INLINE size_t batch_take_index(uint64_t *bits) {
    size_t index = (size_t)__builtin_ctzll(*bits);
    *bits &= *bits - 1;
    return index;
}

/* The next chosen row. `*left` starts as `chosen`, and must not be 0. */
TG_INLINE const tg_record *batch_take(const batch *self, uint64_t *left) {
    return self->rows[batch_take_index(left)];
}

#endif
