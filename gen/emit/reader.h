/* The straight-line C that decodes one record.
 *
 * A choice, an open list and a `text` field each leave a label to come back to. `retry` holds the
 * number of the latest; a step that fails jumps there, directly where the emitter knows which it
 * is.
 */
#ifndef TRACEGRAM_GEN_EMIT_READER_H
#define TRACEGRAM_GEN_EMIT_READER_H

#include "emit.h"

/* Where a hidden field or a growing list is kept while its struct is read. */
typedef struct local {
    struct local *next;
    const field *field;
    const char *name;
    const char *index, *room; /* of a list, within its repeat */
} local;

typedef struct holder {
    const char *path;      /* such as "self->comm." */
    const char *name_path; /* such as "comm." */
    const field *fields, *common;
    local *locals;
} holder;

typedef struct step_reader {
    const grammar *grammar;
    generation *run;
    printer variables, body, retries;
    unsigned count; /* of names made so far */
    const char *fail;
    const step *tail;
    bool inlines, remembers_tries;
    /* Repeats that are open, or whose count has been read. While there are any, the place alone
     * does not decide how the rest of the line parses. */
    unsigned open_repeats;
} step_reader;

/* reader_state.c */
const char *declare_local(step_reader *self, const char *c_type, const char *name,
                          const char *start);
local *local_of(step_reader *self, holder *within, const field *kept);
const char *member_of(const step_reader *self, const holder *within, const field *kept,
                      const char *infix);
/* Where one value of the field goes. */
const char *place_of(step_reader *self, holder *within, const field *kept);
const char *quoted_name_of(const step_reader *self, const holder *within, const step *value);
void mark_present(step_reader *self, const holder *within, const field *kept);
void mark_absent(step_reader *self, holder *within, const field *kept);
TG_PRINTF(2, 3) void attempt_read(step_reader *self, const char *format, ...);
unsigned new_retry(step_reader *self);
void fail_to(step_reader *self, unsigned retry);

/* reader_values.c */
bool is_number(const step *value);
void read_value(step_reader *self, holder *within, const step *value, char lead);
void read_literal(step_reader *self, const holder *within, const step *literal);

/* reader.c */
void read_steps(step_reader *self, holder *within, const step *steps);

#endif
