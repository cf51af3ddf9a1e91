/* Which records and fields of a format a command is to see. */
#ifndef TRACEGRAM_TOOLS_SELECTION_H
#define TRACEGRAM_TOOLS_SELECTION_H

#include "batch.h"
#include "tools/common/command.h"

typedef struct filters {
    bool given;
} filters;
typedef struct selection {
    const tg_format *format;
    const tg_record_type *types;
    void *prepared;
} selection;

static inline void filters_parse(filters *self, const arguments *a) {
    (void)self, (void)a;
}
static inline bool filters_are_given(const filters *self) {
    return self->given;
}
static inline void filters_check(const filters *self) {
    (void)self;
}
static inline void filters_free(filters *self) {
    (void)self;
}
static inline selection *selection_new(filters *f, const tg_format *format, tg_unknown unknown) {
    (void)f, (void)unknown;
    selection *self = allocate(1, sizeof *self);
    *self = (selection){format, format->record_types, NULL};
    return self;
}
static inline void selection_delete(selection *self) {
    free(self);
}
static inline void selection_choose(const selection *self, batch *records) {
    (void)self;
    records->chosen = UINT64_MAX >> (BATCH_SIZE - records->count);
}

#endif
