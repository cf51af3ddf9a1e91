/* Scans one record with marks, and makes a record of what was refused or skipped. */
#include "runtime/base/newline.h"
#include "runtime/lines/explain.h"

#include <tracegram/internal/lines.h>
#include <tracegram/internal/marks.h>

#include <stdlib.h>

/* Where the end of a bad record is not known, this much is shown after the fault. */
enum { BYTES_AFTER_FAULT = 32 };

/* It follows the grammar's own kinds, and `skipped` follows it. */
static uint32_t kind_of_refused(const tg_scan *scan) {
    return (uint32_t)scan->format->record_type_count - 2;
}

static int by_start(const void *a, const void *b) {
    const char *x = ((const tg_field_mark *)a)->start, *y = ((const tg_field_mark *)b)->start;
    return (x > y) - (x < y);
}

/* A frame's last fields are read before the record's own, and a bad record may be read twice. */
static tg_reading marks_within(tg_scan *scan, const tg_mark_stack *top, tg_string text) {
    size_t count = 0;
    for (const tg_mark_stack *each = top; each; each = each->below) count++;
    tg_reading kept = {.marks = tg_scratch_take(scan, count * sizeof(tg_field_mark))};
    if (!kept.marks) return kept;
    for (size_t i = count; top; top = top->below) kept.marks[--i] = top->mark;
    qsort(kept.marks, count, sizeof *kept.marks, by_start);
    const char *start = text.data;
    for (size_t i = 0; i < count; i++) {
        if (kept.marks[i].start < start || kept.marks[i].end > text.data + text.size) continue;
        start = (kept.marks[kept.count++] = kept.marks[i]).end;
    }
    return kept;
}

static tg_reading failed_reading(tg_scan *scan, tg_string text, const char *miss, const char *stop,
                                 const tg_fault *fault) {
    const tg_marker *marker = scan->marker;
    const char *end = text.data + text.size;
    tg_reading made =
        marks_within(scan, marker->farthest_miss == miss ? marker->farthest : marker->top, text);
    char *why = tg_scratch_take(scan, (strlen(fault->message) + strlen(fault->hint)) / 8 * 8 + 16);
    if (!why) return made;
    stpcpy(stpcpy(stpcpy(why, fault->message), *fault->hint ? "; " : ""), fault->hint);
    made.why = why;
    made.stop = stop < text.data ? text.data : stop < end ? stop : end;
    return made;
}

/* ---- The nearest records of a line ---- */

/* A literal fails at its start. One byte of it may fit by chance. */
static const char *farthest_point(const tg_miss *miss) {
    size_t most = 0;
    for (unsigned i = 0; i < miss->count; i++) {
        const char *literal = miss->expected[i].what;
        size_t same = 0;
        if (miss->expected[i].kind != TG_EXPECT_LITERAL) continue;
        while (literal[same] && literal[same] == miss->at[same]) same++;
        if (same > 1 && same > most) most = same;
    }
    return miss->at + most;
}

/* From `first` on, the farthest come first. */
static void rank_reading(tg_explanation *self, size_t first, tg_reading added) {
    if (self->count < TG_COUNT(self->readings)) self->readings[self->count++] = (tg_reading){0};
    for (tg_reading *each = self->readings + first; each < self->readings + self->count; each++) {
        if (each->stop && (!added.stop || each->stop >= added.stop)) continue;
        tg_reading displaced = *each;
        *each = added;
        added = displaced;
    }
}

/* Those count that get past the header, and as far as the record that the error names. */
static void try_other_records(tg_scan *scan, tg_explanation *self, tg_record *record,
                              tg_string text, tg_trial *try_record) {
    const tg_scan before = *scan;
    const size_t first = self->count;
    const uint32_t blamed = first ? record->kind : 0;
    const char *least = first && self->readings->stop ? self->readings->stop : text.data;
    for (uint32_t kind = 1; kind < kind_of_refused(scan); kind++) {
        const tg_record_type *type = &scan->format->record_types[kind];
        if (kind == blamed || type->file_kind != scan->context.file) continue;
        *scan->marker = (tg_marker){.is_trial = true};
        scan->at = text.data;
        scan->miss.at = NULL;
        const char *end = try_record(scan, text.data, record, kind);
        const char *stop = end ? end : scan->miss.at ? farthest_point(&scan->miss) : text.data;
        if (scan->body ? stop >= least && stop > scan->body : !first && scan->miss.at) {
            tg_fault fault = {0};
            if (end) {
                tg_fault_say(&fault, "%s would fit, but is not tried on this line", type->name);
            } else {
                tg_say_miss(&fault, scan, scan->body ? type->name : "header");
            }
            rank_reading(self, first,
                         failed_reading(scan, text, end ? end : scan->miss.at, stop, &fault));
        }
        if (!scan->body) break;
    }
    scan->at = before.at;
    scan->miss.at = NULL;
    scan->counts = before.counts;
    scan->faults.size = before.faults.size;
}

/* ---- What gave no record ---- */

/* The first error from this index on, or else the first warning. */
static const tg_fault *worst_fault(const tg_scan *scan, size_t index) {
    const tg_fault *worst = NULL;
    for (const tg_fault *each; (each = tg_scan_fault_at(scan, index++));) {
        if (each->severity < (worst ? worst->severity : TG_NOTE)) worst = each;
    }
    return worst;
}

static const char *place_of_fault(const tg_scan *scan, const tg_fault *fault, const char *start) {
    uint64_t index = fault ? fault->offset - scan->origin_offset : 0;
    const char *at = index <= (uint64_t)(scan->end - scan->origin) ? scan->origin + index : start;
    return at > start ? at : start;
}

/* The scan may have passed a table's header, or the text round JSON's records, on its way. */
static tg_string text_at_fault(const tg_scan *scan, const char *start, const char *stop) {
    const char *end = scan->at;
    if (!tg_encoding_of(scan->format)->has_lines && (end <= stop || scan->context.stuck))
        end = scan->end - stop > BYTES_AFTER_FAULT ? stop + BYTES_AFTER_FAULT : scan->end;
    if (scan->format->binary) return (tg_string){start, (size_t)(end - start)};

    const char *first = stop;
    for (const tg_mark_stack *each = scan->marker->top; each; each = each->below) {
        if (each->mark.start < first) first = each->mark.start;
    }
    while (first > start && first[-1] != '\n') first--;
    const char *newline = end > stop ? memchr(stop, '\n', (size_t)(end - stop)) : NULL;
    if (newline) end = newline - (newline > first && newline[-1] == '\r');
    return (tg_string){first, end > first ? (size_t)(end - first) : 0};
}

static bool explain_failure(tg_scan *scan, const tg_scan *before, tg_explanation *self,
                            tg_record *record, tg_trial *try_record) {
    const tg_fault *fault = worst_fault(scan, before->faults.size / sizeof *fault);
    bool is_refused = fault && fault->severity == TG_ERROR;
    bool is_skipped = try_record
                          ? fault || scan->counts.skipped_lines > before->counts.skipped_lines
                          : fault && scan->format->binary;
    /* The runtime's own searches have no listener, and must not take this for a record. */
    if (!(is_refused || is_skipped) || !scan->options->on_diagnostic) return false;

    const char *stop = place_of_fault(scan, fault, before->at);
    tg_string text = text_at_fault(scan, before->at, stop);
    if (fault) self->readings[self->count++] = failed_reading(scan, text, stop, stop, fault);
    if (try_record && text.data == before->at)
        try_other_records(scan, self, record, text, try_record);
    memset(record, 0, scan->format->record_size);
    record->kind = kind_of_refused(scan) + !is_refused;
    record->raw = text;
    record->offset = scan->origin_offset + (uint64_t)(text.data - scan->origin);
    if (!scan->format->binary)
        record->line =
            before->line + tg_count_newlines(before->at, (size_t)(text.data - before->at));
    scan->counts.records--; /* the caller counts it */
    return true;
}

size_t tg_scan_with_marks(tg_scan *scan, tg_record *record,
                          size_t (*scan_records)(tg_scan *, tg_record *, size_t),
                          tg_trial *try_record) {
    tg_explanation *self = tg_scratch_take(scan, sizeof *self);
    if (!self) return 0;
    *self = (tg_explanation){0};
    const tg_scan before = *scan;
    tg_marker marker = {0};
    scan->marker = &marker;
    size_t count = scan_records(scan, record, 1);
    if (count) {
        self->readings[self->count++] = marks_within(scan, marker.top, record->raw);
    } else {
        count = explain_failure(scan, &before, self, record, try_record);
    }
    *tg_explanation_of(scan->format, record) = self;
    scan->marker = NULL;
    return count;
}
