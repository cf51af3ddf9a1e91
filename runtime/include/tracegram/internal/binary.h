/* What generated code for plain binary formats is made of.
 *
 * A decoder takes the position to read at and the end of what there is, and returns the position
 * after its bytes. Otherwise it notes a flaw in the scan and returns NULL. A bad value whose size
 * is not in doubt only spoils its record, which is read to its end and then dropped.
 */
#ifndef TRACEGRAM_INTERNAL_BINARY_H
#define TRACEGRAM_INTERNAL_BINARY_H

#include <tracegram/internal/scalar.h>
#include <tracegram/internal/scan.h>

enum { TG_MAX_RECORD = 64 << 20 };

/* ---- Flaws ---- */

typedef struct tg_extent {
    const char *field; /* may be NULL */
    size_t size;
} tg_extent;

/* One of `extents`, which begin at `at`, reaches past `end`. */
TG_API TG_COLD const char *tg_binary_cut(tg_scan *scan, const char *at, const char *end,
                                         const tg_extent *extents);
/* Both say "expected WHAT". The first flaw of a record stands, unless the input ends within it or a
 * count is past the limit. */
TG_API TG_COLD const char *tg_binary_miss(tg_scan *scan, const char *at, const char *field,
                                          const char *what);
TG_API TG_COLD const char *tg_binary_miss_range(tg_scan *scan, const char *at, const char *field,
                                                tg_wide found, tg_wide min, tg_wide max);
/* For a number of `width` bytes, which are too many for it or for the input. */
TG_API TG_COLD const char *tg_binary_miss_width(tg_scan *scan, const char *at, const char *field,
                                                tg_wide width, size_t most);
/* `resume` is the end of the record, if a length tells it. `objection` may be empty, and so is
 * `spelled` unless the tag is a text. */
TG_API TG_COLD const char *tg_binary_unknown_tag(tg_scan *scan, const char *start, tg_wide tag,
                                                 tg_string spelled, const char *objection,
                                                 const char *resume);
/* For fields that ended at `stop`, or failed, where their length says `end`. */
TG_API TG_COLD const char *tg_binary_misfit(tg_scan *scan, const tg_record *record,
                                            const char *stop, const char *end, const char *resume);

/* The record at `at` may be the file's padding or its end. */
TG_API TG_COLD const char *tg_binary_mark(tg_scan *scan, const char *at, const char *end);
/* Whether the flawed record will be passed now, and not be read again with more input. */
TG_API TG_COLD bool tg_binary_will_skip(const tg_scan *scan);

/* One check for a run of fields of fixed sizes. */
#define TG_NEED(total, ...)                                                                        \
    if (TG_UNLIKELY((size_t)(end - at) < (total))) {                                               \
        static const tg_extent extents[] = {__VA_ARGS__};                                          \
        return tg_binary_cut(scan, at, end, extents);                                              \
    }

/* ---- Values ---- */

TG_INLINE uint64_t tg_load_number(const char *at, size_t size, bool big) {
    uint64_t bits = 0;
    memcpy(&bits, at, size);
    return big && size > 1 ? __builtin_bswap64(bits) >> (64 - 8 * size) : bits;
}

/* Of 0 to 8 bytes. It loads 8, which the padding allows. */
TG_INLINE uint64_t tg_load_narrow(const char *at, size_t size, bool big) {
    static const uint64_t masks[] = {0,          0xff,         0xffff,         0xffffff,
                                     0xffffffff, 0xffffffffff, 0xffffffffffff, 0xffffffffffffff,
                                     UINT64_MAX};
    uint64_t bits = tg_load_number(at, 8, false) & masks[size];
    return TG_UNLIKELY(big) ? __builtin_bswap64(bits) >> ((64 - 8 * size) & 63) : bits;
}

TG_INLINE size_t tg_bytes_needed(uint64_t bits) {
    return bits ? 8 - (size_t)__builtin_clzll(bits) / 8 : 0;
}

TG_API const char *tg_binary_leb(tg_scan *scan, const char *at, const char *end, bool is_signed,
                                 uint64_t *out, const char *field);
TG_API const char *tg_binary_decimal(tg_scan *scan, const char *at, const char *end, uint64_t *out,
                                     const char *field);
/* Up to `until`, which it leaves. */
TG_API const char *tg_binary_text(tg_scan *scan, const char *at, const char *end, tg_string until,
                                  tg_string *out, const char *field);

/* Whether the bytes that there are agree with `literal`. */
TG_INLINE bool tg_may_begin(const char *at, const char *end, tg_string literal) {
    size_t left = (size_t)(end - at);
    return left && *at == *literal.data &&
           (literal.size == 1 ||
            !memcmp(at, literal.data, left < literal.size ? left : literal.size));
}

/* An item in memory may be many times its bytes in the file. */
#define TG_LIMIT_LISTS(field)                                                                      \
    if (TG_UNLIKELY(scan->scratch.total - scratch_before > 4 * (size_t)TG_MAX_RECORD))             \
        return tg_binary_miss(scan, at, field,                                                     \
                              "a record whose lists take at most the limit of 256 MiB in memory");

TG_API TG_COLD const char *tg_binary_miss_items(tg_scan *scan, const char *at, tg_wide count,
                                                size_t least_size, const char *field);

/* Returns `at` if the input can hold `count` items, so no memory is taken on trust. */
TG_INLINE const char *tg_binary_holds(tg_scan *scan, const char *at, const char *end, tg_wide count,
                                      size_t least_size, const char *field) {
    bool fits = count >= 0 && count <= (tg_wide)(TG_MAX_RECORD / least_size) &&
                (size_t)count * least_size <= (size_t)(end - at);
    return TG_LIKELY(fits) ? at : tg_binary_miss_items(scan, at, count, least_size, field);
}

TG_API const void *tg_binary_copy_array(tg_scan *scan, const char *at, size_t count, size_t size,
                                        bool big);

/* Numbers that C can read where they lie are not copied. Returns NULL if memory runs out. */
TG_INLINE const void *tg_binary_array(tg_scan *scan, const char *at, size_t count, size_t size,
                                      bool big) {
    if (size == 1 || (!big && !((uintptr_t)at % size))) return at;
    return tg_binary_copy_array(scan, at, count, size, big);
}

/* ---- Layouts that a file declares ---- */

enum { TG_DECLARED_TAGS = 256 };

/* A record's layout is its name, then its fields, then one with no name. */
typedef struct tg_layout_part {
    const char *name, *type;
    int size; /* -1 if it varies */
    /* Each branch or optional part has a bit. The field that begins one has it as its `pick`. */
    uint64_t pick;
    uint64_t needs,
        unless; /* the field is passed over without all of these, or with any of those */
} tg_layout_part;

typedef struct tg_declared_record {
    uint64_t picked;
    uint32_t tag;
    bool is_declared;
} tg_declared_record;

typedef struct tg_declaration {
    tg_string name;
    uint64_t tag;
    size_t count;
    const tg_string *fields, *types;
    const int64_t *sizes;
} tg_declaration;

/* `layouts` and `records` are indexed by kind, and `kinds` by tag. That has 0 if the tag reads no
 * record of the grammar. `objections` says why, and is empty for most files. */
TG_API void tg_declare_layout(tg_scan *scan, const tg_declaration *self,
                              const tg_layout_part *const *layouts, size_t kind_count,
                              tg_declared_record *records, uint16_t *kinds, tg_string *objections);
/* "" if there is none. */
TG_API const char *tg_objection_to(tg_string objections, uint64_t tag);

/* ---- Records ---- */

/* Reports the flaw of the record at the scan's position, and passes it if that can be done. */
TG_API bool tg_binary_slow_path(tg_scan *scan, const tg_record *record);

/* Passes the heads of chunks, padding and damage. Returns how far the records that then come may
 * reach, or NULL if none come for now. */
TG_API const char *tg_binary_find_records(tg_scan *scan);

typedef const char *tg_binary_reader(tg_scan *scan, const char *at, const char *end,
                                     tg_record *record);

TG_INLINE size_t tg_scan_binary(tg_scan *scan, const char *end, tg_record *records, size_t capacity,
                                size_t record_size, tg_binary_reader *read_any) {
    const char *at = scan->at;
    if (!end) return 0;
    const uint64_t shift = scan->origin_offset - (uintptr_t)scan->origin;
    char *slot = (char *)records, *flawed = slot; /* a record after that ends a run of zeros */
    for (const char *full = slot + capacity * record_size; slot < full && at < end;) {
        tg_record *record = (tg_record *)(void *)slot;
        const char *stop = read_any(scan, at, end, record);
        if (TG_LIKELY(stop)) {
            record->column = 0;
            record->line = 0;
            record->offset = (uintptr_t)at + shift;
            record->raw = (tg_string){at, (size_t)(stop - at)};
            slot += record_size;
            at = stop;
        } else {
            scan->at = at;
            scan->context.in_zeros &= slot == flawed;
            flawed = slot;
            bool goes_on = tg_binary_slow_path(scan, record);
            at = scan->at;
            if (!goes_on) break;
        }
    }
    scan->at = at;
    scan->context.in_zeros &= slot == flawed;
    return (size_t)(slot - (char *)records) / record_size;
}

/* The end of a record that may have been spoiled. */
TG_INLINE const char *tg_unless_spoiled(tg_scan *scan, const char *stop) {
    if (TG_LIKELY(!scan->flaw.at)) return stop;
    scan->flaw.resume = stop;
    return NULL;
}

/* For a record that has been read up to `stop`, and cannot be delivered. */
TG_INLINE const char *tg_binary_spoil(tg_scan *scan, const char *start, const char *stop,
                                      const char *field, const char *what) {
    tg_binary_miss(scan, start, field, what);
    return tg_unless_spoiled(scan, stop);
}

/* ---- Writing. A failed allocation shows in `out`. ---- */

TG_API void tg_put_number(tg_buffer *out, uint64_t bits, size_t size, bool big);
TG_API void tg_put_leb(tg_buffer *out, uint64_t bits, bool is_signed);
/* Exactly `size` bytes: cut, or filled up with zeros. */
TG_API void tg_put_padded(tg_buffer *out, tg_string text, tg_wide size);

#endif
