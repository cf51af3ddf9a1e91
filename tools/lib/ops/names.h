/* What the names and formulas of a query mean in a table.
 *
 * Besides its own fields a record has those of its origin: `record`, `file`, `line` and `offset`.
 * A dot after an id, or an index after a list, is a path. Its value gets a cell, which the lookup
 * operator fills, so that the later ones see a field like any other.
 */
#ifndef TRACEGRAM_LIB_OPS_NAMES_H
#define TRACEGRAM_LIB_OPS_NAMES_H

#include "gen/condition/condition.h"
#include "ops.h"

/* ---- As written (lists.c) ---- */

/* One item of a list with commas. */
typedef struct list_item {
    char *name;
    const char *source; /* the field's own name, unless there is a formula */
    condition *formula;
    place at;
    bool is_known; /* in some table */
} list_item;

typedef ARRAY(list_item) item_list;

/* Holds what is parsed of a query; refuse() on it fails the job. */
generation *query_parser_new(void);
/* These fail the job on an error of syntax. `option` is for that message. */
condition *parse_where(generation *parser, const char *option, const char *text);
item_list parse_patterns(generation *parser, const char *option, text_list lists);
item_list parse_fields(generation *parser, const char *option, text_list lists);

/* Whether it is a field under its own name. */
static inline bool item_is_plain(const list_item *self) {
    return self->source && !strcmp(self->source, self->name);
}

/* ---- In a type of row (names.c) ---- */

/* NULL if the name leads nowhere. The definitions on its way are kept from now on. */
const tg_path *find_path(schema *table, size_t kind, const char *name);
bool path_has_definition(const tg_path *self);
/* Adds the fields that a path reads from the row. Returns false unless they are a few integers. */
bool path_find_ids(const tg_path *path, field_list *ids);
/* Whether the row itself holds the value. */
bool is_own_field(const schema *table, size_t kind, const char *name, tg_field *found);
/* A field of the row, or the cell of a path. */
bool find_in_row(schema *table, size_t kind, const char *name, tg_field *found);

/* Finds a field of the row or of its origin, for a condition or a formula. */
scope scope_of(schema *table, size_t kind);

/* A field, or a formula and the type of its result. */
typedef struct bound_item {
    tg_field field; /* with the item's name; it has no type if the row lacks it */
    const term *formula;
    bool is_cell; /* of a path, and so a column of its own */
} bound_item;

/* A file's name is in the row only after schema_add_cell(). */
bound_item bind_item(generation *parser, list_item *item, schema *table, size_t kind);
/* Returns false if the result is absent. Fails the job if it does not fit its 64 bits. */
bool compute_formula(const bound_item *self, const tg_record *row, const char *file,
                     uint64_t *result);

/* These refuse what no table could make sense of, and say what may have been meant. */
void check_condition(generation *parser, const condition *wanted, const schema_list *tables);
void check_items(generation *parser, const item_list *items, const schema_list *tables);

#endif
