/* What the operators of a condition mean, for generated rules and for filters alike. */
#ifndef TRACEGRAM_INTERNAL_SCALAR_H
#define TRACEGRAM_INTERNAL_SCALAR_H

#include <tracegram/internal/base.h>

/* Holds every 64-bit integer, signed or not, so that mixed comparisons come out right. */
__extension__ typedef __int128 tg_wide;

typedef struct tg_scalar {
    enum { TG_SCALAR_ABSENT, TG_SCALAR_INTEGER, TG_SCALAR_REAL, TG_SCALAR_STRING } kind;
    union {
        tg_wide integer; /* also a bool, or an enum's number */
        double real;
        tg_string string;
    };
} tg_scalar;

TG_INLINE tg_scalar tg_integer_scalar(tg_wide value) {
    return (tg_scalar){TG_SCALAR_INTEGER, .integer = value};
}

TG_INLINE tg_scalar tg_real_scalar(double value) {
    return (tg_scalar){TG_SCALAR_REAL, .real = value};
}

TG_INLINE tg_scalar tg_string_scalar(tg_string value) {
    return (tg_scalar){TG_SCALAR_STRING, .string = value};
}

TG_INLINE double tg_as_real(tg_scalar number) {
    if (number.kind == TG_SCALAR_REAL) return number.real;
    int64_t narrow = (int64_t)number.integer;
    return narrow == number.integer ? (double)narrow : (double)number.integer;
}

enum { TG_WHOLE_DIVISION = 'd' };

/* `sign` is '&', '|' or '^', or '<' or '>' for a shift. A shift to the right rounds down. */
TG_INLINE tg_scalar tg_calculate_bits(tg_wide a, char sign, tg_wide b) {
    if (sign != '<' && sign != '>')
        return tg_integer_scalar(sign == '&' ? a & b : sign == '|' ? a | b : a ^ b);
    if (b < 0 || b > 64) return tg_real_scalar(__builtin_nan(""));
    if (sign == '>') return tg_integer_scalar(a >> b);
    return __builtin_mul_overflow(a, (tg_wide)1 << b, &a) ? tg_real_scalar(__builtin_nan(""))
                                                          : tg_integer_scalar(a);
}

/* These take integers only, and give NaN for anything else. A remainder has the divisor's sign. */
TG_INLINE tg_scalar tg_calculate_whole(tg_scalar a, char sign, tg_scalar b) {
    bool divides = sign == '%' || sign == TG_WHOLE_DIVISION;
    if (a.kind != TG_SCALAR_INTEGER || b.kind != TG_SCALAR_INTEGER || (divides && !b.integer))
        return tg_real_scalar(__builtin_nan(""));
    if (!divides) return tg_calculate_bits(a.integer, sign, b.integer);
    if (b.integer == -1)
        return tg_integer_scalar(sign == '%' ? 0 : (tg_wide)(0 - (tg_u128)a.integer));
    tg_wide rest = a.integer % b.integer;
    bool rounds_down = rest && (rest < 0) != (b.integer < 0);
    return tg_integer_scalar(sign == '%' ? rest + rounds_down * b.integer
                                         : a.integer / b.integer - rounds_down);
}

/* `sign` is an operator, or TG_WHOLE_DIVISION. Integers stay exact until they are divided or
 * overflow. */
TG_INLINE tg_scalar tg_calculate(tg_scalar a, char sign, tg_scalar b) {
    if (sign != '+' && sign != '-' && sign != '*' && sign != '/')
        return tg_calculate_whole(a, sign, b);
    tg_wide exact;
    if (a.kind == TG_SCALAR_INTEGER && b.kind == TG_SCALAR_INTEGER &&
        (sign == '+'   ? !__builtin_add_overflow(a.integer, b.integer, &exact)
         : sign == '-' ? !__builtin_sub_overflow(a.integer, b.integer, &exact)
                       : sign == '*' && !__builtin_mul_overflow(a.integer, b.integer, &exact))) {
        return tg_integer_scalar(exact);
    }
    double x = tg_as_real(a), y = tg_as_real(b);
    return tg_real_scalar(sign == '+' ? x + y : sign == '-' ? x - y : sign == '*' ? x * y : x / y);
}

/* A list's count, as an expression gives it. What is no count becomes negative. */
TG_INLINE tg_wide tg_as_count(tg_scalar value) {
    if (value.kind == TG_SCALAR_INTEGER) return value.integer;
    return value.real >= 0 && value.real < 0x1p63 ? (int64_t)value.real : -1;
}

/* How one value stands to another. A comparison is the set of those that make it true. */
enum { TG_LESS = 1, TG_EQUAL = 2, TG_GREATER = 4, TG_UNORDERED = 8 };

TG_INLINE unsigned tg_order_integers(tg_wide a, tg_wide b) {
    return (unsigned)TG_LESS << ((a >= b) + (a > b));
}

TG_INLINE unsigned tg_order_reals(double a, double b) {
    return a < b ? TG_LESS : a > b ? TG_GREATER : a == b ? TG_EQUAL : TG_UNORDERED;
}

static inline unsigned tg_order_strings(tg_string a, tg_string b) {
    size_t shared = a.size < b.size ? a.size : b.size;
    int difference = shared ? memcmp(a.data, b.data, shared) : 0;
    return difference ? tg_order_integers(difference, 0) : tg_order_integers(a.size, b.size);
}

TG_INLINE bool tg_string_is(tg_string text, const char *literal) {
    return tg_same_string(text, (tg_string){literal, strlen(literal)});
}

/* Of two numbers or two strings. */
TG_INLINE unsigned tg_order(tg_scalar a, tg_scalar b) {
    if (a.kind == TG_SCALAR_STRING) return tg_order_strings(a.string, b.string);
    if (a.kind == TG_SCALAR_INTEGER && b.kind == TG_SCALAR_INTEGER)
        return tg_order_integers(a.integer, b.integer);
    double x = tg_as_real(a), y = tg_as_real(b);
    if (x != y) return tg_order_reals(x, y);
    /* A large integer may only have been rounded to the float. */
    if (a.kind == b.kind || x >= 0x1p127) return TG_EQUAL;
    return a.kind == TG_SCALAR_INTEGER ? tg_order_integers(a.integer, (tg_wide)y)
                                       : tg_order_integers((tg_wide)x, b.integer);
}

/* `*` is any text, and `?` any one character. */
TG_API bool tg_matches(tg_string text, tg_string pattern);

#endif
