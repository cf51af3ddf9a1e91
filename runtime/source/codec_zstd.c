#include "codec.h"

#ifdef TG_WITH_ZSTD
#include <zstd.h>
#include <zstd_errors.h>

typedef struct zstd_state {
    ZSTD_DStream *stream;
    size_t asked;
} zstd_state;

/* libzstd takes an allocator only in its unstable interface, so it uses its own. */
static void *zstd_open(const tg_allocator *allocator) {
    zstd_state *self = tg_allocate(allocator, sizeof *self);
    if (self && (self->stream = ZSTD_createDStream())) return self;
    tg_release(allocator, self);
    return NULL;
}

static tg_codec_result zstd_run(void *state, tg_flow *flow, const char **why) {
    enum { BLOCK_HEADER = 3 };
    zstd_state *self = state;
    ZSTD_inBuffer in = {flow->in, tg_input_of_block(flow, self->asked, BLOCK_HEADER), 0};
    ZSTD_outBuffer out = {flow->out, (size_t)(flow->out_end - flow->out), 0};
    size_t result = self->asked = ZSTD_decompressStream(self->stream, &out, &in);
    flow->in += in.pos;
    flow->out += out.pos;
    switch (ZSTD_getErrorCode(result)) {
    case ZSTD_error_no_error: return result ? TG_CODEC_MORE : TG_CODEC_MEMBER_END;
    case ZSTD_error_memory_allocation: return TG_CODEC_NO_MEMORY;
    case ZSTD_error_frameParameter_windowTooLarge:
        *why = "its window is larger than 128 MiB; pipe it through 'zstd -dc --long=31'";
        return TG_CODEC_PAST_LIMIT;
    default: *why = ZSTD_getErrorName(result); return TG_CODEC_CORRUPT;
    }
}

static void zstd_close(void *state, const tg_allocator *allocator) {
    ZSTD_freeDStream(((zstd_state *)state)->stream);
    tg_release(allocator, state);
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
    static const tg_codec codec = {"zstd",    "libzstd-dev", zstd_begins, TG_NOT_PADDED,
                                   zstd_open, zstd_run,      zstd_close};
    return &codec;
}
