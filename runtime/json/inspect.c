/* Looks into JSON that no grammar describes. */
#include "tokens.h"

bool tg_json_seems_sound(tg_string text, const tg_allocator *allocator) {
    const tg_options options = {.allocator = *allocator};
    tg_scan scan = {text.data, text.data + text.size, .options = &options};
    const char *at = tg_json_skip_space(&scan, text.data + 3 * TG_SAME(text.data, "\xef\xbb\xbf"));
    if (at >= scan.end || (*at != '{' && *at != '[')) return false;
    const char *end = tg_json_skip(&scan, at);
    if (!end) return scan.miss.at - at > 4096 && scan.end - scan.miss.at < TG_PADDING;
    return tg_ends_line(tg_skip_blanks(end));
}

const char *tg_json_token_end(const char *at, const char *end) {
    if (*at == '"') {
        while (++at < end && *at != '"') at += *at == '\\';
        return at + 1;
    }
    const char *start = at;
    while (at < end && (tg_is_word(*at) || *at == '.' || *at == '-' || *at == '+')) at++;
    return at + (at == start);
}

static const char *after_json_space(const char *at) {
    while (tg_json_is_space(*at)) at++;
    return at;
}

static tg_string checked_value(const char *start, const char *end) {
    const char *at = start;
    size_t depth = 0;
    do {
        depth += (size_t)((*at == '{' || *at == '[') - (*at == '}' || *at == ']'));
        at = tg_json_token_end(at, end);
    } while (depth);
    return (tg_string){start, (size_t)(at - start)};
}

bool tg_json_take(tg_string *rest, tg_string *key, tg_string *value) {
    const char *end = rest->data + rest->size, *at = after_json_space(rest->data);
    if (at + 1 < end) at = after_json_space(at + 1);
    if (at + 1 == end) return false;
    *value = *key = checked_value(at, end);
    if (end[-1] == '}')
        *value = checked_value(after_json_space(after_json_space(at + key->size) + 1), end);
    at = value->data + value->size;
    *rest = (tg_string){at, (size_t)(end - at)};
    return true;
}
