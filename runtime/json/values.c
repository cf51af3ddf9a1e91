/* Checks any value, and decodes strings and numbers. */
#include "tokens.h"

#include "runtime/base/text.h"

const char *tg_json_miss(tg_scan *scan, const char *at, const char *field, const char *what) {
    scan->miss.at = NULL;
    return tg_miss_value(scan, at, field, what);
}

void tg_json_note(tg_scan *scan, const char *at, tg_string key) {
    tg_json_state *self = &scan->json;
    for (unsigned i = 0; i < self->remark_count && !key.data; i++) {
        if (!self->remarks[i].key.data) return; /* one control byte stands for all */
    }
    if (self->remark_count < TG_COUNT(self->remarks))
        self->remarks[self->remark_count++] = (tg_json_remark_site){at, key};
}

/* ---- Strings ---- */

/* More than 16 bits if there are not four hex digits. */
static uint32_t code_unit(const char *digits) {
    uint32_t unit = 0;
    for (size_t i = 0; i < 4; i++) {
        if (tg_hex_digit(digits[i]) > 15) return UINT32_MAX;
        unit = unit << 4 | tg_hex_digit(digits[i]);
    }
    return unit;
}

size_t tg_json_escape_size(const char *at) {
    if (at[1] == 'u') return code_unit(at + 2) <= UINT16_MAX ? 6 : 0;
    return tg_is_one_of(at[1], "\"\\/bfnrt") ? 2 : 0;
}

char *tg_json_unescape(char *out, tg_string text) {
    static const char letters[] = "\"\\/bfnrt", bytes[] = "\"\\/\b\f\n\r\t";
    for (const char *at = text.data, *end = at + text.size; at < end;) {
        if (*at != '\\') {
            *out++ = *at++;
        } else if (at[1] != 'u') {
            *out++ = bytes[strchr(letters, at[1]) - letters];
            at += 2;
        } else {
            uint32_t code = code_unit(at + 2);
            at += 6;
            uint32_t low = end - at >= 6 && TG_SAME(at, "\\u") ? code_unit(at + 2) : 0;
            if (code >> 10 == 0x36 && low >> 10 == 0x37) {
                code = 0x10000 + ((code & 0x3ff) << 10) + (low & 0x3ff);
                at += 6;
            }
            out = tg_put_utf8(out, code >> 11 == 0x1b ? 0xfffd : code); /* half a pair is none */
        }
    }
    return out;
}

/* `at` is within a string. */
static const char *skip_rest_of_string(tg_scan *scan, const char *at) {
    while (*(at = tg_json_skip_plain(at)) != '"') {
        if (at >= scan->end) return tg_json_miss(scan, at, NULL, "the closing quote");
        if (*at == '\\') {
            size_t size = tg_json_escape_size(at);
            if (!size) return tg_json_miss(scan, at, NULL, "an escape such as \\n or \\u00e9");
            at += size;
        } else {
            tg_json_note(scan, at, (tg_string){0});
            scan->line += *at++ == '\n';
        }
    }
    return at + 1;
}

TG_INLINE const char *skip_string(tg_scan *scan, const char *at) {
    at = tg_json_skip_plain(at + 1);
    return TG_LIKELY(*at == '"') ? at + 1 : skip_rest_of_string(scan, at);
}

const char *tg_json_copy_string(tg_scan *scan, const char *at, tg_string *out, const char *field) {
    if (*at != '"') return tg_json_miss(scan, at, field, "a string");
    const char *end = skip_string(scan, at);
    if (!end) return NULL;
    tg_string inside = {at + 1, (size_t)(end - at) - 2};
    char *copy = tg_scratch_take(scan, inside.size / 8 * 8 + 8 + 2 * (size_t)TG_PADDING);
    if (!copy) return NULL;
    copy = (char *)memset(copy, '\n', TG_PADDING) + TG_PADDING;
    char *copy_end = memset(tg_json_unescape(copy, inside), '\n', TG_PADDING + 1);
    *out = (tg_string){copy, (size_t)(copy_end - copy)};
    return end;
}

/* ---- Numbers ---- */

/* NULL if there is none. */
TG_INLINE const char *skip_json_digits(const char *at) {
    size_t run = tg_decimal_run(at);
    if (TG_UNLIKELY(!run)) return NULL;
    for (at += run; TG_UNLIKELY(run == 16); at += run) run = tg_decimal_run(at);
    return at;
}

TG_INLINE const char *skip_json_number(const char *at) {
    if (TG_UNLIKELY(*at == '-')) at++;
    const char *end = skip_json_digits(at);
    if (TG_UNLIKELY(!end || (*at == '0') & (end > at + 1))) return NULL;
    if (*end == '.' && !(end = skip_json_digits(end + 1))) return NULL;
    if (TG_LIKELY((*end | 0x20) != 'e')) return end;
    return skip_json_digits(end + 1 + (end[1] == '-' || end[1] == '+'));
}

/* Up to a bound that no digits of a record can make up for. */
static int64_t json_exponent(const char *at, const char *end) {
    int64_t value = 0;
    for (const char *digit = at; digit < end && value < INT32_MAX; digit++) {
        if (tg_is_digit(*digit)) value = value * 10 + (*digit - '0');
    }
    return at < end && at[1] == '-' ? -value : value;
}

/* Works on the digits, since no double holds microseconds since 1970 with three decimals. A value
 * past 64 bits stays past them. Returns whether it is whole. */
static bool scale_number(const char *at, const char *end, unsigned decimals, tg_wide *out) {
    const tg_wide too_large = (tg_wide)1 << 65;
    bool is_negative = *at == '-', is_whole = true, rounds_up = false;
    at += is_negative;
    const char *point = skip_json_digits(at),
               *last = *point == '.' ? skip_json_digits(point + 1) : point;
    int64_t whole_digits = point - at + json_exponent(last, end) + decimals;
    tg_wide value = 0;
    for (; at < last; at++) {
        if (at == point) continue;
        if (whole_digits > 0 && value < too_large) value = value * 10 + (*at - '0');
        rounds_up |= !whole_digits && *at >= '5';
        is_whole &= whole_digits-- > 0 || *at == '0';
    }
    for (; whole_digits > 0 && value && value < too_large; whole_digits--) value *= 10;
    *out = is_negative ? -(value + rounds_up) : value + rounds_up;
    return is_whole;
}

const char *tg_json_number_slowly(tg_scan *scan, const char *at, tg_json_range range, uint64_t *out,
                                  const char *field) {
    bool is_quoted = *at == '"';
    const char *end = skip_json_number(at + is_quoted);
    tg_wide value = 0;
    if (!end || (is_quoted && *end != '"') ||
        (!scale_number(at + is_quoted, end, range.decimals, &value) && !range.rounds))
        return tg_json_miss(scan, at, field, range.rounds ? "a number" : "a whole number");
    *out = (uint64_t)value;
    if (value >= range.min && value <= range.max) return end + is_quoted;
    if (range.rounds) return tg_json_miss(scan, at, field, "less than 292 years");
    scan->miss.at = NULL;
    return tg_note_miss(
        scan, at,
        (tg_expectation){field, NULL,
                         range.min < 0 ? TG_EXPECT_SIGNED_RANGE : TG_EXPECT_UNSIGNED_RANGE,
                         (uint64_t)range.min, (uint64_t)range.max});
}

const char *tg_json_f64(tg_scan *scan, const char *at, double *out, const char *field) {
    bool is_quoted = *at == '"';
    const char *end = is_quoted ? tg_json_skip_plain(at + 1) : skip_json_number(at);
    if (end && (!is_quoted || *end == '"') && tg_parse_f64(at + is_quoted, end, out) == end)
        return end + is_quoted;
    return tg_json_miss(scan, at, field, "a number that a double holds");
}

/* ---- Any value ---- */

TG_INLINE const char *skip_scalar(tg_scan *scan, const char *at) {
    if (*at == '"') return skip_string(scan, at);
    const char *end = skip_json_number(at);
    if (TG_LIKELY(end)) return end;
    if (TG_SAME(at, "true") || TG_SAME(at, "null")) return at + 4;
    return TG_SAME(at, "false") ? at + 5 : tg_json_miss(scan, at, NULL, "a value");
}

TG_INLINE const char *skip_key(tg_scan *scan, const char *at) {
    if (TG_UNLIKELY(*at != '"')) return tg_json_miss(scan, at, NULL, "a key in quotes");
    if (!(at = skip_string(scan, at))) return NULL;
    if (TG_UNLIKELY(*at != ':') && *(at = tg_json_skip_space(scan, at)) != ':')
        return tg_json_miss(scan, at, NULL, "':'");
    return tg_json_skip_space(scan, at + 1);
}

const char *tg_json_skip_within(tg_scan *scan, const char *at, size_t most_levels) {
    char outer[2 * TG_MAX_DEPTH], closer = 0;
    for (size_t depth = 0;;) {
        if (closer == '}' && !(at = skip_key(scan, at))) return NULL;
        if ((*at | 0x20) == '{') {
            if (depth == most_levels) return tg_json_miss(scan, at, NULL, TG_JSON_TOO_DEEP);
            outer[depth++] = closer;
            closer = (char)(*at + 2);
            at = tg_json_skip_space(scan, at + 1);
            if (*at != closer) continue;
        } else if (!(at = skip_scalar(scan, at)) || !depth) {
            return at;
        }
        while (*at != ',' && *(at = tg_json_skip_space(scan, at)) != ',') {
            if (*at != closer)
                return tg_json_miss(scan, at, NULL, closer == '}' ? "',' or '}'" : "',' or ']'");
            at++;
            if (!--depth) return at;
            closer = outer[depth];
        }
        at = tg_json_skip_space(scan, at + 1);
    }
}
