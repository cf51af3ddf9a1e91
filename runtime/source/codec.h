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
    TG_CODEC_NO_MEMORY
} tg_codec_result;

typedef struct tg_codec {
    const char *name;
    /* `first` is the first four bytes, the earliest lowest. */
    bool (*begins)(uint32_t first);
    bool may_be_padded; /* with zeros after its last member, as on a tape */
    /* NULL in a build without the library. `allocator` outlives the state. */
    void *(*open)(const tg_allocator *allocator);
    tg_codec_result (*run)(void *state, tg_flow *flow, const char **why_corrupt);
    void (*close)(void *state, const tg_allocator *allocator);
} tg_codec;

TG_LOCAL const tg_codec *tg_gzip_codec(void);
TG_LOCAL const tg_codec *tg_zstd_codec(void);

#endif
