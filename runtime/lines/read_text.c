/* Literals and unescaped strings, and the record of what a line failed on. */
#include "runtime/base/newline.h"
#include "runtime/scan/scan_state.h"

#include <tracegram/internal/read_text.h>

const char *tg_miss_value(tg_scan *scan, const char *at, const char *field, const char *what) {
    return tg_note_miss(scan, at, (tg_expectation){field, what, .kind = TG_EXPECT_VALUE});
}

const char *tg_miss_literal(tg_scan *scan, const char *at, const char *field, const char *literal) {
    return tg_note_miss(scan, at, (tg_expectation){field, literal, .kind = TG_EXPECT_LITERAL});
}

const char *tg_read_loose(tg_scan *scan, const char *at, const char *literal, const char *field) {
    for (;;) {
        at = tg_skip_blanks(at);
        literal = tg_skip_blanks(literal);
        if (!*literal) return at;
        size_t size = 0;
        while (literal[size] && literal[size] != ' ') {
            if (at[size] != literal[size]) return tg_miss_literal(scan, at, field, literal);
            size++;
        }
        at += size;
        literal += size;
    }
}

const char *tg_read_end_slowly(tg_scan *scan, const char *at) {
    const char *end = at = tg_skip_blanks(at);
    while (*end == '\r') end++;
    return *end == '\n' ? end : tg_miss_value(scan, at, NULL, "the end of the line");
}

/* The format's marker in free text means that two writes ran together. */
static const char *accept_text(tg_scan *scan, const char *at, const char *end, tg_string *out,
                               const char *field) {
    const char *marker = scan->format->engine->syntax.marker;
    const char *found = marker ? memmem(at, (size_t)(end - at), marker, strlen(marker)) : NULL;
    if (found) return tg_miss_value(scan, found, field, "text");
    *out = (tg_string){at, (size_t)(end - at)};
    return end;
}

const char *tg_read_rest(tg_scan *scan, const char *at, tg_string *out, const char *field) {
    at = tg_skip_blanks(at);
    const char *end = tg_find_break(at);
    if (!*end) return tg_miss_value(scan, end, field, "text");
    while (end > at && (tg_is_blank(end[-1]) || end[-1] == '\r')) end--;
    return accept_text(scan, at, end, out, field);
}

const char *tg_read_word(tg_scan *scan, const char *at, const char *stops, tg_string *out,
                         const char *field) {
    const char *end = at;
    for (;; end++) {
        end += tg_plain_run(end, ' ', stops[0], stops[stops[0] != 0]);
        if (*end == ' ' || (unsigned char)*end <= '\r' || strchr(stops, *end)) break;
    }
    if (end == at) return tg_miss_value(scan, at, field, "a word");
    return accept_text(scan, at, end, out, field);
}

const char *tg_read_text(tg_scan *scan, const char *at, const char *from, const char *until,
                         tg_string *out, const char *field) {
    size_t size = strlen(until);
    for (const char *end = from;; end++) {
        end += tg_plain_run(end, *until, *until, *until);
        if (size ? tg_starts_with(end, until, size) : tg_ends_line(end)) {
            return accept_text(scan, at, end, out, field);
        }
        if (*end && *end != '\n') continue;
        if (from > at) return NULL; /* a retry: the first attempt's miss says more */
        return size ? tg_miss_literal(scan, end, NULL, until)
                    : tg_miss_value(scan, end, field, "text");
    }
}

const char *tg_read_enum(tg_scan *scan, const char *at, const char *const *spellings, uint64_t *out,
                         const char *field, const char *what) {
    size_t longest = 0;
    for (size_t i = 0; spellings[i]; i++) {
        if (*at != *spellings[i]) continue;
        size_t size = strlen(spellings[i]);
        if (size > longest && tg_starts_with(at, spellings[i], size)) {
            longest = size;
            *out = i;
        }
    }
    return longest ? at + longest : tg_miss_value(scan, at, field, what);
}
