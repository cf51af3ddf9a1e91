/* The one printer of diagnostics, for traces, grammars and queries alike. */
#include "runtime/base/text.h"

#include <inttypes.h>

/* Of a long line, this many bytes are shown on each side of the caret. */
enum { EXCERPT_REACH = 100 };

static void paint(tg_buffer *out, bool colour, const char *code) {
    if (colour) tg_buffer_printf(out, "\033[%sm", code);
}

static void append_visible_text(tg_buffer *out, const char *text) {
    tg_append_visible(out, text, strlen(text));
}

static void print_headline(const tg_diagnostic *self, bool colour, tg_buffer *out) {
    static const char *const names[] = {"error", "warning", "note"};
    static const char *const colours[] = {"1;31", "1;35", "1;36"};
    paint(out, colour, "1");
    if (self->file) {
        append_visible_text(out, self->file);
        if (self->line) tg_buffer_printf(out, ":%" PRIu64, self->line);
        if (self->line && self->column) tg_buffer_printf(out, ":%" PRIu64, self->column);
        if (!self->line && self->has_offset) tg_buffer_printf(out, ": byte %" PRIu64, self->offset);
        tg_buffer_append_text(out, ": ");
    }
    paint(out, colour, colours[self->severity]);
    tg_buffer_printf(out, "%s: ", names[self->severity]);
    paint(out, colour, "0");
    append_visible_text(out, self->message);
    if (self->rule) tg_buffer_printf(out, " [%s]", self->rule);
    tg_buffer_append_text(out, "\n");
}

/* A tab shows as one blank, so that the caret lines up. */
static size_t print_source(tg_buffer *out, const char *at, const char *end) {
    size_t width = 0;
    for (const char *tab; (tab = memchr(at, '\t', (size_t)(end - at))); at = tab + 1) {
        width += tg_append_visible(out, at, (size_t)(tab - at)) + 1;
        tg_buffer_append_text(out, " ");
    }
    return width + tg_append_visible(out, at, (size_t)(end - at));
}

static void print_excerpt(const tg_diagnostic *self, bool colour, tg_buffer *out) {
    const char *first = self->source.data, *end = first + self->source.size;
    const char *caret = self->caret < self->source.size ? first + self->caret : end;
    const char *from = caret - first > EXCERPT_REACH ? caret - EXCERPT_REACH : first;
    const char *to = end - caret > EXCERPT_REACH ? caret + EXCERPT_REACH : end;

    size_t start = out->size;
    tg_buffer_printf(out, "%5.0" PRIu64, self->line);
    int gutter = (int)(out->size - start);
    tg_buffer_append_text(out, from > first ? " | ..." : " | ");
    size_t indent = (from > first ? 3 : 0) + print_source(out, from, caret);
    print_source(out, caret, to);
    tg_buffer_printf(out, "%s\n%*s | %*s", to < end ? "..." : "", gutter, "", (int)indent, "");
    paint(out, colour, "1;32");
    tg_buffer_append_text(out, "^");
    paint(out, colour, "0");
    tg_buffer_append_text(out, "\n");
}

void tg_diagnostic_print(const tg_diagnostic *self, bool colour, tg_buffer *out) {
    for (; self; self = self->note) {
        print_headline(self, colour, out);
        if (self->source.size) print_excerpt(self, colour, out);
        if (self->hint) {
            tg_buffer_append_text(out, "      = hint: ");
            append_visible_text(out, self->hint);
            tg_buffer_append_text(out, "\n");
        }
    }
}
