#include "codec.h"

#ifdef TG_WITH_BZ2
#include <bzlib.h>

static void *bzip2_allocate(void *allocator, int count, int size) {
    return tg_resize(allocator, NULL, (size_t)count * (size_t)size);
}

static void bzip2_release(void *allocator, void *block) {
    tg_release(allocator, block);
}

static void *bzip2_open(const tg_allocator *allocator) {
    bz_stream *stream = tg_allocate(allocator, sizeof *stream);
    if (!stream) return NULL;
    *stream = (bz_stream){
        .bzalloc = bzip2_allocate, .bzfree = bzip2_release, .opaque = (void *)allocator};
    return stream;
}

/* libbz2 cannot be reset, so each member has a state of its own. */
static tg_codec_result bzip2_run(void *state, tg_flow *flow, const char **why) {
    bz_stream *stream = state;
    if (!stream->state && BZ2_bzDecompressInit(stream, 0, 0) != BZ_OK) return TG_CODEC_NO_MEMORY;
    stream->next_in = (char *)flow->in;
    stream->avail_in = tg_span32(flow->in, flow->in_end);
    stream->next_out = flow->out;
    stream->avail_out = tg_span32(flow->out, flow->out_end);
    int result = BZ2_bzDecompress(stream);
    flow->in = stream->next_in;
    flow->out = stream->next_out;
    *why = "invalid data";
    if (result == BZ_OK) return TG_CODEC_MORE;
    if (result == BZ_MEM_ERROR) return TG_CODEC_NO_MEMORY;
    if (result != BZ_STREAM_END) return TG_CODEC_CORRUPT;
    BZ2_bzDecompressEnd(stream);
    return TG_CODEC_MEMBER_END;
}

static void bzip2_close(void *state, const tg_allocator *allocator) {
    BZ2_bzDecompressEnd(state);
    tg_release(allocator, state);
}

#else
#define bzip2_open NULL
#define bzip2_run NULL
#define bzip2_close NULL
#endif

static bool bzip2_begins(uint32_t first) {
    return (first & 0xffffff) == 0x685a42 && first >> 24 >= '1' && first >> 24 <= '9';
}

const tg_codec *tg_bzip2_codec(void) {
    static const tg_codec codec = {"bzip2",    "libbz2-dev", bzip2_begins, TG_PADDED_AT_END,
                                   bzip2_open, bzip2_run,    bzip2_close};
    return &codec;
}
