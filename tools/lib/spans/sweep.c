#include "sweep.h"

/* What is due at a time. Of several at one time, these come in this order, and inner spans first.
 */
typedef struct due_step {
    int64_t time;
    enum { RESUME, END, WAIT } kind;
    uint64_t number;
    span *span;
    int64_t until; /* of a wait */
} due_step;

TG_INLINE bool is_due_before(const due_step *a, const due_step *b) {
    if (a->time != b->time) return a->time < b->time;
    return a->kind != b->kind ? a->kind < b->kind : a->number > b->number;
}

static void add_to_heap(sweep *self, due_step added) {
    size_t at = self->heap.count;
    ARRAY_PUSH(self->heap, added);
    due_step *heap = self->heap.items;
    for (; at && is_due_before(&added, &heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = added;
}

static due_step take_from_heap(sweep *self) {
    size_t at = 0, count = --self->heap.count;
    due_step *heap = self->heap.items, first = *heap;
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && is_due_before(&heap[child + 1], &heap[child]);
        if (!is_due_before(&heap[child], &heap[count])) break;
        heap[at] = heap[child];
    }
    heap[at] = heap[count];
    return first;
}

TG_INLINE void add_step(sweep *self, due_step added) {
    if (self->stack.count && !is_due_before(&added, ARRAY_END(self->stack) - 1)) {
        add_to_heap(self, added);
    } else {
        ARRAY_PUSH(self->stack, added);
    }
}

/* Returns false if none is due by then. */
TG_INLINE bool take_step(sweep *self, int64_t time, due_step *taken) {
    const due_step *top = self->stack.count ? ARRAY_END(self->stack) - 1 : NULL;
    if (self->heap.count && (!top || is_due_before(self->heap.items, top))) {
        if (self->heap.items->time > time) return false;
        *taken = take_from_heap(self);
        return true;
    }
    if (!top || top->time > time) return false;
    *taken = self->stack.items[--self->stack.count];
    return true;
}

TG_INLINE void advance(sweep *self, int64_t time) {
    for (due_step step; take_step(self, time, &step);) {
        if (step.kind == END) {
            span_end(self->maker, step.span, step.time);
        } else if (step.kind == RESUME) {
            span_resume(step.span);
        } else {
            span_wait(self->maker, step.span, step.time, step.until);
            add_step(self, (due_step){step.until, RESUME, step.number, .span = step.span});
        }
    }
}

void sweep_add(sweep *self, const span_head *head, tg_string carried, tg_string waits) {
    advance(self, head->start);
    span *opened = span_new(self->maker, self->track);
    opened->head = *head;
    if (carried.size) tg_buffer_append(&opened->carried, carried.data, carried.size);
    span_begin(self->maker, opened);
    add_step(self, (due_step){head->end, END, ++self->count, .span = opened});
    int64_t wait[2];
    for (size_t at = 0; at < waits.size; at += sizeof wait) {
        memcpy(wait, waits.data + at, sizeof wait);
        due_step step = {MAX(wait[0], head->start), WAIT, self->count, opened,
                         MIN(wait[1], head->end)};
        if (step.time < step.until) add_step(self, step);
    }
}

void sweep_end(sweep *self) {
    advance(self, INT64_MAX);
    release(self->stack.items);
    release(self->heap.items);
}
