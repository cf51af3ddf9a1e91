/* Frames and unpacks messages. A word is read before its end is checked, which TG_PADDING allows.
 */
#include "capnp_pack.h"
#include "runtime/scan/scan_state.h"

#include <inttypes.h>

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

const uint64_t *tg_capnp_shuffles(void) {
#if TG_X86
    if (!__builtin_cpu_supports("ssse3") || !__builtin_cpu_supports("popcnt")) return NULL;
#endif
    return tag_shuffles;
}

typedef enum unpack_result { UNPACKED, CUT_SHORT, RUN_TOO_LONG } unpack_result;

static unpack_result unpack_words(const uint8_t **from, const uint8_t *end, uint64_t *out,
                                  size_t count) {
    const uint8_t *at = *from;
    for (const uint64_t *full = out + count; out < full;) {
        if (at >= end) return CUT_SHORT;
        size_t tag = *at;
        at += 1 + tg_capnp_expand_portable(at + 1, tag, out++);
        if (tag != 0 && tag != 0xff) continue;
        size_t run = *at++;
        if (at > end || (tag && run * 8 > (size_t)(end - at))) return CUT_SHORT;
        if (run > (size_t)(full - out)) return RUN_TOO_LONG;
        for (; run; run--, at += tag & 8) *out++ = tag ? tg_load64(at) : 0;
    }
    *from = at;
    return at <= end ? UNPACKED : CUT_SHORT;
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

static bool unpack_segments(tg_scan *scan, tg_message *message) {
    const uint8_t *at = (const uint8_t *)scan->at, *end = (const uint8_t *)scan->end;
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

bool tg_capnp_unpack(tg_scan *scan, tg_message *message) {
    if (scan->at == scan->end || scan->out_of_memory) return false;
    if (!*scan->at) return pass_zero_run(scan);
    scan->context.in_zeros = false;
    const uint64_t *shuffles = tg_capnp_shuffles();
    if (!shuffles || !tg_capnp_unpack_small(scan, shuffles, (tg_root_shape){0}, scan->at, message))
        return unpack_segments(scan, message);
    scan->at += message->raw.size;
    return true;
}
