/* What the names and calls in a rule's condition stand for, as C over `record` and `state`. */
#ifndef TRACEGRAM_GEN_OPERANDS_H
#define TRACEGRAM_GEN_OPERANDS_H

#include "check.h"
#include "gen/condition/condition.h"

/* Fields that names may refer to, and the C that reaches them. */
typedef struct field_set {
    field *own, *common;
    const char *own_path;  /* such as "record->as.Send."; NULL at the end of a file */
    const char *name_path; /* such as "comm.", within a struct */
    const char *guard;
} field_set;

typedef struct operand {
    const char *code;  /* NULL if there is no such field */
    const char *guard; /* when it is present; "" if always */
    const type *type;
    const char *field; /* its whole name, if it is one */
    const char *label; /* for a finding that shows its value; or NULL */
    unsigned per_second;
} operand;

/* Both guards, as one. */
const char *both(generation *run, const char *a, const char *b);
/* With no `owner`, the fields that all records share. */
field_set record_fields(const grammar *self, const record *owner);
operand find_operand(generation *run, const field_set *within, const char *name);
/* Of last(), seen() or inside(). It adds what that needs to the state. */
operand call_operand(grammar *self, const expression *call);
/* `owner` begins the message, as "Send has no" does. */
_Noreturn void refuse_field(const grammar *self, const expression *name, const char *owner);

#endif
