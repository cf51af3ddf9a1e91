/* Says what is wrong with a record of a plain binary format, and decides how reading goes on. */
#include "news.h"
#include "zones.h"

#include "runtime/scan/other_dialects.h"
#include "runtime/scan/scan_state.h"

#include <tracegram/internal/binary.h>

#include <inttypes.h>
#include <stdio.h>

enum { LONG_RUN = 16 }; /* of zero bytes */

/* `found` follows the field's name in the message. */
static const char *note_flaw(tg_scan *scan, const char *at, const char *field, const char *what,
                             const char *found) {
    tg_flaw *flaw = &scan->flaw;
    if (flaw->at) return NULL;
    *flaw = (tg_flaw){at, field, .kind = TG_FLAW_WRONG};
    if (!scan->options->on_diagnostic) return NULL;
    snprintf(flaw->message, sizeof flaw->message, "expected %s%s%s%s%s", what,
             field ? " for '" : "", field ? field : "", field ? "'" : "", found);
    return NULL;
}

const char *tg_binary_cut(tg_scan *scan, const char *at, const char *end,
                          const tg_extent *extents) {
    for (; extents->size <= (size_t)(end - at); extents++) at += extents->size;
    scan->flaw = (tg_flaw){at, extents->field, .kind = TG_FLAW_CUT};
    return NULL;
}

const char *tg_binary_miss(tg_scan *scan, const char *at, const char *field, const char *what) {
    return note_flaw(scan, at, field, what, "");
}

/* Enough for a sign and 64 bits. A wider number is shown as the largest of those. */
typedef struct wide_text {
    char text[24];
} wide_text;

static wide_text text_of_wide(tg_wide value) {
    tg_u128 size = value < 0 ? -(tg_u128)value : (tg_u128)value;
    wide_text shown;
    snprintf(shown.text, sizeof shown.text, "%s%" PRIu64, value < 0 ? "-" : "",
             size > UINT64_MAX ? UINT64_MAX : (uint64_t)size);
    return shown;
}

const char *tg_binary_miss_range(tg_scan *scan, const char *at, const char *field, tg_wide found,
                                 tg_wide min, tg_wide max) {
    char what[80], rest[40];
    snprintf(what, sizeof what, "a number from %s to %s", text_of_wide(min).text,
             text_of_wide(max).text);
    snprintf(rest, sizeof rest, ", found %s", text_of_wide(found).text);
    return note_flaw(scan, at, field, what, rest);
}

const char *tg_binary_miss_width(tg_scan *scan, const char *at, const char *field, tg_wide width,
                                 size_t most) {
    if (width >= 0 && width <= (tg_wide)most)
        return tg_binary_cut(scan, at, at, &(tg_extent){field, 1});
    char what[80], rest[40];
    snprintf(what, sizeof what, "a width of up to %zu bytes", most);
    snprintf(rest, sizeof rest, ", found %s", text_of_wide(width).text);
    return note_flaw(scan, at, field, what, rest);
}

const char *tg_binary_miss_items(tg_scan *scan, const char *at, tg_wide count, size_t least_size,
                                 const char *field) {
    size_t most = TG_MAX_RECORD / least_size;
    if (count >= 0 && count <= (tg_wide)most)
        return tg_binary_cut(scan, at, at, &(tg_extent){field, 1});
    scan->flaw.at = NULL; /* this matters more than a bad value before it */
    char what[80], rest[80];
    snprintf(what, sizeof what, "a %s from 0 to %zu", least_size > 1 ? "count" : "length", most);
    snprintf(rest, sizeof rest, ", found %s%s", text_of_wide(count).text,
             count < 0 ? "" : ", past the limit of 64 MiB for a record");
    return note_flaw(scan, at, field, what, rest);
}

const char *tg_binary_unknown_tag(tg_scan *scan, const char *start, tg_wide tag, tg_string spelled,
                                  const char *objection, const char *resume) {
    tg_flaw *flaw = &scan->flaw;
    *flaw = (tg_flaw){start, NULL, resume, .kind = TG_FLAW_UNKNOWN, (uint64_t)tag};
    if (!scan->options->on_diagnostic) return NULL; /* as in the many trials of a guess */
    if (*objection) {
        snprintf(flaw->message, sizeof flaw->message, "tag %s: %s", text_of_wide(tag).text,
                 objection);
    } else if (spelled.size) {
        snprintf(flaw->message, sizeof flaw->message, "unknown tag '%.*s'", (int)spelled.size,
                 spelled.data);
    } else {
        snprintf(flaw->message, sizeof flaw->message, "unknown tag %s", text_of_wide(tag).text);
    }
    return NULL;
}

const char *tg_binary_misfit(tg_scan *scan, const tg_record *record, const char *stop,
                             const char *end, const char *resume) {
    tg_flaw flaw = scan->flaw;
    if (stop) {
        tg_fault *fault = tg_news_fault(scan, (uint64_t)record->kind << 48, stop);
        if (!fault) return resume;
        tg_fault_say(fault, "%s: %td byte%s after its last field %s skipped",
                     scan->format->record_types[record->kind].name, end - stop,
                     end - stop > 1 ? "s" : "", end - stop > 1 ? "are" : "is");
        return resume;
    }
    if (flaw.kind == TG_FLAW_CUT) {
        scan->flaw.at = NULL;
        note_flaw(scan, flaw.at, flaw.field, "more bytes", ", but the record's length ends there");
    }
    scan->flaw.resume = resume;
    return NULL;
}

static bool is_chunked(const tg_scan *scan) {
    return scan->context.chunk_end && tg_file_kind_of(scan)->chunk_size; /* a header is in none */
}

/* Such as the writer's version, on which the layout depends. They leave room for the last words. */
static void say_context(tg_fault *fault, const tg_scan *scan) {
    enum { ROOM_TO_KEEP = 64 }; /* for a number and those words */
    const struct tg_engine *engine = scan->format->engine;
    size_t said = 0;
    for (size_t i = 0; scan->context.values && i < engine->context_field_count; i++) {
        const tg_field *field = &engine->context_fields[i];
        const void *value = tg_field_value(field, scan->context.values);
        if (!value || field->type->kind > TG_TYPE_HEX) continue;
        if (strlen(fault->message) + strlen(field->name) + ROOM_TO_KEEP > sizeof fault->message)
            break;
        tg_wide number = tg_unsigned_value(field->type, value);
        if (field->type->kind == TG_TYPE_SIGNED) number = tg_signed_value(field->type, value);
        tg_fault_say(fault, "%s%s %s", said++ ? ", " : " (", field->name,
                     text_of_wide(number).text);
    }
    if (said) tg_fault_say(fault, ")");
}

static void say_flaw(tg_fault *fault, const tg_scan *scan, const tg_flaw *flaw, uint32_t kind) {
    bool is_head = kind == TG_CHUNK_HEAD; /* the values are then an earlier chunk's */
    if (kind && !is_head) tg_fault_say(fault, "%s: ", scan->format->record_types[kind].name);
    if (flaw->kind != TG_FLAW_CUT) {
        tg_fault_say(fault, "%s", flaw->message);
        if (!is_head) say_context(fault, scan);
        tg_fault_say(fault, flaw->resume       ? "; the record is skipped"
                            : is_chunked(scan) ? "; reading goes on at the next chunk"
                                               : "; nothing more can be read");
        return;
    }
    tg_fault_say(fault,
                 flaw->field ? "expected the rest of '%s'" : "expected the rest of the record",
                 flaw->field);
    tg_fault_say(fault, scan->end - scan->at > TG_MAX_RECORD
                            ? " within the limit of 64 MiB for a record; nothing more can be read"
                            : ", found the end of the input");
}

static bool is_zeros(const char *at, size_t size) {
    return !*at && !memcmp(at, at + 1, size - 1);
}

/* Whether the bad record is nothing but part of a long run of zero bytes. */
static bool lies_in_zeros(const tg_scan *scan, const tg_flaw *flaw) {
    size_t left = (size_t)(scan->end - scan->at);
    if (!scan->context.in_zeros && (left < LONG_RUN || !is_zeros(scan->at, LONG_RUN))) return false;
    if (flaw->resume) return is_zeros(scan->at, (size_t)(flaw->resume - scan->at));
    return is_zeros(scan->at, flaw->kind == TG_FLAW_CUT || left < LONG_RUN ? left : LONG_RUN);
}

/* The bytes after a flaw may tell its cause, so the message would depend on where a read ended. */
static bool needs_more_input(const tg_scan *scan, const tg_flaw *flaw) {
    size_t left = (size_t)(scan->end - scan->at);
    if (scan->input_ends) return false;
    if (flaw->kind == TG_FLAW_CUT) return left <= TG_MAX_RECORD;
    if (is_chunked(scan)) return false;
    if (scan->format->engine->syntax.measure_dialect) return left < TG_PADDING;
    return left < LONG_RUN && is_zeros(scan->at, left);
}

bool tg_binary_will_skip(const tg_scan *scan) {
    return scan->flaw.resume && !scan->out_of_memory && !needs_more_input(scan, &scan->flaw);
}

static void report_flaw(tg_scan *scan, const tg_flaw *flaw, uint32_t kind) {
    bool is_newer = flaw->kind == TG_FLAW_UNKNOWN && flaw->resume;
    tg_fault *fault = is_newer ? tg_news_fault(scan, flaw->tag, flaw->at)
                               : tg_scan_fault(scan, TG_ERROR, flaw->at);
    if (fault) say_flaw(fault, scan, flaw, kind);
    scan->counts.skipped_lines += is_newer;
    if (is_newer && scan->options->note_skipped_lines)
        tg_scan_report(scan, TG_NOTE, flaw->at, "skipped: %s", flaw->message);
}

/* Nothing in a chunk is trusted after an error. */
static bool leave_chunk(tg_scan *scan, tg_flaw *flaw, uint32_t kind) {
    flaw->resume = NULL;
    report_flaw(scan, flaw, kind);
    if (scan->format->engine->unset) scan->format->engine->unset(&scan->context, kind);
    scan->context.zone = TG_IN_DAMAGE;
    scan->at++;
    return false;
}

bool tg_binary_slow_path(tg_scan *scan, const tg_record *record) {
    tg_flaw flaw = scan->flaw;
    scan->flaw.at = NULL;
    if (flaw.kind == TG_FLAW_MARK) {
        scan->at = flaw.resume;
        return false;
    }
    if (flaw.kind == TG_FLAW_CUT && is_chunked(scan) && tg_chunk_ends_in_sight(scan)) {
        note_flaw(scan, flaw.at, flaw.field, "more bytes", ", but the chunk ends there");
        flaw = scan->flaw;
        scan->flaw.at = NULL;
    }
    if (scan->out_of_memory || needs_more_input(scan, &flaw)) return false;
    if (is_chunked(scan) && !(flaw.kind == TG_FLAW_UNKNOWN && flaw.resume))
        return leave_chunk(scan, &flaw, record->kind);
    /* What follows would be read by stale values. */
    if (scan->format->record_types[record->kind].sets_context) flaw.resume = NULL;
    tg_string rest = {scan->at, (size_t)(scan->end - scan->at)};
    bool in_zeros = !is_chunked(scan) && lies_in_zeros(scan, &flaw);
    if (in_zeros) {
        if (!scan->context.in_zeros)
            tg_scan_report(scan, TG_ERROR, scan->at,
                           "expected a record, found zero bytes, as a crashed writer leaves%s",
                           flaw.resume ? "" : "; nothing more can be read");
    } else if (!scan->context.in_zeros && tg_stop_at_dialect(scan, rest)) {
        return false;
    } else {
        report_flaw(scan, &flaw, record->kind);
    }
    scan->context.in_zeros = in_zeros;
    scan->context.stuck = !flaw.resume;
    if (flaw.resume) scan->at = flaw.resume;
    return flaw.resume;
}

static void finish_binary(tg_scan *scan) {
    const tg_context *context = &scan->context;
    if (context->stuck || context->zone == TG_IN_DAMAGE) return;
    if (context->headers_read && context->headers_read < scan->format->engine->header_count) {
        tg_scan_report(scan, TG_ERROR, scan->at,
                       "expected the rest of the file's header, found the end of the input");
    } else if (tg_file_kind_of(scan)->end.size && context->zone != TG_PAST_END) {
        tg_scan_report(
            scan, TG_ERROR, scan->at,
            "expected more records or the mark of their end, found the end of the input");
    }
}

const tg_encoding tg_binary_encoding = {
    .largest_record = TG_MAX_RECORD, .pass_chunks = tg_pass_chunks, .finish = finish_binary};
