#include "labels.h"

#include <tracegram/internal/read_text.h>

/* All labels begin with the same byte. */
static const char *next_label(const tg_scan *scan, const char *at, const char *newline) {
    while ((at = memchr(at, *scan->at, (size_t)(newline - at))) &&
           !scan->format->engine->syntax.measure_label(at))
        at++;
    return at;
}

const char *tg_last_new_label(const tg_scan *scan, const char *newline) {
    const char *last = scan->at;
    size_t size = scan->format->engine->syntax.measure_label(last);
    for (const char *label = last; (label = next_label(scan, label + size, newline));) {
        if (!strncmp(label, last, size)) continue;
        last = label;
        size = scan->format->engine->syntax.measure_label(last);
    }
    return last;
}

static bool ends_within(const char *start, const char *end, const char *marker) {
    for (size_t size = 1; marker[size] && size <= (size_t)(end - start); size++) {
        if (!memcmp(end - size, marker, size)) return true;
    }
    return false;
}

/* Where other lines are skipped, only the marker tells. If a record was cut before that, its rest
 * has it. */
bool tg_may_mix_records(const tg_scan *scan, const char *newline) {
    const tg_line_syntax *syntax = &scan->format->engine->syntax;
    const char *marker = syntax->marker;
    if (!syntax->skips_other_lines || !marker ||
        memmem(scan->at, (size_t)(newline - scan->at), marker, strlen(marker)))
        return true;
    for (const char *label = scan->at; (label = next_label(scan, label + 1, newline));) {
        if (ends_within(scan->at, label, marker)) return true;
    }
    return false;
}

const char *tg_gather_labels(tg_scan *scan, size_t size, const char *newline) {
    char *text = (char *)scan->at + size; /* a scan's input is always the runtime's own copy */
    const char *label = next_label(scan, text, newline);
    if (!label) return text;
    char *end = (char *)label;
    while (label) {
        const char *piece = label + size;
        label = next_label(scan, piece, newline);
        size_t piece_size = (size_t)((label ? label : newline) - piece);
        end = (char *)memmove(end, piece, piece_size) + piece_size;
    }
    char *moved = memmove(text + (newline - end), text, (size_t)(end - text));
    for (; text < moved; text += size) memcpy(text, scan->at, size);
    return moved;
}
