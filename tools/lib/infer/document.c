/* Makes a line of each record of a JSON document. The text may end anywhere. */
#include "infer.h"

#include <tracegram/internal/json.h>

static const char *past_mark(tg_scan *scan, const char *at) {
    return tg_json_skip_space(scan, tg_json_skip_space(scan, at) + 1);
}

/* The objects from `at` on, with or without commas. Returns whether there are any. */
static bool add_objects(tg_buffer *lines, tg_scan *scan, const char *at) {
    size_t start = lines->size;
    for (const char *end; *at == '{' && (end = tg_json_skip(scan, at));) {
        for (; at < end; at++) tg_buffer_append(lines, tg_json_is_space(*at) ? " " : at, 1);
        tg_buffer_append(lines, "\n", 1);
        at = tg_json_skip_space(scan, end);
        if (*at == ',') at = past_mark(scan, at);
    }
    return lines->size > start;
}

/* Adds the objects of the longest member that is an array of such, and returns its key. */
static const char *add_member(tg_buffer *lines, tg_scan *scan, const char *at) {
    tg_string best_key = {0}, best = {0};
    for (const char *key, *end;
         at && *(key = past_mark(scan, at)) == '"' && (end = tg_json_skip(scan, key));) {
        const char *value = past_mark(scan, end);
        at = tg_json_skip(scan, value);
        tg_string whole = text_between(value, at ? at : scan->end);
        if (*value != '[' || *past_mark(scan, value) != '{' || whole.size <= best.size) continue;
        best = whole;
        best_key = text_between(key + 1, end - 1);
    }
    return best.size && add_objects(lines, scan, past_mark(scan, best.data)) ? quoted(best_key)
                                                                             : NULL;
}

const char *unfold_document(tg_string text, tg_buffer *lines) {
    tg_scan scan = {text.data, text.data + text.size,
                    .options = &(tg_options){.allocator = runtime_allocator()}};
    const char *at = tg_json_skip_space(&scan, text.data + bom_size(text.data));
    if (*at != '[' && *at != '{') return NULL;
    const char *end = tg_json_skip(&scan, at);
    bool is_first_of_many =
        end && end - at <= LONGEST_SAMPLED_LINE && tg_json_skip_space(&scan, end) < scan.end;
    if (is_first_of_many && !memchr(at, '\n', (size_t)(end - at))) return NULL;

    if (*at == '[') return add_objects(lines, &scan, past_mark(&scan, at)) ? "open_array" : NULL;
    const char *key = is_first_of_many ? NULL : add_member(lines, &scan, at);
    if (!key) add_objects(lines, &scan, at);
    return key;
}
