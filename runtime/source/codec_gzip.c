#include "codec.h"

#if defined(TG_WITH_ISAL)
#include <isa-l/igzip_lib.h>

/* isal_inflate() would read a header too, but forgets its flags if it comes in two pieces. */
typedef struct gzip_member {
    struct inflate_state stream;
    struct isal_gzip_header header;
    bool has_header, is_invalid;
} gzip_member;

static void gzip_begin_member(gzip_member *self) {
    isal_inflate_init(&self->stream);
    self->stream.crc_flag = ISAL_GZIP_NO_HDR_VER;
    isal_gzip_header_init(&self->header);
    self->has_header = false;
}

static void *gzip_open(const tg_allocator *allocator) {
    gzip_member *self = tg_allocate(allocator, sizeof *self);
    if (self) gzip_begin_member(self);
    return self;
}

/* ISA-L counts a match as output before it finds that its distance is bad, so the last bytes may
 * never have been written. */
static void withdraw_match(struct inflate_state *stream, tg_flow *flow, char *start) {
    enum { LONGEST_MATCH = 258 };
    stream->tmp_out_valid -= LONGEST_MATCH;
    int32_t given = stream->tmp_out_processed - stream->tmp_out_valid;
    if (given > 0) flow->out = flow->out - start > given ? flow->out - given : start;
}

/* What it had decoded before invalid data, but had no room for. */
static tg_codec_result give_held_bytes(struct inflate_state *stream, tg_flow *flow) {
    while (stream->tmp_out_processed < stream->tmp_out_valid) {
        if (flow->out == flow->out_end) return TG_CODEC_MORE;
        *flow->out++ = (char)stream->tmp_out_buffer[stream->tmp_out_processed++];
    }
    return TG_CODEC_CORRUPT;
}

static tg_codec_result gzip_run(void *state, tg_flow *flow, const char **why) {
    gzip_member *self = state;
    struct inflate_state *stream = &self->stream;
    char *start = flow->out;
    *why = "invalid data";
    if (self->is_invalid) return give_held_bytes(stream, flow);
    stream->next_in = (uint8_t *)flow->in;
    stream->avail_in = tg_span32(flow->in, flow->in_end);
    stream->next_out = (uint8_t *)flow->out;
    stream->avail_out = tg_span32(flow->out, flow->out_end);
    int result = self->has_header ? ISAL_DECOMP_OK : isal_read_gzip_header(stream, &self->header);
    self->has_header = result == ISAL_DECOMP_OK;
    if (self->has_header) result = isal_inflate(stream);
    flow->in = (const char *)stream->next_in;
    flow->out = (char *)stream->next_out;
    if (result == ISAL_INCORRECT_CHECKSUM) *why = "incorrect data check";
    if (result == ISAL_INVALID_SYMBOL || result == ISAL_INVALID_LOOKBACK)
        withdraw_match(stream, flow, start);
    self->is_invalid = result < 0;
    if (self->is_invalid) return give_held_bytes(stream, flow);
    if (stream->block_state != ISAL_BLOCK_FINISH) return TG_CODEC_MORE;
    gzip_begin_member(self);
    return TG_CODEC_MEMBER_END;
}

static void gzip_close(void *state, const tg_allocator *allocator) {
    tg_release(allocator, state);
}

#elif defined(TG_WITH_ZLIB)
#define ZLIB_CONST
#include <zlib.h>

static void *gzip_allocate(void *allocator, unsigned count, unsigned size) {
    return tg_resize(allocator, NULL, (size_t)count * size);
}

static void gzip_release(void *allocator, void *block) {
    tg_release(allocator, block);
}

static void *gzip_open(const tg_allocator *allocator) {
    z_stream *stream = tg_allocate(allocator, sizeof *stream);
    if (!stream) return NULL;
    *stream =
        (z_stream){.zalloc = gzip_allocate, .zfree = gzip_release, .opaque = (void *)allocator};
    if (inflateInit2(stream, 16 + MAX_WBITS) == Z_OK) return stream;
    tg_release(allocator, stream);
    return NULL;
}

static tg_codec_result gzip_run(void *state, tg_flow *flow, const char **why) {
    z_stream *stream = state;
    stream->next_in = (const Bytef *)flow->in;
    stream->avail_in = tg_span32(flow->in, flow->in_end);
    stream->next_out = (Bytef *)flow->out;
    stream->avail_out = tg_span32(flow->out, flow->out_end);
    int result = inflate(stream, Z_NO_FLUSH);
    flow->in = (const char *)stream->next_in;
    flow->out = (char *)stream->next_out;
    *why = stream->msg ? stream->msg : "invalid data";
    if (result == Z_OK || result == Z_BUF_ERROR) return TG_CODEC_MORE;
    if (result == Z_MEM_ERROR) return TG_CODEC_NO_MEMORY;
    if (result != Z_STREAM_END) return TG_CODEC_CORRUPT;
    inflateReset(stream);
    return TG_CODEC_MEMBER_END;
}

static void gzip_close(void *state, const tg_allocator *allocator) {
    inflateEnd(state);
    tg_release(allocator, state);
}

#else
#define gzip_open NULL
#define gzip_run NULL
#define gzip_close NULL
#endif

static bool gzip_begins(uint32_t first) {
    return (first & 0xffffff) == 0x088b1f;
}

const tg_codec *tg_gzip_codec(void) {
    static const tg_codec codec = {"gzip",    "zlib1g-dev", gzip_begins, TG_PADDED_AT_END,
                                   gzip_open, gzip_run,     gzip_close};
    return &codec;
}
