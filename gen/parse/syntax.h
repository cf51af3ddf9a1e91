/* A grammar as it was written. Every list node begins with `next`. */
#ifndef TRACEGRAM_GEN_SYNTAX_H
#define TRACEGRAM_GEN_SYNTAX_H

#include "gen/base/regex.h"

#include <tracegram/internal/rules.h>

/* A name, a string or a number. */
typedef struct word {
    struct word *next;
    place at;
    const char *text;
    size_t size; /* a string may hold zero bytes */
    bool quoted;
    tg_wide number, last;  /* an integer, or the two ends of a range */
    struct word *argument; /* an enum value's spelling or number, or the text of a `with` */
    struct word *range;    /* of a modifier, after "in" */
} word;

typedef struct type_use {
    word *name;
    word *range;
    word *decimals;
    word *spelling;     /* after "as" */
    struct item *items; /* in place of all that: those that spell its one field */
} type_use;

typedef struct repetition {
    char how; /* 0, '*', '+' or '[' */
    struct condition *count;
    word *by;
} repetition;

typedef enum item_kind {
    ITEM_LITERAL,
    ITEM_BLANKS,
    ITEM_FIELD,
    ITEM_GROUP,  /* its children are branches */
    ITEM_BRANCH, /* its children are a sequence */
    ITEM_WHEN,   /* its children are two branches */
    ITEM_UNION,
    ITEM_KEYWORD,
    ITEM_FIELDS
} item_kind;

typedef struct item {
    struct item *next;
    item_kind kind;
    place at;
    const char *text; /* a literal, or a field's name */
    bool optional;
    type_use type;
    repetition repeat;
    word *source;    /* after "=" */
    word *modifiers; /* such as "defines", "@time(s)" and "@3" */
    struct item *children;
    size_t size;                 /* of a literal */
    struct condition *condition; /* of a field, what it is computed from */
} item;

typedef struct clause {
    struct clause *next;
    enum {
        CLAUSE_CHECK,
        CLAUSE_FINALLY,
        CLAUSE_UNIQUE,
        CLAUSE_DEFINED,
        CLAUSE_ROLE,
        CLAUSE_NESTED
    } kind;
    place at;
    word *subjects;
    struct condition *condition;
    bool above;
    word *scope; /* after "per"; of a role, "definition" or "reference" */
    word *exceptions;
} clause;

typedef enum declaration_kind {
    DECLARE_FORMAT,
    DECLARE_SETTING,
    DECLARE_LINE,
    DECLARE_ID,
    DECLARE_ALIAS,
    DECLARE_TYPE,
    DECLARE_ENUM,
    DECLARE_TOKEN,
    DECLARE_STRUCT,
    DECLARE_RECORD,
    DECLARE_GROUP,
    DECLARE_EVENT,
    DECLARE_RULE
} declaration_kind;

typedef struct declaration {
    struct declaration *next;
    declaration_kind kind;
    place at;
    const char *doc;
    word *name;
    word *words; /* arguments, values, exceptions, members, or a record's `with` */
    item *items;
    type_use base;
    const regex *pattern;
    word *keyword; /* of a record; a type's `by`; a rule's message */
    word *target;  /* after "extends", "as" or "when"; a rule's severity */
    word *example;
    struct condition *condition; /* of a setting; a record's `check` */
    struct condition *guard;     /* after a record's "if"; a setting's `check` */
    struct file_kind *file;      /* that it stands under, once settings are applied */
    bool continues, overrides, is_header, repeats;
    clause *clauses;
} declaration;

/* The declarations of a file, after those of the grammars that it extends. */
declaration *load_declarations(generation *run, const char *path);
declaration *built_in_declarations(generation *run, const char *name);
/* The same for a grammar in memory. */
declaration *parse_declarations(generation *run, const char *name, const char *text, size_t size);

#endif
