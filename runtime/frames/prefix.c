#include "prefix.h"

#include "runtime/scan/scan_state.h"

enum {
    LONGEST_PREFIX = 128,
    /* A shorter one turns up at the end of any text. */
    SHORTEST_PREFIXED_RECORD = 8,
    CONVINCING_LINES = 3,
};

typedef struct line_trial {
    tg_scan scan;
    tg_buffer padded;
    tg_record *record;
} line_trial;

typedef enum line_result { LINE_IS_BAD, LINE_IS_FILLER, LINE_IS_RECORD } line_result;

static line_result try_line(line_trial *self, tg_string line, size_t cut) {
    self->record->raw.size = 0;
    tg_scan_one(&self->scan, &self->padded, (tg_string){line.data + cut, line.size - cut},
                self->record);
    if (self->scan.counts.errors) return LINE_IS_BAD;
    bool is_read =
        self->record->raw.size || self->scan.counts.warnings || self->scan.context.comment_line;
    return is_read ? LINE_IS_RECORD : LINE_IS_FILLER;
}

/* The best that the line gives without some of its first words. */
static line_result try_cuts(line_trial *self, tg_string line, size_t *cut) {
    size_t size = line.size - (line.data[line.size - 1] == '\r');
    bool may_be_prefix_alone = size <= LONGEST_PREFIX && tg_is_blank(line.data[size - 1]);
    line_result best = may_be_prefix_alone ? LINE_IS_FILLER : LINE_IS_BAD;
    for (*cut = 1; *cut <= LONGEST_PREFIX && *cut < size; ++*cut) {
        const char *at = line.data + *cut;
        if (tg_is_blank(*at) || (tg_is_word(at[-1]) && tg_is_word(*at))) continue;
        if (try_line(self, line, *cut) == LINE_IS_BAD) continue;
        if (self->record->raw.size >= SHORTEST_PREFIXED_RECORD) return LINE_IS_RECORD;
        best = LINE_IS_FILLER;
    }
    return best;
}

static void judge_line(tg_prefix_search *self, line_trial *trial, tg_string line) {
    self->lines++;
    line_result whole = try_line(trial, line, 0);
    if (whole == LINE_IS_FILLER) return;
    size_t cut = 0;
    line_result rest = whole == LINE_IS_BAD ? try_cuts(trial, line, &cut) : LINE_IS_BAD;
    if (whole == LINE_IS_RECORD || (rest == LINE_IS_BAD && ++self->other_lines > TG_STRAY_LINES))
        self->verdict = TG_PREFIX_ABSENT;
    if (rest != LINE_IS_RECORD) return;
    if (!self->prefixed_lines++) {
        self->first.line = self->lines;
        self->first.offset = self->searched;
        self->first.size = line.size;
        self->first.prefix_size = cut;
    }
    if (self->prefixed_lines == CONVINCING_LINES) self->verdict = TG_PREFIX_FOUND;
}

void tg_search_prefix(tg_prefix_search *self, tg_framer *framer, const tg_format *format,
                      tg_unknown unknown) {
    if (tg_encoding_of(format) != &tg_lines_encoding) self->verdict = TG_PREFIX_ABSENT;
    if (self->verdict) return;
    const tg_options options = {.unknown = unknown, .allocator = *framer->source.allocator};
    line_trial trial = {.padded.allocator = options.allocator,
                        .record = tg_allocate(&options.allocator, format->record_size)};
    tg_scan_init(&trial.scan, format, &options);
    tg_string text = tg_framer_pending(framer);
    bool is_all = framer->ended || text.size >= TG_MAX_SAMPLE;
    if (text.size > TG_MAX_SAMPLE) text.size = TG_MAX_SAMPLE;
    for (const char *end;
         trial.record && !self->verdict && !trial.scan.out_of_memory &&
         (end = memchr(text.data + self->searched, '\n', text.size - self->searched));) {
        const char *start = text.data + self->searched;
        judge_line(self, &trial, (tg_string){start, (size_t)(end - start)});
        self->searched = (size_t)(end + 1 - text.data);
    }
    if (!self->verdict && is_all)
        self->verdict =
            self->prefixed_lines > 1 + self->other_lines ? TG_PREFIX_FOUND : TG_PREFIX_ABSENT;
    if (!trial.record || trial.scan.out_of_memory) {
        tg_source_fail(&framer->source, TG_NO_MEMORY, "out of memory");
        self->verdict = TG_PREFIX_ABSENT;
    }
    tg_scan_free(&trial.scan);
    tg_buffer_free(&trial.padded);
    tg_release(&options.allocator, trial.record);
}

/* A pattern for the prefix, whatever its numbers. */
static void append_pattern(tg_buffer *out, tg_string prefix) {
    for (const char *at = prefix.data; at < prefix.data + prefix.size; at++) {
        if (tg_is_digit(*at)) {
            if (at == prefix.data || !tg_is_digit(at[-1])) tg_buffer_append_text(out, "[0-9]+");
        } else {
            tg_buffer_printf(out, "%s%c", strchr("\\/()|*+?.[", *at) ? "\\" : "", *at);
        }
    }
}

tg_diagnostic tg_explain_prefix(const tg_prefix_search *self, const tg_framer *framer,
                                const tg_format *format, tg_buffer *storage) {
    tg_string line = {tg_framer_pending(framer).data + self->first.offset, self->first.size};
    line.size -= line.data[line.size - 1] == '\r';
    size_t size = self->first.prefix_size;
    tg_buffer_printf(storage,
                     "the records have a prefix, here '%.*s'; lines with one are not read%c",
                     (int)size, line.data, '\0');
    size_t hint = storage->size;
    tg_buffer_printf(
        storage,
        "remove it, or declare it in a grammar of your own: format mine extends %s; prefix /",
        format->name);
    append_pattern(storage, (tg_string){line.data, size});
    tg_buffer_printf(storage, "/;");
    return (tg_diagnostic){.line = self->first.line,
                           .column = 1,
                           .has_offset = true,
                           .offset = self->first.offset,
                           .message = storage->failed ? "the records have a prefix" : storage->data,
                           .hint = storage->failed ? NULL : storage->data + hint,
                           .source = line};
}
