#include "scan_state.h"

#include "runtime/base/id_map.h"
#include "runtime/base/newline.h"

#include <tracegram/internal/lines.h>

#include <stdio.h>

struct tg_scratch_block {
    struct tg_scratch_block *older;
    size_t size;
    char bytes[];
};

#define TG_NO_OFFSET UINT64_MAX

enum { SMALLEST_SCRATCH_BLOCK = 32 << 10 };

void *tg_scratch_grow(tg_scan *scan, size_t size) {
    tg_scratch *scratch = &scan->scratch;
    size_t room = scratch->blocks ? scratch->blocks->size / 16 * 24 : SMALLEST_SCRATCH_BLOCK;
    if (room <= size) room = size + 8;
    struct tg_scratch_block *block =
        tg_resize(&scan->options->allocator, NULL, sizeof *block + room);
    if (!block) {
        scan->out_of_memory = true;
        return NULL;
    }
    *block = (struct tg_scratch_block){scratch->blocks, room};
    *scratch = (tg_scratch){block->bytes + size, block->bytes + room, block, scratch->total + room};
    return block->bytes;
}

static void release_blocks(tg_scan *self, struct tg_scratch_block *block) {
    while (block) {
        struct tg_scratch_block *older = block->older;
        tg_release(&self->options->allocator, block);
        block = older;
    }
}

/* The newest block is the largest, and stays. */
void tg_scratch_clear(tg_scan *self) {
    tg_context_keep_texts(self);
    struct tg_scratch_block *newest = self->scratch.blocks;
    if (!newest) return;
    release_blocks(self, newest->older);
    newest->older = NULL;
    self->scratch.top = newest->bytes;
}

size_t tg_scratch_used(const tg_scan *self) {
    size_t size = 0;
    for (const struct tg_scratch_block *block = self->scratch.blocks; block; block = block->older)
        size += block->size;
    return size - ((uintptr_t)self->scratch.end - (uintptr_t)self->scratch.top);
}

void *tg_list_grow(tg_scan *scan, const void *items, size_t count, size_t item_size) {
    void *larger = tg_scratch_take(scan, 2 * count * item_size);
    return larger ? memcpy(larger, items, count * item_size) : NULL;
}

void tg_forget_tries(tg_scan *scan) {
    if (scan->tries) {
        tg_id_map_clear(scan->tries);
    } else if ((scan->tries = tg_allocate(&scan->options->allocator, sizeof *scan->tries))) {
        tg_id_map_init(scan->tries, &scan->options->allocator);
    }
}

/* An entry has a bit for each of 64 choices in a row. */
bool tg_was_tried(tg_scan *scan, unsigned choice, const char *at) {
    uint64_t key = (uint64_t)(at - scan->origin) << 16 | choice / 64, bit = 1ULL << choice % 64;
    uint64_t *tried = scan->tries ? tg_id_map_put(scan->tries, key) : NULL;
    scan->out_of_memory |= !tried;
    if (!tried || *tried & bit) return true;
    *tried |= bit;
    return false;
}

void tg_scan_init(tg_scan *self, const tg_format *format, const tg_options *options) {
    *self = (tg_scan){.format = format, .options = options};
    self->faults.allocator = options->allocator;
}

void tg_scan_free(tg_scan *self) {
    release_blocks(self, self->scratch.blocks);
    self->scratch = (tg_scratch){0};
    tg_buffer_free(&self->faults);
    tg_context_free(self);
    if (self->tries) tg_id_map_free(self->tries);
    tg_release(&self->options->allocator, self->tries);
    self->tries = NULL;
    tg_release(&self->options->allocator, self->json.rows);
    self->json.rows = NULL;
}

void tg_scan_start(tg_scan *self, const char *text, size_t size, uint64_t offset, uint64_t line) {
    self->at = self->origin = text;
    self->end = text + size;
    self->origin_offset = offset;
    self->line = line;
    self->column = 1;
    self->miss.at = NULL;
    self->counts = (tg_counts){0};
    self->faults.size = 0;
    tg_scratch_clear(self);
    tg_context_prepare(self);
}

bool tg_scan_one(tg_scan *self, tg_buffer *padded, tg_string raw, tg_record *record) {
    tg_context_keep_texts(self);
    padded->size = 0;
    char *room = tg_buffer_reserve(padded, raw.size + 1 + 2 * (size_t)TG_PADDING);
    if (!room) {
        self->out_of_memory = true;
        return false;
    }
    char *text = (char *)memset(room, '\n', TG_PADDING) + TG_PADDING;
    if (raw.size) memcpy(text, raw.data, raw.size);
    memset(text + raw.size, '\n', TG_PADDING + 1);
    tg_scan_start(self, text, raw.size + tg_encoding_of(self->format)->has_lines, 0, 1);
    if (self->out_of_memory) return false;
    self->input_ends = true;
    self->context.comment_line = 0;
    self->context.place = (tg_place){.layout = TG_ALONE};
    self->context.zone = TG_IN_RECORDS;
    self->context.chunk_end = UINT64_MAX;
    self->news.count = 0;
    self->context.stuck = self->context.in_zeros = false;
    return self->format->engine->scan(self, record, 1) == 1 && self->at == self->end;
}

bool tg_count_diagnostic(tg_counts *counts, const tg_options *options, tg_severity severity) {
    if (severity == TG_NOTE) return options->on_diagnostic;
    uint64_t count = ++*(severity == TG_ERROR ? &counts->errors : &counts->warnings);
    return options->on_diagnostic &&
           (!options->max_diagnostics || count <= options->max_diagnostics);
}

/* Placing a fault walks its line, so of a million in one line only the first few get a message. */
static bool line_has_enough_faults(const tg_scan *self, const char *at) {
    enum { MOST_FAULTS_A_LINE = 8 };
    if (!tg_encoding_of(self->format)->has_lines ||
        self->faults.size < MOST_FAULTS_A_LINE * sizeof(tg_fault))
        return false;
    const tg_fault *earlier =
        (const tg_fault *)(void *)(self->faults.data + self->faults.size) - MOST_FAULTS_A_LINE;
    return at < earlier->source.data + earlier->source.size;
}

static tg_fault *add_fault(tg_scan *self, tg_severity severity, uint64_t offset) {
    tg_fault *fault = (tg_fault *)(void *)tg_buffer_reserve(&self->faults, sizeof *fault);
    self->out_of_memory |= !fault;
    if (!fault) return NULL;
    self->faults.size += sizeof *fault;
    *fault = (tg_fault){.severity = severity, .offset = offset};
    return fault;
}

tg_fault *tg_scan_fault(tg_scan *self, tg_severity severity, const char *at) {
    if (severity == TG_ERROR && self->counts.other_dialect_line) {
        self->counts.skipped_lines++;
        return NULL;
    }
    if (!tg_count_diagnostic(&self->counts, self->options, severity)) return NULL;
    if (severity == TG_WARNING && line_has_enough_faults(self, at)) return NULL;
    tg_fault *fault =
        add_fault(self, severity, self->origin_offset + (uint64_t)(at - self->origin));
    if (!fault || !tg_encoding_of(self->format)->has_lines) return fault;

    const char *start = at, *end = memchr(at, '\n', (size_t)(self->end - at));
    while (start > self->origin && start[-1] != '\n') start--;
    /* The scanner's loop keeps its line to itself, and stores it only with `at`. */
    fault->line = self->line +
                  (start > self->at ? tg_count_newlines(self->at, (size_t)(start - self->at)) : 0);
    fault->caret = (size_t)(at - start);
    fault->column = fault->caret + 1;
    fault->source = (tg_string){start, (size_t)(end - start) - (end > start && end[-1] == '\r')};
    if (tg_find_lone_cr(start, end)) snprintf(fault->hint, sizeof fault->hint, TG_LONE_CR_ADVICE);
    return fault;
}

static TG_PRINTF(2, 0) void say_values(tg_fault *self, const char *format, va_list values) {
    size_t size = strlen(self->message);
    vsnprintf(self->message + size, sizeof self->message - size, format, values);
}

void tg_fault_say(tg_fault *self, const char *format, ...) {
    va_list values;
    va_start(values, format);
    say_values(self, format, values);
    va_end(values);
}

void tg_scan_report(tg_scan *self, tg_severity severity, const char *at, const char *format, ...) {
    tg_fault *fault = tg_scan_fault(self, severity, at);
    if (!fault) return;
    va_list values;
    va_start(values, format);
    say_values(fault, format, values);
    va_end(values);
}

void tg_scan_report_line(tg_scan *self, uint64_t line, const char *format, ...) {
    if (!tg_count_diagnostic(&self->counts, self->options, TG_ERROR)) return;
    tg_fault *fault = add_fault(self, TG_ERROR, TG_NO_OFFSET);
    if (!fault) return;
    fault->line = line;
    va_list values;
    va_start(values, format);
    say_values(fault, format, values);
    va_end(values);
}

tg_diagnostic tg_fault_diagnostic(const tg_fault *self, const char *file) {
    return (tg_diagnostic){
        .severity = self->severity,
        .file = file,
        .line = self->line,
        .column = self->column,
        .has_offset = self->offset != TG_NO_OFFSET,
        .offset = self->offset != TG_NO_OFFSET ? self->offset : 0,
        .message = self->message,
        .hint = *self->hint ? self->hint : NULL,
        .source = self->source,
        .caret = self->caret,
    };
}
