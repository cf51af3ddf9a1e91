#include "statements.h"

#include "tools/lib/job/arrays.h"
#include "tools/lib/job/tasks.h"

#include "runtime/base/numbers.h"

enum {
    STATEMENT_ROOM = 256,
    STATEMENTS_AT_ONCE = 256,
    WRITE_SIZE = 128 << 10,
    MOST_HELD = 4 << 20
};

/* In one store. */
#define PUT(at, text)                                                                              \
    ((char *)memcpy(at, (char[16]){text}, STORE_SIZE(sizeof(text) - 1)) + sizeof(text) - 1)
#define STORE_SIZE(size) ((size) == 1 ? 1 : (size) <= 8 ? 8 : 16)

/* Labels that are printed close together mostly differ only in their last four digits. */
enum { LABELS_PER_STEM = 10000 };

typedef struct label_stem {
    uint64_t first; /* of the labels that begin with it */
    uint64_t text;  /* of that label */
    size_t size;
} label_stem;

/* The first labels have no stem, and nor have those that are too long for a word. */
TG_INLINE label_stem stem_of(uint64_t label) {
    uint64_t first = MIN(MAX(label / LABELS_PER_STEM, 1), 9999) * LABELS_PER_STEM;
    char text[TG_NUMBER_ROOM];
    size_t size = (size_t)(tg_print_u64(text, first) - text);
    return (label_stem){first, tg_load64(text), size};
}

TG_INLINE char *put_label(char *at, uint64_t label, label_stem stem) {
    if (TG_UNLIKELY(label - stem.first >= LABELS_PER_STEM)) return tg_print_u64(at, label);
    uint64_t text = stem.text | (uint64_t)tg_four_digits[label - stem.first] << 8 * (stem.size - 4);
    memcpy(at, &text, 8);
    return at + stem.size;
}

TG_INLINE char *put_operation(char *at, const statement *each, uint32_t cpu) {
    if (each->kind < GOAL_SEND) {
        at = tg_print_u64(PUT(at, ": calc "), each->value);
        return TG_UNLIKELY(cpu) && each->kind == GOAL_CALC ? tg_print_u64(PUT(at, " cpu "), cpu)
                                                           : at;
    }
    at = each->kind == GOAL_SEND ? PUT(tg_print_u64(PUT(at, ": send "), each->value), "b to ")
                                 : PUT(tg_print_u64(PUT(at, ": recv "), each->value), "b from ");
    return tg_print_u64(PUT(tg_print_i64(at, each->peer), " tag "), each->tag);
}

static char *put_other(const goal_printer *self, char *at, const statement *each) {
    if (each->kind == GOAL_END) return PUT(at, "}\n");
    if (each->kind == GOAL_RANK) return PUT(tg_print_u64(PUT(at, "\nrank "), each->value), " {\n");
    const char *name = self->call_names[each->tag];
    at = mempcpy(PUT(at, "// "), name, strnlen(name, STATEMENT_ROOM / 2));
    return PUT(tg_print_u64(PUT(at, ", line "), each->value), "\n");
}

static char *put_statements(goal_printer *self, char *at, const statement *each,
                            const statement *end) {
    uint64_t label = self->label;
    uint32_t cpu = self->cpu;
    label_stem stem = stem_of(label);
    for (; each < end; each++) {
        if (TG_LIKELY(each->kind < GOAL_DEPENDENCY)) {
            if (TG_UNLIKELY(++label == stem.first + LABELS_PER_STEM)) stem = stem_of(label);
            at = PUT(put_operation(put_label(PUT(at, "l"), label, stem), each, cpu), "\n");
        } else if (TG_UNLIKELY(each->kind > GOAL_DEPENDENCY)) {
            at = put_other(self, at, each);
        }
        uint64_t after = each->after;
        if (!after) continue;
        at = put_label(PUT(at, "l"), label, stem);
        at = each->after_start ? PUT(at, " irequires l") : PUT(at, " requires l");
        at = PUT(put_label(at, after, stem), "\n");
    }
    self->label = label;
    return at;
}

static void write_in_order(goal_printer *self) {
    task_await_earlier();
    output_drain(self->out, &self->text);
}

void goal_printer_flush(goal_printer *self) {
    tg_buffer *text = &self->text;
    if (!self->out && !self->measured) self->count = 0;
    for (size_t done = 0, count; done < self->count; done += count) {
        count = MIN(self->count - done, STATEMENTS_AT_ONCE);
        char *at = must(tg_buffer_room(text, count * STATEMENT_ROOM));
        const statement *first = &self->statements[done];
        size_t size = (size_t)(put_statements(self, at, first, first + count) - at);
        if (self->measured)
            *self->measured += size;
        else
            text->size += size;
        if (text->size >= MOST_HELD || (text->size >= WRITE_SIZE && task_is_oldest()))
            write_in_order(self);
    }
    self->count = 0;
}

void goal_printer_end_task(goal_printer *self) {
    goal_printer_flush(self);
    if (self->text.size) write_in_order(self);
}
