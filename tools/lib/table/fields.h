/* The fields of a record type by dotted names, such as `comm.size`.
 *
 * A field from here has offsets from the start of the record, however deep it lies. One flag tells
 * whether it is present, because a struct that is absent is all zeros.
 */
#ifndef TRACEGRAM_LIB_TABLE_FIELDS_H
#define TRACEGRAM_LIB_TABLE_FIELDS_H

#include "tools/lib/job/job.h"

#include <tracegram/internal/scalar.h>

typedef ARRAY(tg_field) field_list;

/* Every field that is not a struct, in output order. */
field_list fields_flatten(const tg_record_type *type);
void fields_free(field_list *self);

/* Finds structs too. The result's name is only the last part of `name`. */
bool fields_find(const tg_record_type *type, tg_string name, tg_field *found);

/* Whether `name` is `outer` or one of its members. */
bool field_is_within(const char *name, const char *outer);

static inline bool type_is_integer(const tg_type *type) {
    return type->kind == TG_TYPE_UNSIGNED || type->kind == TG_TYPE_SIGNED ||
           type->kind == TG_TYPE_HEX;
}

static inline bool type_is_number(const tg_type *type) {
    return type_is_integer(type) || type->kind == TG_TYPE_FLOAT;
}

static inline bool type_is_single(const tg_type *type) {
    return type->kind != TG_TYPE_LIST && type->kind != TG_TYPE_STRUCT;
}

/* Widens an integer, a bool or an enum. */
TG_INLINE tg_wide integer_value(const tg_type *type, const void *value) {
    if (type->kind == TG_TYPE_SIGNED) return tg_signed_value(type, value);
    return tg_unsigned_value(type, value);
}

/* A generated list has a type of its own, so it is copied and not cast. */
TG_INLINE tg_list list_value(const void *value) {
    tg_list list;
    memcpy(&list, value, sizeof list);
    return list;
}

#endif
