#include "memo.h"

void *memo_search(memo *self, uint64_t key) {
    void **known = KEYED_FIND(self->all, key);
    if (!known) return NULL;
    *memo_recent(self, key) = (struct memo_entry){key, *known};
    return *known;
}

void *memo_add(memo *self, uint64_t key, void *value) {
    if (!value) return NULL;
    if (!self->recent) self->recent = allocate(1 << RECENT_BITS, sizeof *self->recent);
    return *KEYED_ITEM(self->all, key, value);
}

void memo_free(memo *self) {
    release(self->recent);
    KEYED_FREE(self->all);
}
