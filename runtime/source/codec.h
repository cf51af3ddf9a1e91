/* Decompressors, behind one interface. Each is there only if its library was at build time. */
#ifndef TRACEGRAM_RUNTIME_CODEC_H
#define TRACEGRAM_RUNTIME_CODEC_H

#include "runtime/base/memory.h"

typedef struct tg_flow {
    const char *in, *in_end;
    char *out, *out_end;
} tg_flow;

typedef enum tg_codec_result {
    TG_CODEC_MORE,
    TG_CODEC_MEMBER_END, /* another member may follow */
    TG_CODEC_CORRUPT,
    TG_CODEC_PAST_LIMIT,
    TG_CODEC_NO_MEMORY
} tg_codec_result;

/* Where zeros may stand beside the members, as on a tape. */
typedef enum tg_padding { TG_NOT_PADDED, TG_PADDED_AT_END, TG_PADDED_BETWEEN } tg_padding;

typedef struct tg_codec {
    const char *name;
    const char *package; /* Debian's, for a build that lacks it */
    /* `first` is the first four bytes, the earliest lowest. */
    bool (*begins)(uint32_t first);
    tg_padding padding;
    /* NULL in a build without the library. `allocator` outlives the state. */
    void *(*open)(const tg_allocator *allocator);
    tg_codec_result (*run)(void *state, tg_flow *flow, const char **why);
    void (*close)(void *state, const tg_allocator *allocator);
} tg_codec;

TG_LOCAL const tg_codec *tg_gzip_codec(void);
TG_LOCAL const tg_codec *tg_zstd_codec(void);
TG_LOCAL const tg_codec *tg_xz_codec(void);
TG_LOCAL const tg_codec *tg_bzip2_codec(void);
TG_LOCAL const tg_codec *tg_lz4_codec(void);

/* For a library that counts in 32 bits. */
TG_INLINE uint32_t tg_span32(const char *at, const char *end) {
    return end - at > INT32_MAX ? INT32_MAX : (uint32_t)(end - at);
}

/* libzstd and liblz4 do not tell what a call had written when it failed. So no call gets input
 * beyond one block: what their last one asked for, less the next block's header. */
TG_INLINE size_t tg_input_of_block(const tg_flow *flow, size_t asked, size_t header) {
    size_t size = asked > header ? asked - header : 1, left = (size_t)(flow->in_end - flow->in);
    return size < left ? size : left;
}

#endif
