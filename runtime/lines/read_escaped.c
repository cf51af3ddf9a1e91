/* Strings with escapes or quotes, and the pairs that a record has no key for. */
#include "runtime/scan/scan_state.h"

#include <tracegram/internal/lines.h>

/* Returns the value of `size` hex digits, or -1. */
static int32_t escaped_hex(const char *at, const char *end, int size) {
    int32_t value = 0;
    for (int i = 0; i < size; i++) {
        if (at + i >= end || tg_hex_digit(at[i]) > 15) return -1;
        value = value << 4 | (int32_t)tg_hex_digit(at[i]);
    }
    return value;
}

static char *put_utf8(char *out, int32_t code) {
    int more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    *out++ = (char)("\x00\xc0\xe0\xf0"[more] | code >> 6 * more);
    while (more--) *out++ = (char)(0x80 | (code >> 6 * more & 0x3f));
    return out;
}

/* `at` is the byte after a backslash. Returns the byte after the escape. */
static const char *decode_c_escape(const char *at, const char *end, char **out) {
    int32_t code = *at == 'x' ? escaped_hex(at + 1, end, 2) : -1;
    if (code >= 0) {
        *(*out)++ = (char)code;
        return at + 3;
    }
    code = *at == 'u' ? escaped_hex(at + 1, end, 4) : -1;
    if (code >= 0) {
        at += 5;
        int32_t low = at[0] == '\\' && at[1] == 'u' ? escaped_hex(at + 2, end, 4) : -1;
        if (code >> 10 == 0x36 && low >> 10 == 0x37) {
            code = 0x10000 + ((code & 0x3ff) << 10) + (low & 0x3ff);
            at += 6;
        }
        *out = put_utf8(*out, code);
        return at;
    }
    static const char letters[] = "abfnrtv", controls[] = "\a\b\f\n\r\t\v";
    const char *letter = strchr(letters, *at);
    *(*out)++ = (char)(letter ? controls[letter - letters] : *at);
    return at + 1;
}

static bool unescape(tg_scan *scan, tg_string *text, char escape, bool as_in_c) {
    const char *at = text->data, *end = at + text->size;
    if (!escape || !memchr(at, escape, text->size)) return true;
    char *start = tg_scratch_take(scan, (text->size + 7) / 8 * 8), *out = start;
    if (!start) return false;
    while (at < end) {
        if (*at != escape) {
            *out++ = *at++;
        } else if (as_in_c) {
            at = decode_c_escape(at + 1, end, &out);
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
    return unescape(scan, out, '\\', true) ? end + 1 : NULL;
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
    return unescape(scan, out, syntax->escape, false) ? end : NULL;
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
