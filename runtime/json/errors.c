/* Says why a record, or the text round the records, was refused.
 *
 * The input may be cut anywhere. So a message waits until all that it could show has come, and
 * shows nothing that stands before the scan's place. */
#include "tokens.h"

#include "runtime/base/newline.h"
#include "runtime/lines/explain.h"

enum { JSON_EXCERPT_REACH = 80, LONGEST_JSON_TOKEN = 40 };

void tg_json_move(tg_scan *scan, const char *to) {
    uint64_t line = scan->line;
    scan->line += tg_count_newlines(scan->at, (size_t)(to - scan->at));
    tg_json_arrive(scan, to, line);
}

bool tg_json_is_settled(const tg_scan *scan, const char *at) {
    return scan->input_ends || scan->end - at > JSON_EXCERPT_REACH ||
           (at < scan->end && memchr(at, '\n', (size_t)(scan->end - at)));
}

/* The scan's place is in `line`, and nothing from `end` on is shown. */
static tg_fault *json_fault(tg_scan *scan, tg_severity severity, const char *at, uint64_t line,
                            const char *end) {
    tg_fault *fault = tg_scan_fault(scan, severity, at);
    if (!fault) return NULL;
    const char *newline = memrchr(scan->at, '\n', (size_t)(at - scan->at)),
               *first = newline ? newline + 1 : scan->at;
    fault->line = line + tg_count_newlines(scan->at, (size_t)(at - scan->at));
    fault->column = 1 + (newline ? (uint64_t)(at - first)
                                 : tg_json_offset(scan, at) - scan->context.place.line_start);
    if (at - first > JSON_EXCERPT_REACH) first = at - JSON_EXCERPT_REACH;
    const char *last = at;
    while (last < end && last - at < JSON_EXCERPT_REACH && !tg_is_one_of(*last, "\r\n")) last++;
    fault->source = (tg_string){first, (size_t)(last - first)};
    fault->caret = (size_t)(at - first);
    return fault;
}

void tg_json_remark(tg_scan *scan, const tg_record *record) {
    const tg_json_state *self = &scan->json;
    for (unsigned i = 0; i < self->remark_count; i++) {
        tg_json_remark_site site = self->remarks[i];
        tg_fault *fault =
            json_fault(scan, TG_WARNING, site.at, record->line, scan->at + record->raw.size);
        if (fault && site.key.data) {
            tg_fault_say(fault, "unknown key '%.*s' is skipped",
                         site.key.size > 60 ? 60 : (int)site.key.size, site.key.data);
        } else if (fault) {
            tg_fault_say(fault,
                         "the control byte 0x%02x is taken as text, though JSON wants it escaped",
                         (unsigned)*site.at);
        }
    }
}

static void say_json_token(tg_fault *fault, const char *at, const char *end) {
    if (at >= end || *at == '\n' || *at == '\r') {
        tg_fault_say(fault, ", found the end of the %s", at >= end ? "input" : "line");
        return;
    }
    if (!*at) {
        tg_fault_say(fault, ", found a zero byte");
        return;
    }
    const char *stops = *at == '"' ? "\"\r\n" : " \t\r\n,:[]{}\"";
    int size = 1;
    while (size < LONGEST_JSON_TOKEN && at + size < end && !tg_is_one_of(*at, ",:[]{}") &&
           !strchr(stops, at[size]))
        size++;
    size += *at == '"' && at + size < end && at[size] == '"';
    tg_fault_say(fault, ", found '%.*s%s'", size, at, size == LONGEST_JSON_TOKEN ? "..." : "");
}

/* Reading goes on at `next`, and the fault comes before any record there. */
static void report_json_miss(tg_scan *scan, const char *subject, const char *next) {
    const tg_miss *miss = &scan->miss;
    const char *at = miss->at < scan->end ? miss->at : scan->end;
    if (at == scan->end) {
        while (at > scan->at && tg_json_is_space(at[-1])) at--;
    }
    tg_fault *fault = json_fault(scan, TG_ERROR, at, scan->line, scan->end);
    if (!fault) return;
    fault->offset -= at == next && at < scan->end && fault->offset;
    if (subject) tg_fault_say(fault, "%s: ", subject);
    tg_fault_say(fault, "expected ");
    tg_say_expected(fault, miss->expected);
    say_json_token(fault, miss->at, scan->end);
}

bool tg_json_refuse_token(tg_scan *scan) {
    const char *at = scan->miss.at < scan->end ? scan->miss.at : scan->end;
    if (!tg_json_is_settled(scan, at)) return false;
    report_json_miss(scan, NULL, at);
    /* Where a comma is missing a record may begin, but one that was expected here did not. */
    bool was_tried = scan->context.place.expects == TG_EXPECTS_RECORD && at == scan->at;
    tg_json_lose_place(scan, at + was_tried);
    return true;
}

/* Where one of the record's strings first runs past the end of a line, or else `miss`. */
static const char *first_open_string(const tg_scan *scan, const char *miss) {
    for (unsigned i = 0; i < scan->json.remark_count; i++) {
        const char *at = scan->json.remarks[i].at;
        if (at < miss && tg_is_one_of(*at, "\r\n")) return at;
    }
    return miss;
}

static void deal_with_unknown(tg_scan *scan, tg_record *record, const char *end, size_t *count) {
    tg_unknown policy = scan->options->unknown;
    if (policy == TG_UNKNOWN_KEEP) {
        tg_json_place_record(scan, record, scan->line, end);
        tg_json_syntax_of(scan)->keep_unknown(record);
        ++*count;
        return;
    }
    bool is_error = policy == TG_UNKNOWN_ERROR;
    tg_fault *fault =
        json_fault(scan, is_error ? TG_ERROR : TG_WARNING, scan->miss.at, scan->line, end);
    if (!fault) return;
    tg_fault_say(fault,
                 is_error ? "unknown record: expected a tag of %s"
                          : "an unknown record of %s is skipped",
                 scan->format->name);
    say_json_token(fault, scan->miss.at, end);
}

static const char *name_of_record(const tg_scan *scan, const tg_record *record) {
    return record->kind ? scan->format->record_types[record->kind].name : NULL;
}

/* Its syntax is sound, so reading goes on at its `end`. */
static void pass_unfit_record(tg_scan *scan, tg_record *record, const char *end, size_t *count) {
    if (scan->miss.expected->what == tg_json_unknown_tag) {
        deal_with_unknown(scan, record, end, count);
    } else {
        report_json_miss(scan, name_of_record(scan, record), end);
        if (record->kind) scan->understood += (size_t)(end - scan->at);
    }
    tg_json_move(scan, end);
}

void tg_json_pass_cut(tg_scan *scan, const char *subject) {
    tg_json_cuts *cuts = &scan->context.cuts;
    uint64_t here = tg_json_offset(scan, scan->at),
             there = cuts->base + cuts->items[cuts->passed++].next;
    if (there <= here) return;
    const char *next = scan->at + (there - here), *miss = next;
    for (const char *at = next - 1; at > scan->at && tg_json_is_space(*at); at--) {
        if (tg_is_one_of(*at, "\r\n")) miss = at;
    }
    tg_json_miss(scan, miss, NULL, "the rest of the record");
    report_json_miss(scan, subject, next);
    tg_string key = tg_json_syntax_of(scan)->records_key;
    if (tg_json_may_have_lines(scan) && memmem(scan->at, there - here, key.data, key.size))
        scan->context.headers_read = 1; /* a header has swallowed the key, so it is a document */
    tg_json_lose_place(scan, next);
    scan->context.place.last = '}';
}

/* Its syntax breaks at `stop`, so the next record must be searched for. */
static void pass_broken_record(tg_scan *scan, const char *subject, const char *stop) {
    scan->context.cuts = tg_json_find_cuts(scan, stop);
    if (scan->context.cuts.count) {
        tg_json_pass_cut(scan, subject);
        return;
    }
    const char *next = tg_json_back_out(scan, stop), *line_end = first_open_string(scan, stop);
    if (line_end < stop ||
        (next < stop && *next == '{' && stop[-1] == '"' && scan->miss.at == stop))
        tg_json_miss(scan, line_end < next ? line_end : next, NULL, "the closing quote");
    if (next == scan->at) next++;
    report_json_miss(scan, subject, next);
    tg_json_lose_place(scan, next);
    if (next < stop) scan->context.place.last = '}';
}

bool tg_json_refuse_record(tg_scan *scan, const char *value, tg_record *record, size_t *count) {
    const tg_miss refusal = scan->miss;
    const uint64_t line = scan->line;
    /* The limit is for each value of the type `json`, however deep in the record that lies. */
    const char *end = tg_json_skip_within(scan, value, 2 * (size_t)TG_MAX_DEPTH),
               *stop = end ? end : scan->miss.at;
    if (end && tg_json_may_be_cut(scan, end))
        end = tg_json_miss(scan, stop = scan->end, NULL, "the rest of the record");
    scan->line = line;
    if (stop > scan->end) end = NULL, stop = scan->end;
    if (stop - scan->at > TG_MAX_LINE) {
        stop = scan->at + TG_MAX_LINE;
        end = tg_json_miss(scan, scan->at, NULL, TG_JSON_TOO_LARGE);
    }
    if (!tg_json_is_settled(scan, stop)) return false;
    if (end) {
        scan->miss = refusal;
        scan->context.place.expects =
            value == scan->at ? TG_EXPECTS_RECORD_COMMA : TG_EXPECTS_COMMA;
        pass_unfit_record(scan, record, end, count);
    } else {
        if (refusal.at == stop && refusal.expected->field) scan->miss = refusal; /* says more */
        pass_broken_record(scan, name_of_record(scan, record), stop);
    }
    return true;
}
