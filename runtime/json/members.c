/* Goes from member to member of an object, and from item to item of an array. */
#include "tokens.h"

bool tg_json_prepare(tg_scan *scan) {
    scan->json.rows = tg_allocate(&scan->options->allocator,
                                  tg_json_syntax_of(scan)->row_count * sizeof(tg_json_row));
    scan->out_of_memory |= !scan->json.rows;
    return scan->json.rows;
}

const char *tg_json_key(tg_scan *scan, const char *at, tg_string *key) {
    if (*at != '"') return tg_json_miss(scan, at, NULL, "a key in quotes");
    if (!(at = tg_json_string(scan, at, key, NULL))) return NULL;
    at = tg_json_skip_space(scan, at);
    return *at == ':' ? tg_json_skip_space(scan, at + 1) : tg_json_miss(scan, at, NULL, "':'");
}

unsigned tg_json_member_named(const tg_json_keys *keys, tg_string key) {
    for (unsigned i = 0; i < keys->count; i++) {
        if (tg_json_is_key(key, keys->names[i])) return TG_JSON_FIRST_KEY + i;
    }
    return TG_JSON_OTHER;
}

/* Passes what stands before a key. Returns that, or the object's '}'. */
static const char *next_key(tg_scan *scan, const char *at, bool is_first) {
    at = tg_json_skip_space(scan, at + is_first);
    if (is_first || *at == '}') return at;
    if (*at != ',') return tg_json_miss(scan, at, NULL, "',' or '}'");
    at = tg_json_skip_space(scan, at + 1);
    return *at == '"' ? at : tg_json_miss(scan, at, NULL, "a key in quotes");
}

/* The first gaps to be seen are tried first. Once the row is full, each takes its turn to go. */
static void remember_gap(tg_json_row *row, tg_string text, unsigned member, uint64_t newlines) {
    if (member == TG_JSON_OTHER || text.size > sizeof row->gaps->text) return;
    tg_json_gap *gap = &row->gaps[row->filled++ % TG_JSON_WAYS];
    *gap = (tg_json_gap){.mask = (uint32_t)((1ULL << text.size) - 1),
                         (uint16_t)member,
                         (uint8_t)text.size,
                         (uint8_t)newlines,
                         member == TG_JSON_CLOSE ? 0 : ' ' + 1};
    memcpy(gap->text, text.data, text.size);
}

const char *tg_json_next_slowly(tg_scan *scan, const char *at, const tg_json_keys *keys,
                                unsigned *member) {
    tg_json_row *row = &scan->json.rows[keys->first_row + *member];
    const uint64_t line = scan->line;
    const char *end = scan->json.key_at = next_key(scan, at, *member == TG_JSON_CLOSE);
    if (!end) return NULL;
    if (*end == '}') {
        *member = TG_JSON_CLOSE;
        end++;
    } else {
        if (!(end = tg_json_key(scan, end, &scan->json.key))) return NULL;
        *member = tg_json_member_named(keys, scan->json.key);
    }
    /* A key with a control byte must be read each time, for its warning. */
    if (!scan->json.remark_count || scan->json.key.data == scan->json.key_at + 1)
        remember_gap(row, (tg_string){at, (size_t)(end - at)}, *member, scan->line - line);
    return end;
}

const char *tg_json_next_item(tg_scan *scan, const char *at, size_t count, const char *field) {
    if (!count && *at != '[') return tg_json_miss(scan, at, field, "an array");
    at = tg_json_skip_space(scan, at + !count);
    if (!count || *at == ']') return at;
    if (*at != ',') return tg_json_miss(scan, at, NULL, "',' or ']'");
    at = tg_json_skip_space(scan, at + 1);
    return *at == ']' ? tg_json_miss(scan, at, NULL, "a value") : at;
}

/* Its room doubles whenever its count is a power of two. */
static tg_string *add_json_pair(tg_scan *scan, void *pairs) {
    const size_t pair_size = 2 * sizeof(tg_string);
    tg_list list;
    memcpy(&list, pairs, sizeof list);
    if (!list.count) {
        list.items = tg_scratch_take(scan, pair_size);
    } else if (!(list.count & (list.count - 1))) {
        list.items = tg_list_grow(scan, list.items, list.count, pair_size);
    }
    if (!list.items) return NULL;
    list.count++;
    memcpy(pairs, &list, sizeof list);
    return (tg_string *)list.items + 2 * (list.count - 1);
}

const char *tg_json_other(tg_scan *scan, const char *at, const tg_string *key, void *pairs) {
    tg_other_keys policy = scan->format->engine->syntax.other_keys;
    tg_string name = key ? *key : scan->json.key;
    if (pairs) {
        tg_string *pair = add_json_pair(scan, pairs);
        if (pair) pair[0] = name;
        return pair ? tg_json_any(scan, at, &pair[1]) : NULL;
    }
    if (policy == TG_OTHER_KEYS_SKIP) return tg_json_skip(scan, at);
    const char *key_at = scan->json.key_at;
    if (key) { /* another record's, whose gap may have been passed unread */
        key_at = at - 1;
        while (*key_at != '"') key_at--;
        while (*--key_at != '"' || key_at[-1] == '\\') {
        }
    }
    if (policy == TG_OTHER_KEYS_ERROR)
        return tg_json_miss(scan, key_at, NULL, "one of the record's keys");
    tg_json_note(scan, key_at, name);
    return tg_json_skip(scan, at);
}

const char *tg_json_find_member(tg_scan *scan, const char *at,
                                bool (*visit)(const tg_json_syntax *, tg_string, void *),
                                void *context) {
    const uint64_t line = scan->line;
    const unsigned remark_count = scan->json.remark_count;
    tg_string key = {0};
    for (at = next_key(scan, at, true); at && *at != '}'; at = next_key(scan, at, false)) {
        if (!(at = tg_json_key(scan, at, &key))) break;
        if (*at != '}' && visit(tg_json_syntax_of(scan), key, context)) break;
        if (!(at = tg_json_skip(scan, at))) break;
    }
    scan->line = line;
    scan->json.remark_count = remark_count;
    return at;
}

static bool is_tag_key(const tg_json_syntax *syntax, tg_string key, void *context) {
    (void)context;
    return tg_json_is_key(key, syntax->keys->names[syntax->tag - TG_JSON_FIRST_KEY]);
}

const char *tg_json_find_tag(tg_scan *scan, const char *start, tg_string *tag) {
    const tg_json_syntax *syntax = tg_json_syntax_of(scan);
    const char *name = syntax->keys->names[syntax->tag - TG_JSON_FIRST_KEY].data,
               *at = tg_json_find_member(scan, start, is_tag_key, NULL);
    if (!at) return NULL;
    if (*at == '}') return tg_json_miss(scan, at, name, "a member");
    const uint64_t line = scan->line;
    const char *end = tg_json_string(scan, at, tag, name);
    scan->line = line;
    return end ? at : NULL;
}
