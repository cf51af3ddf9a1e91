/* Values as JSON, in the forms that `dump --to jsonl` fixes. A failed allocation shows in `out`. */
#ifndef TRACEGRAM_LIB_WRITE_JSON_H
#define TRACEGRAM_LIB_WRITE_JSON_H

#include "runtime/base/numbers.h"

/* The text of a JSON value, with no white space. */
void json_append_compact(tg_buffer *out, tg_string text);
/* A byte that is not UTF-8 becomes U+FFFD, which the job counts. */
void json_append_string(tg_buffer *out, tg_string text);
/* The same without the quotes around it, and uncounted: it needs no job. */
void json_append_escaped(tg_buffer *out, tg_string text);
__attribute__((nonnull)) void json_append_value(tg_buffer *out, const tg_type *type,
                                                const void *value);

void json_append_diagnostic(tg_buffer *out, const tg_diagnostic *diagnostic);

/* The punctuation of JSON, or of a notation like it. */
typedef struct value_style {
    const char *separator, *before_key, *after_key; /* in a struct */
    void (*append_string)(tg_buffer *out, tg_string text);
    bool quotes_words; /* enums, hex numbers, NaN and the infinities */
} value_style;

extern const value_style json_values;

__attribute__((nonnull)) void append_value(tg_buffer *out, const value_style *style,
                                           const tg_type *type, const void *value);

/* Needs TG_NUMBER_ROOM bytes. NaN and the infinities become strings. */
TG_INLINE char *json_print_f64(char *out, double value) {
    if (TG_LIKELY(__builtin_isfinite(value))) return tg_print_f64(out, value);
    *out = '"';
    out = tg_print_f64(out + 1, value);
    *out = '"';
    return out + 1;
}

#endif
