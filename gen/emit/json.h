/* What the emitters of JSON share. */
#ifndef TRACEGRAM_GEN_EMIT_JSON_H
#define TRACEGRAM_GEN_EMIT_JSON_H

#include "emit.h"

/* How a single value stands in JSON. */
typedef enum json_form {
    JSON_ANY,
    JSON_STRING,
    JSON_INTEGER,
    JSON_TIME, /* a number of some unit */
    JSON_FLOAT,
    JSON_BOOL,
    JSON_OBJECT,
    JSON_SPELLED /* within a string, as in a line */
} json_form;

static inline json_form json_form_of(const type *self) {
    if (self->time) return self->time->is_number ? JSON_TIME : JSON_SPELLED;
    switch (self->kind) {
    case TYPE_INTEGER: return self->notation <= AS_SIGNED ? JSON_INTEGER : JSON_SPELLED;
    case TYPE_FLOAT: return JSON_FLOAT;
    case TYPE_BOOL: return JSON_BOOL;
    case TYPE_STRUCT: return JSON_OBJECT;
    default: break;
    }
    if (self->kind == TYPE_ENUM || self->token) return JSON_SPELLED;
    return self->notation == AS_JSON ? JSON_ANY : JSON_STRING;
}

static inline bool is_json_object(const type *self) {
    return self->declared && self->declared->kind == DECLARE_TYPE;
}

/* What follows "read_object_" and "write_object_" for a struct, or for an alias of one. */
static inline const char *object_name(const type *self) {
    return self->c_type;
}

/* json_values.c: the statements that read a key's value from `at`, into `self` or `record`. */
void emit_json_member(printer *out, const grammar *self, const step *key);

#endif
