/* What the lexer and the parser of conditions share. */
#ifndef TRACEGRAM_GEN_CONDITION_LEXER_H
#define TRACEGRAM_GEN_CONDITION_LEXER_H

#include "condition.h"

/* These bound every recursion over a condition. */
enum { MOST_NODES = 2048, DEEPEST_FILTER = 64, DEEPEST_RULE = 400 };

typedef struct condition_lexer {
    generation *run;
    const grammar_file *file;
    condition *parsed;
    const char *cursor, *noun; /* "filter", "condition" or "formula" */
    expression *token;
    unsigned depth, count;
    bool after_name, in_arguments, ends_at_comma;
} condition_lexer;

/* Returns a token of condition_parser.y. */
int next_condition_token(expression **node, condition_lexer *self);

#endif
