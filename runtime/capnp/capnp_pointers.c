/* Far pointers, null pointers and bad ones: what the inline readers pass on. */
#include "runtime/scan/other_dialects.h"
#include "runtime/scan/scan_state.h"

#include <tracegram/internal/capnp.h>

enum { STRUCT_POINTER, LIST_POINTER, FAR_POINTER, DOUBLE_FAR = 4, BYTE_ELEMENTS = 2 };

/* Where a pointer leads, and the word that gives the kind and size of what is there. */
typedef struct pointee {
    tg_segment segment;
    size_t start;
    uint64_t tag;
} pointee;

static bool find_segment(const tg_message *message, uint64_t index, tg_segment *out) {
    uint64_t others = message->first.words[-1];
    if (index > others) return false;
    const uint64_t *table = message->first.words - (others ? (others + 1) / 2 + 2 : 0);
    *out = message->first;
    for (size_t i = 2; i <= index + 1; i++) {
        out->words += out->size;
        out->size = (uint32_t)(table[i / 2] >> i % 2 * 32);
    }
    return true;
}

/* Returns what is wrong, or NULL. */
static const char *follow(const tg_message *message, tg_segment segment, const uint64_t *pointer,
                          pointee *out) {
    if ((*pointer & 3) == FAR_POINTER) {
        bool twice = *pointer & DOUBLE_FAR;
        size_t pad = (uint32_t)*pointer >> 3;
        if (!find_segment(message, *pointer >> 32, &segment)) return "names a missing segment";
        if (!tg_segment_holds(segment, pad, 1 + twice)) return "is out of bounds";
        pointer = segment.words + pad;
        if (twice) {
            if ((*pointer & 7) != FAR_POINTER) return "has a malformed landing pad";
            if (!find_segment(message, *pointer >> 32, &segment)) return "names a missing segment";
            *out = (pointee){segment, (uint32_t)*pointer >> 3, pointer[1]};
            return NULL;
        }
    }
    *out = (pointee){segment, tg_capnp_target(segment, pointer), *pointer};
    return NULL;
}

static bool reject(tg_scan *scan, const tg_message *message, const char *name, const char *fault) {
    if (tg_stop_at_dialect(scan, message->raw)) return false;
    tg_scan_report(scan, TG_ERROR, message->raw.data, "the pointer to '%s' %s", name, fault);
    return false;
}

bool tg_capnp_struct_slowly(tg_scan *scan, const tg_message *message, tg_segment segment,
                            const uint64_t *pointer, tg_struct *out, const char *name) {
    pointee to;
    const char *fault = follow(message, segment, pointer, &to);
    if (fault) return reject(scan, message, name, fault);
    if ((to.tag & 3) != STRUCT_POINTER) return reject(scan, message, name, "is not to a struct");
    size_t data_size = (uint16_t)(to.tag >> 32), pointer_count = to.tag >> 48;
    if (!tg_segment_holds(to.segment, to.start, data_size + pointer_count)) {
        return reject(scan, message, name, "is out of bounds");
    }
    *out = (tg_struct){to.segment.words + to.start, data_size, pointer_count, to.segment};
    return true;
}

static const void *find_items(tg_scan *scan, const tg_message *message, tg_segment segment,
                              const uint64_t *pointer, size_t size, size_t *count, const char *name,
                              const char *misfit) {
    pointee to;
    const char *fault = follow(message, segment, pointer, &to);
    unsigned size_code = BYTE_ELEMENTS + (unsigned)__builtin_ctzll(size);
    if (!fault && ((to.tag & 3) != LIST_POINTER || (to.tag >> 32 & 7) != size_code)) fault = misfit;
    if (!fault && !tg_segment_holds(to.segment, to.start, ((to.tag >> 35) * size + 7) / 8))
        fault = "is out of bounds";
    if (fault) {
        reject(scan, message, name, fault);
        return NULL;
    }
    *count = to.tag >> 35;
    return to.segment.words + to.start;
}

const void *tg_capnp_list(tg_scan *scan, const tg_message *message, tg_struct parent, size_t index,
                          size_t size, size_t *count, const char *name) {
    *count = 0;
    if (index >= parent.pointer_count || !parent.words[parent.data_size + index])
        return parent.words;
    return find_items(scan, message, parent.segment, parent.words + parent.data_size + index, size,
                      count, name, "is not to a list of this type");
}

bool tg_capnp_text_slowly(tg_scan *scan, const tg_message *message, tg_segment segment,
                          const uint64_t *pointer, tg_string *out, const char *name) {
    *out = (tg_string){"", 0};
    if (!*pointer) return true;
    size_t size;
    const char *text =
        find_items(scan, message, segment, pointer, 1, &size, name, "is not to a text");
    if (!text) return false;
    if (!size || text[size - 1])
        return reject(scan, message, name, "leads to text with no terminator");
    *out = (tg_string){text, size - 1};
    return true;
}

bool tg_capnp_unknown_member(tg_scan *scan, const tg_message *message, const char *name,
                             unsigned member) {
    if (tg_stop_at_dialect(scan, message->raw)) return false;
    tg_scan_report(scan, TG_WARNING, message->raw.data,
                   "unknown member %u of the union in %s is skipped", member, name);
    return false;
}
