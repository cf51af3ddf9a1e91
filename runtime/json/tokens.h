/* The parts of JSON's syntax that the files of this folder share. They follow json.h's rules. */
#ifndef TRACEGRAM_RUNTIME_JSON_TOKENS_H
#define TRACEGRAM_RUNTIME_JSON_TOKENS_H

#include "runtime/scan/scan_state.h"

#include <tracegram/internal/json.h>

#define TG_JSON_TOO_DEEP "at most 512 levels of nesting, which is the limit"
#define TG_JSON_TOO_LARGE "a record within the limit of 16 MiB"

TG_INLINE const tg_json_syntax *tg_json_syntax_of(const tg_scan *scan) {
    return scan->format->engine->syntax.json;
}

TG_INLINE bool tg_json_is_key(tg_string key, tg_string name) {
    return key.data && name.data && key.size == name.size && !memcmp(key.data, name.data, key.size);
}

/* Whether what was taken for a document may still turn out to be a first line. */
TG_INLINE bool tg_json_may_have_lines(const tg_scan *scan) {
    return scan->context.place.layout == TG_IN_MEMBER && !scan->context.headers_read &&
           tg_json_syntax_of(scan)->layouts >> TG_IN_LINES & 1;
}

/* values.c */
/* The size of the escape whose backslash is at `at`, or 0. */
TG_LOCAL size_t tg_json_escape_size(const char *at);
/* A raw control byte, or an unknown key, for tg_json_remark(). */
TG_LOCAL void tg_json_note(tg_scan *scan, const char *at, tg_string key);

/* inspect.c */
/* Whether padded text begins with an object or an array, which it may cut. */
TG_LOCAL bool tg_json_seems_sound(tg_string text, const tg_allocator *allocator);

/* members.c */
/* Reads a key and its colon, and returns its value. */
TG_LOCAL const char *tg_json_key(tg_scan *scan, const char *at, tg_string *key);
/* TG_JSON_OTHER if it is none of them. */
TG_LOCAL unsigned tg_json_member_named(const tg_json_keys *keys, tg_string key);
/* Goes through the object at `at` until `visit`, which gets each key, returns true. Returns that
 * member's value, or the object's '}', or NULL. It counts no lines. */
TG_LOCAL const char *tg_json_find_member(tg_scan *scan, const char *at,
                                         bool (*visit)(const tg_json_syntax *, tg_string, void *),
                                         void *context);

/* cuts.c */
/* Whether an object with this key counts as a record, after an error. */
TG_LOCAL bool tg_json_is_telling_key(const tg_json_syntax *syntax, tg_string key);
/* For the text from the scan's place to `stop`, where its syntax breaks or it passes a limit. There
 * are none if it has swallowed no record. */
TG_LOCAL tg_json_cuts tg_json_find_cuts(tg_scan *scan, const char *stop);
/* Where to search on after such a text with no cuts. A limit may fall within a good record, and a
 * string that lacks its closing quote ends at the opening quote of a key. */
TG_LOCAL const char *tg_json_back_out(tg_scan *scan, const char *stop);
/* Whether either of those finds an object. */
TG_LOCAL bool tg_json_runs_into_record(tg_scan *scan, const char *stop);

/* errors.c. Each that returns a bool gives false to wait for more input. */
/* Moves the scan on, and counts the lines. */
TG_LOCAL void tg_json_move(tg_scan *scan, const char *to);
/* Whether so much follows `at` that a token there, and a message about it, can no longer change. */
TG_LOCAL bool tg_json_is_settled(const tg_scan *scan, const char *at);
/* Reports the miss in the text round the records, and begins to search for the next. */
TG_LOCAL bool tg_json_refuse_token(tg_scan *scan);
/* The same for the record or header at the scan's place, whose `value` has been refused. */
TG_LOCAL bool tg_json_refuse_record(tg_scan *scan, const char *value, tg_record *record,
                                    size_t *count);
/* Reports the next of the context's cuts, and goes on after it. `subject` may be NULL. */
TG_LOCAL void tg_json_pass_cut(tg_scan *scan, const char *subject);

/* recovery.c */
/* Gives up the text before `from`. */
TG_LOCAL void tg_json_lose_place(tg_scan *scan, const char *from);
/* Moves the scan towards the next record or header. */
TG_LOCAL bool tg_json_recover(tg_scan *scan);

/* writing.c */
TG_LOCAL void tg_json_join(tg_joiner *self, const tg_format *format, const tg_record *record,
                           tg_string bytes, tg_buffer *out);

#endif
