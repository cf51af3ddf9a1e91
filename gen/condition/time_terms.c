/* Times in a condition. They are nanoseconds, and any number beside one is seconds. But a
 * literal such as `2ms` takes the unit of an annotated number beside it. */
#include "typist.h"

#include <stdlib.h>
#include <tracegram/internal/times.h>

static const term *scaled(typist *self, const term *value, char sign) {
    const term *unit = integer_term(self, SORT_NUMBER, TG_NANOSECONDS);
    if (value->kind != OP_CONSTANT)
        return keep_term(self, (term){OP_CALCULATE, .sign = sign, .left = value, unit});
    tg_scalar product = tg_calculate(value->constant, sign, unit->constant);
    if (product.kind == TG_SCALAR_REAL && __builtin_fabs(product.real) < 0x1p63)
        product =
            tg_integer_scalar((int64_t)(product.real + __builtin_copysign(0.5, product.real)));
    return keep_term(self, (term){OP_CONSTANT, .constant = product});
}

const term *as_its_time(typist *self, const term *value, const term *other, bool is_ordered) {
    if (value->kind != OP_NAME || value->sort != SORT_STRING ||
        !tg_is_time(value->field.type->meaning))
        return value;
    tg_meaning meaning = value->field.type->meaning;
    int64_t unused;
    tg_string text = other->constant.string;
    if (other->constant.kind == TG_SCALAR_STRING && parse_time_constant(text, meaning, &unused) &&
        !(is_ordered && tg_has_date(meaning) && strspn(text.data, "0123456789") == 4))
        return value;
    if (other->kind == OP_NAME && other->sort == SORT_STRING &&
        !tg_is_time(other->field.type->meaning))
        return value;
    tg_type *number = NEW(self->run, tg_type);
    *number =
        (tg_type){TG_TYPE_SIGNED, sizeof(int64_t), value->field.type->name, .meaning = meaning};
    term twin = *value;
    twin.sort = SORT_NUMBER;
    twin.time = meaning;
    twin.field.type = number;
    twin.field.offset += sizeof(tg_string);
    return keep_term(self, twin);
}

const term *beside_time(typist *self, const expression *node, const term *value,
                        const term *other) {
    if (!value || !other || !other->time || value->time) return value;
    /* A double has too few digits for seconds since 1970. */
    if (node->kind == OP_CONSTANT && value->constant.kind == TG_SCALAR_REAL &&
        value->constant.real < 9e9)
        return integer_term(self, SORT_NUMBER,
                            (int64_t)(strtold(node->text, NULL) * TG_NANOSECONDS + 0.5L));
    if (value->sort == SORT_NUMBER || value->sort == SORT_ANY) return scaled(self, value, '*');
    if (value->constant.kind != TG_SCALAR_STRING) return value;
    int64_t time;
    const char *wanted = parse_time_constant(value->constant.string, other->time, &time);
    return wanted ? reject_term(self, node, NULL, "expected %s", wanted)
                  : integer_term(self, SORT_NUMBER, time);
}

const term *in_unit_of(typist *self, const expression *node, const term *value, const term *other,
                       bool must_fit) {
    if (!value || !other || !value->has_unit || other->time) return value;
    if (other->rate)
        return keep_term(self, (term){OP_CALCULATE, .sign = '/', .left = value, other->rate,
                                      .rate = other->rate, .counts_ticks = true});
    if (!other->per_second) {
        if (!must_fit || other->sort != SORT_NUMBER || other->kind == OP_CONSTANT) return value;
        return reject_term(self, node, "write a plain number",
                           "the grammar gives the other side no unit, or several");
    }
    const term *unit = integer_term(self, SORT_NUMBER, TG_NANOSECONDS / other->per_second);
    term result = {OP_CALCULATE, .sign = '/', .left = value, unit, .per_second = other->per_second};
    if (value->kind != OP_CONSTANT) return keep_term(self, result);
    tg_scalar count = value->constant;
    bool is_whole = count.kind == TG_SCALAR_INTEGER && count.integer % unit->constant.integer == 0;
    count = is_whole ? tg_integer_scalar(count.integer / unit->constant.integer)
                     : tg_calculate(count, '/', unit->constant);
    return keep_term(self, (term){OP_CONSTANT, .constant = count, .per_second = other->per_second});
}

const term *rate_of(typist *self, tg_field ticks) {
    static const tg_type number = {TG_TYPE_UNSIGNED, sizeof(uint64_t), .name = "u64"};
    tg_field rate = {ticks.name, &number, .offset = ticks.offset + (uint32_t)ticks.type->size};
    return keep_term(self, (term){OP_NAME, .field = rate});
}

const term *calculate_with_units(typist *self, const term *left, char sign, const term *right) {
    term result = {OP_CALCULATE, .sign = sign, .left = left, right};
    bool a = left->per_second || left->rate, b = right->per_second || right->rate;
    bool loses_unit = sign == '&' || (b && sign == '/') ||
                      (a && b && (sign == '*' || left->per_second != right->per_second));
    if (!loses_unit) {
        result.per_second = (a ? left : right)->per_second;
        result.rate = (a ? left : right)->rate;
    }
    return keep_term(self, result);
}

const term *calculate_with_time(typist *self, const expression *node, const term *left,
                                const term *right) {
    char sign = *node->text;
    bool are_both = left->time && right->time;
    term result = {OP_CALCULATE, .sign = sign, .time = TG_MEANS_DURATION, .left = left, right};
    if (sign == '+' || sign == '-' || sign == '%') {
        result.left = beside_time(self, node->left, left, right);
        result.right = beside_time(self, node, right, left);
        if (sign != '%' && tg_has_date(left->time) != tg_has_date(right->time))
            result.time = tg_has_date(left->time) ? left->time : right->time;
    } else if (right->time && (sign == '/' || are_both)) {
        result.right = scaled(self, right, '/');
        result.time = left->time ? TG_MEANS_DURATION : TG_MEANS_ITSELF;
    }
    result.has_unit =
        result.time && (!left->time || left->has_unit) && (!right->time || right->has_unit);
    return keep_term(self, result);
}
