/* The text of a --where, parsed. It knows no format: predicate.h gives it a meaning for each
 * record type. */
#ifndef TRACEGRAM_TOOLS_WHERE_H
#define TRACEGRAM_TOOLS_WHERE_H

#include "fields.h"

/* These bound every recursion over a filter. */
enum { WHERE_MOST_NODES = 2048, WHERE_DEEPEST = 64 };

typedef enum where_kind {
    WHERE_NAME,
    WHERE_INTEGER,
    WHERE_REAL,
    WHERE_STRING,
    WHERE_BOOL,
    WHERE_COUNT,
    WHERE_NEGATE,
    WHERE_ADD,
    WHERE_SUBTRACT,
    WHERE_MULTIPLY,
    WHERE_DIVIDE,
    WHERE_COMPARE,
    WHERE_MATCH,
    WHERE_HAS,
    WHERE_NOT,
    WHERE_AND,
    WHERE_OR
} where_kind;

/* How one value stands to another. A comparison is the set of those that make it true. */
enum { IS_LESS = 1, IS_EQUAL = 2, IS_GREATER = 4, IS_UNORDERED = 8 };

/* What is wrong with a filter, and where in its text. */
typedef struct filter_problem {
    char message[240];
    const char *at; /* NULL while nothing is wrong */
} filter_problem;

typedef struct where_node {
    where_kind kind;
    tg_string token;
    struct where_node *left, *right; /* an operator with one operand has only `left` */
    unsigned outcomes;               /* of a comparison */
    wide_int integer;                /* or a bool */
    double real;
    tg_string string;

    /* What compiling has found. A name, and a test as a whole, must suit some record type. */
    bool is_known, is_test, has_compiled;
    filter_problem problem; /* why a test did not compile */
} where_node;

typedef struct where {
    const char *text;
    where_node *root;
    ARRAY(where_node *) nodes; /* in the order of the text */
    filter_problem problem;    /* of syntax */

    const char *cursor; /* the lexer's */
    tg_string token;
    unsigned depth;
} where;

/* `text` must outlive the result.  */
bool where_parse(where *self, const char *text);

/* Keeps the first problem that it is given. */
TG_PRINTF(3, 4) void note_problem(filter_problem *self, const char *at, const char *format, ...);

/* For the parser. Each token but a bracket and the end has a node. */
int where_next_token(where_node **node, where *self);

#endif
