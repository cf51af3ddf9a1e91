/* Decoders for the literals and strings of a line format. They follow read_numbers.h's rules. */
#ifndef TRACEGRAM_INTERNAL_READ_TEXT_H
#define TRACEGRAM_INTERNAL_READ_TEXT_H

#include <tracegram/internal/digits.h>
#include <tracegram/internal/scan.h>

/* These two note what was expected at `at`, and return NULL. */
TG_API const char *tg_miss_value(tg_scan *scan, const char *at, const char *field,
                                 const char *what);
TG_API const char *tg_miss_literal(tg_scan *scan, const char *at, const char *field,
                                   const char *literal);

/* A literal whose words may have any blanks around them, or none. */
TG_API const char *tg_read_loose(tg_scan *scan, const char *at, const char *literal,
                                 const char *field);
TG_API const char *tg_read_end_slowly(tg_scan *scan, const char *at);
TG_API const char *tg_read_string_slowly(tg_scan *scan, const char *at, const char *stops,
                                         tg_string *out, const char *field);

/* The rest of the line, without blanks around it. */
TG_API const char *tg_read_rest(tg_scan *scan, const char *at, tg_string *out, const char *field);
/* One byte or more, up to a blank or one of `stops`. */
TG_API const char *tg_read_word(tg_scan *scan, const char *at, const char *stops, tg_string *out,
                                const char *field);
/* From `at` up to the first `until` at or after `from`, or to the line's end if `until` is "". */
TG_API const char *tg_read_text(tg_scan *scan, const char *at, const char *from, const char *until,
                                tg_string *out, const char *field);
/* In quotes, with C's escapes. */
TG_API const char *tg_read_quoted(tg_scan *scan, const char *at, char quote, tg_string *out,
                                  const char *field);
/* The longest of `spellings`, a list that ends with NULL. */
TG_API const char *tg_read_enum(tg_scan *scan, const char *at, const char *const *spellings,
                                uint64_t *out, const char *field, const char *what);
/* A pair whose key the record lacks. It goes to `pair`, a key and a value, unless that is NULL. */
TG_API const char *tg_read_other_pair(tg_scan *scan, const char *at, tg_string *pair);

/* Compares in pieces that the padding covers. A literal holds no newline, so none passes one. */
TG_INLINE bool tg_starts_with(const char *at, const char *literal, size_t size) {
    return size <= TG_PADDING ? memcmp(at, literal, size) == 0 : strncmp(at, literal, size) == 0;
}

#define TG_SAME(at, literal) (!__builtin_memcmp(at, literal, sizeof(literal) - 1))

TG_OUTLINE bool tg_is_one_of(char byte, const char *bytes) {
    return byte && strchr(bytes, byte);
}

TG_INLINE bool tg_within(char byte, unsigned first, unsigned last) {
    return (unsigned char)byte - first <= last - first;
}

/* TG_RUN(TG_RANGE(at, 'a', 'z') | ...) is how many bytes, up to 16, lie in those ranges. */
TG_INLINE unsigned tg_range_bits_portable(const char *at, unsigned first, unsigned last) {
    unsigned bits = 0;
    for (unsigned i = 0; i < 16; i++) bits |= (unsigned)tg_within(at[i], first, last) << i;
    return bits;
}

#if TG_VECTORS
#define TG_RANGE(at, first, last) tg_inside(tg_load128(at), first, last)
#define TG_RUN tg_leading_ones
#else
#define TG_RANGE tg_range_bits_portable
#define TG_RUN(inside) ((size_t)__builtin_ctz(~(inside)))
#endif

TG_INLINE const char *tg_skip_blanks(const char *at) {
    while (tg_is_blank(*at)) at++;
    return at;
}

TG_INLINE bool tg_ends_line(const char *at) {
    return *at == '\n' || (*at == '\r' && at[1] == '\n');
}

/* Fails where only trailing blanks have been passed. */
TG_INLINE const char *tg_expect_text(tg_scan *scan, const char *at, const char *field) {
    return tg_ends_line(at) && tg_is_blank(at[-1]) ? tg_miss_value(scan, at, field, "text") : at;
}

/* `text` was read up to `at`. A blank after an `escape` stays. */
TG_INLINE void tg_trim_at_line_end(const char *at, char escape, tg_string *text) {
    if (TG_LIKELY(!tg_is_blank(at[-1])) || !tg_ends_line(at)) return;
    for (; text->size && tg_is_blank(at[-1]) && at[-2] != escape; at--) text->size--;
}

/* Whether a keyword of `size` bytes is only the start of a longer word. */
TG_INLINE bool tg_runs_on(tg_scan *scan, const char *at, size_t size) {
    size_t word = 0;
    while (word <= size && tg_is_word(at[word])) word++;
    return word > size && !tg_miss_literal(scan, at + size, NULL, " ");
}

TG_INLINE const char *tg_read_blanks(tg_scan *scan, const char *at, const char *field) {
    if (TG_UNLIKELY(!tg_is_blank(*at))) return tg_miss_literal(scan, at, field, " ");
    return tg_skip_blanks(at + 1);
}

/* Passes trailing blanks, and returns the position of the newline itself. */
TG_INLINE const char *tg_read_end(tg_scan *scan, const char *at) {
    return TG_LIKELY(*at == '\n') ? at : tg_read_end_slowly(scan, at);
}

/* The bytes, up to 16, before a control byte or one of `a`, `b` and `c`. */
TG_INLINE size_t tg_plain_run_portable(const char *at, char a, char b, char c) {
    size_t size = 0;
    while (size < 16 && (unsigned char)at[size] > '\r' && at[size] != a && at[size] != b &&
           at[size] != c) {
        size++;
    }
    return size;
}

#if TG_VECTORS
TG_INLINE tg_vector tg_not_plain(const char *at, char a, char b, char c) {
    tg_vector bytes = tg_load128(at);
    return tg_inside(bytes, 0, '\r') | tg_equal(bytes, tg_repeat(a)) |
           tg_equal(bytes, tg_repeat(b)) | tg_equal(bytes, tg_repeat(c));
}

TG_INLINE size_t tg_plain_run(const char *at, char a, char b, char c) {
    return tg_leading_zeros(tg_not_plain(at, a, b, c));
}
#else
#define tg_plain_run tg_plain_run_portable
#endif

/* Any bytes up to one of `stops`, with the format's escapes and quotes. `special` is its escape or
 * quote, whichever it has; a format with both uses tg_read_string_slowly(). */
TG_INLINE const char *tg_read_string(tg_scan *scan, const char *at, const char *stops, char special,
                                     tg_string *out, const char *field) {
    char a = stops[0], b = stops[a != 0];
    for (const char *end = at;;) {
        size_t run = tg_plain_run(end, a, b, special);
        end += run;
        if (TG_LIKELY((b && *end == b) || (a && *end == a) || *end == '\n')) {
            *out = (tg_string){at, (size_t)(end - at)};
            return end;
        }
        if (run < 16) return tg_read_string_slowly(scan, at, stops, out, field);
    }
}

/* The separators and escapes that one search found past the end of a string. */
typedef struct tg_stops_ahead {
    const char *base, *next; /* of the bits; and where a string must begin for them to hold */
    uint64_t bits;
} tg_stops_ahead;

/* The same for an item of a list. One search serves several, so none waits for the one before. */
TG_INLINE const char *tg_read_item(tg_scan *scan, const char *at, const char *stops, char special,
                                   tg_stops_ahead *ahead, tg_string *out, const char *field) {
#if TG_VECTORS
    char a = stops[0], b = stops[a != 0];
    if (at != ahead->next || !ahead->bits) {
        ahead->base = at;
        ahead->bits = tg_bits_of(tg_not_plain(at, a, b, special)) |
                      tg_bits_of(tg_not_plain(at + 16, a, b, special)) << 16;
    }
    if (TG_LIKELY(ahead->bits)) {
        const char *end = ahead->base + (unsigned)__builtin_ctzll(ahead->bits);
        ahead->bits &= ahead->bits - 1;
        ahead->next = end + 1;
        if (TG_LIKELY((b && *end == b) || (a && *end == a) || *end == '\n')) {
            *out = (tg_string){at, (size_t)(end - at)};
            return end;
        }
    }
#endif
    (void)ahead;
    return tg_read_string(scan, at, stops, special, out, field);
}

#endif
