/* `--to folded`: each path with its self time, as flame graph tools read it. Against another run a
 * line has that run's time first, as their differential graphs want it. */
#include "profile.h"
#include "runtime/base/text.h"
#include "tools/lib/write/values.h"

#include <tracegram/internal/times.h>

enum { WORTH_WRITING = 64 << 10 };

typedef struct folded_line {
    const char *path;
    tg_wide self, other;
} folded_line;

/* The format has no escapes, so a name's `;` becomes `:`. */
static void append_frame(tg_buffer *path, tg_string name) {
    size_t start = path->size;
    tg_append_visible(path, name.data, name.size);
    for (size_t i = start; i < path->size; i++) {
        if (path->data[i] == ';') path->data[i] = ':';
    }
    if (!name.size) tg_buffer_append_text(path, "\"\"");
}

static int by_path(const void *a, const void *b) {
    return strcmp(((const folded_line *)a)->path, ((const folded_line *)b)->path);
}

static void append_count(const profile *self, tg_buffer *out, tg_wide count) {
    if (self->metric) count = (count + TG_NANOSECONDS / 2) / TG_NANOSECONDS;
    tg_buffer_append_text(out, " ");
    text_append_value(out, &basic_types[TYPE_I128], &count);
}

void write_folded(const profile *self, output *out) {
    ARRAY(folded_line) lines = {0};
    size_t *ends = allocate(self->nodes.count + 1, sizeof *ends); /* of the path, by its length */
    tg_buffer text = new_buffer();
    ARRAY_EACH(const profile_node, node, self->nodes) {
        text.size = ends[node->depth];
        if (node->depth) tg_buffer_append_text(&text, ";");
        append_frame(&text, node->name->text);
        ends[node->depth + 1] = text.size;
        if (node->sums.self || node->other.self)
            ARRAY_PUSH(lines, (folded_line){copy_text(text.data, text.size), node->sums.self,
                                            node->other.self});
    }
    ARRAY_SORT(lines, by_path);
    text.size = 0;
    ARRAY_EACH(folded_line, line, lines) {
        if (line + 1 < ARRAY_END(lines) && !by_path(line, line + 1)) {
            line[1].self += line->self;
            line[1].other += line->other;
            continue;
        }
        tg_buffer_append_text(&text, line->path);
        if (self->has_other) append_count(self, &text, line->other);
        append_count(self, &text, line->self);
        tg_buffer_append_text(&text, "\n");
        if (text.size >= WORTH_WRITING) output_drain(out, &text);
    }
    output_drain(out, &text);
}
