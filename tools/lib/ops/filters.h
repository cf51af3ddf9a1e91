/* The options that choose records and fields, before they meet a format. */
#ifndef TRACEGRAM_LIB_OPS_FILTERS_H
#define TRACEGRAM_LIB_OPS_FILTERS_H

#include "gen/condition/condition.h"
#include "tools/lib/job/job.h"

typedef struct text_list {
    const char *const *items;
    size_t count;
} text_list;

typedef struct filter_options {
    text_list records, fields; /* each a list with commas */
    text_list conditions;
    bool has_limit;
    uint64_t limit;
    bool offers_record; /* as a field, for rows that do not say their type otherwise */
    text_list keys;     /* like `fields`, to group by */
} filter_options;

/* One item of a list with commas. */
typedef struct filter_name {
    char *name;
    const char *source; /* the field's own name, unless there is a formula */
    condition *formula;
    place at;
    bool is_known;           /* in some format */
    const tg_type *compound; /* of a key, if in some record it is a list or a struct */
} filter_name;

typedef ARRAY(filter_name) filter_names;

/* Whether it is a field under its own name. */
static inline bool filter_is_plain(const filter_name *self) {
    return self->source && !strcmp(self->source, self->name);
}

/* All zeros chooses everything. */
typedef struct filters {
    filter_names records, fields, keys;
    ARRAY(condition *) conditions;
    bool offers_record;
    generation *run; /* holds the conditions; refuse() on it fails the job */
} filters;

/* Fails the job on an error of syntax. */
void filters_parse(filters *self, const filter_options *given);
bool filters_are_given(const filters *self);

#endif
