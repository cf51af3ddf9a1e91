/* Every finite double is a whole multiple of 2^-1074, so their sum is one long integer. It is kept
 * in digits of 64 bits, each in 128, which leaves room to put off all carries until the end. Only
 * the digits that some value has touched are there: two or three, as a rule. */
#include "summary.h"

#include "tools/lib/job/packing.h"

#include <math.h>

enum { MANTISSA_BITS = 52, PLACE_OF_ONE = 1074, MOST_DIGITS = 36 };
/* So many doubles hold any sum. */
enum { MOST_PARTS = 64 * MOST_DIGITS / MANTISSA_BITS + 1 };

typedef struct real_summary {
    uint64_t count, nans;
    double min, max;
    unsigned first, size; /* of the digits */
    tg_wide digits[];
} real_summary;

static TG_COLD real_summary *widen(number_summary *self, unsigned first, unsigned end) {
    real_summary *old = self->reals;
    if (old && old->first < first) first = old->first;
    if (old && old->first + old->size > end) end = old->first + old->size;
    real_summary *made = self->reals = allocate(1, sizeof *made + (end - first) * sizeof(tg_wide));
    *made = old ? *old : (real_summary){.min = INFINITY, .max = -INFINITY};
    made->first = first;
    made->size = end - first;
    if (old) memcpy(made->digits + old->first - first, old->digits, old->size * sizeof(tg_wide));
    release(old);
    return made;
}

TG_INLINE real_summary *with_digits(number_summary *self, unsigned first, unsigned end) {
    real_summary *reals = self->reals;
    bool has_them = reals && reals->first <= first && end <= reals->first + reals->size;
    return TG_LIKELY(has_them) ? reals : widen(self, first, end);
}

/* -0 counts as below 0, or else the first of the two would win. */
TG_INLINE void note_range(real_summary *self, double min, double max) {
    if (min < self->min || (min == self->min && signbit(min))) self->min = min;
    if (max > self->max || (max == self->max && !signbit(max))) self->max = max;
}

/* Adds `size` times 2^`shift`, which is below 2^64, to two digits. */
TG_INLINE void add_shifted(tg_wide *digits, uint64_t size, unsigned shift, bool is_negative) {
    tg_u128 shifted = (tg_u128)size << shift;
    tg_wide low = (uint64_t)shifted, high = (uint64_t)(shifted >> 64);
    digits[0] += is_negative ? -low : low;
    digits[1] += is_negative ? -high : high;
}

void summary_add_real(number_summary *self, double value) {
    uint64_t bits = tg_load64(&value), mantissa = bits & ((1ULL << MANTISSA_BITS) - 1);
    unsigned exponent = (bits >> MANTISSA_BITS) & 0x7ff, place = exponent - (exponent != 0);
    mantissa |= (uint64_t)(exponent != 0) << MANTISSA_BITS;
    if (value == 0 || !isfinite(value)) {
        mantissa = 0;
        place = self->reals ? 64 * self->reals->first : PLACE_OF_ONE;
    }
    real_summary *reals = with_digits(self, place / 64, place / 64 + 2);
    add_shifted(reals->digits + place / 64 - reals->first, mantissa, place % 64, bits >> 63);
    note_range(reals, value, value);
    reals->count++;
    reals->nans += isnan(value) != 0;
}

/* Adds the rounded product, and what rounding took from it. */
static void add_product(number_summary *self, double a, double b) {
    double product = a * b, error = isfinite(product) ? fma(a, b, -product) : 0;
    summary_add_real(self, product);
    if (error != 0) summary_add_real(self, error);
}

void summary_add_square(number_summary *self, tg_scalar value) {
    if (value.kind == TG_SCALAR_REAL) {
        add_product(self, value.real, value.real);
    } else if (value.integer > INT32_MIN && value.integer < INT32_MAX) {
        summary_add_integer(self, value.integer * value.integer);
    } else {
        double high = (double)value.integer, low = (double)(value.integer - (tg_wide)high);
        add_product(self, high, high);
        add_product(self, 2 * high, low);
        add_product(self, low, low);
    }
}

void summary_merge(number_summary *self, const number_summary *other) {
    if (other->integers) {
        if (!self->integers || other->min < self->min) self->min = other->min;
        if (!self->integers || other->max > self->max) self->max = other->max;
        self->total += other->total;
        self->integers += other->integers;
    }
    const real_summary *more = other->reals;
    if (!more) return;
    real_summary *reals = with_digits(self, more->first, more->first + more->size);
    for (unsigned i = 0; i < more->size; i++)
        reals->digits[more->first - reals->first + i] += more->digits[i];
    note_range(reals, more->min, more->max);
    reals->count += more->count;
    reals->nans += more->nans;
}

void summary_clear(number_summary *self) {
    release(self->reals);
    *self = (number_summary){0};
}

void summary_pack(const number_summary *self, tg_buffer *out) {
    const real_summary *reals = self->reals;
    pack_word(out, self->integers);
    if (self->integers)
        pack(out, (tg_wide[]){self->total, self->min, self->max}, 3 * sizeof(tg_wide));
    pack_bytes(out, reals, reals ? sizeof *reals + reals->size * sizeof(tg_wide) : 0);
}

void summary_merge_packed(number_summary *self, tg_string *in) {
    number_summary other = {.integers = unpack_word(in)};
    if (other.integers) {
        UNPACK(in, other.total);
        UNPACK(in, other.min);
        UNPACK(in, other.max);
    }
    tg_string reals = unpack_bytes(in);
    if (reals.size) other.reals = memcpy(allocate_raw(reals.size), reals.data, reals.size);
    summary_merge(self, &other);
    summary_clear(&other);
}

/* ---- Results ---- */

uint64_t summary_count(const number_summary *self) {
    return self->integers + (self->reals ? self->reals->count : 0);
}

static tg_scalar extreme(const number_summary *self, tg_wide integer, bool is_least) {
    const real_summary *reals = self->reals;
    if (!reals) return self->integers ? tg_integer_scalar(integer) : (tg_scalar){0};
    double real = reals->nans == reals->count ? NAN : is_least ? reals->min : reals->max;
    if (self->integers) real = (is_least ? fmin : fmax)(real, (double)integer);
    return tg_real_scalar(real);
}

tg_scalar summary_least(const number_summary *self) {
    return extreme(self, self->min, true);
}

tg_scalar summary_greatest(const number_summary *self) {
    return extreme(self, self->max, false);
}

static tg_u128 size_of(tg_wide value) {
    return value < 0 ? -(tg_u128)value : (tg_u128)value;
}

/* Leaves 64 bits in each digit. Returns false if the number is negative. */
static bool carry(tg_wide *digits) {
    tg_wide rest = 0;
    for (size_t i = 0; i < MOST_DIGITS; i++) {
        rest += digits[i];
        digits[i] = (uint64_t)rest;
        rest >>= 64;
    }
    return !rest;
}

static double rounded(const real_summary *reals, tg_wide integer) {
    tg_wide digits[MOST_DIGITS] = {0}, *ones = digits + PLACE_OF_ONE / 64;
    memcpy(digits + reals->first, reals->digits, reals->size * sizeof(tg_wide));
    add_shifted(ones, (uint64_t)size_of(integer), PLACE_OF_ONE % 64, integer < 0);
    add_shifted(ones + 1, (uint64_t)(size_of(integer) >> 64), PLACE_OF_ONE % 64, integer < 0);
    bool is_negative = !carry(digits);
    for (size_t i = 0; is_negative && i < MOST_DIGITS; i++) digits[i] = -digits[i];
    carry(digits);
    int top = MOST_DIGITS - 1;
    while (top > 1 && !digits[top]) top--;
    /* Two digits hold more bits than a double. The lowest says whether any lie beyond them. */
    tg_u128 leading = (tg_u128)digits[top] << 64 | (tg_u128)digits[top - 1];
    for (int i = 0; i < top - 1; i++) leading |= digits[i] != 0;
    double size = ldexp((double)leading, 64 * (top - 1) - PLACE_OF_ONE);
    return is_negative ? -size : size;
}

tg_scalar summary_total(const number_summary *self) {
    const real_summary *reals = self->reals;
    if (!reals) return self->integers ? tg_integer_scalar(self->total) : (tg_scalar){0};
    bool sinks = reals->min == -INFINITY, soars = reals->max == INFINITY;
    if (reals->nans || (sinks && soars)) return tg_real_scalar(NAN);
    if (sinks || soars) return tg_real_scalar(sinks ? -INFINITY : INFINITY);
    return tg_real_scalar(rounded(reals, self->total));
}

double summary_mean(const number_summary *self, uint64_t count) {
    return tg_as_real(summary_total(self)) / (double)count;
}

/* Writes doubles that add up to exactly the total, if that is finite. Returns how many. */
static size_t split_total(const number_summary *self, double parts[MOST_PARTS]) {
    number_summary rest = {0};
    summary_merge(&rest, self);
    size_t count = 0;
    for (double part; (part = tg_as_real(summary_total(&rest))) != 0;) {
        parts[count++] = part;
        if (!isfinite(part)) break;
        summary_add_real(&rest, -part);
    }
    summary_clear(&rest);
    return count;
}

/* (count * squares - sum^2) / count^2. The two terms may share all but their last digits, so
 * nothing is rounded before they are subtracted. */
double summary_variance(const number_summary *self, const number_summary *squares, uint64_t count) {
    number_summary difference = {0};
    double parts[MOST_PARTS], n = (double)count;
    for (size_t i = split_total(squares, parts); i--;) add_product(&difference, n, parts[i]);
    size_t size = split_total(self, parts);
    for (size_t i = 0; i < size; i++) {
        for (size_t j = 0; j < size; j++) add_product(&difference, -parts[i], parts[j]);
    }
    double variance = tg_as_real(summary_total(&difference)) / (n * n);
    summary_clear(&difference);
    return variance < 0 ? 0 : variance; /* sums that were read from a file are rounded */
}
