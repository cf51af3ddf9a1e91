/* The one model of values: a value is a tg_type and the bytes that it describes.
 *
 * In a row the type comes from the field. On its own, as a key or as a result, a value is an
 * any_value, which carries its type along. */
#ifndef TRACEGRAM_LIB_TABLE_VALUE_H
#define TRACEGRAM_LIB_TABLE_VALUE_H

#include "tools/lib/job/job.h"

#include <tracegram/internal/scalar.h>

typedef struct any_value {
    const tg_type *type; /* NULL if the value is absent */
    union {
        uint64_t bits;
        int64_t integer;
        double real;
        tg_string string;
        tg_list list;
    } as;
} any_value;

/* The types of values that are computed, and not read. Every process numbers them alike. */
typedef enum basic_type {
    TYPE_NULL, /* there, but empty */
    TYPE_I64,
    TYPE_U64,
    TYPE_HEX,
    TYPE_F64,
    TYPE_BOOL,
    TYPE_STRING,
    TYPE_TIMESTAMP, /* these four are in the order of tg_meaning */
    TYPE_DATETIME,
    TYPE_TIME_OF_DAY,
    TYPE_DURATION,
    TYPE_JSON, /* the text of an object or an array */
    TYPE_I128,
    TYPE_SECONDS, /* nanoseconds in 128 bits */
    TYPE_ANY,     /* an any_value, for a column whose type differs from row to row */
    TYPE_PATH,    /* a list of any_value, which a flat table joins with '/' */
    BASIC_TYPE_COUNT
} basic_type;

extern const tg_type basic_types[BASIC_TYPE_COUNT];

static inline bool type_is(const tg_type *type, basic_type basic) {
    return type == &basic_types[basic];
}

static inline bool type_is_json(const tg_type *type) {
    return type->meaning == TG_MEANS_JSON;
}

static inline const tg_type *time_type(tg_meaning meaning) {
    return &basic_types[TYPE_TIMESTAMP + meaning - TG_MEANS_TIMESTAMP];
}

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

/* ---- Reading the bytes ---- */

/* Widens a bool, an enum, or an integer of up to 64 bits. */
TG_INLINE tg_wide integer_value(const tg_type *type, const void *value) {
    if (type->kind == TG_TYPE_SIGNED) return tg_signed_value(type, value);
    return tg_unsigned_value(type, value);
}

/* The same for any width. */
static inline tg_wide wide_value(const tg_type *type, const void *value) {
    tg_wide wide;
    if (type->size < sizeof wide) return integer_value(type, value);
    memcpy(&wide, value, sizeof wide);
    return wide;
}

/* A generated list has a type of its own, so it is copied and not cast. */
TG_INLINE tg_list list_value(const void *value) {
    tg_list list;
    memcpy(&list, value, sizeof list);
    return list;
}

/* Looks into a value of TYPE_ANY: returns its bytes, and replaces `*type` with theirs. */
TG_INLINE const void *unwrap(const tg_type **type, const void *value) {
    if (!type_is(*type, TYPE_ANY)) return value;
    *type = ((const any_value *)value)->type;
    return &((const any_value *)value)->as;
}

/* For arithmetic and comparisons. The type is single, and `value` may be NULL. */
TG_INLINE tg_scalar scalar_value(const tg_type *type, const void *value) {
    if (!value) return (tg_scalar){.kind = TG_SCALAR_ABSENT};
    if (type->kind == TG_TYPE_FLOAT) return tg_real_scalar(*(const double *)value);
    if (type->kind == TG_TYPE_STRING) return tg_string_scalar(*(const tg_string *)value);
    return tg_integer_scalar(wide_value(type, value));
}

/* ---- Making and comparing ---- */

/* An integer becomes TYPE_I64 if it fits, and else TYPE_I128. */
any_value number_value(tg_scalar number);
any_value seconds_value(tg_wide nanoseconds);
/* The nearest float to a number. TYPE_SECONDS gives seconds. */
double real_value(const tg_type *type, const void *value);

/* A total order of single values: numbers, then NaN, then texts. */
int compare_values(const any_value *a, const any_value *b);

/* ---- As the words of a hash table's key ---- */

typedef ARRAY(uint64_t) group_key;

/* Adds a value of one word, after the number of its basic_type. */
TG_INLINE void key_add_words(group_key *self, uint64_t type, uint64_t bits) {
    ARRAY_PUSH(*self, type);
    ARRAY_PUSH(*self, bits);
}

/* Adds the bytes in whole words, but not their number. */
void key_add_bytes(group_key *self, tg_string bytes);

/* Returns the `size` bytes at `*at`, and moves past them. */
static inline tg_string key_take_bytes(const uint64_t **at, size_t size) {
    tg_string bytes = {(const char *)*at, size};
    *at += (size + 7) / 8;
    return bytes;
}

/* Adds a single value that is present. */
void key_add_value(group_key *self, const tg_type *type, const void *value);
/* Adds a text by its address, which is quick. It must last until the key is normalised. */
void key_add_name(group_key *self, const char *name);
/* Sets `self` to the key with its names spelled out. Equal values then have equal words, whatever
 * their fields' widths, and on any process. */
void key_normalise(group_key *self, const uint64_t *words, size_t size);
/* Returns the value at `*at` of a normalised key, and moves past it. */
any_value key_take_value(const uint64_t **at);

#endif
