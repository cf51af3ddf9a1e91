/* GOAL statements, and their text. Deciding them is serial and cheap; printing runs on all threads.
 * Operations are labelled l1, l2, ... within a rank. */
#ifndef TRACEGRAM_LIB_FORMATS_MPI_SCHEDULE_STATEMENTS_H
#define TRACEGRAM_LIB_FORMATS_MPI_SCHEDULE_STATEMENTS_H

#include "tools/lib/run/output.h"

typedef enum statement_kind {
    GOAL_CALC,
    GOAL_JOIN,
    GOAL_SEND,
    GOAL_RECV,
    GOAL_DEPENDENCY, /* one more of the last operation */
    GOAL_COMMENT,
    GOAL_RANK,
    GOAL_END
} statement_kind;

typedef struct statement {
    uint64_t value; /* a time, a size, a rank, or a comment's line */
    uint64_t after; /* the label that it depends on, or 0 */
    int32_t peer;
    uint32_t tag; /* or the kind of a comment's call */
    uint8_t kind;
    bool after_start; /* `irequires` */
} statement;

enum { PRINTER_CAPACITY = 1 << 15 };

/* One for each thread. */
typedef struct goal_printer {
    output *out;                /* NULL to print nothing */
    _Atomic uint64_t *measured; /* or else to add the size of the text to; may be NULL too */
    const char *const *call_names;
    uint32_t cpu;
    uint64_t label; /* of the last operation before `statements` */
    size_t count;
    tg_buffer text;
    statement statements[PRINTER_CAPACITY];
} goal_printer;

/* Prints the statements. The text is written after that of earlier tasks. */
void goal_printer_flush(goal_printer *self);
void goal_printer_end_task(goal_printer *self);

/* Member by member: a copy of the whole would load, as vectors, bytes that were just stored. */
TG_INLINE void goal_printer_add(goal_printer *self, statement added) {
    if (TG_UNLIKELY(self->count == PRINTER_CAPACITY)) goal_printer_flush(self);
    statement *slot = &self->statements[self->count++];
    slot->value = added.value;
    slot->after = added.after;
    slot->peer = added.peer;
    slot->tag = added.tag;
    slot->kind = added.kind;
    slot->after_start = added.after_start;
}

#endif
