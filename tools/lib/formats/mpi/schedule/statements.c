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

/* "000" to "999", and room for a load of the last digit. */
#define ONES(x) x "0" x "1" x "2" x "3" x "4" x "5" x "6" x "7" x "8" x "9"
#define TEN(F, x)                                                                                  \
    F(x "0") F(x "1") F(x "2") F(x "3") F(x "4") F(x "5") F(x "6") F(x "7") F(x "8") F(x "9")
#define ROW(x) TEN(ONES, x)
static const char triples[3003] =
    ROW("0") ROW("1") ROW("2") ROW("3") ROW("4") ROW("5") ROW("6") ROW("7") ROW("8") ROW("9");

TG_INLINE char *put_last_digits(char *at, uint64_t below_1000, size_t count) {
    memcpy(at, &triples[3 * below_1000 + 3 - count], 4);
    return at + count;
}

TG_INLINE char *put_small(char *at, uint64_t value) {
    return put_last_digits(at, value, value < 10 ? 1 : value < 100 ? 2 : 3);
}

TG_INLINE char *put_number(char *at, uint64_t value) {
    if (value < 1000) return put_small(at, value);
    if (value >= 1000000) return tg_print_u64(at, value);
    return put_last_digits(put_small(at, (uint32_t)value / 1000), (uint32_t)value % 1000, 3);
}

/* Labels that are printed close together mostly differ only in their last three digits. */
typedef struct label_stem {
    uint64_t first; /* of the thousand labels that begin with `text` */
    uint64_t text;
    size_t size;
} label_stem;

/* The first thousand labels have no stem, and nor have those with one too long for a word. */
TG_INLINE label_stem stem_of(uint64_t label) {
    uint64_t thousands = MIN(MAX(label / 1000, 1), 9999999);
    char text[TG_NUMBER_ROOM] = "l";
    size_t size = (size_t)(put_number(text + 1, thousands) - text);
    return (label_stem){thousands * 1000, tg_load64(text), size};
}

TG_INLINE char *put_label(char *at, uint64_t label, label_stem stem) {
    if (TG_UNLIKELY(label - stem.first >= 1000)) return put_number(PUT(at, "l"), label);
    memcpy(at, &stem.text, 8);
    return put_last_digits(at + stem.size, label - stem.first, 3);
}

TG_INLINE char *put_operation(char *at, const statement *each, uint32_t cpu) {
    if (each->kind < GOAL_SEND) {
        at = put_number(PUT(at, ": calc "), each->value);
        return TG_UNLIKELY(cpu) && each->kind == GOAL_CALC ? put_number(PUT(at, " cpu "), cpu) : at;
    }
    at = each->kind == GOAL_SEND ? PUT(put_number(PUT(at, ": send "), each->value), "b to ")
                                 : PUT(put_number(PUT(at, ": recv "), each->value), "b from ");
    at = each->peer < 0 ? PUT(at, "-1") : put_number(at, (uint32_t)each->peer);
    return put_number(PUT(at, " tag "), each->tag);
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
        if (each->kind < GOAL_DEPENDENCY) {
            if (TG_UNLIKELY(++label == stem.first + 1000)) stem = stem_of(label);
            at = PUT(put_operation(put_label(at, label, stem), each, cpu), "\n");
        } else if (TG_UNLIKELY(each->kind > GOAL_DEPENDENCY)) {
            at = put_other(self, at, each);
        }
        if (!each->after) continue;
        at = put_label(at, label, stem);
        at = each->after_start ? PUT(at, " irequires ") : PUT(at, " requires ");
        at = PUT(put_label(at, each->after, stem), "\n");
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
