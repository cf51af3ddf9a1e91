/* The filters, applied to one format: which of its records and fields a command sees. */
#ifndef TRACEGRAM_TOOLS_SELECTION_H
#define TRACEGRAM_TOOLS_SELECTION_H

#include "filters.h"
#include "predicate.h"

/* The arrays are indexed by a record's kind. */
typedef struct selection {
    const tg_format *format;
    row_types rows; /* with only the fields of --fields, in that order */
    bool *is_named; /* by --record, or by its absence */
    predicate *predicates;
    bool takes_all;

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
    records->chosen = UINT64_MAX >> (BATCH_SIZE - records->count);
    if (!self->takes_all) predicates_choose(self->predicates, records);
}

#endif
