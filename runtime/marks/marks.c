/* Collects the marks of one reading, in the scan's scratch area. */
#include <tracegram/internal/marks.h>
#include <tracegram/internal/read_text.h>

/* A quoted cell or an escaped string is decoded from a copy. */
static bool is_in_input(const tg_scan *scan, const char *at) {
    return (uintptr_t)at - (uintptr_t)scan->origin <= (uintptr_t)(scan->end - scan->origin);
}

const char *tg_mark(tg_scan *scan, const char *field, const char *start, const char *end) {
    if (!is_in_input(scan, start) || !is_in_input(scan, end)) return end;
    tg_mark_stack **top = &scan->marker->top, *added;
    while (*top && (*top)->mark.start >= start && (*top)->mark.end <= end) *top = (*top)->below;
    /* Blanks at the end of a line are no part of a field. */
    const char *last = end;
    bool ends_line = !scan->format->binary && tg_ends_line(end);
    while (ends_line && last > start && (tg_is_blank(last[-1]) || last[-1] == '\r')) last--;
    if (!field || last <= start) return end;
    if (*top && (*top)->mark.end == start && !strcmp((*top)->mark.field, field)) {
        (*top)->mark.end = last;
    } else if ((added = tg_scratch_take(scan, sizeof *added))) {
        *added = (tg_mark_stack){*top, {field, start, last}};
        *top = added;
    }
    return end;
}

void tg_mark_members(tg_scan *scan, const char *field, const char *start) {
    for (tg_mark_stack *each = scan->marker->top; each && each->mark.start >= start;
         each = each->below) {
        char *name =
            tg_scratch_take(scan, (strlen(field) + 1 + strlen(each->mark.field)) / 8 * 8 + 8);
        if (!name) return;
        stpcpy(stpcpy(stpcpy(name, field), "."), each->mark.field);
        each->mark.field = name;
    }
}

void tg_unmark(tg_scan *scan, const char *at) {
    tg_marker *self = scan->marker;
    if (!is_in_input(scan, at)) return;
    if ((uintptr_t)scan->miss.at > (uintptr_t)self->farthest_miss) {
        self->farthest = self->top;
        self->farthest_miss = scan->miss.at;
    }
    while (self->top && self->top->mark.start >= at) self->top = self->top->below;
    if (self->top && self->top->mark.end > at) self->top->mark.end = at;
}
