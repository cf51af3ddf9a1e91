/* Decides what a line is once the scanner has rejected it: blank, a comment, another writer's, an
 * unknown record or an error. Each case moves the scan past what it has dealt with. */
#include "slow_path.h"

#include "explain.h"
#include "labels.h"
#include "runtime/base/newline.h"
#include "runtime/scan/other_dialects.h"

#include <tracegram/internal/lines.h>

static const tg_line_syntax *syntax_of(const tg_scan *scan) {
    return &scan->format->engine->syntax;
}

static const char *end_of_line(const tg_scan *scan, const char *at) {
    return memchr(at, '\n', (size_t)(scan->end - at));
}

static void move_within_line(tg_scan *scan, const char *to) {
    scan->column += (uint32_t)(to - scan->at);
    scan->at = to;
    scan->miss.at = NULL;
}

void tg_move_past_line(tg_scan *scan, const char *newline) {
    scan->at = newline + 1;
    scan->line++;
    scan->column = 1;
    scan->miss.at = NULL;
}

static void place_record(const tg_scan *scan, tg_record *record, const char *end) {
    record->column = scan->column;
    record->line = scan->line;
    record->offset = scan->origin_offset + (uint64_t)(scan->at - scan->origin);
    record->raw = (tg_string){scan->at, (size_t)(end - scan->at) - (end[-1] == '\r')};
}

static const char *find_text(const char *at, const char *end, const char *text) {
    return text ? memmem(at, (size_t)(end - at), text, strlen(text)) : NULL;
}

void tg_pass_comment(tg_scan *scan) {
    const char *close = syntax_of(scan)->comment_close;
    const char *found = find_text(scan->at, scan->end, close);
    const char *end = found ? found + strlen(close) : scan->end;
    const char *newline = memrchr(scan->at, '\n', (size_t)(end - scan->at));
    if (newline) {
        scan->line += tg_count_newlines(scan->at, (size_t)(newline - scan->at));
        tg_move_past_line(scan, newline);
    }
    move_within_line(scan, end);
    if (found) scan->context.comment_line = 0;
}

static bool begins_with(const char *at, const char *text) {
    return text && tg_starts_with(at, text, strlen(text));
}

static void note_clock_offset(tg_scan *scan, const char *comment) {
    const tg_line_syntax *syntax = syntax_of(scan);
    double offset;
    const char *const *start = syntax->clock_offset;
    if (!start) return;
    while (*start && !begins_with(comment, *start)) start++;
    if (!*start) return;
    const char *number = tg_skip_blanks(comment + strlen(*start));
    const char *end = tg_parse_f64(number + (*number == '+'), scan->end, &offset);
    if (!end || !__builtin_isfinite(offset) || (*end == ',' && tg_is_digit(end[1]))) {
        tg_scan_report(scan, TG_WARNING, number, "expected a number for the clock's offset%s",
                       end ? ", with no decimal comma" : "");
        return;
    }
    scan->counts.last_clock_offset = offset * syntax->clock_offset_unit;
    if (scan->counts.clock_offset_line) return;
    scan->counts.clock_offset_line = scan->line;
    scan->counts.clock_offset = scan->counts.last_clock_offset;
}

static void skip_line(tg_scan *scan) {
    scan->counts.skipped_lines++;
    if (scan->options->note_skipped_lines)
        tg_scan_report(scan, TG_NOTE, scan->at, "skipped as another writer's line");
}

/* Where processes are mixed, the last one's text may still be a whole record. */
static void pass_labels(tg_scan *scan, size_t size) {
    const char *newline = end_of_line(scan, scan->at), *last = tg_last_new_label(scan, newline);
    if (last == scan->at) {
        move_within_line(scan, tg_gather_labels(scan, size, newline));
    } else if (tg_may_mix_records(scan, newline)) {
        tg_scan_report(
            scan, TG_ERROR, last,
            "expected the rest of the line of '%.*s', found another label: the output of two processes is mixed",
            (int)size, scan->at);
        move_within_line(scan, last);
    } else {
        skip_line(scan);
        tg_move_past_line(scan, newline);
    }
}

/* Passes what may stand before a record. Returns false if there is no such thing. */
static bool pass_filler(tg_scan *scan) {
    const tg_line_syntax *syntax = syntax_of(scan);
    const char *at = tg_skip_blanks(scan->at), *end = at;
    size_t prefix = syntax->measure_prefix ? syntax->measure_prefix(scan->at) : 0;
    size_t label = syntax->measure_label ? syntax->measure_label(scan->at) : 0;
    while (*end == '\r') end++;
    if (label) {
        pass_labels(scan, label);
    } else if (prefix) {
        move_within_line(scan, scan->at + prefix);
    } else if (*end == '\n') {
        tg_move_past_line(scan, end);
    } else if (begins_with(at,
                           "\xef\xbb\xbf")) { /* a byte order mark, as where files were joined */
        move_within_line(scan, at + 3);
    } else if (syntax->measure_comment_like && syntax->measure_comment_like(scan->at)) {
        return false;
    } else if (begins_with(at, syntax->comment_open)) {
        move_within_line(scan, at + strlen(syntax->comment_open));
        scan->context.comment_line = scan->line;
        tg_pass_comment(scan);
    } else if (syntax->free_blanks && at > scan->at) {
        move_within_line(scan, at);
    } else {
        for (const char *const *comment = syntax->comments; comment && *comment; comment++) {
            if (!begins_with(at, *comment) || *(end = tg_find_break(at)) != '\n') continue;
            note_clock_offset(scan, at);
            /* With CR for its line ends, a whole file would pass for its first comment. */
            const char *cr = tg_find_lone_cr(at, end);
            if (cr) {
                tg_scan_report(scan, TG_ERROR, cr,
                               "expected the end of the comment's line after CR");
            }
            tg_move_past_line(scan, end);
            return true;
        }
        return false;
    }
    return true;
}

/* A crashed job leaves zeros where its writes were lost. A whole record may follow them. */
static bool pass_zeros(tg_scan *scan) {
    const char *zeros = tg_find_break(scan->at), *end = zeros;
    if (*zeros) return false;
    while (!*end) end++;
    const char *next = tg_find_break(end);
    tg_fault *fault = tg_scan_fault(scan, TG_ERROR, zeros);
    if (fault && end - zeros == 1 && !*next && next - end == 1) {
        tg_fault_say(fault, "expected UTF-8 text, found zero bytes as UTF-16 has them");
    } else if (fault) {
        tg_fault_say(fault, "expected text, found %td zero byte%s, as a crashed writer leaves",
                     end - zeros, end - zeros == 1 ? "" : "s");
    }
    if (*next) {
        move_within_line(scan, end);
    } else {
        tg_move_past_line(scan, end_of_line(scan, next));
    }
    return true;
}

/* The marker belongs in the header that begins a line. Anywhere else a record would be lost. */
static const char *stray_marker(const tg_scan *scan, const char *newline) {
    const char *marker = syntax_of(scan)->marker;
    if (scan->body) return find_text(scan->body, newline, marker);
    const char *found = find_text(scan->at, newline, marker);
    if (!found || !scan->miss.at || scan->miss.at <= scan->at) return found;
    /* A header that fails only at the marker is another writer's; any other is a damaged one. */
    const tg_expectation *expected = &scan->miss.expected[0];
    return expected->kind == TG_EXPECT_LITERAL && strstr(expected->what, marker) &&
                   found > scan->miss.at + 1
               ? found
               : NULL;
}

/* "Index Space Color 1" fails as an "Index Space" with a bad first field, but it is more likely a
 * newer writer's keyword: the next word is all letters, and capitalised as the keyword is. */
static bool extends_keyword(const tg_scan *scan, const tg_record *record) {
    const char *keyword = scan->format->record_types[record->kind].keyword;
    if (syntax_of(scan)->separator != ' ' || syntax_of(scan)->free_blanks) return false;
    if (!tg_is_letter(*keyword) || *keyword & 0x20 || !begins_with(scan->body, keyword))
        return false;
    const char *word = tg_skip_blanks(scan->body + strlen(keyword)), *end = word;
    while (tg_is_letter(*end)) end++;
    return end > word && !(*word & 0x20) && (unsigned char)*end <= ' ' && scan->miss.at < end;
}

static bool diagnose_unknown(tg_scan *scan, tg_record *record, const char *newline) {
    tg_unknown policy = scan->options->unknown;
    if (policy == TG_UNKNOWN_ERROR && tg_name_dialect(scan, scan->body)) return false;
    if (policy != TG_UNKNOWN_KEEP) {
        tg_explain_unknown(scan, policy == TG_UNKNOWN_WARN ? TG_WARNING : TG_ERROR);
        return false;
    }
    const tg_record_type *unknown = scan->format->record_types;
    void *text = (char *)record + unknown->fields[unknown->field_count - 1].offset;
    record->kind = 0;
    place_record(scan, record, newline);
    return tg_read_rest(scan, scan->body, text, NULL);
}

static bool diagnose_whole_line(tg_scan *scan, tg_record *record, const char *newline) {
    const tg_line_syntax *syntax = syntax_of(scan);
    bool claimed = syntax->has_header ? scan->body != NULL : record->kind != 0;
    bool is_excused = !claimed && scan->context.skips_unclaimed;
    const char *marker = is_excused ? NULL : stray_marker(scan, newline);
    if (claimed) {
        bool missed = record->kind && scan->miss.at > scan->body;
        const char *reached = missed ? scan->miss.at : scan->body;
        if (reached - scan->at >= 8) scan->understood += (uint64_t)(reached - scan->at);
    }
    if (marker) {
        tg_scan_report(
            scan, TG_ERROR, marker,
            "expected '%s' only in the header that begins a line: two writes ran together",
            syntax->marker);
        scan->understood += 2 * strlen(syntax->marker);
    } else if (is_excused || (!claimed && syntax->skips_other_lines &&
                              !find_text(scan->at, newline, syntax->marker))) {
        skip_line(scan);
    } else if (!scan->body) {
        if (!tg_name_dialect(scan, scan->at)) tg_explain_miss(scan, "header");
    } else if (!record->kind || extends_keyword(scan, record)) {
        return diagnose_unknown(scan, record, newline);
    } else if (!tg_name_dialect(scan, scan->body)) {
        tg_explain_miss(scan, scan->format->record_types[record->kind].name);
    }
    return false;
}

/* The writer leaves no mark where it cuts, so a whole line of that size looks the same. */
static void note_cut(tg_scan *scan, const char *newline) {
    const tg_line_syntax *syntax = syntax_of(scan);
    const char *end = newline - (newline[-1] == '\r');
    if (*newline != '\n' || !syntax->cut_by || (size_t)(end - scan->at) != syntax->cut_size) return;
    tg_scan_report(scan, TG_NOTE, end,
                   "%s cuts a line at %zu bytes, so the end of this one is probably missing",
                   syntax->cut_by, syntax->cut_size);
}

bool tg_pass_filler_or_zeros(tg_scan *scan) {
    return pass_filler(scan) || pass_zeros(scan);
}

bool tg_line_slow_path(tg_scan *scan, tg_record *record, const char *stop) {
    if (scan->out_of_memory) {
        scan->at = scan->end;
        return false;
    }
    if (stop) {
        note_cut(scan, stop);
        place_record(scan, record, stop);
        move_within_line(scan, stop);
        return true;
    }
    if (pass_filler(scan)) return false;
    const struct tg_engine *engine = scan->format->engine;
    if (engine->unset) engine->unset(&scan->context, record->kind);
    if (pass_zeros(scan)) return false;
    const char *end = end_of_line(scan, scan->at);
    bool kept = diagnose_whole_line(scan, record, end);
    if (scan->body) note_cut(scan, end);
    tg_move_past_line(scan, end);
    /* The error stands for the lines that the record owns, too. */
    bool owns_lines = tg_encoding_of(scan->format) == &tg_indented_encoding && record->kind;
    while (owns_lines && scan->at < scan->end && tg_is_indented(scan->at))
        tg_move_past_line(scan, end_of_line(scan, scan->at));
    return kept;
}
