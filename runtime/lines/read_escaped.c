/* Strings with escapes or quotes, and the pairs that a record has no key for. */
#include "runtime/base/text.h"
#include "runtime/scan/scan_state.h"

#include <tracegram/internal/lines.h>

/* Reads up to `most` digits, and returns how many there were. A closing quote ends them. */
static size_t escaped_digits(const char *at, unsigned base, size_t most, uint32_t *value) {
    size_t size = 0;
    for (*value = 0; size < most && tg_hex_digit(at[size]) < base; size++)
        *value = *value * base + tg_hex_digit(at[size]);
    return size;
}

/* `at` is the 'u' or 'U'. Returns the byte after the character, or NULL if it is none. */
static const char *escaped_character(const char *at, uint32_t *code) {
    size_t size = *at == 'u' ? 4 : 8;
    if (escaped_digits(at + 1, 16, size, code) < size) return NULL;
    at += 1 + size;
    uint32_t low; /* JSON writes a character past 16 bits as two surrogates */
    if (*code >> 10 == 0x36 && TG_SAME(at, "\\u") && escaped_digits(at + 2, 16, 4, &low) == 4 &&
        low >> 10 == 0x37) {
        *code = 0x10000 + ((*code & 0x3ff) << 10) + (low & 0x3ff);
        return at + 6;
    }
    return *code <= 0x10ffff && *code >> 11 != 0x1b ? at : NULL;
}

/* `at` is the byte after a backslash. Returns the byte after the escape. An unknown one, as in
 * "C:\dir", keeps its backslash. */
static const char *decode_c_escape(const char *at, char quote, char **out) {
    static const char letters[] = "abfnrtv\\'\"?", bytes[] = "\a\b\f\n\r\t\v\\'\"?";
    const char *letter = strchr(letters, *at), *digits = at + (*at == 'x'), *end;
    uint32_t code;
    size_t size = escaped_digits(digits, *at == 'x' ? 16 : 8, *at == 'x' ? 2 : 3, &code);
    if (size && code <= UINT8_MAX) {
        *(*out)++ = (char)code;
        return digits + size;
    }
    if ((*at == 'u' || *at == 'U') && (end = escaped_character(at, &code))) {
        *out = tg_put_utf8(*out, code);
        return end;
    }
    if (!letter && *at != quote) *(*out)++ = '\\';
    *(*out)++ = (char)(letter ? bytes[letter - letters] : *at);
    return at + 1;
}

/* Within a `quote`, the escapes are C's. */
static bool unescape(tg_scan *scan, tg_string *text, char escape, char quote) {
    const char *at = text->data, *end = at + text->size;
    if (!escape || !memchr(at, escape, text->size)) return true;
    char *start = tg_scratch_take(scan, (text->size + 7) / 8 * 8), *out = start;
    if (!start) return false;
    while (at < end) {
        if (*at != escape) {
            *out++ = *at++;
        } else if (quote) {
            at = decode_c_escape(at + 1, quote, &out);
        } else {
            *out++ = (char)(at[1] == 'n' ? '\n' : at[1]);
            at += 2;
        }
    }
    *text = (tg_string){start, (size_t)(out - start)};
    return true;
}

const char *tg_read_quoted(tg_scan *scan, const char *at, char quote, tg_string *out,
                           const char *field) {
    if (*at != quote) return tg_miss_value(scan, at, field, "a string in quotes");
    const char *end = ++at;
    for (;; end++) {
        end += tg_plain_run(end, quote, '\\', '\\');
        if (*end == quote) break;
        end += *end == '\\';
        if (!*end || *end == '\n') return tg_miss_value(scan, end, field, "the closing quote");
    }
    *out = (tg_string){at, (size_t)(end - at)};
    return unescape(scan, out, '\\', quote) ? end + 1 : NULL;
}

static bool is_stop(const char *stops, char byte) {
    return strchr(stops, byte == '\t' && strchr(stops, ' ') ? ' ' : byte);
}

const char *tg_read_string_slowly(tg_scan *scan, const char *at, const char *stops, tg_string *out,
                                  const char *field) {
    const tg_line_syntax *syntax = &scan->format->engine->syntax;
    if (syntax->quote && *at == syntax->quote) {
        return tg_read_quoted(scan, at, syntax->quote, out, field);
    }
    const char *end = at;
    for (; !tg_ends_line(end) && !is_stop(stops, *end); end++) {
        if (*end != syntax->escape) continue;
        if (!*++end || *end == '\n') return tg_miss_value(scan, end, field, "a byte to escape");
    }
    *out = (tg_string){at, (size_t)(end - at)};
    return unescape(scan, out, syntax->escape, 0) ? end : NULL;
}

const char *tg_read_other_pair(tg_scan *scan, const char *at, tg_string *pair) {
    const tg_line_syntax *syntax = &scan->format->engine->syntax;
    const char stops[] = {syntax->assign, syntax->separator, '\0'};
    tg_string key, value = {"", 0};
    const char *end = tg_read_word(scan, at, stops, &key, NULL);
    if (!end) return NULL;
    if (*end == syntax->assign) {
        if (!(end = tg_read_string_slowly(scan, end + 1, stops + 1, &value, NULL))) return NULL;
    }
    if (pair) {
        pair[0] = key;
        pair[1] = value;
    } else if (syntax->other_keys == TG_OTHER_KEYS_ERROR) {
        return tg_miss_value(scan, at, NULL, "one of the record's keys");
    } else if (syntax->other_keys == TG_OTHER_KEYS_WARN) {
        tg_scan_report(scan, TG_WARNING, at, "unknown key '%.*s' is skipped",
                       key.size > 60 ? 60 : (int)key.size, key.data);
    }
    return end;
}

void tg_warn_of_kept_blank(tg_scan *scan, const char *at) {
    tg_scan_report(scan, TG_WARNING, at,
                   "the blank at the end of the line is kept as part of the value");
}
