/* The loop over the lines of a chunk, and the lists that records build on the way. */
#ifndef TRACEGRAM_INTERNAL_LINES_H
#define TRACEGRAM_INTERNAL_LINES_H

#include <tracegram/internal/read_numbers.h>
#include <tracegram/internal/read_text.h>

/* A record gives up after this many retries, so no line takes exponential time. Trying a `text`
 * field at a later delimiter may search the whole line, and costs more. */
enum { TG_PATIENCE = 65536, TG_TEXT_RETRY_COST = 256 };

/* Once a record has had to go back, it notes where it tries each choice. A second try of one at the
 * same place would fail as the first did, so n optional fields take n^2 steps and not 2^n. */
TG_API void tg_forget_tries(tg_scan *scan);
TG_API bool tg_was_tried(tg_scan *scan, unsigned choice, const char *at);

enum { TG_FIRST_LIST_ROOM = 8 };

/* Moves a full list to twice the room. Returns NULL if memory runs out. */
TG_API void *tg_list_grow(tg_scan *scan, const void *items, size_t count, size_t item_size);

/* These two return false if memory runs out. */
#define TG_LIST_BEGIN(items, room)                                                                 \
    ((room) = TG_FIRST_LIST_ROOM,                                                                  \
     (items) = tg_scratch_take(scan, TG_FIRST_LIST_ROOM * sizeof *(items)))
#define TG_LIST_ROOM(items, count, room)                                                           \
    (TG_LIKELY((count) < (room)) ||                                                                \
     ((room) *= 2, (items) = tg_list_grow(scan, items, count, sizeof *(items))))

#define TG_CLEAR(place) memset(&(place), 0, sizeof(place))

/* The kind is stored last, so that the compiler may keep the bytes that it has loaded. */
TG_INLINE const char *tg_with_kind(tg_record *record, uint32_t kind, const char *stop) {
    record->kind = kind;
    return stop;
}

#define TG_READ(kind, reader, at) tg_with_kind(base, kind, reader(scan, at, record))

TG_INLINE const char *tg_no_record(tg_record *record) {
    record->kind = 0;
    return NULL;
}

/* A blank line or a byte order mark, which a record that can begin with anything must not take. */
TG_INLINE bool tg_is_filler(const char *at) {
    return tg_ends_line(tg_skip_blanks(at)) || tg_starts_with(at, "\xef\xbb\xbf", 3);
}

TG_INLINE bool tg_is_indented(const char *line) {
    return tg_is_blank(*line) && !tg_ends_line(tg_skip_blanks(line));
}

/* Passes the end of a line and the blanks that begin the next, if it is indented. */
TG_INLINE const char *tg_read_indent(tg_scan *scan, const char *at) {
    at = tg_read_end(scan, at);
    return at && at + 1 < scan->end && tg_is_indented(at + 1) ? tg_skip_blanks(at + 1) : NULL;
}

TG_INLINE uint64_t tg_lines_within(const char *at, const char *end) {
    uint64_t count = 0;
    for (; (at = memchr(at, '\n', (size_t)(end - at))); at++) count++;
    return count;
}

/* Passes the separator before a pair. Returns false if no pair follows. */
TG_INLINE bool tg_next_pair(const char **at, char separator, bool first) {
    if (separator == ' ') {
        const char *before = *at;
        *at = tg_skip_blanks(before);
        return (first || *at > before) && !tg_ends_line(*at);
    }
    if (first) return true;
    if (**at != separator) return false;
    ++*at;
    return true;
}

TG_API TG_COLD void tg_warn_of_kept_blank(tg_scan *scan, const char *at);

/* Where blanks do not separate, one at the end of a line is either the writer's or an editor's. */
TG_INLINE void tg_end_pairs(tg_scan *scan, const char *at) {
    if (TG_UNLIKELY(tg_is_blank(at[-1])) && tg_ends_line(at)) tg_warn_of_kept_blank(scan, at - 1);
}

/* A key is missing only if the line has ended; otherwise something else stopped the pairs. */
TG_INLINE const char *tg_miss_key(tg_scan *scan, const char *at, const char *key) {
    return tg_read_end(scan, at) ? tg_miss_literal(scan, at, NULL, key) : NULL;
}

/* Deals with whatever is not a good record up to a newline: a record that another may follow
 * (`stop` is its end), a comment, a foreign line or an error. Returns whether `record` holds one.
 */
TG_API bool tg_line_slow_path(tg_scan *scan, tg_record *record, const char *stop);
/* Passes what there is of an open block comment. */
TG_API void tg_pass_comment(tg_scan *scan);

/* Reads a header, if the format has one, and one record. Returns where it stopped, or NULL. */
typedef const char *tg_line_reader(tg_scan *scan, const char *at, tg_record *record);

TG_INLINE size_t tg_scan_lines(tg_scan *scan, tg_record *records, size_t capacity,
                               size_t record_size, size_t cut_size, bool has_indents,
                               tg_line_reader *read_line) {
    if (scan->context.comment_line) tg_pass_comment(scan);
    const char *at = scan->at;
    const uint64_t shift = scan->origin_offset - (uintptr_t)scan->origin;
    uint64_t line = scan->line;
    uint32_t column = scan->column;
    char *slot = (char *)records;
    for (; capacity && at < scan->end; capacity--) {
        tg_record *record = (tg_record *)(void *)slot;
        const char *stop = read_line(scan, at, record);
        if (TG_LIKELY(stop && *stop == '\n' && (!cut_size || (size_t)(stop - at) < cut_size))) {
            record->column = column;
            record->line = line++;
            record->offset = (uintptr_t)at + shift;
            record->raw = (tg_string){at, (size_t)(stop - at) - (stop[-1] == '\r')};
            if (has_indents) line += tg_lines_within(at, stop);
            column = 1;
            at = stop + 1;
            slot += record_size;
        } else {
            scan->at = at, scan->line = line, scan->column = column;
            if (tg_line_slow_path(scan, record, stop)) slot += record_size;
            at = scan->at, line = scan->line, column = scan->column;
        }
    }
    scan->at = at, scan->line = line, scan->column = column;
    return (size_t)(slot - (char *)records) / record_size;
}

#endif
