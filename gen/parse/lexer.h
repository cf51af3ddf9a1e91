/* What the lexer and the parser of grammar files share. */
#ifndef TRACEGRAM_GEN_LEXER_H
#define TRACEGRAM_GEN_LEXER_H

#include "syntax.h"

typedef struct grammar_lexer {
    generation *run;
    const grammar_file *file;
    const char *cursor;
    bool in_regex;
    declaration *declarations;
} grammar_lexer;

/* Returns a token of parser.y, and its word. */
int next_grammar_token(grammar_lexer *self, word **value);
/* The "///" lines right above the line of `at`, joined; "" if there are none. */
const char *doc_comment_above(generation *run, place at);
/* The members of a regex's class such as "[^a-z\]]". */
byte_set class_members(generation *run, const word *token);

int parse_grammar_tokens(grammar_lexer *lexer);

#endif
