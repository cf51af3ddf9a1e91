#include "statements.h"

#include "tools/lib/job/tasks.h"

#include "runtime/base/numbers.h"

enum {
    STATEMENT_ROOM = 256,
    STATEMENTS_AT_ONCE = 256,
    WRITE_SIZE = 128 << 10,
    MOST_HELD = 4 << 20
};

#define PUT(at, literal) ((char *)memcpy(at, literal, sizeof(literal) - 1) + sizeof(literal) - 1)

/* A label is printed about three times, all close together. */
TG_INLINE char *put_label(const goal_printer *self, char *at, uint64_t label) {
    const label_text *recent = &self->recent[label % RECENT_LABELS];
    at = PUT(at, "l");
    if (TG_UNLIKELY(recent->label != label)) return tg_print_u64(at, label);
    memcpy(at, &recent->digits, 8);
    return at + recent->size;
}

TG_INLINE char *put_new_label(goal_printer *self, char *at, uint64_t label) {
    at = PUT(at, "l");
    if (TG_UNLIKELY(label >= 100000000)) return tg_print_u64(at, label);
    uint64_t digits = tg_spread_decimal((uint32_t)label);
    unsigned zeros = (unsigned)__builtin_ctzll(digits) / 8;
    digits = (digits | 0x3030303030303030) >> 8 * zeros;
    self->recent[label % RECENT_LABELS] = (label_text){label, digits, 8 - zeros};
    memcpy(at, &digits, 8);
    return at + 8 - zeros;
}

TG_INLINE char *put_message(char *at, const statement *each) {
    at = each->kind == GOAL_SEND ? PUT(tg_print_u64(PUT(at, ": send "), each->value), "b to ")
                                 : PUT(tg_print_u64(PUT(at, ": recv "), each->value), "b from ");
    return tg_print_u64(PUT(tg_print_i64(at, each->peer), " tag "), each->tag);
}

TG_INLINE char *put_operation(goal_printer *self, char *at, const statement *each, uint64_t label) {
    at = put_new_label(self, at, label);
    if (each->kind >= GOAL_SEND) return PUT(put_message(at, each), "\n");
    at = tg_print_u64(PUT(at, ": calc "), each->value);
    if (self->cpu && each->kind == GOAL_CALC) at = tg_print_u64(PUT(at, " cpu "), self->cpu);
    return PUT(at, "\n");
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
    for (; each < end; each++) {
        if (each->kind < GOAL_DEPENDENCY) {
            at = put_operation(self, at, each, ++label);
        } else if (each->kind > GOAL_DEPENDENCY) {
            at = put_other(self, at, each);
        }
        if (!each->after) continue;
        at = put_label(self, at, label);
        at = each->after_start ? PUT(at, " irequires ") : PUT(at, " requires ");
        at = PUT(put_label(self, at, each->after), "\n");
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
    for (size_t done = 0, count; self->out && done < self->count; done += count) {
        count = self->count - done < STATEMENTS_AT_ONCE ? self->count - done : STATEMENTS_AT_ONCE;
        char *at = must(tg_buffer_room(text, count * STATEMENT_ROOM));
        const statement *first = &self->statements[done];
        text->size = (size_t)(put_statements(self, at, first, first + count) - text->data);
        if (text->size >= MOST_HELD || (text->size >= WRITE_SIZE && task_is_oldest()))
            write_in_order(self);
    }
    self->count = 0;
}

void goal_printer_end_task(goal_printer *self) {
    goal_printer_flush(self);
    if (self->text.size) write_in_order(self);
}
