/* The bytes that each field was read from, for `dump --explain`.
 *
 * That generates the parser once more, with a call of tg_mark() after each value. No other parser
 * has those calls, so reading does not pay for them. */
#ifndef TRACEGRAM_INTERNAL_MARKS_H
#define TRACEGRAM_INTERNAL_MARKS_H

#include <tracegram/internal/scan.h>

typedef struct tg_field_mark {
    const char *field; /* its dotted name */
    const char *start, *end;
} tg_field_mark;

/* One attempt to read some bytes. Its marks ascend, and none is empty. */
typedef struct tg_reading {
    tg_field_mark *marks;
    size_t count;
    const char *stop, *why; /* where it failed; NULL if it did not */
} tg_reading;

/* A line or record that was not read is delivered too, as one of two more record types that have no
 * fields: `refused` and `skipped`. Its reading is followed by those of the nearest other records.
 */
typedef struct tg_explanation {
    size_t count;
    tg_reading readings[4];
} tg_explanation;

/* Marks are a stack that is never overwritten, so one pointer keeps those of an attempt. */
typedef struct tg_mark_stack {
    struct tg_mark_stack *below;
    tg_field_mark mark;
} tg_mark_stack;

typedef struct tg_marker {
    tg_mark_stack *top;
    tg_mark_stack *farthest; /* of the attempts that were taken back, and where that failed */
    const char *farthest_miss;
    bool is_trial; /* a record must leave the context as it is */
} tg_marker;

/* It replaces the marks within it. Returns `end`, which may be NULL, as may `field`. */
TG_API const char *tg_mark(tg_scan *scan, const char *field, const char *start, const char *end);
/* Puts the field's name before those of the marks from `start` on. */
TG_API void tg_mark_members(tg_scan *scan, const char *field, const char *start);
/* The reader has gone back to `at`. */
TG_API void tg_unmark(tg_scan *scan, const char *at);

/* Reads a line as one kind of record, whichever its head would pick. */
typedef const char *tg_trial(tg_scan *scan, const char *at, tg_record *record, uint32_t kind);

/* The engine's `scan`: it gives at most one record. `try_record` may be NULL. */
TG_API size_t tg_scan_with_marks(tg_scan *scan, tg_record *record,
                                 size_t (*scan_records)(tg_scan *, tg_record *, size_t),
                                 tg_trial *try_record);

/* Such a parser's records end with this pointer. It lasts as long as their lists. */
TG_INLINE const tg_explanation **tg_explanation_of(const tg_format *format,
                                                   const tg_record *record) {
    return (const tg_explanation **)tg_record_at(format, record, 1) - 1;
}

#endif
