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

/* Unpacks words up to `full` from input that is known to be long enough. Returns the input's end,
 * or NULL. */
typedef const uint8_t *tg_word_unpacker(const uint8_t *at, uint64_t *out, const uint64_t *full);
/* The fastest that this processor has. */
TG_API tg_word_unpacker *tg_capnp_word_unpacker(void);
/* Unpacks any message into the scratch area, and reports all that can be wrong with its framing. */
TG_API bool tg_capnp_unpack(tg_scan *scan, tg_message *message);

/* These two follow any kind of pointer. A bad one is reported, and gives false. */
TG_API bool tg_capnp_struct_slowly(tg_scan *scan, const tg_message *message, tg_segment segment,
                                   const uint64_t *pointer, tg_struct *out, const char *name);
TG_API bool tg_capnp_text_slowly(tg_scan *scan, const tg_message *message, tg_segment segment,
                                 const uint64_t *pointer, tg_string *out, const char *name);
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

TG_INLINE bool tg_capnp_root(tg_scan *scan, const tg_message *message, tg_struct *out,
                             const char *name) {
    tg_struct holder = {message->first.words, 0, 1, message->first};
    return tg_capnp_struct(scan, message, &holder, 0, out, name);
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
    uint64_t word = offset / 64 < self->data_size ? self->words[offset / 64] : 0;
    return word >> offset % 64 & UINT64_MAX >> (64 - size);
}

typedef bool tg_message_reader(tg_scan *scan, const tg_message *message, tg_record *record);

/* The usual message has one segment of up to 255 words, so its table packs to two bytes. */
enum { TG_SMALL_TABLE_TAG = 0x10, TG_LONGEST_PACKED_WORD = 10 };

TG_INLINE bool tg_capnp_unpack_small(tg_scan *scan, const char *at, tg_word_unpacker *unpack,
                                     tg_message *message) {
    size_t size = (uint8_t)at[1];
    if (*at != TG_SMALL_TABLE_TAG || !size ||
        size * TG_LONGEST_PACKED_WORD + 2 > (size_t)(scan->end - at))
        return false;
    uint64_t *words = tg_scratch_take(scan, (size + 1) * 8);
    if (!words) return false;
    *words++ = 0;
    const char *next = (const char *)unpack((const uint8_t *)at + 2, words, words + size);
    *message = (tg_message){{words, size}, {at, (size_t)((uintptr_t)next - (uintptr_t)at)}};
    return next;
}

/* Each tag says where the next is, so unpacking mostly waits. Reading the fields of the message
 * before fills that time. */
TG_INLINE size_t tg_scan_messages(tg_scan *scan, tg_record *records, size_t capacity,
                                  size_t record_size, tg_message_reader *read_message) {
    tg_word_unpacker *unpack = tg_capnp_word_unpacker();
    const uint64_t shift = scan->origin_offset - (uintptr_t)scan->origin;
    const char *at = scan->at;
    char *slot = (char *)records;
    for (bool first = true; capacity && !scan->context.stuck; capacity--, first = false) {
        tg_message message;
        if (TG_UNLIKELY(!tg_capnp_unpack_small(scan, at, unpack, &message))) {
            /* A large message is a batch of its own. */
            if (!first || !tg_capnp_unpack(scan, &message)) break;
            capacity = 1;
        }
        size_t size = message.raw.size;
        scan->context.in_zeros = false;
        tg_record *record = (tg_record *)(void *)slot;
        *record = (tg_record){.offset = (uintptr_t)at + shift, .raw = {at, size}};
        scan->at = at += size;
        if (TG_LIKELY(read_message(scan, &message, record))) slot += record_size;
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
