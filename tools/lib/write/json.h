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

/* Nonzero unless all eight are printable ASCII, and no quote or backslash. Each term sets the top
 * bit of the bytes that it rules out. Flipping bit 1 puts the quote next to the controls. */
TG_INLINE uint64_t json_special_bytes(uint64_t bytes) {
    const uint64_t each = 0x0101010101010101;
    return ((bytes + each) | ((bytes ^ 2 * each) - '!' * each) | ((bytes ^ '\\' * each) - each)) &
           0x80 * each;
}

/* Puts the text in quotes, and returns whether it may stand so, with no escape. The pieces that
 * it copies overlap, so that it never reads past the text. */
TG_INLINE bool json_print_plain(char *out, tg_string text) {
    const char *in = text.data;
    const size_t size = text.size;
    uint64_t last = 0x2020202020202020;
    out[0] = out[size + 1] = '"';
    out++;
    if (size >= 8) {
        for (size_t done = 0; done < size - 8; done += 8) {
            uint64_t word = tg_load64(in + done);
            if (json_special_bytes(word)) return false;
            memcpy(out + done, &word, 8);
        }
        last = tg_load64(in + size - 8);
        memcpy(out + size - 8, &last, 8);
    } else if (size >= 4) {
        uint32_t head, tail;
        memcpy(&head, in, 4), memcpy(&tail, in + size - 4, 4);
        memcpy(out, &head, 4), memcpy(out + size - 4, &tail, 4);
        last = (uint64_t)head << 32 | tail;
    } else if (size) {
        last = last << 8 | (uint8_t)(out[0] = in[0]);
        last = last << 8 | (uint8_t)(out[size / 2] = in[size / 2]);
        last = last << 8 | (uint8_t)(out[size - 1] = in[size - 1]);
    }
    return !json_special_bytes(last);
}

/* Needs TG_NUMBER_ROOM bytes. The words are NaN and the infinities. */
TG_INLINE char *print_float(char *out, double value, bool quotes_words) {
    if (TG_LIKELY(__builtin_isfinite(value)) || !quotes_words) return tg_print_f64(out, value);
    *out = '"';
    out = tg_print_f64(out + 1, value);
    *out = '"';
    return out + 1;
}

#endif
