/* Prints indented C, and turns a grammar's text into C that stays text. */
#ifndef TRACEGRAM_GEN_PRINTER_H
#define TRACEGRAM_GEN_PRINTER_H

#include "regex.h"

#include <tracegram/internal/scalar.h>

typedef struct printer {
    generation *run;
    char *text; /* in the arena, and terminated */
    size_t size, capacity;
    int depth;
} printer;

/* A line that ends in "{" indents those after it, and one that begins with "}" ends that. */
TG_PRINTF(2, 3) void put_line(printer *out, const char *format, ...);
void put_gap(printer *out);
/* As it is. */
void put_text(printer *out, const char *text);
void put_bytes(printer *out, tg_string bytes);
/* A doc comment, if `doc` is not empty. */
void put_doc(printer *out, const char *doc);

const char *c_bytes(generation *run, tg_string bytes);
const char *c_string(generation *run, const char *text);
/* The same, or "NULL". */
const char *c_string_or_null(generation *run, const char *text);
const char *c_char(generation *run, char byte);
const char *c_integer(generation *run, tg_wide value);
/* Text that is safe within a C comment. */
const char *c_comment_text(generation *run, const char *text);
/* In re2c's syntax. */
const char *re2c_regex(generation *run, const regex *pattern);

#endif
