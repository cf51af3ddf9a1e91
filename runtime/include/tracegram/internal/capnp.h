/* What generated code for packed Cap'n Proto streams is made of.
 *
 * The runtime frames and unpacks a batch of messages; a generated decoder then picks each apart.
 * Every pointer is checked against its segment. A struct that is shorter than the schema's, or
 * null, reads as zeros past its end.
 */
#ifndef TRACEGRAM_INTERNAL_CAPNP_H
#define TRACEGRAM_INTERNAL_CAPNP_H

#include <tracegram/internal/scan.h>

typedef struct tg_segment {
    const uint64_t *words;
    size_t size;
} tg_segment;

typedef struct tg_message {
    /* The other segments follow it. The word before it is their number, and unless that is 0 the
     * segment table stands before that word. */
    tg_segment first;
    tg_string raw;
} tg_message;

typedef struct tg_struct {
    const uint64_t *words;
    size_t data_size, pointer_count; /* in words */
    tg_segment segment;
} tg_struct;

/* For each tag, a shuffle that takes byte i from the next unused input byte if bit i is set. NULL
 * if this processor cannot run tg_capnp_expand(). */
TG_API const uint64_t *tg_capnp_shuffles(void);
/* Unpacks any message into the scratch area, and reports all that can be wrong with its framing. */
TG_API bool tg_capnp_unpack(tg_scan *scan, tg_message *message);

/* These two follow any kind of pointer. A bad one is reported, and gives false. */
TG_API TG_COLD bool tg_capnp_struct_slowly(tg_scan *scan, const tg_message *message,
                                           tg_segment segment, const uint64_t *pointer,
                                           tg_struct *out, const char *name);
TG_API TG_COLD bool tg_capnp_text_slowly(tg_scan *scan, const tg_message *message,
                                         tg_segment segment, const uint64_t *pointer,
                                         tg_string *out, const char *name);
/* Returns the items, of `size` bytes each; NULL for a bad pointer, which it reports. */
TG_API const void *tg_capnp_list(tg_scan *scan, const tg_message *message, tg_struct parent,
                                 size_t index, size_t size, size_t *count, const char *name);
/* Warns of a union member that the schema lacks. Returns false. */
TG_API TG_COLD bool tg_capnp_unknown_member(tg_scan *scan, const tg_message *message,
                                            const char *name, unsigned member);

/* The index in its segment of the word that a near pointer names. A negative one wraps. */
TG_INLINE size_t tg_capnp_target(tg_segment segment, const uint64_t *pointer) {
    return (size_t)(pointer + 1 - segment.words + ((int32_t)*pointer >> 2));
}

TG_INLINE bool tg_segment_holds(tg_segment segment, size_t start, size_t size) {
    return start <= segment.size && size <= segment.size - start;
}

TG_INLINE bool tg_capnp_struct(tg_scan *scan, const tg_message *message, const tg_struct *parent,
                               size_t index, tg_struct *out, const char *name) {
    tg_segment segment = parent->segment;
    if (TG_UNLIKELY(index >= parent->pointer_count)) {
        *out = (tg_struct){segment.words, 0, 0, segment};
        return true;
    }
    const uint64_t *pointer = parent->words + parent->data_size + index;
    size_t start = tg_capnp_target(segment, pointer);
    size_t data_size = (uint16_t)(*pointer >> 32), pointer_count = *pointer >> 48;
    if (TG_LIKELY(!(*pointer & 3) && tg_segment_holds(segment, start, data_size + pointer_count))) {
        *out = (tg_struct){segment.words + start, data_size, pointer_count, segment};
        return true;
    }
    tg_struct far; /* its own variable, so that `out` can stay in registers */
    if (!tg_capnp_struct_slowly(scan, message, segment, pointer, &far, name)) return false;
    *out = far;
    return true;
}

TG_INLINE bool tg_capnp_text(tg_scan *scan, const tg_message *message, const tg_struct *parent,
                             size_t index, tg_string *out, const char *name) {
    if (TG_UNLIKELY(index >= parent->pointer_count)) {
        *out = (tg_string){"", 0};
        return true;
    }
    const uint64_t *pointer = parent->words + parent->data_size + index;
    size_t start = tg_capnp_target(parent->segment, pointer), size = *pointer >> 35;
    bool near_bytes = (*pointer & 0x700000003) == 0x200000001;
    if (TG_LIKELY(near_bytes && size && tg_segment_holds(parent->segment, start, (size + 7) / 8))) {
        *out = (tg_string){(const char *)(parent->segment.words + start), size - 1};
        if (TG_LIKELY(!out->data[out->size])) return true;
    }
    return tg_capnp_text_slowly(scan, message, parent->segment, pointer, out, name);
}

TG_INLINE uint64_t tg_capnp_bits(const tg_struct *self, size_t offset, unsigned size) {
    uint64_t word = TG_LIKELY(offset / 64 < self->data_size) ? self->words[offset / 64] : 0;
    return word >> offset % 64 & UINT64_MAX >> (64 - size);
}

/* Decodes the bytes after a tag into `out`, and returns how many there were. */
TG_INLINE size_t tg_capnp_expand_portable(const uint8_t *bytes, size_t tag, uint64_t *out) {
    uint64_t word = 0;
    size_t used = 0;
    for (; tag; tag &= tag - 1) word |= (uint64_t)bytes[used++] << 8 * __builtin_ctzll(tag);
    *out = word;
    return used;
}

/* The same, but it reads eight bytes. On x86 it is assembly, since the intrinsics cannot be inlined
 * into a scanner that must also run on a processor without them. */
TG_INLINE size_t tg_capnp_expand(const uint64_t *shuffles, const uint8_t *bytes, size_t tag,
                                 uint64_t *out) {
#if TG_X86
    __m128i word = _mm_loadl_epi64((const void *)bytes);
    __m128i shuffle = _mm_loadl_epi64((const void *)&shuffles[tag]);
    __asm__ volatile("pshufb %2, %0; popcnt %1, %1" : "+x"(word), "+r"(tag) : "x"(shuffle) : "cc");
    *out = (uint64_t)_mm_cvtsi128_si64(word);
    return tag;
#elif TG_NEON
    *out =
        vget_lane_u64(vreinterpret_u64_u8(vtbl1_u8(vld1_u8(bytes), vcreate_u8(shuffles[tag]))), 0);
    return (size_t)__builtin_popcountll(tag);
#else
    (void)shuffles;
    return tg_capnp_expand_portable(bytes, tag, out);
#endif
}

/* Returns false, and takes nothing, at a word that begins a run. */
TG_INLINE bool tg_capnp_unpack_word(const uint64_t *shuffles, const uint8_t **at, uint64_t *out) {
    size_t tag = **at;
    if (TG_LIKELY((uint8_t)(tag + 1) > 1)) {
        *at += 1 + tg_capnp_expand(shuffles, *at + 1, tag, out);
        return true;
    }
    if (TG_UNLIKELY(tag | (*at)[1])) return false;
    *out = 0;
    *at += 2;
    return true;
}

/* Unpacks words up to `full` from input that is known to be long enough. Returns the input's end,
 * or NULL if a run passes `full`. */
TG_INLINE const uint8_t *tg_capnp_unpack_words(const uint64_t *shuffles, const uint8_t *at,
                                               uint64_t *out, const uint64_t *full) {
    while (out < full) {
        if (tg_capnp_unpack_word(shuffles, &at, out++)) continue;
        size_t step = *at & 8, run = at[1 + step];
        out[-1] = step ? tg_load64(at + 1) : 0;
        at += 2 + step;
        if (run > (size_t)(full - out)) return NULL;
        for (; run; run--, at += step) *out++ = step ? tg_load64(at) : 0;
    }
    return at;
}

/* The root struct as the schema has it, in words. */
typedef struct tg_root_shape {
    size_t data_size, pointer_count;
    size_t tag_word; /* of its union; past its end if it has none */
} tg_root_shape;

/* The usual message has one segment of up to 255 words, so its table packs to two bytes. */
enum { TG_SMALL_TABLE_TAG = 0x10, TG_SMALL_MESSAGE = 255, TG_LONGEST_PACKED_WORD = 10 };

/* Takes such a message if it begins with a root of this shape. An empty shape takes any.
 *
 * Each tag says where the next is, so a word waits for the one before unless a branch has foreseen
 * its size. That is why each of the root's words gets branches of its own. */
TG_INLINE bool tg_capnp_unpack_small(tg_scan *scan, const uint64_t *shuffles, tg_root_shape shape,
                                     const char *start, tg_message *message) {
    const size_t data = shape.data_size, pointers = shape.pointer_count;
    const uint8_t *at = (const uint8_t *)start + 2;
    size_t size = (uint8_t)start[1];
    if (TG_UNLIKELY(*start != TG_SMALL_TABLE_TAG || size <= data + pointers)) return false;
    if (TG_UNLIKELY(size * TG_LONGEST_PACKED_WORD + 2 > (size_t)(scan->end - start))) return false;
    /* The root's pointer packs to a tag, and those of the two sizes that are not 0. */
    const uint64_t tag = (data ? 0x10U : 0) | (pointers ? 0x40U : 0);
    const uint64_t pointer = tag | data << 8 | pointers << (data ? 16 : 8);
    const int pointer_size = tag ? 1 + __builtin_popcountll(tag) : 0;
    if (TG_UNLIKELY((tg_load64(at) & ((1ULL << 8 * pointer_size) - 1)) != pointer)) return false;

    uint64_t *words = tg_scratch_take(scan, (size + 1) * 8);
    if (!words) return false;
    *words++ = 0;
    uint64_t *out = words;
    if (tag) *out++ = data << 32 | pointers << 48;
    at += pointer_size;
#pragma GCC unroll 8
    for (size_t i = 0; i < data + pointers; i++, out++) {
        if (i == shape.tag_word && TG_LIKELY(*at == 1)) {
            *out = at[1];
            at += 2;
        } else if (!tg_capnp_unpack_word(shuffles, &at, out)) {
            break;
        }
    }
    at = tg_capnp_unpack_words(shuffles, at, out, words + size);
    *message = (tg_message){{words, size}, {start, (size_t)((uintptr_t)at - (uintptr_t)start)}};
    return at;
}

typedef bool tg_message_reader(tg_scan *scan, const tg_message *message, tg_struct root,
                               tg_record *record);

TG_INLINE size_t tg_scan_messages(tg_scan *scan, tg_record *records, size_t capacity,
                                  size_t record_size, tg_message_reader *read_message,
                                  const char *root_name, tg_root_shape shape) {
    const uint64_t *shuffles = shape.data_size || shape.pointer_count ? tg_capnp_shuffles() : NULL;
    const uint64_t shift = scan->origin_offset - (uintptr_t)scan->origin;
    const char *at = scan->at;
    char *slot = (char *)records;
    for (; capacity && !scan->context.stuck; capacity--) {
        tg_message message;
        tg_struct root;
        if (TG_LIKELY(shuffles && tg_capnp_unpack_small(scan, shuffles, shape, at, &message))) {
            root = (tg_struct){message.first.words + 1, shape.data_size, shape.pointer_count,
                               message.first};
        } else {
            if (!tg_capnp_unpack(scan, &message)) break;
            /* A large message ends its batch. */
            if (message.first.size > TG_SMALL_MESSAGE || message.first.words[-1]) capacity = 1;
            tg_struct holder = {message.first.words, 0, 1, message.first};
            if (!tg_capnp_struct(scan, &message, &holder, 0, &root, root_name)) {
                at = scan->at;
                continue;
            }
        }
        size_t size = message.raw.size;
        scan->context.in_zeros = false;
        tg_record *record = (tg_record *)(void *)slot;
        *record = (tg_record){.offset = (uintptr_t)at + shift, .raw = {at, size}};
        scan->at = at += size;
        if (TG_LIKELY(read_message(scan, &message, root, record))) slot += record_size;
    }
    return (size_t)(slot - (char *)records) / record_size;
}

/* A writer builds one segment in `out`, which begins with the root pointer. Places in it are word
 * indices. This one returns that of the new struct, to which it sets `pointer`. */
TG_API size_t tg_capnp_add_struct(tg_buffer *out, size_t pointer, size_t data_size,
                                  size_t pointer_count);
TG_API void tg_capnp_add_text(tg_buffer *out, size_t pointer, tg_string text);
TG_API void tg_capnp_add_list(tg_buffer *out, size_t pointer, const void *items, size_t count,
                              size_t size);
TG_API void tg_capnp_set_bits(tg_buffer *out, size_t start, size_t offset, unsigned size,
                              uint64_t value);

#endif
