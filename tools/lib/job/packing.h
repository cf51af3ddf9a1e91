/* Values as bytes, for another process of the same program. Each begins at a multiple of 8. */
#ifndef TRACEGRAM_LIB_JOB_PACKING_H
#define TRACEGRAM_LIB_JOB_PACKING_H

#include "heap.h"

static inline void pack(tg_buffer *out, const void *data, size_t size) {
    tg_buffer_append(out, data, size);
    if (size % 8) tg_buffer_append(out, &(uint64_t){0}, -size % 8);
}

/* Returns where the bytes lie, and moves `in` past them. */
static inline const void *unpack(tg_string *in, size_t size) {
    const char *data = in->data;
    size += -size % 8;
    *in = (tg_string){data + size, in->size - size};
    return data;
}

/* A pointer in the value means nothing to the receiver, but for whether it is NULL. */
#define PACK(out, value) pack(out, &(value), sizeof(value))
#define UNPACK(in, value) memcpy(&(value), unpack(in, sizeof(value)), sizeof(value))

static inline void pack_word(tg_buffer *out, uint64_t word) {
    PACK(out, word);
}

static inline uint64_t unpack_word(tg_string *in) {
    return *(const uint64_t *)unpack(in, sizeof(uint64_t));
}

static inline void pack_bytes(tg_buffer *out, const void *data, size_t size) {
    pack_word(out, size);
    pack(out, data, size);
}

static inline tg_string unpack_bytes(tg_string *in) {
    size_t size = unpack_word(in);
    return (tg_string){unpack(in, size), size};
}

/* `text` may be NULL. */
static inline void pack_text(tg_buffer *out, const char *text) {
    pack_bytes(out, text, text ? strlen(text) + 1 : 0);
}

static inline const char *unpack_text(tg_string *in) {
    tg_string bytes = unpack_bytes(in);
    return bytes.size ? bytes.data : NULL;
}

#define PACK_ARRAY(out, array) pack_bytes(out, (array).items, (array).count * sizeof *(array).items)
/* Appends to the array. */
#define UNPACK_ARRAY(in, array)                                                                    \
    for (tg_string left = unpack_bytes(in); left.size;                                             \
         left.size -= sizeof *(array).items, left.data += sizeof *(array).items)                   \
    ARRAY_PUSH(array, *(const __typeof__(*(array).items) *)(const void *)left.data)

#endif
