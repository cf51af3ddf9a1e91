#include "codec.h"

#ifdef TG_WITH_LZ4
#include <lz4frame.h>

typedef struct lz4_state {
    LZ4F_dctx *context;
    size_t asked;
} lz4_state;

/* liblz4 takes an allocator only in its unstable interface, so it uses its own. */
static void *lz4_open(const tg_allocator *allocator) {
    lz4_state *self = tg_allocate(allocator, sizeof *self);
    if (self && !LZ4F_isError(LZ4F_createDecompressionContext(&self->context, LZ4F_VERSION)))
        return self;
    tg_release(allocator, self);
    return NULL;
}

static tg_codec_result lz4_run(void *state, tg_flow *flow, const char **why) {
    enum { BLOCK_HEADER = 4 };
    lz4_state *self = state;
    size_t taken = tg_input_of_block(flow, self->asked, BLOCK_HEADER);
    size_t written = (size_t)(flow->out_end - flow->out);
    self->asked = LZ4F_decompress(self->context, flow->out, &written, flow->in, &taken, NULL);
    if (LZ4F_isError(self->asked)) {
        *why = LZ4F_getErrorName(self->asked); /* its codes are unstable too */
        return strstr(*why, "allocation") ? TG_CODEC_NO_MEMORY : TG_CODEC_CORRUPT;
    }
    flow->in += taken;
    flow->out += written;
    return self->asked ? TG_CODEC_MORE : TG_CODEC_MEMBER_END;
}

static void lz4_close(void *state, const tg_allocator *allocator) {
    LZ4F_freeDecompressionContext(((lz4_state *)state)->context);
    tg_release(allocator, state);
}

#else
#define lz4_open NULL
#define lz4_run NULL
#define lz4_close NULL
#endif

static bool lz4_begins(uint32_t first) {
    return first == 0x184d2204;
}

const tg_codec *tg_lz4_codec(void) {
    static const tg_codec codec = {"lz4",    "liblz4-dev", lz4_begins, TG_PADDED_AT_END,
                                   lz4_open, lz4_run,      lz4_close};
    return &codec;
}
