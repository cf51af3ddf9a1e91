/* The one syntax of conditions, for the rules of a grammar and for filters. A text is parsed once,
 * and then typed for each record type. Its user runs the typed tree or turns it into C, and
 * decides what an absent value means. */
#ifndef TRACEGRAM_GEN_CONDITION_H
#define TRACEGRAM_GEN_CONDITION_H

#include "gen/base/generation.h"

#include <tracegram/internal/scalar.h>

typedef enum operation {
    OP_NAME,     /* once typed, whatever the scope has found: a field, or the value of a call */
    OP_CALL,     /* that only the scope knows */
    OP_ARGUMENT, /* of such a call */
    OP_CONSTANT,
    OP_COUNT,
    OP_HAS,
    OP_NEGATE,
    OP_CALCULATE,
    OP_COMPARE,
    OP_MATCH,
    OP_NOT,
    OP_AND,
    OP_OR
} operation;

typedef struct flaw {
    place at;
    const char *message, *hint; /* `message` is NULL while nothing is wrong */
} flaw;

/* ---- As written ---- */

typedef struct expression {
    struct expression *next; /* in the order of the text */
    operation kind;
    place at;
    const char *text;
    /* One operand is `left`. So is a call's first argument, and each has the next as `right`. */
    struct expression *left, *right;
    unsigned outcomes; /* of a comparison */
    tg_scalar constant;
    bool has_unit; /* as `2ms`; the constant is then in nanoseconds */

    /* What typing has found so far. A name, and a test as a whole, must suit some scope. */
    bool is_known, is_test, is_typed;
    flaw flaw; /* why a test did not */
} expression;

typedef struct condition {
    expression *root, *nodes;
    /* There it may hold comments, and ends with its clause. It has more functions, and its bools
     * and enums count as numbers. */
    bool in_grammar;
    size_t end; /* the offset at which it ended */
} condition;

condition *parse_condition(generation *run, const grammar_file *file, size_t offset,
                           bool in_grammar);
/* An item of a list, which a comma ends. */
condition *parse_formula(generation *run, const grammar_file *file, size_t offset);

/* ---- Typed ---- */

typedef enum sort {
    SORT_NUMBER,
    SORT_STRING,
    SORT_BOOL,
    SORT_ENUM,
    SORT_LIST,
    SORT_STRUCT,
    SORT_ANY /* each row says which; a scope sets it */
} sort;

/* It is never OP_CALL, OP_ARGUMENT or OP_NEGATE. */
typedef struct term {
    operation kind;
    sort sort;
    tg_field field;      /* of OP_NAME, OP_COUNT and OP_HAS */
    const void *binding; /* and what else the scope knows of it */
    tg_scalar constant;
    char sign;         /* of OP_CALCULATE */
    unsigned outcomes; /* of OP_COMPARE */
    tg_meaning time;   /* if it is one, and so in nanoseconds */
    bool is_swapped;   /* so that a list, or else a field, is on the left */
    const struct term *left, *right;
    bool has_unit;           /* it is a time only because of literals such as `2ms` */
    uint32_t per_second;     /* of a plain number that is made of fields with this unit; or 0 */
    const struct term *rate; /* in place of that: the field that has its ticks in a second */
    bool counts_ticks;       /* a '/' that gives the ticks in the time `left`, at that rate */
} term;

typedef struct scope {
    /* Sets the `field` and `binding` of a name or a call. Returns false if there is none here. */
    bool (*find)(void *context, const expression *name, term *found);
    void *context;
    const char *name; /* for messages */
} scope;

/* A test that makes no sense in this scope becomes the constant false, and its node says why. */
const term *type_condition(generation *run, condition *self, const scope *within);

/* The same for a number, such as a list's count. NULL if it makes no sense. */
const term *type_amount(generation *run, condition *self, const scope *within);

/* The same for a number that may have a fraction. */
const term *type_formula(generation *run, condition *self, const scope *within);

/* These tell what no scope so far could make sense of. Ask them in this order. */
const expression *first_unknown_name(const condition *self);
flaw first_flaw(const condition *self);
/* For a condition that must suit each scope, and not only one. */
void forget_scopes(condition *self);

#endif
