#include "value.h"

#include <math.h>
#include <tracegram/internal/times.h>

const tg_type basic_types[BASIC_TYPE_COUNT] = {
    [TYPE_NULL] = {TG_TYPE_STRUCT, .name = "null"},
    [TYPE_I64] = {TG_TYPE_SIGNED, 8, .name = "i64"},
    [TYPE_U64] = {TG_TYPE_UNSIGNED, 8, .name = "u64"},
    [TYPE_HEX] = {TG_TYPE_HEX, 8, .name = "hex"},
    [TYPE_F64] = {TG_TYPE_FLOAT, 8, .name = "f64"},
    [TYPE_BOOL] = {TG_TYPE_BOOL, 1, .name = "bool"},
    [TYPE_STRING] = {TG_TYPE_STRING, sizeof(tg_string), .name = "string"},
    [TYPE_JSON] = {TG_TYPE_STRING, sizeof(tg_string), "json", .meaning = TG_MEANS_JSON},
    [TYPE_TIMESTAMP] = {TG_TYPE_SIGNED, 8, "timestamp", .meaning = TG_MEANS_TIMESTAMP},
    [TYPE_DATETIME] = {TG_TYPE_SIGNED, 8, "datetime", .meaning = TG_MEANS_DATETIME},
    [TYPE_TIME_OF_DAY] = {TG_TYPE_SIGNED, 8, "time_of_day", .meaning = TG_MEANS_TIME_OF_DAY},
    [TYPE_DURATION] = {TG_TYPE_SIGNED, 8, "duration", .meaning = TG_MEANS_DURATION},
    [TYPE_I128] = {TG_TYPE_SIGNED, 16, .name = "i128"},
    [TYPE_SECONDS] = {TG_TYPE_SIGNED, 16, "seconds", .meaning = TG_MEANS_DURATION},
    [TYPE_ANY] = {TG_TYPE_STRUCT, sizeof(any_value), .name = "any"},
    [TYPE_PATH] = {TG_TYPE_LIST, sizeof(tg_list), "path", .element = &basic_types[TYPE_ANY]},
};

static any_value wide_as(basic_type type, tg_wide number) {
    any_value made = {.type = &basic_types[type]};
    memcpy(&made.as, &number, sizeof number);
    return made;
}

any_value number_value(tg_scalar number) {
    if (number.kind == TG_SCALAR_REAL)
        return (any_value){&basic_types[TYPE_F64], .as.real = number.real};
    return wide_as(number.integer == (int64_t)number.integer ? TYPE_I64 : TYPE_I128,
                   number.integer);
}

any_value seconds_value(tg_wide nanoseconds) {
    return wide_as(TYPE_SECONDS, nanoseconds);
}

double real_value(const tg_type *type, const void *value) {
    return tg_as_real(scalar_value(type, value)) / (type->meaning ? TG_NANOSECONDS : 1);
}

static int class_of(tg_scalar value) {
    return value.kind == TG_SCALAR_STRING ? 2 : value.kind == TG_SCALAR_REAL && isnan(value.real);
}

int compare_values(const any_value *a, const any_value *b) {
    if (a->type == b->type && (type_is(a->type, TYPE_I64) || type_is(a->type, TYPE_U64))) {
        uint64_t sign = (uint64_t)type_is(a->type, TYPE_I64) << 63;
        return ((a->as.bits ^ sign) > (b->as.bits ^ sign)) -
               ((a->as.bits ^ sign) < (b->as.bits ^ sign));
    }
    tg_scalar x = scalar_value(a->type, &a->as), y = scalar_value(b->type, &b->as);
    if (class_of(x) != class_of(y)) return class_of(x) - class_of(y);
    unsigned order = tg_order(x, y);
    if (order == TG_LESS || order == TG_GREATER) return order == TG_LESS ? -1 : 1;
    if (a->type->kind != b->type->kind) return (int)a->type->kind - (int)b->type->kind;
    return (int)a->type->meaning - (int)b->type->meaning;
}

/* ---- Keys. A value is its basic type, and then its bits or the size of a text that follows. ----
 */

enum { BY_ADDRESS = BASIC_TYPE_COUNT };

void key_add_bytes(group_key *self, tg_string bytes) {
    size_t at = 0;
    for (; at + 8 <= bytes.size; at += 8) ARRAY_PUSH(*self, tg_load64(bytes.data + at));
    if (at == bytes.size) return;
    uint64_t rest = 0;
    memcpy(&rest, bytes.data + at, bytes.size - at);
    ARRAY_PUSH(*self, rest);
}

static void add_text(group_key *self, uint64_t type, tg_string text) {
    key_add_words(self, type, text.size);
    key_add_bytes(self, text);
}

void key_add_name(group_key *self, const char *name) {
    key_add_words(self, BY_ADDRESS, (uintptr_t)name);
}

void key_add_value(group_key *self, const tg_type *type, const void *value) {
    value = unwrap(&type, value);
    if (type->kind == TG_TYPE_SIGNED) {
        key_add_words(self,
                      type->meaning ? (uint64_t)(time_type(type->meaning) - basic_types) : TYPE_I64,
                      (uint64_t)tg_signed_value(type, value));
    } else if (type->kind == TG_TYPE_STRING) {
        add_text(self, type_is_json(type) ? TYPE_JSON : TYPE_STRING, *(const tg_string *)value);
    } else if (type->kind == TG_TYPE_FLOAT) {
        double real = *(const double *)value;
        real = isnan(real) ? NAN : real == 0 ? 0 : real;
        key_add_words(self, TYPE_F64, tg_load64(&real));
    } else {
        uint64_t bits = tg_unsigned_value(type, value);
        if (type->kind == TG_TYPE_ENUM && bits < type->count && type->names[bits]) {
            key_add_name(self, type->names[bits]);
        } else if (type->kind == TG_TYPE_HEX || type->kind == TG_TYPE_BOOL) {
            key_add_words(self, type->kind == TG_TYPE_HEX ? TYPE_HEX : TYPE_BOOL, bits);
        } else {
            key_add_words(self, bits > INT64_MAX ? TYPE_U64 : TYPE_I64, bits);
        }
    }
}

void key_normalise(group_key *self, const uint64_t *words, size_t size) {
    self->count = 0;
    for (const uint64_t *end = words + size; words < end;) {
        uint64_t type = words[0], bits = words[1];
        words += 2;
        if (type == BY_ADDRESS) {
            const char *name;
            memcpy(&name, &bits, sizeof name);
            add_text(self, TYPE_STRING, string_of(name));
        } else if (type == TYPE_STRING || type == TYPE_JSON) {
            add_text(self, type, key_take_bytes(&words, bits));
        } else {
            key_add_words(self, type, bits);
        }
    }
}

any_value key_take_value(const uint64_t **at) {
    any_value value = {&basic_types[(*at)[0]], {(*at)[1]}};
    *at += 2;
    if (value.type->kind == TG_TYPE_STRING) value.as.string = key_take_bytes(at, value.as.bits);
    return value;
}
