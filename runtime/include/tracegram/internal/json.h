/* What generated code for JSON is made of.
 *
 * A decoder takes the first byte of a value and returns the byte after it, or notes a miss and
 * returns NULL. None checks bounds: each stops at the newlines that pad the input, and only white
 * space and strings with control bytes look at the scan's end. They count the lines that they pass.
 */
#ifndef TRACEGRAM_INTERNAL_JSON_H
#define TRACEGRAM_INTERNAL_JSON_H

#include <tracegram/internal/lines.h>
#include <tracegram/internal/scalar.h>

typedef struct tg_json_keys {
    const tg_string *names;
    unsigned count;
    unsigned first_row; /* of its gaps: it has one for each number above */
} tg_json_keys;

/* The text between two values of an object, such as `, "name": `, as an earlier object had it. */
typedef struct tg_json_gap {
    char text[32];
    uint32_t mask;   /* a bit for each of its bytes; 0 while it is empty */
    uint16_t member; /* that it leads to */
    uint8_t size, newlines;
    uint8_t least_next; /* the byte after it is no white space, if that begins a value */
} tg_json_gap;

/* The gaps that have followed one member. */
enum { TG_JSON_WAYS = 4 };
typedef struct tg_json_row {
    tg_json_gap gaps[TG_JSON_WAYS];
    unsigned filled;
} tg_json_row;

typedef struct tg_json_syntax {
    unsigned layouts;         /* a bit for each tg_layout_kind that a file may have */
    bool may_stay_open;       /* a top-level array needs no ']' */
    tg_string records_key;    /* of TG_IN_MEMBER */
    const tg_json_keys *keys; /* of all records */
    unsigned tag;             /* the member that picks the record, or 0 */
    const tg_json_keys *header_keys;
    const bool *is_header; /* by kind */
    /* `member` is one of `header_keys`, and `at` its value. */
    const char *(*read_header)(tg_scan *scan, const char *at, unsigned member, tg_record *record);
    void (*keep_unknown)(tg_record *record); /* fills in its fields */
    unsigned row_count;
} tg_json_syntax;

/* What a record with an unknown tag has missed. */
TG_API extern const char tg_json_unknown_tag[];

/* ---- Kernels. They rely on TG_PADDING. ---- */

/* The bytes, up to 32, before a quote, a backslash or a control byte. */
TG_INLINE size_t tg_json_plain_run_portable(const char *at) {
    size_t size = 0;
    while (size < 32 && (unsigned char)at[size] >= ' ' && at[size] != '"' && at[size] != '\\')
        size++;
    return size;
}

/* A bit for each of 32 bytes that differ. */
TG_INLINE uint32_t tg_json_differences_portable(const char *a, const char *b) {
    uint32_t bits = 0;
    for (unsigned i = 0; i < 32; i += 8) {
        uint64_t same = tg_zero_bytes(tg_load64(a + i) ^ tg_load64(b + i));
        bits |= (uint32_t)((same >> 7) * 0x0102040810204080 >> 56) << i;
    }
    return ~bits;
}

#if TG_VECTORS
TG_INLINE tg_vector tg_json_specials(const char *at) {
    tg_vector bytes = tg_load128(at);
    return tg_inside(bytes, 0, ' ' - 1) | tg_equal(bytes, tg_repeat('"')) |
           tg_equal(bytes, tg_repeat('\\'));
}

TG_INLINE size_t tg_json_plain_run(const char *at) {
    uint64_t first = tg_bits_of(tg_json_specials(at));
    if (TG_LIKELY(first)) return (size_t)__builtin_ctzll(first);
    return 16 + tg_leading_zeros(tg_json_specials(at + 16));
}

TG_INLINE uint32_t tg_json_differences(const char *a, const char *b) {
    return ~(uint32_t)(tg_bits_of(tg_equal(tg_load128(a), tg_load128(b))) |
                       tg_bits_of(tg_equal(tg_load128(a + 16), tg_load128(b + 16))) << 16);
}
#else
#define tg_json_plain_run tg_json_plain_run_portable
#define tg_json_differences tg_json_differences_portable
#endif

/* ---- Values ---- */

/* Replaces any earlier miss. Returns NULL. */
TG_API TG_COLD const char *tg_json_miss(tg_scan *scan, const char *at, const char *field,
                                        const char *what);

TG_INLINE bool tg_json_is_space(char byte) {
    return byte == ' ' || byte == '\n' || byte == '\t' || byte == '\r';
}

TG_INLINE const char *tg_json_skip_space(tg_scan *scan, const char *at) {
    if (TG_LIKELY((unsigned char)*at > ' ')) return at;
    if (*at == ' ' && (unsigned char)at[1] > ' ') return at + 1;
    while (at < scan->end && tg_json_is_space(*at)) {
        scan->line += *at++ == '\n';
        at += TG_RUN(TG_RANGE(at, ' ', ' '));
        if (TG_LIKELY((unsigned char)*at > ' ')) break;
    }
    return at;
}

TG_INLINE const char *tg_json_skip_plain(const char *at) {
    for (size_t run = 32; run == 32; at += run) run = tg_json_plain_run(at);
    return at;
}

/* Checks any value. `most_levels` is up to twice TG_MAX_DEPTH. */
TG_API const char *tg_json_skip_within(tg_scan *scan, const char *at, size_t most_levels);

TG_INLINE const char *tg_json_skip(tg_scan *scan, const char *at) {
    return tg_json_skip_within(scan, at, TG_MAX_DEPTH);
}

TG_INLINE const char *tg_json_any(tg_scan *scan, const char *at, tg_string *out) {
    const char *end = tg_json_skip(scan, at);
    *out = (tg_string){at, end ? (size_t)(end - at) : 0};
    return end;
}

/* The text is a copy, with a newline and padding after it. */
TG_API const char *tg_json_copy_string(tg_scan *scan, const char *at, tg_string *out,
                                       const char *field);

TG_INLINE const char *tg_json_string(tg_scan *scan, const char *at, tg_string *out,
                                     const char *field) {
    if (TG_LIKELY(*at == '"')) {
        const char *end = tg_json_skip_plain(at + 1);
        *out = (tg_string){at + 1, (size_t)(end - at - 1)};
        if (TG_LIKELY(*end == '"')) return end + 1;
    }
    return tg_json_copy_string(scan, at, out, field);
}

/* What a number must be: whole, or else rounded, once it is multiplied by 10^`decimals`. */
typedef struct tg_json_range {
    tg_wide min, max;
    unsigned decimals;
    bool rounds;
} tg_json_range;

/* A number may stand in a string. */
TG_API const char *tg_json_number_slowly(tg_scan *scan, const char *at, tg_json_range range,
                                         uint64_t *out, const char *field);
TG_API const char *tg_json_f64(tg_scan *scan, const char *at, double *out, const char *field);

TG_INLINE const char *tg_json_number(tg_scan *scan, const char *at, tg_json_range range,
                                     uint64_t *out, const char *field) {
    size_t size = tg_decimal_run(at);
    if (TG_LIKELY(size && (*at != '0' || size == 1))) {
        tg_wide value = (tg_wide)tg_decimal_value(at, size) * tg_power_of_ten(range.decimals);
        const char *end = at + size;
        if (range.decimals && *end == '.' &&
            (size = tg_decimal_run(end + 1)) - 1 < range.decimals) {
            value +=
                tg_decimal_value(end + 1, size) * tg_power_of_ten(range.decimals - (unsigned)size);
            end += 1 + size;
        }
        *out = (uint64_t)value;
        bool is_over = *end == ',' || (unsigned char)*end <= ' ' || (*end | 0x20) == '}';
        if (TG_LIKELY(is_over && value >= range.min && value <= range.max)) return end;
    }
    return tg_json_number_slowly(scan, at, range, out, field);
}

TG_INLINE const char *tg_json_bool(tg_scan *scan, const char *at, bool *out, const char *field) {
    *out = TG_SAME(at, "true");
    if (*out || TG_SAME(at, "false")) return at + 5 - *out;
    return tg_json_miss(scan, at, field, "true or false");
}

/* The value from `start` to `end`. A number loses the quotes round it. */
TG_INLINE tg_string tg_json_text(const char *start, const char *end, bool is_number) {
    size_t quotes = is_number && *start == '"';
    return (tg_string){start + quotes, (size_t)(end - start) - 2 * quotes};
}

/* ---- Objects and arrays ---- */

TG_API const char *tg_json_next_slowly(tg_scan *scan, const char *at, const tg_json_keys *keys,
                                       unsigned *member);

/* Goes from the '{', where `*member` is TG_JSON_CLOSE, or from the end of a value to the next
 * member's value or past the '}'. Writers repeat themselves, so it first tries what has followed
 * this member before. */
TG_INLINE const char *tg_json_next(tg_scan *scan, const char *at, const tg_json_keys *keys,
                                   unsigned *member) {
    const tg_json_gap *gap = scan->json.rows[keys->first_row + *member].gaps;
    for (unsigned way = 0; way < TG_JSON_WAYS; way++, gap++) {
        if (tg_json_differences(at, gap->text) & gap->mask) continue;
        if (TG_UNLIKELY(!gap->mask || (unsigned char)at[gap->size] < gap->least_next)) break;
        scan->line += gap->newlines;
        *member = gap->member;
        return at + gap->size;
    }
    unsigned found = *member; /* so that the caller's stays in a register */
    at = tg_json_next_slowly(scan, at, keys, &found);
    *member = found;
    return at;
}

/* Goes from the '[', if `count` is 0, or from the end of an item to the next item or to the ']'. */
TG_API const char *tg_json_next_item(tg_scan *scan, const char *at, size_t count,
                                     const char *field);

/* The value of a member that the object has no field for. `key` is NULL if the key is the latest
 * that no object has. It is added to `pairs`, a tg_list, unless that is NULL. */
TG_API const char *tg_json_other(tg_scan *scan, const char *at, const tg_string *key, void *pairs);

/* Looks ahead for the tag of the record at `start`. Returns NULL if it has none. */
TG_API const char *tg_json_find_tag(tg_scan *scan, const char *start, tg_string *tag);

/* ---- Records ---- */

/* Deals with all but a good record: the text round the records, headers, errors, and a record that
 * the input cuts. Returns false to wait for more input. */
TG_API bool tg_json_slow_path(tg_scan *scan, tg_record *record, size_t *count);
/* Warns of what a good record has had. */
TG_API TG_COLD void tg_json_remark(tg_scan *scan, const tg_record *record);
TG_API bool tg_json_prepare(tg_scan *scan);
/* Whether a sound record may be a cut one that the document's brackets have closed, since nothing
 * follows its `end` so far. */
TG_API TG_COLD bool tg_json_may_be_cut(tg_scan *scan, const char *end);

TG_INLINE uint64_t tg_json_offset(const tg_scan *scan, const char *at) {
    return scan->origin_offset + (uint64_t)(at - scan->origin);
}

TG_INLINE bool tg_json_is_at_cut(const tg_scan *scan) {
    const tg_json_cuts *cuts = &scan->context.cuts;
    return TG_UNLIKELY(cuts->passed < cuts->count) &&
           tg_json_offset(scan, scan->at) >= cuts->base + cuts->items[cuts->passed].start;
}

/* The scan goes on at `at`. It was in `line` before, and the lines since are counted. */
TG_INLINE void tg_json_arrive(tg_scan *scan, const char *at, uint64_t line) {
    scan->at = at;
    if (scan->line == line) return;
    while (at[-1] != '\n') at--;
    scan->context.place.line_start = tg_json_offset(scan, at);
}

/* The record lies from the scan's place, in `line`, to `end`. */
TG_INLINE void tg_json_place_record(tg_scan *scan, tg_record *record, uint64_t line,
                                    const char *end) {
    record->offset = tg_json_offset(scan, scan->at);
    uint64_t column = record->offset - scan->context.place.line_start + 1;
    record->column = column < UINT32_MAX ? (uint32_t)column : UINT32_MAX;
    record->line = line;
    record->raw = (tg_string){scan->at, (size_t)(end - scan->at)};
}

TG_INLINE bool tg_json_take_record(tg_scan *scan, tg_record *record, tg_line_reader *read_record) {
    const uint64_t line = scan->line;
    scan->json.remark_count = 0;
    const char *end = read_record(scan, scan->at, record),
               *at = end ? tg_json_skip_space(scan, end) : NULL;
    if (TG_UNLIKELY(!end || end - scan->at > TG_MAX_LINE ||
                    (at >= scan->end && (end > scan->end || tg_json_may_be_cut(scan, at))))) {
        scan->line = line;
        return false;
    }
    tg_json_place_record(scan, record, line, end);
    if (TG_UNLIKELY(scan->json.remark_count)) tg_json_remark(scan, record);
    if (at < scan->end && *at == ',') {
        at = tg_json_skip_space(scan, at + 1);
    } else if (at >= scan->end || *at != '{' || scan->context.place.layout != TG_IN_LINES) {
        scan->context.place.expects = TG_EXPECTS_RECORD_COMMA;
    }
    tg_json_arrive(scan, at < scan->end ? at : scan->end, line);
    return true;
}

TG_INLINE size_t tg_json_scan(tg_scan *scan, tg_record *records, size_t capacity,
                              size_t record_size, tg_line_reader *read_record) {
    const tg_place *place = &scan->context.place;
    size_t count = 0;
    if (!scan->json.rows && !tg_json_prepare(scan)) return 0;
    while (count < capacity && scan->at < scan->end) {
        tg_record *record = (tg_record *)(void *)((char *)records + count * record_size);
        if (TG_LIKELY(place->layout && place->expects == TG_EXPECTS_RECORD && *scan->at == '{' &&
                      !tg_json_is_at_cut(scan) && tg_json_take_record(scan, record, read_record))) {
            count++;
            continue;
        }
        size_t faults = scan->faults.size;
        if (!tg_json_slow_path(scan, record, &count)) break;
        capacity -= scan->faults.size > faults; /* so that they cannot pile up */
    }
    return count;
}

/* ---- Looking into a value that has been checked. These need no padding. ---- */

/* The end of the token that begins at `at`. A bracket, a comma or a colon is one. */
TG_API const char *tg_json_token_end(const char *at, const char *end);
/* The next member or item of `*rest`, which starts as a whole object or array. A key keeps its
 * quotes. Returns false after the last. */
TG_API bool tg_json_take(tg_string *rest, tg_string *key, tg_string *value);
/* `text` is the inside of a string, and `out` has room for as much. Returns its end. */
TG_API char *tg_json_unescape(char *out, tg_string text);

/* ---- Writing ---- */

/* With a comma before it, unless it is the first of its object. */
TG_API void tg_json_write_key(tg_buffer *out, tg_string key);
/* Makes a string of what was written since `start`. */
TG_API void tg_json_quote(tg_buffer *out, size_t start);
TG_API void tg_json_write_scaled(tg_buffer *out, int64_t value, unsigned decimals);

#endif
