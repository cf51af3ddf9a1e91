/* Frames and unpacks messages. A word is read before its end is checked, which TG_PADDING allows.
 */
#include "capnp_pack.h"
#include "runtime/scan/scan_state.h"

#include <inttypes.h>

/* Decodes the bytes after a tag into `out`, and returns how many there were. */
typedef size_t word_expander(const uint8_t *bytes, size_t tag, uint64_t *out);

static inline size_t expand_portable(const uint8_t *bytes, size_t tag, uint64_t *out) {
    uint64_t word = 0;
    size_t used = 0;
    for (; tag; tag &= tag - 1) word |= (uint64_t)bytes[used++] << 8 * __builtin_ctzll(tag);
    *out = word;
    return used;
}

#if TG_VECTORS
/* For each tag, a shuffle that takes byte i from the next unused input byte if bit i is set. */
#define LANE(tag, i)                                                                               \
    ((uint64_t)((tag) >> (i)&1 ? __builtin_popcount((tag) & ((1 << (i)) - 1)) : 0x80) << 8 * (i))
#define SHUFFLE(t)                                                                                 \
    (LANE(t, 0) | LANE(t, 1) | LANE(t, 2) | LANE(t, 3) | LANE(t, 4) | LANE(t, 5) | LANE(t, 6) |    \
     LANE(t, 7))
#define SHUFFLES_4(t) SHUFFLE(t), SHUFFLE((t) + 1), SHUFFLE((t) + 2), SHUFFLE((t) + 3)
#define SHUFFLES_16(t) SHUFFLES_4(t), SHUFFLES_4((t) + 4), SHUFFLES_4((t) + 8), SHUFFLES_4((t) + 12)
#define SHUFFLES_64(t)                                                                             \
    SHUFFLES_16(t), SHUFFLES_16((t) + 16), SHUFFLES_16((t) + 32), SHUFFLES_16((t) + 48)
static const uint64_t tag_shuffles[256] = {SHUFFLES_64(0), SHUFFLES_64(64), SHUFFLES_64(128),
                                           SHUFFLES_64(192)};
#endif

#if TG_X86
#include <nmmintrin.h>

#define TG_SSSE3 __attribute__((target("ssse3,popcnt")))

TG_SSSE3 static inline size_t expand_ssse3(const uint8_t *bytes, size_t tag, uint64_t *out) {
    __m128i word = _mm_shuffle_epi8(_mm_loadl_epi64((const void *)bytes),
                                    _mm_loadl_epi64((const void *)&tag_shuffles[tag]));
    _mm_storel_epi64((void *)out, word);
    return (size_t)_mm_popcnt_u64(tag);
}
#elif TG_NEON
static inline size_t expand_neon(const uint8_t *bytes, size_t tag, uint64_t *out) {
    uint8x8_t word = vtbl1_u8(vld1_u8(bytes), vcreate_u8(tag_shuffles[tag]));
    *out = vget_lane_u64(vreinterpret_u64_u8(word), 0);
    return (size_t)__builtin_popcountll(tag);
}
#endif

typedef enum unpack_result { UNPACKED, CUT_SHORT, RUN_TOO_LONG } unpack_result;

static unpack_result unpack_words(const uint8_t **from, const uint8_t *end, uint64_t *out,
                                  size_t count) {
    const uint8_t *at = *from;
    for (const uint64_t *full = out + count; out < full;) {
        if (at >= end) return CUT_SHORT;
        size_t tag = *at;
        at += 1 + expand_portable(at + 1, tag, out++);
        if (tag != 0 && tag != 0xff) continue;
        size_t run = *at++;
        if (at > end || (tag && run * 8 > (size_t)(end - at))) return CUT_SHORT;
        if (run > (size_t)(full - out)) return RUN_TOO_LONG;
        for (; run; run--, at += tag & 8) *out++ = tag ? tg_load64(at) : 0;
    }
    *from = at;
    return at <= end ? UNPACKED : CUT_SHORT;
}

/* The same for input that is known to be long enough. A branch that is predicted lets the next word
 * start before this one's tag is counted. */
TG_INLINE const uint8_t *unpack_quickly(const uint8_t *at, uint64_t *out, const uint64_t *full,
                                        word_expander *expand) {
    if (*at == TG_ROOT_POINTER_TAG) {
        *out++ = (uint64_t)at[1] << 32 | (uint64_t)at[2] << 48;
        at += 3;
    }
    while (out < full) {
        size_t tag = *at;
        if (!tag && !at[1]) {
            *out++ = 0;
            at += 2;
            continue;
        }
        at += 1 + expand(at + 1, tag, out++);
        if (TG_LIKELY((uint8_t)(tag + 1) > 1)) continue;
        size_t run = *at++;
        if (run > (size_t)(full - out)) return NULL;
        for (; run; run--, at += tag & 8) *out++ = tag ? tg_load64(at) : 0;
    }
    return at;
}

const uint8_t *tg_unpack_words_portable(const uint8_t *at, uint64_t *out, const uint64_t *full) {
    return unpack_quickly(at, out, full, expand_portable);
}

#if TG_X86
TG_SSSE3 static const uint8_t *unpack_ssse3(const uint8_t *at, uint64_t *out,
                                            const uint64_t *full) {
    return unpack_quickly(at, out, full, expand_ssse3);
}
#elif TG_NEON
static const uint8_t *unpack_neon(const uint8_t *at, uint64_t *out, const uint64_t *full) {
    return unpack_quickly(at, out, full, expand_neon);
}
#endif

tg_word_unpacker *tg_capnp_word_unpacker(void) {
#if TG_X86
    if (__builtin_cpu_supports("ssse3") && __builtin_cpu_supports("popcnt")) return unpack_ssse3;
#elif TG_NEON
    return unpack_neon;
#endif
    return tg_unpack_words_portable;
}

static bool give_up(tg_scan *scan, unpack_result result) {
    if (result == CUT_SHORT && !scan->input_ends) return false;
    tg_scan_report(
        scan, TG_ERROR, scan->at, "%s",
        result == CUT_SHORT
            ? "expected the rest of this message, found the end of the input"
            : "a run of packed words passes the end of its message; nothing more can be read");
    scan->context.stuck = true;
    return false;
}

/* No message begins with a zero byte, but a crashed job leaves runs of them. */
static bool pass_zero_run(tg_scan *scan) {
    if (!scan->context.in_zeros) {
        tg_scan_report(scan, TG_ERROR, scan->at,
                       "expected a message, found zero bytes, as a crashed writer leaves");
    }
    while (scan->at < scan->end && !*scan->at) scan->at++;
    scan->context.in_zeros = scan->at == scan->end;
    return false;
}

static bool refuse_size(tg_scan *scan, uint64_t claimed, const char *unit, const char *limit) {
    tg_scan_report(scan, TG_ERROR, scan->at,
                   "a message claims %" PRIu64 " %s, but the limit is %s; nothing more can be read",
                   claimed, unit, limit);
    scan->context.stuck = true;
    return false;
}

bool tg_capnp_unpack(tg_scan *scan, tg_message *message) {
    const uint8_t *at = (const uint8_t *)scan->at, *end = (const uint8_t *)scan->end;
    if (at == end || scan->out_of_memory) return false;
    if (!*at) return pass_zero_run(scan);
    scan->context.in_zeros = false;
    uint64_t table[TG_MAX_SEGMENTS / 2 + 1] = {0};
    unpack_result result = unpack_words(&at, end, table, 1);
    if (result) return give_up(scan, result);
    uint64_t segments = (table[0] & UINT32_MAX) + 1, table_size = segments / 2 + 1, size = 0;
    if (segments > TG_MAX_SEGMENTS) return refuse_size(scan, segments, "segments", "512");
    result = unpack_words(&at, end, table + 1, table_size - 1);
    if (result) return give_up(scan, result);
    for (size_t i = 1; i <= segments; i++) size += (uint32_t)(table[i / 2] >> i % 2 * 32);
    if (size > TG_MAX_MESSAGE_WORDS) return refuse_size(scan, size * 8, "bytes", "64 MiB");
    /* Two bytes make at most 256 words, so a claim that the input cannot meet costs no memory. */
    if (size > (uint64_t)(end - at) * 128) return give_up(scan, CUT_SHORT);

    uint64_t *words = tg_scratch_take(scan, (table_size + 1 + size) * 8);
    if (!words) return false;
    memcpy(words, table, table_size * 8);
    words[table_size++] = segments - 1;
    result = unpack_words(&at, end, words + table_size, size);
    if (result) return give_up(scan, result);
    tg_string raw = {scan->at, (size_t)((const char *)at - scan->at)};
    *message = (tg_message){{words + table_size, table[0] >> 32}, raw};
    scan->at += raw.size;
    if (!message->first.size) {
        tg_scan_report(scan, TG_ERROR, raw.data, "expected a root pointer, found an empty segment");
    }
    return message->first.size;
}
