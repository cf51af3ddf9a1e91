/* Setting a scan up, and the faults that it queues for its reader. */
#ifndef TRACEGRAM_RUNTIME_SCAN_STATE_H
#define TRACEGRAM_RUNTIME_SCAN_STATE_H

#include "runtime/base/memory.h"

#include <tracegram/internal/scan.h>

/* A diagnostic that waits until the records before it have been delivered. */
typedef struct tg_fault {
    tg_severity severity;
    uint64_t line, column, offset;
    unsigned news;        /* from 1, the place in the scan's news of what it warns of; or 0 */
    size_t output_before; /* under a mapper */
    tg_string source;     /* in the scan's text */
    size_t caret;         /* in that */
    char message[320];
    char hint[160];
} tg_fault;

/* `options` must outlive the scan. */
TG_LOCAL void tg_scan_init(tg_scan *self, const tg_format *format, const tg_options *options);
TG_LOCAL void tg_scan_free(tg_scan *self);
/* Points the scan at padded text, and drops its faults, counts and scratch. */
TG_LOCAL void tg_scan_start(tg_scan *self, const char *text, size_t size, uint64_t offset,
                            uint64_t line);
TG_LOCAL void tg_scratch_clear(tg_scan *self);
TG_LOCAL size_t tg_scratch_used(const tg_scan *self);

/* context.c. A failed allocation shows in the scan. */
TG_LOCAL void tg_context_prepare(tg_scan *self);
TG_LOCAL void tg_context_free(tg_scan *self);
/* Copies the strings that records have set, while their text is still there. */
TG_LOCAL void tg_context_keep_texts(tg_scan *self);
/* Copies them to the scratch area, so that records which carry them outlast a change. */
TG_LOCAL void tg_context_pin_texts(tg_scan *self);
TG_LOCAL void tg_context_swap(tg_scan *a, tg_scan *b);
/* Not where records still keep names or points. */
TG_LOCAL void tg_context_copy(tg_scan *to, const tg_scan *from);
TG_LOCAL bool tg_context_values_equal(const tg_scan *a, const tg_scan *b);
/* Gives a new context the values, names and points that another file has left. */
TG_LOCAL void tg_context_inherit(tg_scan *to, const tg_scan *from);

/* points.c */
TG_LOCAL void tg_points_inherit(tg_scan *to, const tg_scan *from);
TG_LOCAL void tg_points_free(tg_scan *self);

TG_INLINE const tg_encoding *tg_encoding_of(const tg_format *format) {
    return format->engine->encoding;
}

/* Copies one record's bytes into `padded`, and reads them into `record`, in the scan's context.
 * Returns whether they were exactly one good record. */
TG_LOCAL bool tg_scan_one(tg_scan *self, tg_buffer *padded, tg_string raw, tg_record *record);

/* Adds to what was expected at `at`, unless an attempt got farther. Returns NULL. */
TG_INLINE const char *tg_note_miss(tg_scan *scan, const char *at, tg_expectation expected) {
    tg_miss *miss = &scan->miss;
    if (!miss->at || at > miss->at) {
        miss->at = at;
        miss->count = 0;
    }
    if (at < miss->at || miss->count == TG_COUNT(miss->expected)) return NULL;
    for (unsigned i = 0; i < miss->count; i++) {
        if (miss->expected[i].what == expected.what) return NULL;
    }
    miss->expected[miss->count++] = expected;
    return NULL;
}

/* NULL past the last. */
TG_INLINE tg_fault *tg_scan_fault_at(const tg_scan *self, size_t index) {
    if (index >= self->faults.size / sizeof(tg_fault)) return NULL;
    return (tg_fault *)(void *)self->faults.data + index;
}

/* Counts a fault at `at`. Returns it for its message to be written, or NULL if none is wanted. */
TG_LOCAL tg_fault *tg_scan_fault(tg_scan *self, tg_severity severity, const char *at);
TG_LOCAL TG_PRINTF(4, 5) void tg_scan_report(tg_scan *self, tg_severity severity, const char *at,
                                             const char *format, ...);
/* An error about a whole line that is gone by now; 0 for one about the whole input. */
TG_LOCAL TG_PRINTF(3, 4) void tg_scan_report_line(tg_scan *self, uint64_t line, const char *format,
                                                  ...);
/* Appends to the message, as far as there is room. */
TG_LOCAL TG_PRINTF(2, 3) void tg_fault_say(tg_fault *self, const char *format, ...);
TG_LOCAL tg_diagnostic tg_fault_diagnostic(const tg_fault *self, const char *file);

/* Counts a diagnostic. Returns whether it is within the limit of `options`, and has a listener. */
TG_LOCAL bool tg_count_diagnostic(tg_counts *counts, const tg_options *options,
                                  tg_severity severity);

#endif
