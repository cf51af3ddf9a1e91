#include "codec.h"

#ifdef TG_WITH_LZMA
#include <lzma.h>

typedef struct xz_state {
    lzma_stream stream;
    lzma_allocator allocator;
    bool within_member;
} xz_state;

static void *xz_allocate(void *allocator, size_t count, size_t size) {
    return tg_resize(allocator, NULL, count * size);
}

static void xz_release(void *allocator, void *block) {
    tg_release(allocator, block);
}

static void *xz_open(const tg_allocator *allocator) {
    xz_state *self = tg_allocate(allocator, sizeof *self);
    if (!self) return NULL;
    self->allocator = (lzma_allocator){xz_allocate, xz_release, (void *)allocator};
    self->stream.allocator = &self->allocator;
    return self;
}

static tg_codec_result xz_run(void *state, tg_flow *flow, const char **why) {
    xz_state *self = state;
    lzma_stream *stream = &self->stream;
    if (!self->within_member && lzma_stream_decoder(stream, UINT64_MAX, 0) != LZMA_OK)
        return TG_CODEC_NO_MEMORY;
    stream->next_in = (const uint8_t *)flow->in;
    stream->avail_in = (size_t)(flow->in_end - flow->in);
    stream->next_out = (uint8_t *)flow->out;
    stream->avail_out = (size_t)(flow->out_end - flow->out);
    lzma_ret result = lzma_code(stream, LZMA_RUN);
    flow->in = (const char *)stream->next_in;
    flow->out = (char *)stream->next_out;
    self->within_member = result != LZMA_STREAM_END;
    *why = result == LZMA_OPTIONS_ERROR ? "a filter that liblzma does not know" : "invalid data";
    if (result == LZMA_OK || result == LZMA_BUF_ERROR) return TG_CODEC_MORE;
    if (result == LZMA_MEM_ERROR) return TG_CODEC_NO_MEMORY;
    return result == LZMA_STREAM_END ? TG_CODEC_MEMBER_END : TG_CODEC_CORRUPT;
}

static void xz_close(void *state, const tg_allocator *allocator) {
    lzma_end(&((xz_state *)state)->stream);
    tg_release(allocator, state);
}

#else
#define xz_open NULL
#define xz_run NULL
#define xz_close NULL
#endif

static bool xz_begins(uint32_t first) {
    return first == 0x587a37fd;
}

const tg_codec *tg_xz_codec(void) {
    static const tg_codec codec = {"xz",    "liblzma-dev", xz_begins, TG_PADDED_BETWEEN,
                                   xz_open, xz_run,        xz_close};
    return &codec;
}
