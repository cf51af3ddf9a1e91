#include "codec.h"

#ifdef TG_WITH_ZSTD
#include <zstd.h>
#include <zstd_errors.h>

/* libzstd takes an allocator only in its unstable interface, so it uses its own. */
static void *zstd_open(const tg_allocator *allocator) {
    (void)allocator;
    return ZSTD_createDStream();
}

static tg_codec_result zstd_run(void *state, tg_flow *flow, const char **why_corrupt) {
    ZSTD_inBuffer in = {flow->in, (size_t)(flow->in_end - flow->in), 0};
    ZSTD_outBuffer out = {flow->out, (size_t)(flow->out_end - flow->out), 0};
    size_t result = ZSTD_decompressStream(state, &out, &in);
    flow->in += in.pos;
    flow->out += out.pos;
    if (!ZSTD_isError(result)) return result ? TG_CODEC_MORE : TG_CODEC_MEMBER_END;
    *why_corrupt = ZSTD_getErrorName(result);
    bool no_memory = ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation;
    return no_memory ? TG_CODEC_NO_MEMORY : TG_CODEC_CORRUPT;
}

static void zstd_close(void *state, const tg_allocator *allocator) {
    (void)allocator;
    ZSTD_freeDStream(state);
}

#else
#define zstd_open NULL
#define zstd_run NULL
#define zstd_close NULL
#endif

/* With a frame, or with one of the 16 kinds of skippable frame. */
static bool zstd_begins(uint32_t first) {
    return first == 0xfd2fb528 || first >> 4 == 0x184d2a5;
}

const tg_codec *tg_zstd_codec(void) {
    static const tg_codec codec = {"zstd", zstd_begins, false, zstd_open, zstd_run, zstd_close};
    return &codec;
}
