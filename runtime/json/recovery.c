/* After an error, finds the next record or header.
 *
 * Only an object with a key of the grammar's counts as a record. A string cannot hold one, since
 * the quotes of that key would end it. */
#include "tokens.h"

enum { LONGEST_FOUND_KEY = 2048 };

void tg_json_lose_place(tg_scan *scan, const char *from) {
    tg_place *place = &scan->context.place;
    if (place->expects != TG_EXPECTS_NOTHING)
        *place = (tg_place){place->layout, TG_EXPECTS_NOTHING, .line_start = place->line_start};
    /* An object after a ':' is a member's value, and one after "}," is likely a record. */
    for (const char *at = scan->at; at < from; at++) {
        if (!tg_json_is_space(*at) && (*at != ',' || place->last != '}')) place->last = *at;
    }
    tg_json_move(scan, from);
}

typedef struct key_signs {
    bool has_known_key, has_records;
} key_signs;

static bool tells_record(const tg_json_syntax *syntax, tg_string key, void *context) {
    key_signs *self = context;
    self->has_known_key |= tg_json_member_named(syntax->keys, key) != TG_JSON_OTHER;
    self->has_records = tg_json_is_key(key, syntax->records_key);
    return self->has_records || tg_json_is_telling_key(syntax, key);
}

/* Each of these returns the text's start if reading goes on there, a later place if the search
 * does, or NULL to wait. */
static const char *try_as_record(tg_scan *scan, const char *at) {
    tg_place *place = &scan->context.place;
    key_signs signs = {0};
    const char *found = tg_json_find_member(scan, at, tells_record, &signs),
               *stop = found ? found : scan->miss.at;
    if (found && *found == '}' && tg_json_may_be_cut(scan, found + 1))
        found = NULL, stop = scan->end;
    if (stop > scan->end) stop = scan->end;
    if (stop - at > TG_MAX_LINE) found = NULL, stop = at + TG_MAX_LINE;
    if (scan->out_of_memory || !tg_json_is_settled(scan, stop)) return NULL;
    if (found && *found == '}') return found;
    /* A record that is damaged too gets an error of its own. */
    if (!found && !(signs.has_known_key && place->last == '}') &&
        !tg_json_runs_into_record(scan, stop))
        return stop;
    if (place->last == '}' && tg_json_may_have_lines(scan)) place->layout = TG_IN_LINES;
    if (found && *found == '[' && signs.has_records) place->layout = 0; /* another document */
    place->expects = TG_EXPECTS_RECORD;
    return at;
}

static const char *try_as_header(tg_scan *scan, const char *at) {
    const tg_json_syntax *syntax = tg_json_syntax_of(scan);
    const char *end = tg_json_skip_plain(at + 1);
    tg_string key = {at + 1, (size_t)(end - at - 1)};
    if (key.size > LONGEST_FOUND_KEY) return at + 1;
    if (end >= scan->end) return scan->input_ends ? at + 1 : NULL;
    if (*end != '"' || !(tg_json_is_key(key, syntax->records_key) ||
                         (scan->context.place.layout == TG_IN_MEMBER &&
                          tg_json_member_named(syntax->header_keys, key) != TG_JSON_OTHER)))
        return at + 1;
    scan->context.place.layout = TG_IN_MEMBER;
    scan->context.place.has_records = true; /* they may have stood in what was lost */
    scan->context.place.expects = TG_EXPECTS_KEY;
    return at;
}

bool tg_json_recover(tg_scan *scan) {
    tg_place *place = &scan->context.place;
    const char *at = scan->at, *next = at + 1;
    bool is_line_start = place->line_start == tg_json_offset(scan, at);
    bool has_lines = place->layout == TG_IN_LINES || !place->layout;
    if (has_lines && is_line_start && *at && !strchr(" \t\r\n}],\"", *at)) {
        place->expects = TG_EXPECTS_RECORD;
        return true;
    }
    if (*at == '{' && place->last != ':') {
        next = try_as_record(scan, at);
    } else if (*at == '"' && place->layout != TG_IN_LINES) {
        next = try_as_header(scan, at);
    } else {
        while (next < scan->end && next[-1] != '\n' && *next != '{' && *next != '"') next++;
    }
    if (!next || next == at) return next;
    tg_json_lose_place(scan, next);
    return true;
}
