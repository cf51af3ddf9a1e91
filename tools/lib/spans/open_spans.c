#include "open_spans.h"

open_spans open_spans_new(uint64_t seed) {
    return (open_spans){allocate(1, sizeof(span *)), .seed = seed};
}

/* Each chain splits into two, which keep their order. */
void open_spans_grow(open_spans *self) {
    span **old = self->buckets;
    size_t size = self->mask + 1;
    self->mask += size;
    self->buckets = allocate(2 * size, sizeof(span *));
    for (size_t i = 0; i < size; i++) {
        span **ends[] = {&self->buckets[i], &self->buckets[i + size]};
        for (span *each = old[i]; each; each = each->next) {
            span ***end = &ends[open_spans_bucket(self, each->key) != &self->buckets[i]];
            **end = each;
            *end = &each->next;
        }
        *ends[0] = *ends[1] = NULL;
    }
    release(old);
}

static int latest_first(const void *a, const void *b) {
    return COMPARE((*(span *const *)b)->head.offset, (*(span *const *)a)->head.offset);
}

span_list open_spans_free(open_spans *self) {
    span_list all = {0};
    for (size_t i = 0; i <= self->mask; i++) {
        for (span *each = self->buckets[i]; each; each = each->next) ARRAY_PUSH(all, each);
    }
    ARRAY_SORT(all, latest_first);
    release(self->buckets);
    return all;
}
