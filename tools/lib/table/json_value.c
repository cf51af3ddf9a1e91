#include "json_value.h"

#include <stdlib.h>
#include <tracegram/internal/json.h>

static tg_string unquoted(tg_string text, arena *texts) {
    text = (tg_string){text.data + 1, text.size - 2};
    if (!memchr(text.data, '\\', text.size)) return text;
    char *plain = arena_allocate(texts, text.size);
    return (tg_string){plain, (size_t)(tg_json_unescape(plain, text) - plain)};
}

static bool spells_key(tg_string name, tg_string key) {
    for (size_t i = 0; i < name.size; i++) {
        if (name.data[i] != key.data[i] && (name.data[i] != '_' || tg_is_word(key.data[i])))
            return false;
    }
    return true;
}

/* The last of several counts, but one that is spelled exactly comes first. */
static tg_string find_member(tg_string object, tg_string name, arena *texts) {
    tg_string found = {0}, key, value;
    for (bool is_exact = false; tg_json_take(&object, &key, &value);) {
        key = unquoted(key, texts);
        if (key.size != name.size || !spells_key(name, key)) continue;
        bool is_same = !memcmp(key.data, name.data, key.size);
        if (is_same || !is_exact) found = value;
        is_exact |= is_same;
    }
    return found;
}

static tg_string find_item(tg_string array, long long index) {
    tg_string key, value;
    if (index < 0) {
        for (tg_string rest = array; tg_json_take(&rest, &key, &value);) index++;
    }
    while (tg_json_take(&array, &key, &value)) {
        if (!index--) return value;
    }
    return (tg_string){0};
}

/* An integer past 64 bits becomes a float, and a number that no float holds stays as it is. */
static any_value json_number(tg_string text) {
    const char *end = text.data + text.size, *at = text.data + (*text.data == '-');
    tg_wide whole = 0;
    for (; at < end && tg_is_digit(*at) && whole <= UINT64_MAX; at++)
        whole = whole * 10 + *at - '0';
    if (*text.data == '-') whole = -whole;
    if (at == end && whole >= INT64_MIN && whole <= UINT64_MAX)
        return (any_value){&basic_types[whole > INT64_MAX ? TYPE_U64 : TYPE_I64],
                           {(uint64_t)whole}};
    any_value real = {.type = &basic_types[TYPE_F64]};
    if (tg_parse_f64(text.data, end, &real.as.real)) return real;
    return (any_value){&basic_types[TYPE_JSON], {.string = text}};
}

bool json_value_at(tg_string text, const char *path, arena *texts, any_value *found) {
    while (*path && text.data) {
        size_t size = strcspn(path + 1, ".[");
        if (*text.data != (*path == '.' ? '{' : '[')) return false;
        text = *path == '.' ? find_member(text, (tg_string){path + 1, size}, texts)
                            : find_item(text, strtoll(path + 1, NULL, 10));
        path += 1 + size;
    }
    switch (text.data ? *text.data : 'n') {
    case 'n': return false;
    case 't':
    case 'f': *found = (any_value){&basic_types[TYPE_BOOL], {*text.data == 't'}}; break;
    case '{':
    case '[': *found = (any_value){&basic_types[TYPE_JSON], {.string = text}}; break;
    case '"':
        *found = (any_value){&basic_types[TYPE_STRING], {.string = unquoted(text, texts)}};
        break;
    default: *found = json_number(text);
    }
    return true;
}
