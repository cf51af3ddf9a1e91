/* Builds a message of one segment, and packs it. */
#include "capnp_pack.h"

static size_t add_words(tg_buffer *out, size_t count) {
    size_t start = out->size / 8;
    char *room = tg_buffer_reserve(out, count * 8);
    if (room) {
        memset(room, 0, count * 8);
        out->size += count * 8;
    }
    return start;
}

void tg_capnp_set_bits(tg_buffer *out, size_t start, size_t offset, unsigned size, uint64_t value) {
    if (out->failed) return;
    char *at = out->data + (start + offset / 64) * 8;
    uint64_t word = tg_load64(at) | (value & UINT64_MAX >> (64 - size)) << offset % 64;
    memcpy(at, &word, 8);
}

size_t tg_capnp_add_struct(tg_buffer *out, size_t pointer, size_t data_size, size_t pointer_count) {
    if (!out->size) add_words(out, 1);
    size_t start = add_words(out, data_size + pointer_count);
    /* An empty struct points at its own pointer, so that it is not null. */
    uint32_t offset = data_size + pointer_count ? (uint32_t)(start - pointer - 1) : UINT32_MAX;
    tg_capnp_set_bits(out, pointer, 0, 64,
                      (uint32_t)(offset << 2) | data_size << 32 | pointer_count << 48);
    return start;
}

/* Any further items up to `count` are zero. */
static void add_items(tg_buffer *out, size_t pointer, tg_string given, size_t count, size_t size) {
    size_t start = add_words(out, (count * size + 7) / 8);
    if (!out->failed && given.size) memcpy(out->data + start * 8, given.data, given.size);
    uint64_t size_code = 2 + (uint64_t)__builtin_ctzll(size);
    tg_capnp_set_bits(out, pointer, 0, 64,
                      1 | (start - pointer - 1) << 2 | size_code << 32 | count << 35);
}

void tg_capnp_add_text(tg_buffer *out, size_t pointer, tg_string text) {
    add_items(out, pointer, text, text.size + 1, 1);
}

void tg_capnp_add_list(tg_buffer *out, size_t pointer, const void *items, size_t count,
                       size_t size) {
    add_items(out, pointer, (tg_string){items, count * size}, count, size);
}

static unsigned tag_of(const char *word) {
    unsigned tag = 0;
    for (unsigned i = 0; i < 8; i++) tag |= (unsigned)(word[i] != 0) << i;
    return tag;
}

/* A raw run pays while words have at most one zero byte. */
static bool continues_run(unsigned tag, const char *word) {
    return tag ? __builtin_popcount(tag_of(word)) >= 7 : !tg_load64(word);
}

static void pack_words(tg_buffer *out, const char *at, const char *end) {
    while (at < end) {
        unsigned tag = tag_of(at);
        char packed[10] = {(char)tag}, *next = packed + 1;
        for (const char *word_end = at + 8; at < word_end; at++) {
            if (*at) *next++ = *at;
        }
        size_t run = 0;
        if (tag == 0 || tag == 0xff) {
            while (run < 255 && at + run * 8 < end && continues_run(tag, at + run * 8)) run++;
            *next++ = (char)run;
        }
        tg_buffer_append(out, packed, (size_t)(next - packed));
        if (tag) tg_buffer_append(out, at, run * 8);
        at += run * 8;
    }
}

static void pack_segment(tg_buffer *out, const tg_buffer *segment) {
    if (!segment->size) return;
    uint64_t table = segment->size / 8 << 32;
    pack_words(out, (const char *)&table, (const char *)(&table + 1));
    pack_words(out, segment->data, segment->data + segment->size);
}

static bool seems_small_message(const char *at, const char *first) {
    (void)first;
    return at[0] == TG_SMALL_TABLE_TAG && at[1] && !(at[2] & TG_POINTER_OFFSET_TAGS);
}

const tg_encoding tg_capnp_encoding = {
    .largest_record = SIZE_MAX, .seems_to_begin = seems_small_message, .pack = pack_segment};
