#include "parts.h"

#include "runtime/base/tickets.h"

enum {
    MOST_PARTS = 16,
    USUAL_OUTPUT = 1 << 20, /* of a part, if its members are smaller */
    /* For the output of all parts. Two threads can hold two of pzstd's usual frames of 8 MiB. */
    BASIC_ROOM = 13 << 20,
    ROOM_PER_THREAD = 2 << 20,
    OUTPUT_STEP = 128 << 10,
};

typedef struct input_part {
    uint64_t begin, end, reached; /* in the compressed input */
    void *codec_state;
    tg_codec_result result;
    tg_buffer output;
} input_part;

struct tg_parts {
    size_t next, count;
    size_t least_size; /* of each, compressed */
    size_t room;       /* for the output of each. The source inflates what does not fit */
    atomic_size_t claimed;
    input_part items[MOST_PARTS];
};

static uint64_t stored_position(const tg_source *source, size_t index) {
    return source->stored_total - source->stored.size + index;
}

static const char *stored_at(const tg_source *source, uint64_t position) {
    return source->stored.data + (position - stored_position(source, 0));
}

static bool is_sound(tg_codec_result result) {
    return result == TG_CODEC_MORE || result == TG_CODEC_MEMBER_END;
}

/* It stops at anything between two members, such as padding. */
static tg_codec_result inflate_part(const tg_source *source, input_part *part) {
    const tg_codec *codec = source->codec;
    tg_flow flow = {stored_at(source, part->begin), stored_at(source, part->end), NULL, NULL};
    tg_codec_result result = TG_CODEC_MEMBER_END;
    part->reached = part->begin;
    if (!part->codec_state && !(part->codec_state = codec->open(source->allocator)))
        return TG_CODEC_NO_MEMORY;
    while (is_sound(result) && flow.in < flow.in_end && part->output.size < source->parts->room) {
        tg_string rest = {flow.in, (size_t)(flow.in_end - flow.in)};
        if (result == TG_CODEC_MEMBER_END && tg_codec_of(rest) != codec) break;
        if (!(flow.out = tg_buffer_reserve(&part->output, OUTPUT_STEP))) return TG_CODEC_NO_MEMORY;
        flow.out_end = flow.out + OUTPUT_STEP;
        const char *why;
        result = codec->run(part->codec_state, &flow, &why);
        part->output.size = (size_t)(flow.out - part->output.data);
    }
    part->reached = part->end - (uint64_t)(flow.in_end - flow.in);
    return result;
}

static void inflate_parts(void *context, unsigned worker) {
    (void)worker;
    const tg_source *source = context;
    struct tg_parts *parts = source->parts;
    for (size_t i; (i = parts->claimed++) < parts->count;)
        parts->items[i].result = inflate_part(source, &parts->items[i]);
}

/* Moves `*at` from a part's start to the next place with the same first bytes, and reads ahead for
 * that. Returns false if it had to end elsewhere. */
static bool find_next_start(tg_source *source, size_t *at) {
    const tg_buffer *stored = &source->stored;
    size_t from = *at + source->parts->least_size;
    do {
        if (stored->size < from + TG_LONGEST_MAGIC) continue;
        const char *found =
            memmem(stored->data + from, stored->size - from, stored->data, TG_LONGEST_MAGIC);
        if (found) {
            *at = (size_t)(found - stored->data);
            return true;
        }
        from = stored->size - TG_LONGEST_MAGIC + 1;
    } while (stored->size - *at < source->parts->room && tg_source_store_more(source, OUTPUT_STEP));
    /* The source meets it again, after the bytes before it. */
    if (source->status == TG_IO_ERROR) source->status = TG_OK;
    *at = stored->size;
    return false;
}

static void free_part(const tg_source *source, input_part *part) {
    if (part->codec_state) source->codec->close(part->codec_state, source->allocator);
    tg_buffer_free(&part->output);
    *part = (input_part){.output.allocator = *source->allocator};
}

/* Expects members like the last ones. Returns how many parts there is room for. */
static size_t plan_parts(const tg_source *source) {
    struct tg_parts *parts = source->parts;
    size_t threads = source->threads < MOST_PARTS ? source->threads : MOST_PARTS;
    size_t total = BASIC_ROOM + threads * ROOM_PER_THREAD, largest = parts->count ? 0 : total;
    size_t read = 0, inflated = 0;
    for (const input_part *part = parts->items; part < parts->items + parts->count; part++) {
        if (part->output.size > largest) largest = part->output.size;
        read += part->reached - part->begin;
        inflated += part->output.size;
    }
    parts->least_size = 1 + USUAL_OUTPUT * read / (read + inflated + 1);
    size_t count = total / (largest + OUTPUT_STEP);
    count = count < 2 ? 2 : count < threads ? count : threads;
    parts->room = total / count;
    for (size_t i = 0; i < MOST_PARTS; i++) {
        input_part *part = &parts->items[i];
        bool suits = i < count && part->result == TG_CODEC_MEMBER_END &&
                     part->output.capacity <= 2 * parts->room;
        if (!suits) free_part(source, part);
        part->output.size = 0;
    }
    return count;
}

static void inflate_ahead(tg_source *source) {
    struct tg_parts *parts = source->parts;
    tg_buffer *stored = &source->stored;
    const size_t wanted = plan_parts(source);
    stored->size -= source->stored_used;
    memmove(stored->data, stored->data + source->stored_used, stored->size);
    source->stored_used = parts->next = parts->count = 0;
    parts->claimed = 0;
    bool has_more = true;
    for (size_t at = 0; has_more && parts->count < wanted;) {
        input_part *part = &parts->items[parts->count++];
        part->begin = stored_position(source, at);
        has_more = find_next_start(source, &at);
        part->end = stored_position(source, at);
    }
    tg_threads helpers;
    tg_threads_start(&helpers, parts->count, inflate_parts, source);
    inflate_parts(source, 0);
    tg_threads_join(&helpers);
    for (size_t i = 0; i < parts->count; i++) {
        if (parts->items[i].result == TG_CODEC_NO_MEMORY)
            tg_source_fail(source, TG_NO_MEMORY, "out of memory");
    }
}

bool tg_take_part(tg_source *source) {
    if (source->stored_used == source->stored.size) return false;
    if (!source->parts && !(source->parts = tg_allocate(source->allocator, sizeof *source->parts)))
        return tg_source_fail(source, TG_NO_MEMORY, "out of memory");
    struct tg_parts *parts = source->parts;
    uint64_t position = stored_position(source, source->stored_used);
    while (parts->next < parts->count && parts->items[parts->next].end <= position) parts->next++;
    if (parts->next == parts->count) inflate_ahead(source);

    input_part *part = &parts->items[parts->next];
    if (part->begin != position || part->reached == position || !is_sound(part->result))
        return false;
    void *idle_state = source->codec_state;
    source->codec_state = part->codec_state;
    part->codec_state = idle_state;
    source->within_member = part->result == TG_CODEC_MORE;
    part->result = TG_CODEC_MEMBER_END;
    source->stored_used += part->reached - position;
    source->inflated = (tg_string){part->output.data, part->output.size};
    return true;
}

void tg_free_parts(tg_source *source) {
    if (!source->parts) return;
    for (size_t i = 0; i < MOST_PARTS; i++) free_part(source, &source->parts->items[i]);
    tg_release(source->allocator, source->parts);
}
