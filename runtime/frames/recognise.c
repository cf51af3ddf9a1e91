#include "recognise.h"

#include "chunk.h"
#include "prefix.h"

enum {
    FIRST_SAMPLE = 4 << 10,
    /* A record as short as "}" turns up in any text, however far it is indented. */
    SHORTEST_TELLING_RECORD = 4,
    CONVINCING_SCORE = 32,
    SIGNATURE_SCORE = 256,
};

typedef struct evidence {
    uint64_t score; /* twice the bytes of good records, and once those that bad lines matched */
    uint64_t records, errors;
    bool signed_by_writer;
} evidence;

static size_t size_without_outer_blanks(tg_string text) {
    const char *start = text.data, *end = start + text.size;
    while (start < end && tg_is_blank(*start)) start++;
    while (start < end && tg_is_blank(end[-1])) end--;
    return (size_t)(end - start);
}

static void weigh_records(void *context, unsigned worker, const tg_record *records, size_t count,
                          tg_buffer *out) {
    tg_chunk *chunk = context;
    (void)worker;
    (void)out;
    for (size_t i = 0; i < count; i++) {
        tg_string text = tg_record_at(chunk->scan.format, records, i)->raw;
        size_t size = chunk->scan.format->binary ? text.size : size_without_outer_blanks(text);
        if (size >= SHORTEST_TELLING_RECORD) chunk->scan.understood += 2 * size;
    }
}

static bool has_signature(const char *signature, tg_string sample) {
    const char *end = sample.data + sample.size;
    for (const char *at = sample.data; signature && at < end; at++) {
        at = memmem(at, (size_t)(end - at), signature, strlen(signature));
        if (!at) break;
        if (at[-1] == '\n' || at[-1] == '\r') return true;
    }
    return false;
}

static evidence weigh(const tg_format *format, tg_framer *framer, tg_string sample, bool whole) {
    bool is_signed = has_signature(format->engine->signature, sample);
    bool has_lines = tg_encoding_of(format)->has_lines;
    if (has_lines && whole) {
        sample.size++; /* the padding ends the last line */
    } else if (has_lines) {
        const char *newline = memrchr(sample.data, '\n', sample.size);
        sample.size = newline ? (size_t)(newline + 1 - sample.data) : 0;
    }
    const tg_options options = {.allocator = *framer->source.allocator};
    tg_chunk chunk;
    tg_chunk_init(&chunk, format, &options);
    tg_scan_start(&chunk.scan, sample.data, sample.size, 0, 1);
    /* JSON that is left open shows the records within it only once no more can come. */
    chunk.scan.input_ends = format->engine->syntax.json && (whole || sample.size >= TG_MAX_LINE);
    tg_chunk_scan(&chunk, &(tg_mapper){.map = weigh_records, .context = &chunk}, 0, true);
    if (chunk.scan.out_of_memory) tg_source_fail(&framer->source, TG_NO_MEMORY, "out of memory");
    evidence found = {chunk.scan.understood, chunk.scan.counts.records, chunk.scan.counts.errors,
                      is_signed};
    if (found.signed_by_writer) found.score += SIGNATURE_SCORE;
    tg_chunk_free(&chunk);
    return found;
}

static bool convinces(evidence found, bool last_chance) {
    if (last_chance) return found.score >= CONVINCING_SCORE / 2 || (found.records && !found.errors);
    return found.signed_by_writer ||
           (found.score >= CONVINCING_SCORE && found.errors <= found.records);
}

static const tg_format *with_prefix(const tg_recogniser *self, tg_framer *framer) {
    for (size_t i = 0; i < self->count; i++) {
        tg_prefix_search search = {0};
        tg_search_prefix(&search, framer, self->formats[i], TG_UNKNOWN_ERROR);
        if (search.verdict == TG_PREFIX_FOUND) return self->formats[i];
    }
    return NULL;
}

/* An input that comes slowly need not fill a sample, if its latest lines fit one format alone. */
static const tg_format *glance(tg_recogniser *self, tg_framer *framer) {
    tg_string text = tg_framer_pending(framer);
    size_t before = self->glanced;
    self->glanced = text.size;
    if (text.size == before || tg_source_is_at_hand(&framer->source)) return NULL;
    if (text.size > FIRST_SAMPLE) {
        const char *end = text.data + text.size;
        if (!memchr(text.data + before, '\n', text.size - before)) return NULL;
        const char *newline = memrchr(text.data, '\n', text.size - FIRST_SAMPLE);
        if (newline) text = (tg_string){newline + 1, (size_t)(end - newline - 1)};
    }
    const tg_format *only = NULL;
    for (size_t i = 0; i < self->count; i++) {
        evidence found = weigh(self->formats[i], framer, text, false);
        found.errors -= found.errors < TG_STRAY_LINES ? found.errors : TG_STRAY_LINES;
        if (!found.records || found.errors || !convinces(found, false)) continue;
        if (only) return NULL;
        only = self->formats[i];
    }
    return only || before > FIRST_SAMPLE ? only : with_prefix(self, framer);
}

/* JSON may begin with a member that is as large as a record can be, and that shows nothing. */
static bool wants_larger_sample(const tg_format *format, evidence found, size_t size) {
    return format->engine->syntax.json && !found.errors && size <= TG_MAX_LINE / 4;
}

/* Samples have fixed sizes, so the answer does not depend on the sizes of reads. */
const tg_format *tg_recognise(tg_recogniser *self, tg_framer *framer) {
    for (bool goes_on = true; goes_on;) {
        size_t size = self->tried ? 4 * self->tried : FIRST_SAMPLE;
        while (tg_framer_pending(framer).size <= size) {
            const tg_format *early = glance(self, framer);
            if (early) return early;
            if (!tg_framer_read(framer)) break;
        }
        tg_string sample = tg_framer_pending(framer);
        bool whole = sample.size <= size;
        if (!sample.size || (whole && !framer->ended)) return NULL;
        if (!whole) sample.size = size;
        bool last_chance = whole || size >= TG_MAX_SAMPLE;
        goes_on = !last_chance;
        self->tried = size;

        const tg_format *best = NULL;
        evidence most = {0};
        for (size_t i = 0; i < self->count; i++) {
            if (size > TG_MAX_SAMPLE && !self->formats[i]->engine->syntax.json) continue;
            evidence found = weigh(self->formats[i], framer, sample, whole);
            goes_on |= !whole && wants_larger_sample(self->formats[i], found, size);
            if (!convinces(found, last_chance) || (best && found.score <= most.score)) continue;
            best = self->formats[i];
            most = found;
        }
        if (!best && last_chance) best = with_prefix(self, framer);
        if (framer->source.status == TG_NO_MEMORY) return NULL;
        if (best) return best;
    }
    return NULL;
}
