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
    const char *label; /* of the value that these fields spell; or NULL */
} holder;

typedef struct step_reader {
    const grammar *grammar;
    generation *run;
    printer variables, body, retries;
    unsigned count; /* of names made so far */
    const char *fail;
    const step *tail;
    bool inlines, remembers_tries, may_be_spoiled;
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
/* Whether a bool says that it is present. */
bool is_flagged(const field *kept);
void mark_present(step_reader *self, const holder *within, const field *kept);
void mark_absent(step_reader *self, holder *within, const field *kept);
/* Marks absent what the choice's other branches read. */
void clear_others(step_reader *self, holder *within, const field *fields, const step *choice,
                  const step *branch);
typedef void list_action(step_reader *self, holder *within, const field *list, const char *count);
list_action begin_list, make_room, keep_list;
void each_list(step_reader *self, holder *within, const step *repeat, const char *count,
               list_action *act);
/* NULL if it has no count. */
const char *count_code(step_reader *self, holder *within, const step *counted);
/* Prints the variables and the body. */
void finish_reader(printer *out, const step_reader *self);
TG_PRINTF(2, 3) void attempt_read(step_reader *self, const char *format, ...);
unsigned new_retry(step_reader *self);
void fail_to(step_reader *self, unsigned retry);

/* computed.c */
const char *presence_of(const step_reader *self, const holder *within, const field *kept);
/* The statement of an `if`. `label` is C for the field's name. */
void refuse_value(step_reader *self, const char *label, const char *what);
void read_computed(step_reader *self, holder *within, const step *computed);
/* After the steps that spell a value. */
void take_result(step_reader *self, holder *within, const step *value);

/* marks.c */
/* Returns C for where the next value begins, after the separator `lead` if that is not 0. */
const char *open_mark(step_reader *self, char lead);
void close_mark(step_reader *self, const holder *within, const step *value, const char *start);
void drop_marks_from(step_reader *self, const char *at);

/* reader_values.c */
bool is_number(const step *value);
void read_value(step_reader *self, holder *within, const step *value, char lead);
void read_literal(step_reader *self, const holder *within, const step *literal);

/* binary_values.c */
/* The bytes that the step takes, if one check for a run of such steps can cover them; otherwise 0.
 */
size_t fixed_size(const step *one);
/* Whether it has fewer values than its bits could hold. */
bool has_range(const type *number);
/* A list of numbers that C can read as they are stored. */
bool is_plain_array(const step *repeat);
const char *label_of(const step_reader *self, const holder *within, const step *one);
/* These rely on that check. */
void read_binary_value(step_reader *self, holder *within, const step *value);
void read_binary_literal(step_reader *self, const step *literal);
/* Declares a variable with the step's count, once the input is known to hold that many items. */
const char *read_binary_count(step_reader *self, holder *within, const step *counted,
                              size_t item_size);
void require_known(step_reader *self, const formula *used, const char *label);

/* binary_reader.c */
void read_binary_steps(step_reader *self, holder *within, const step *steps, const step *end);

/* reader.c */
void read_steps(step_reader *self, holder *within, const step *steps);

#endif
