/* Tagged pieces of a worker's output, for when not all of it goes to one place. Each
 * begins at a multiple of 8, so it may hold a struct. */
#ifndef TRACEGRAM_LIB_JOB_PIECES_H
#define TRACEGRAM_LIB_JOB_PIECES_H

#include "runtime/base/numbers.h"

typedef struct piece_header {
    size_t tag, size;
} piece_header;

/* Append the piece's bytes, then pass the result to piece_end(). */
static inline size_t piece_begin(tg_buffer *out) {
    tg_buffer_append(out, &(piece_header){0}, sizeof(piece_header));
    return out->size;
}

static inline void piece_end(tg_buffer *out, size_t start, size_t tag) {
    piece_header header = {tag, out->size - start};
    if (!out->failed) memcpy(out->data + start - sizeof header, &header, sizeof header);
    tg_buffer_append(out, &(uint64_t){0}, -header.size % 8);
}

/* Returns the bytes of the piece at `*at`, and moves past it. */
static inline tg_string piece_take(const char **at, size_t *tag) {
    piece_header header;
    memcpy(&header, *at, sizeof header);
    *tag = header.tag;
    tg_string bytes = {*at + sizeof header, header.size};
    *at = bytes.data + bytes.size + -bytes.size % 8;
    return bytes;
}

#endif
