/* The filters, applied to one format: which of its records and fields a command sees.
 *
 * Besides its own fields a record has those of its origin, and any that formulas give it. What is
 * not in the record already lies after it, in a *wide* copy. So whatever takes rows sees no
 * difference. */
#ifndef TRACEGRAM_LIB_OPS_SELECTION_H
#define TRACEGRAM_LIB_OPS_SELECTION_H

#include "filters.h"
#include "predicate.h"

typedef struct formula {
    const term *value;
    tg_field field;
} formula;

typedef ARRAY(formula) formula_list;

/* The arrays are indexed by a record's kind. */
typedef struct selection {
    const tg_format *format;
    row_types rows; /* with only the fields of --fields, in that order */
    bool *is_named; /* by --record, or by its absence */
    predicate *predicates;
    bool takes_all;
    /* Those of --by, with no type where a record lacks one. A file's name is not in the row. */
    tg_field **keys;
    formula_list *formulas;
    const char *hidden_origin; /* one that a condition names, but some record has as a field */
    size_t wide_size;          /* 0 if the records serve as they are */

    tg_type name_type; /* of the field `record` */
} selection;

typedef ARRAY(selection *) selection_list;

/* Notes in `wanted` what the format knows of it, for check_filters(). */
selection *selection_new(filters *wanted, const tg_format *format, tg_unknown unknown);

/* Whether any record of this kind could be chosen. */
static inline bool selection_may_choose(const selection *self, size_t kind) {
    return self->predicates[kind].start != REJECT;
}

static inline void selection_choose(const selection *self, batch *records) {
    records->chosen = records->count ? UINT64_MAX >> (BATCH_SIZE - records->count) : 0;
    if (!self->takes_all) predicates_choose(self->predicates, records);
}

/* ---- derived.c ---- */

/* Finds `record`, `file`, `line` or `offset`. */
bool selection_find_origin(const selection *self, const char *name, tg_field *found);
/* Finds a field of the record or of its origin, for a condition or a formula. */
scope selection_scope(selection *self, size_t kind);
/* The field that holds a formula's value. */
tg_field selection_add_formula(selection *self, size_t kind, const char *name, const term *value);
/* For when a row needs the field. */
void selection_require(selection *self, const tg_field *field);
/* Makes the batch one of wide copies in `room`, and then chooses. */
void selection_choose_wide(const selection *self, batch *records, const char *file, char *room);

#endif
