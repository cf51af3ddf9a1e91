/* Finds the records that a cut record has swallowed.
 *
 * A record whose writer stopped in the middle takes what follows for its own items, and its syntax
 * may break only much later. So an object with the tag is a record if it stands in something that
 * the broken record left open. One pass finds that for all cut records within each other. */
#include "tokens.h"

/* An object or an array that is open. Each number is a distance from the scan's place. */
typedef struct json_level {
    uint32_t start;
    uint32_t record; /* the first among its items, or its latest member's value; or 0 */
    uint32_t closed; /* the `record` of an array in it, whose ']' may have been the document's */
    bool has_tag;
} json_level;

typedef struct json_nest {
    json_level levels[1 + 2 * TG_MAX_DEPTH], *top; /* the first is outside the record */
    char last;                                     /* of the latest token */
    bool is_at_limit;
} json_nest;

bool tg_json_is_telling_key(const tg_json_syntax *syntax, tg_string key) {
    unsigned member = tg_json_member_named(syntax->keys, key);
    return syntax->tag ? member == syntax->tag : member != TG_JSON_OTHER;
}

static bool is_tag_at(tg_scan *scan, const char *at) {
    const uint64_t line = scan->line;
    const unsigned remark_count = scan->json.remark_count;
    tg_string key = {0};
    at = tg_json_string(scan, at, &key, NULL);
    scan->line = line;
    scan->json.remark_count = remark_count;
    return at && tg_json_is_telling_key(tg_json_syntax_of(scan), key);
}

/* Whether an object begins its line, indented as the one at the scan's place is. */
static bool stands_like_record(const tg_scan *scan, const char *at) {
    uint64_t indent = tg_json_offset(scan, scan->at) - scan->context.place.line_start;
    return *at == '{' && *scan->at == '{' && indent < (uint64_t)(at - scan->at) &&
           *(at - indent - 1) == '\n' && tg_skip_blanks(at - indent) == at;
}

static void note_swallowed(json_level *outer, uint32_t start) {
    if (!outer->record) outer->record = start;
}

/* The syntax is sound up to `stop`. */
static void follow_levels(json_nest *self, tg_scan *scan, const char *stop) {
    json_level *top = memset(self->levels, 0, sizeof *self->levels);
    self->last = 0;
    for (const char *at = scan->at, *key = at; at < stop; at = tg_json_token_end(at, stop)) {
        if (tg_json_is_space(*at)) continue;
        switch (self->last = *at) {
        case '{':
        case '[': *++top = (json_level){.start = (uint32_t)(at - scan->at)}; break;
        case '}':
        case ']':
            top--;
            if (top[1].has_tag) note_swallowed(top, top[1].start);
            if (*at == ']' && top[1].record) top->closed = top[1].record;
            break;
        case '"':
            key = at;
            if (scan->at[top->start] == '{') top->record = 0;
            break;
        case ':':
            if (top == self->levels || top->has_tag || !is_tag_at(scan, key)) break;
            top->has_tag = true;
            if (stands_like_record(scan, scan->at + top->start))
                note_swallowed(top - 1, top->start);
            break;
        case ',': /* JSON Lines have none between their records, but at most at a line's end */
            if (scan->context.place.layout == TG_IN_LINES && !tg_ends_line(tg_skip_blanks(at + 1)))
                top->record = 0;
            break;
        default: break;
        }
    }
    self->top = top;
    self->is_at_limit = stop - scan->at == TG_MAX_LINE || top - self->levels >= TG_MAX_DEPTH;
}

/* The first record of an array that was closed, if what followed reads as the document's end. */
static uint32_t closed_by_document(const json_nest *self, const tg_scan *scan, const char *stop) {
    const json_level *top = self->top;
    bool may_have_ended = !tg_is_one_of(*stop, "\"]}");
    if (scan->context.place.layout == TG_IN_ARRAY)
        return self->last == ']' && may_have_ended ? top[1].record : 0;
    if (scan->context.place.layout != TG_IN_MEMBER) return 0;
    for (const json_level *level = top; self->is_at_limit && level > self->levels; level--) {
        if (level->closed) return level->closed;
    }
    if (self->last == '}' && may_have_ended) return top[1].closed;
    return scan->at[top->start] == '[' && tg_is_one_of(*stop, ":}") ? top->closed : 0;
}

tg_json_cuts tg_json_find_cuts(tg_scan *scan, const char *stop) {
    if (scan->context.place.layout == TG_ALONE) return (tg_json_cuts){0};
    json_nest nest;
    follow_levels(&nest, scan, stop);
    json_level *top = nest.top;
    /* An object that goes on after a member's value is damaged, but not cut. */
    if (scan->at[top->start] == '{' && tg_is_one_of(*stop, "\"}") &&
        !stands_like_record(scan, scan->at + top->record))
        top->record = 0;
    uint32_t closed = closed_by_document(&nest, scan, stop), size = (uint32_t)(stop - scan->at);
    if (closed && (!top->record || closed < top->record)) top->record = closed;
    if (stands_like_record(scan, stop)) note_swallowed(top, size);

    /* A good record may reach past a limit, so the second half is judged again when it is read. */
    tg_json_cuts cuts = {.base = tg_json_offset(scan, scan->at)};
    uint32_t start = 0;
    for (const json_level *level = nest.levels; level <= top; level++) {
        if (level->record <= start) continue;
        cuts.items[cuts.count++] = (tg_json_cut){start, level->record};
        if (level == top || cuts.count == TG_COUNT(cuts.items)) break;
        if ((start = level[1].start) > size / 2) break;
    }
    return cuts;
}

bool tg_json_may_be_cut(tg_scan *scan, const char *end) {
    while (end < scan->end && tg_json_is_space(*end)) end++;
    return end == scan->end && scan->context.place.layout == TG_IN_MEMBER &&
           tg_json_find_cuts(scan, end).count;
}

const char *tg_json_back_out(tg_scan *scan, const char *stop) {
    json_nest nest;
    follow_levels(&nest, scan, stop);
    for (const json_level *level = nest.top; nest.is_at_limit && level > nest.levels + 1; level--) {
        if (level->has_tag) return scan->at + level->start;
    }
    if (stop - scan->at < 2 || stop[-1] != '"' || stop == scan->end || *stop == '{') return stop;
    const char *brace = stop - 2;
    while (brace > scan->at && tg_json_is_space(*brace)) brace--;
    return brace > scan->at && *brace == '{' ? brace : stop - 1;
}

bool tg_json_runs_into_record(tg_scan *scan, const char *stop) {
    const char *next = tg_json_back_out(scan, stop);
    return (next < stop && *next == '{') || tg_json_find_cuts(scan, stop).count;
}
