#include "explain.h"

#include "runtime/base/text.h"

#include <tracegram/internal/read_text.h>

#include <inttypes.h>
#include <stdio.h>

enum { LONGEST_QUOTE = 48 };

static bool ends_token(const tg_scan *scan, char byte) {
    return (unsigned char)byte <= ' ' || byte == scan->format->engine->syntax.separator;
}

static void say_found(tg_fault *fault, const tg_scan *scan, const char *at) {
    if (tg_ends_line(at)) {
        tg_fault_say(fault, ", found the end of the line");
        return;
    }
    int size = 1;
    while (size < LONGEST_QUOTE && !ends_token(scan, at[size])) size++;
    tg_fault_say(fault, ", found '%.*s%s'", size, at, size == LONGEST_QUOTE ? "..." : "");
}

/* A literal such as " nic " names its field already. */
static bool is_word_of(const char *literal, const char *field) {
    literal = tg_skip_blanks(literal);
    size_t size = strlen(field);
    return !strncmp(literal, field, size) && !*tg_skip_blanks(literal + size);
}

void tg_say_expected(tg_fault *fault, const tg_expectation *expected) {
    uint64_t min = expected->min, max = expected->max;
    if (expected->kind == TG_EXPECT_VALUE) {
        tg_fault_say(fault, "%s", expected->what);
    } else if (expected->kind == TG_EXPECT_SIGNED_RANGE) {
        tg_fault_say(fault, min == max ? "%" PRId64 : "a number from %" PRId64, (int64_t)min);
        if (min != max) tg_fault_say(fault, " to %" PRId64, (int64_t)max);
    } else if (expected->kind == TG_EXPECT_UNSIGNED_RANGE) {
        tg_fault_say(fault, "a number from %" PRIu64 " to %" PRIu64, min, max);
    } else if (expected->kind == TG_EXPECT_HEX_RANGE) {
        tg_fault_say(fault, "a hex number from %" PRIx64 " to %" PRIx64, min, max);
    } else if (!strcmp(expected->what, " ")) {
        tg_fault_say(fault, "a blank");
    } else {
        int size = (int)strlen(expected->what);
        tg_fault_say(fault, "'%.*s'", size - (expected->what[size - 1] == ' '), expected->what);
    }
    bool is_literal = expected->kind == TG_EXPECT_LITERAL;
    if (expected->field && !(is_literal && is_word_of(expected->what, expected->field)))
        tg_fault_say(fault, " %s '%s'", is_literal ? "before" : "for", expected->field);
}

static bool is_padded_number(const tg_miss *miss) {
    const char *number = tg_skip_blanks(miss->at);
    return number > miss->at && tg_is_digit(number[*number == '-']) &&
           miss->expected[0].kind == TG_EXPECT_VALUE && strstr(miss->expected[0].what, "number");
}

void tg_say_miss(tg_fault *fault, const tg_scan *scan, const char *subject) {
    const tg_miss *miss = &scan->miss;
    tg_fault_say(fault, "%s: expected ", subject);
    for (unsigned i = 0; i < miss->count; i++) {
        if (i) tg_fault_say(fault, i + 1 < miss->count ? ", " : " or ");
        tg_say_expected(fault, &miss->expected[i]);
    }
    say_found(fault, scan, miss->at);
    bool has_comma = *miss->at == ',' && tg_is_digit(miss->at[-1]) && tg_is_digit(miss->at[1]);
    if (has_comma && !*fault->hint) strcpy(fault->hint, TG_DECIMAL_COMMA_ADVICE);
    if (is_padded_number(miss) && !*fault->hint) {
        snprintf(
            fault->hint, sizeof fault->hint,
            "if the writer pads numbers, the grammar needs (_)? before this one, or 'blanks free;'");
    }
}

void tg_explain_miss(tg_scan *scan, const char *subject) {
    bool known = scan->miss.at && scan->miss.at >= scan->at;
    tg_fault *fault = tg_scan_fault(scan, TG_ERROR, known ? scan->miss.at : scan->at);
    if (!fault) return;
    if (known) {
        tg_say_miss(fault, scan, subject);
    } else {
        tg_fault_say(fault, "malformed %s", subject);
    }
}

static size_t count_words(const char *text) {
    size_t count = 0;
    for (; *text; text++) count += tg_is_word(*text) && !tg_is_word(text[1]);
    return count;
}

static size_t span_of_words(const char *at, size_t words) {
    size_t size = 0;
    for (; words && size < 2 * (size_t)LONGEST_QUOTE && at[size] != '\n'; size++) {
        words -= tg_is_word(at[size]) && !tg_is_word(at[size + 1]);
    }
    return size;
}

/* A keyword need not begin the line, so each of the first few words may be the start of one. A
 * keyword that stands there as it should is not the mistake. */
static const char *nearest_keyword(const tg_scan *scan) {
    tg_suggestion suggestion = {0};
    const char *at = scan->body;
    for (int word = 0; word < 3 && !suggestion.best; word++) {
        while (*at != '\n' && !tg_is_word(*at)) at++;
        for (size_t kind = 1; kind < scan->format->record_type_count; kind++) {
            const char *keyword = scan->format->record_types[kind].keyword;
            size_t size = span_of_words(at, count_words(keyword));
            if (size && strncmp(at, keyword, size) != 0) tg_suggest(&suggestion, at, size, keyword);
        }
        at += span_of_words(at, 1);
    }
    return suggestion.best;
}

/* Up to the separator; where that is a blank, up to the first word that is not all letters. */
static int keyword_size(const tg_scan *scan) {
    const char *start = scan->body, *end = start;
    bool spaced = scan->format->engine->syntax.separator == ' ';
    for (const char *at = start; at < start + LONGEST_QUOTE; at++) {
        if (!ends_token(scan, *at)) {
            if (end > start && !tg_is_letter(*at)) return (int)(end - start);
            continue;
        }
        end = at;
        if (!spaced || *at != ' ') return (int)(end - start);
    }
    return LONGEST_QUOTE;
}

void tg_explain_unknown(tg_scan *scan, tg_severity severity) {
    tg_fault *fault = tg_scan_fault(scan, severity, scan->body);
    if (!fault) return;
    int size = keyword_size(scan);
    tg_fault_say(fault, "unknown record");
    if (size) tg_fault_say(fault, " '%.*s'", size, scan->body);
    tg_fault_say(fault, severity == TG_ERROR ? ": expected a keyword of %s" : " of %s is skipped",
                 scan->format->name);
    const char *keyword = nearest_keyword(scan);
    if (*fault->hint) return;
    if (keyword)
        snprintf(fault->hint, sizeof fault->hint, "did you mean '%s'?", keyword);
    else
        strcpy(fault->hint, "'tracegram infer --extends' drafts the records that a grammar lacks");
}
