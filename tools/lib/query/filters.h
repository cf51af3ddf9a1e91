/* The options that choose records and fields, before they meet a format. */
#ifndef TRACEGRAM_TOOLS_FILTERS_H
#define TRACEGRAM_TOOLS_FILTERS_H

#include "tools/cli/command.h"
#include "where.h"

/* For a command's table of options. Each command says what --fields does for it. */
// clang-format off
#define FILTER_OPTIONS(fields_help)                                                                \
    {"record", 0, "A,B", "only these record types; * and ? are wildcards"},                        \
    {"where", 0, "CONDITION", "only records that meet it, as in 'count > 1024 and dest == 3'"},    \
    {"fields", 0, "A,B.C", fields_help},                                                           \
    {"limit", 0, "N", "stop after N records"}
// clang-format on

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

/* Ends the program on an error of syntax. */
void filters_parse(filters *self, const arguments *given);
bool filters_are_given(const filters *self);
void filters_free(filters *self);

/* Ends the program, with a caret under the problem in `text`, the value of `option`. */
_Noreturn void refuse_filter(const char *option, const char *text, const filter_problem *problem);

#endif
