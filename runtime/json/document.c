/* Reads the text round the records a token at a time, so that it may have any size. */
#include "tokens.h"

const char tg_json_unknown_tag[] = "the tag of a record";

static bool allows_layout(const tg_scan *scan, tg_layout_kind layout) {
    return tg_json_syntax_of(scan)->layouts >> layout & 1;
}

static bool step_to(tg_scan *scan, const char *at, tg_expects expects) {
    scan->context.place.expects = (uint8_t)expects;
    tg_json_move(scan, at);
    return true;
}

static bool refuse_step(tg_scan *scan, const char *at, const char *what) {
    tg_json_miss(scan, at, NULL, what);
    return tg_json_refuse_token(scan);
}

/* ---- The top level ---- */

typedef struct layout_signs {
    tg_layout_kind likely;
    bool is_certain;
} layout_signs;

static bool shows_layout(const tg_json_syntax *syntax, tg_string key, void *context) {
    layout_signs *self = context;
    unsigned member = tg_json_member_named(syntax->keys, key);
    bool has_records = tg_json_is_key(key, syntax->records_key);
    self->is_certain = has_records || member == syntax->tag;
    if (self->is_certain || !self->likely)
        self->likely = has_records || member == TG_JSON_OTHER ? TG_IN_MEMBER : TG_IN_LINES;
    return self->is_certain;
}

/* Whether the object is the document, or the first of a record a line. 0 to wait. */
static tg_layout_kind layout_of_object(tg_scan *scan) {
    if (!allows_layout(scan, TG_IN_MEMBER)) return TG_IN_LINES;
    if (!allows_layout(scan, TG_IN_LINES)) return TG_IN_MEMBER;
    layout_signs signs = {0};
    const char *found = tg_json_find_member(scan, scan->at, shows_layout, &signs),
               *stop = found ? found : scan->miss.at;
    if (scan->out_of_memory) return 0;
    if (stop - scan->at > TG_MAX_LINE) return TG_IN_MEMBER; /* no record is so large */
    if (found ? found >= scan->end && !scan->input_ends : !tg_json_is_settled(scan, stop)) return 0;
    if (found) return signs.is_certain ? signs.likely : TG_IN_LINES;
    bool is_cut = tg_json_runs_into_record(scan, stop < scan->end ? stop : scan->end);
    return signs.likely && !is_cut ? signs.likely : TG_IN_LINES;
}

static bool pass_other_line(tg_scan *scan) {
    if (!scan->format->engine->syntax.skips_other_lines) return refuse_step(scan, scan->at, "'{'");
    const char *newline = memchr(scan->at, '\n', (size_t)(scan->end - scan->at));
    if (!newline && !scan->input_ends && scan->end - scan->at <= TG_MAX_LINE) return false;
    if ((newline ? newline : scan->end) - scan->at > TG_MAX_LINE)
        return refuse_step(scan, scan->at, "'{'");
    scan->counts.skipped_lines++;
    return step_to(scan, newline ? newline : scan->end, TG_EXPECTS_RECORD);
}

static bool begin_document(tg_scan *scan) {
    tg_place *place = &scan->context.place;
    const char *at = scan->at;
    if (*at == '[' && allows_layout(scan, TG_IN_ARRAY)) {
        const char *next = at + 1;
        while (next < scan->end && next - at < TG_MAX_LINE && tg_json_is_space(*next)) next++;
        if (next == scan->end && !scan->input_ends) return false;
        if (next < scan->end && *next != '{' && *next != ']' && !tg_json_is_space(*next))
            return refuse_step(scan, next, "'{'");
        place->layout = TG_IN_ARRAY;
        scan->context.headers_read = 1;
        return step_to(scan, at + 1, TG_EXPECTS_RECORD);
    }
    if (!allows_layout(scan, TG_IN_MEMBER) && !allows_layout(scan, TG_IN_LINES))
        return refuse_step(scan, at, "'['");
    if (*at != '{') return pass_other_line(scan);
    place->layout = (uint8_t)layout_of_object(scan);
    place->has_records = false;
    return place->layout == TG_IN_MEMBER ? step_to(scan, at + 1, TG_EXPECTS_FIRST) : place->layout;
}

/* ---- Among the records ---- */

static bool step_among_records(tg_scan *scan, tg_record *record, size_t *count) {
    tg_place *place = &scan->context.place;
    const char *at = scan->at;
    bool is_array = place->layout == TG_IN_ARRAY || place->layout == TG_IN_MEMBER;
    if (*at == ']' && is_array) {
        place->has_records = true;
        if (place->layout == TG_IN_MEMBER) return step_to(scan, at + 1, TG_EXPECTS_COMMA);
        place->layout = 0;
        return step_to(scan, at + 1, TG_EXPECTS_RECORD);
    }
    if (place->expects == TG_EXPECTS_RECORD_COMMA) {
        if (*at != ',' && is_array) return refuse_step(scan, at, "',' or ']'");
        return step_to(scan, at + (*at == ','), TG_EXPECTS_RECORD);
    }
    if (*at != '{') return is_array ? refuse_step(scan, at, "'{' or ']'") : pass_other_line(scan);
    /* Writers begin or end an array with "{}", so that they can give each record a comma. */
    if (is_array && at + 1 < scan->end && at[1] == '}')
        return step_to(scan, at + 2, TG_EXPECTS_RECORD_COMMA);
    return tg_json_refuse_record(scan, at, record, count);
}

/* ---- Among the document's other members ---- */

static bool take_json_header(tg_scan *scan, const char *value, unsigned member, tg_record *record,
                             size_t *count) {
    const uint64_t line = scan->line;
    scan->line += tg_lines_within(scan->at, value);
    const char *end = tg_json_syntax_of(scan)->read_header(scan, value, member, record);
    if (end && tg_json_may_be_cut(scan, end)) end = NULL;
    /* A number may go on. */
    bool is_whole = end && (end < scan->end - 2 || (end <= scan->end && scan->input_ends));
    if (!is_whole || end - scan->at > TG_MAX_LINE) {
        scan->line = line;
        return (!end || end - scan->at > TG_MAX_LINE) && !scan->out_of_memory &&
               tg_json_refuse_record(scan, value, record, count);
    }
    tg_json_place_record(scan, record, line, end);
    if (scan->json.remark_count) tg_json_remark(scan, record);
    ++*count;
    scan->line = line;
    return step_to(scan, end, TG_EXPECTS_COMMA);
}

/* The key of the records stands within another member. That one lacks its '}', unless the object
 * that has the key closes and the document goes on. */
static bool pass_inner_records(tg_scan *scan, const char *value) {
    const uint64_t line = scan->line;
    const char *end = tg_json_skip(scan, value);
    tg_string key;
    while (end && *(end = tg_json_skip_space(scan, end)) == ',') {
        end = tg_json_key(scan, tg_json_skip_space(scan, end + 1), &key);
        if (end) end = tg_json_skip(scan, end);
    }
    if (end && *end != '}') end = tg_json_miss(scan, end, NULL, "'}'");
    const char *stop = end ? tg_json_skip_space(scan, end + 1) : scan->miss.at;
    scan->line = line;
    bool is_in_reach = stop - scan->at <= TG_MAX_LINE;
    if (scan->out_of_memory || (is_in_reach && !tg_json_is_settled(scan, stop))) return false;
    if (!end || !is_in_reach || stop >= scan->end || !tg_is_one_of(*stop, ",]}"))
        return refuse_step(scan, scan->at, "'}'");
    if (scan->json.remark_count)
        tg_json_remark(scan,
                       &(tg_record){.line = line, .raw = {scan->at, (size_t)(end - scan->at)}});
    return step_to(scan, end, TG_EXPECTS_COMMA);
}

static bool read_outer_key(tg_scan *scan, tg_record *record, size_t *count) {
    enum { CONVINCING_BYTES = 64 };
    const tg_json_syntax *syntax = tg_json_syntax_of(scan);
    const uint64_t line = scan->line;
    tg_string key = {0};
    scan->json.remark_count = 0;
    const char *value = tg_json_key(scan, scan->at, &key), *stop = value ? value : scan->miss.at;
    scan->line = line;
    if (scan->out_of_memory) return false;
    if (stop - scan->at > TG_MAX_LINE)
        return refuse_step(scan, scan->at + 1, "a key within the limit of 16 MiB");
    if (!value) return tg_json_refuse_token(scan);
    if (value >= scan->end) return refuse_step(scan, value, "a value");
    tg_place *place = &scan->context.place;
    bool names_records = tg_json_is_key(key, syntax->records_key);
    if (place->depth && names_records && *value == '[' && !place->has_records)
        return pass_inner_records(scan, value);
    if (place->depth) return step_to(scan, value, TG_EXPECTS_VALUE);
    if (names_records && *value != '[') {
        if (!refuse_step(scan, value, "an array of records")) return false;
        place->last = '['; /* so that an object here may be the first record */
        return true;
    }
    if (names_records) {
        scan->understood += CONVINCING_BYTES;
        scan->context.headers_read = 1;
        return step_to(scan, value + 1, TG_EXPECTS_RECORD);
    }
    /* A first line shows its layout by the tag, unless that lay past the limit. */
    if (tg_json_may_have_lines(scan) && tg_json_member_named(syntax->keys, key) == syntax->tag)
        return refuse_step(scan, scan->at, TG_JSON_TOO_LARGE);
    unsigned member = tg_json_member_named(syntax->header_keys, key);
    if (member == TG_JSON_OTHER) return step_to(scan, value, TG_EXPECTS_VALUE);
    return take_json_header(scan, value, member, record, count);
}

static bool pass_outer_string(tg_scan *scan) {
    const char *at = scan->at;
    if (*at == '"') return step_to(scan, at + 1, TG_EXPECTS_COMMA);
    if ((unsigned char)*at < ' ') {
        scan->json.remark_count = 0;
        tg_json_note(scan, at, (tg_string){0});
        tg_json_remark(scan, &(tg_record){.line = scan->line, .raw = {at, 1}});
    }
    if (*at != '\\') {
        at = tg_json_skip_plain(at + 1);
        return step_to(scan, at < scan->end ? at : scan->end, TG_EXPECTS_QUOTE);
    }
    size_t size = tg_json_escape_size(at);
    if (size && at + size <= scan->end) return step_to(scan, at + size, TG_EXPECTS_QUOTE);
    return refuse_step(scan, at, "an escape such as \\n or \\u00e9");
}

static bool pass_outer_value(tg_scan *scan) {
    tg_place *place = &scan->context.place;
    const char *at = scan->at;
    if (*at == '"') return step_to(scan, at + 1, TG_EXPECTS_QUOTE);
    if (*at == '[' || *at == '{') {
        if (place->depth == TG_MAX_DEPTH) return refuse_step(scan, at, TG_JSON_TOO_DEEP);
        uint64_t *word = &place->arrays[place->depth / 64], bit = 1ULL << place->depth % 64;
        *word = *at == '[' ? *word | bit : *word & ~bit;
        place->depth++;
        return step_to(scan, at + 1, TG_EXPECTS_FIRST);
    }
    const char *end = at;
    while (end < scan->end && (tg_is_word(*end) || tg_is_one_of(*end, "+-."))) end++;
    if (end - at > TG_MAX_LINE) return refuse_step(scan, at, "a value within the limit of 16 MiB");
    if (end == scan->end && !scan->input_ends) return false;
    end = tg_json_skip(scan, at);
    return end ? step_to(scan, end, TG_EXPECTS_COMMA) : tg_json_refuse_token(scan);
}

static bool is_in_outer_array(const tg_place *place) {
    return place->depth && place->arrays[(place->depth - 1) / 64] >> (place->depth - 1) % 64 & 1;
}

/* After a value, or before the first. */
static bool close_or_go_on(tg_scan *scan) {
    tg_place *place = &scan->context.place;
    const char *at = scan->at;
    bool is_array = is_in_outer_array(place), is_first = place->expects == TG_EXPECTS_FIRST;
    if (*at != (is_array ? ']' : '}')) {
        if (!is_first && *at != ',')
            return refuse_step(scan, at, is_array ? "',' or ']'" : "',' or '}'");
        return step_to(scan, at + !is_first, is_array ? TG_EXPECTS_VALUE : TG_EXPECTS_KEY);
    }
    if (place->depth) return place->depth--, step_to(scan, at + 1, TG_EXPECTS_COMMA);
    if (!place->has_records) {
        tg_json_miss(scan, at, tg_json_syntax_of(scan)->records_key.data, "a member");
        if (!tg_json_refuse_token(scan)) return false;
    }
    place->layout = 0;
    return step_to(scan, at + 1, TG_EXPECTS_RECORD);
}

bool tg_json_slow_path(tg_scan *scan, tg_record *record, size_t *count) {
    tg_place *place = &scan->context.place;
    const char *at = scan->at;
    if (scan->out_of_memory) return false;
    if (tg_json_is_at_cut(scan)) return tg_json_pass_cut(scan, NULL), true;
    if (place->expects == TG_EXPECTS_NOTHING) return tg_json_recover(scan);
    if (place->expects == TG_EXPECTS_QUOTE) return pass_outer_string(scan);
    while (at < scan->end && tg_json_is_space(*at)) at++;
    if (scan->end - at >= 3 && TG_SAME(at, "\xef\xbb\xbf")) at += 3;
    if (at > scan->at) return step_to(scan, at, place->expects);
    if (!place->layout) return begin_document(scan);
    if (place->layout == TG_ALONE && *at == '"') return read_outer_key(scan, record, count);
    switch (place->expects) {
    case TG_EXPECTS_KEY: return read_outer_key(scan, record, count);
    case TG_EXPECTS_VALUE: return pass_outer_value(scan);
    case TG_EXPECTS_FIRST:
    case TG_EXPECTS_COMMA: return close_or_go_on(scan);
    default: return step_among_records(scan, record, count);
    }
}

/* ---- The encoding ---- */

static void finish_json(tg_scan *scan) {
    const tg_place *place = &scan->context.place;
    if (!place->layout || place->layout == TG_IN_LINES || place->expects == TG_EXPECTS_NOTHING ||
        (place->layout == TG_IN_ARRAY && tg_json_syntax_of(scan)->may_stay_open))
        return;
    bool is_among_records = place->expects <= TG_EXPECTS_RECORD_COMMA;
    tg_scan_report_line(scan, scan->line - (place->line_start == scan->origin_offset),
                        "expected %s, found the end of the input",
                        is_among_records ? "a further record or ']'" : "the rest of the document");
}

/* After another object. If that is nested, or in a string, the guess will not be confirmed. */
static bool seems_to_begin_json(const char *at, const char *first) {
    if (*at != '{') return false;
    while (--at > first && (tg_json_is_space(*at) || *at == ',')) {
    }
    return *at == '}';
}

const tg_encoding tg_json_encoding = {.largest_record = TG_MAX_LINE,
                                      .seems_to_begin = seems_to_begin_json,
                                      .finish = finish_json,
                                      .join = tg_json_join,
                                      .seems_json = tg_json_seems_sound};
