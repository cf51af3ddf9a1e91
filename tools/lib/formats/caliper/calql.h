/* What CalQL's lexer, its parser and the parser's actions share. The entry is cali_query_parse().
 */
#ifndef TRACEGRAM_LIB_FORMATS_CALIPER_CALQL_H
#define TRACEGRAM_LIB_FORMATS_CALIPER_CALQL_H

#include "query.h"

typedef struct calql_token {
    const char *start, *end;
    const char *word; /* without its quotes and backslashes; NULL for a sign */
} calql_token;

typedef struct calql_reader {
    cali_query *query;
    tg_string text;
    const char *name;
    int opening; /* a token that comes before the text's, or 0 */
    const char *at;
    calql_token last;
    bool in_arguments;
    ARRAY(calql_token) arguments; /* of the call at hand */
} calql_reader;

/* Returns the next token's kind, and leaves the token in `last`. */
int calql_next_token(calql_reader *self);
char *calql_unquote(const char *start, const char *end);

/* Fails the job, with a caret at the byte `at` of the text. `hint` may be NULL. */
_Noreturn TG_PRINTF(4, 5) void calql_refuse(const calql_reader *self, const char *at,
                                            const char *hint, const char *format, ...);

/* Returns the condition's bit. */
uint64_t calql_add_condition(calql_reader *self, cali_condition condition, const char *at);
void calql_select(cali_query *query, const char *name);
void calql_add_key(cali_query *query, const char *name);

/* These take the `arguments`. The first returns the name of the result. */
const char *calql_add_aggregate(calql_reader *self, calql_token function);
void calql_add_let(calql_reader *self, calql_token name, calql_token function, uint64_t condition);
void calql_set_format(calql_reader *self, calql_token function);

#endif
