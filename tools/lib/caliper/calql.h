/* What CalQL's lexer and parser share. The entry is cali_query_parse(). */
#ifndef TRACEGRAM_TOOLS_EXPAND_CALQL_H
#define TRACEGRAM_TOOLS_EXPAND_CALQL_H

#include "query.h"

typedef struct calql_token {
    const char *start, *end;
    const char *word; /* without its quotes and backslashes; NULL for a sign */
} calql_token;

typedef struct calql_reader {
    cali_query *query;
    tg_string text;
    const char *at;
    calql_token last;
} calql_reader;

/* Returns the next token's kind, and leaves the token in `last`. */
int calql_next_token(calql_reader *self);

#endif
