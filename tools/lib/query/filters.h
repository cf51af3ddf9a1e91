/* The options that choose records and fields, before they meet a format. */
#ifndef TRACEGRAM_TOOLS_FILTERS_H
#define TRACEGRAM_TOOLS_FILTERS_H

#include "where.h"

typedef struct text_list {
    const char *const *items;
    size_t count;
} text_list;

typedef struct filter_options {
    text_list records, fields; /* each a list with commas */
    text_list conditions;
    bool has_limit;
    uint64_t limit;
} filter_options;

/* One item of a list with commas. */
typedef struct filter_name {
    char *name;
    const char *list, *at; /* for a caret */
    bool is_known;         /* in some format */
} filter_name;

typedef ARRAY(filter_name) filter_names;

/* All zeros chooses everything. */
typedef struct filters {
    filter_names records, fields;
    ARRAY(where) conditions;
} filters;

/* Fails the job on an error of syntax. */
void filters_parse(filters *self, const filter_options *given);
bool filters_are_given(const filters *self);

/* Fails the job, with a caret under the problem in `text`, the value of `option`. */
_Noreturn void refuse_filter(const char *option, const char *text, const filter_problem *problem);

#endif
