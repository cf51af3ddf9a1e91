/* The values that `stats` groups by, as the words of a key. */
#include "tally.h"

#include <math.h>

/* A time's tag is FIRST_TIME and its meaning. */
enum { WHOLE, NEGATIVE, REAL, HEX, TRUTH, TEXT, NAME, FIRST_TIME };

TG_INLINE void add_words(group_key *self, uint64_t tag, uint64_t bits) {
    ARRAY_PUSH(*self, tag);
    ARRAY_PUSH(*self, bits);
}

static void add_text(group_key *self, tg_string text) {
    add_words(self, TEXT, text.size);
    key_add_bytes(self, text);
}

void key_add_name(group_key *self, const char *name) {
    add_words(self, NAME, (uintptr_t)name);
}

void key_add_value(group_key *self, const tg_type *type, const void *value) {
    if (type->kind == TG_TYPE_SIGNED) {
        int64_t number = tg_signed_value(type, value);
        add_words(self,
                  type->meaning ? FIRST_TIME + type->meaning
                  : number < 0  ? NEGATIVE
                                : WHOLE,
                  (uint64_t)number);
    } else if (type->kind == TG_TYPE_STRING) {
        add_text(self, *(const tg_string *)value);
    } else if (type->kind == TG_TYPE_FLOAT) {
        double real = *(const double *)value;
        real = isnan(real) ? NAN : real == 0 ? 0 : real;
        add_words(self, REAL, tg_load64(&real));
    } else {
        uint64_t bits = tg_unsigned_value(type, value);
        const char *name =
            type->kind == TG_TYPE_ENUM && bits < type->count ? type->names[bits] : NULL;
        if (name) key_add_name(self, name);
        if (!name)
            add_words(self,
                      type->kind == TG_TYPE_HEX    ? HEX
                      : type->kind == TG_TYPE_BOOL ? TRUTH
                                                   : WHOLE,
                      bits);
    }
}

void key_normalise(group_key *self, const uint64_t *words, size_t size) {
    self->count = 0;
    for (const uint64_t *end = words + size; words < end;) {
        uint64_t tag = words[0], bits = words[1];
        const char *name;
        memcpy(&name, &bits, sizeof name);
        words += 2;
        if (tag == TEXT || tag == NAME) {
            add_text(self, tag == NAME ? string_of(name) : key_take_bytes(&words, bits));
        } else {
            add_words(self, tag, bits);
        }
    }
}

any_value key_take_value(const uint64_t **at) {
    static const tg_type types[] = {[WHOLE] = {TG_TYPE_UNSIGNED, .size = 8},
                                    [NEGATIVE] = {TG_TYPE_SIGNED, .size = 8},
                                    [REAL] = {TG_TYPE_FLOAT, .size = 8},
                                    [HEX] = {TG_TYPE_HEX, .size = 8},
                                    [TRUTH] = {TG_TYPE_BOOL, .size = 1},
                                    [TEXT] = {TG_TYPE_STRING, .size = sizeof(tg_string)}};
    uint64_t tag = (*at)[0];
    any_value value = {tag > TEXT ? time_type((tg_meaning)(tag - FIRST_TIME)) : &types[tag],
                       {(*at)[1]}};
    *at += 2;
    if (tag == TEXT) value.as.string = key_take_bytes(at, value.as.bits);
    return value;
}

static tg_scalar scalar_of(const any_value *value) {
    if (value->type->kind == TG_TYPE_STRING) return tg_string_scalar(value->as.string);
    if (value->type->kind != TG_TYPE_FLOAT)
        return tg_integer_scalar(integer_value(value->type, &value->as));
    double real;
    memcpy(&real, &value->as, sizeof real);
    return tg_real_scalar(real);
}

/* NaN lies between numbers and texts. */
static int class_of(tg_scalar value) {
    return value.kind == TG_SCALAR_STRING ? 2 : value.kind == TG_SCALAR_REAL && isnan(value.real);
}

int compare_key_values(const any_value *a, const any_value *b) {
    tg_scalar x = scalar_of(a), y = scalar_of(b);
    if (class_of(x) != class_of(y)) return class_of(x) - class_of(y);
    unsigned order = tg_order(x, y);
    if (order == TG_LESS || order == TG_GREATER) return order == TG_LESS ? -1 : 1;
    if (a->type->kind != b->type->kind) return (int)a->type->kind - (int)b->type->kind;
    return (int)a->type->meaning - (int)b->type->meaning;
}
