/* What a grammar's `@` annotations say of its records. */
#ifndef TRACEGRAM_LIB_TABLE_TIMES_H
#define TRACEGRAM_LIB_TABLE_TIMES_H

#include "table.h"

#include <tracegram/internal/times.h>

/* Whole numbers add up to the same sum in any order, and so on any number of threads. */
typedef tg_wide picoseconds;

#define PICOSECONDS_PER_SECOND 1000000000000
#define HOUR (3600 * PICOSECONDS_PER_SECOND)
#define DAY (24 * HOUR)

typedef struct role_field {
    tg_field field; /* with no type if the record has no such role */
    int64_t unit;   /* of a time, in picoseconds */
    bool is_time_of_day;
    bool is_word; /* an integer of 64 bits */
} role_field;

typedef struct record_roles {
    role_field of[TG_ROLE_COUNT];
    bool moves_clock; /* see clock.h */
} record_roles;

/* For a record's `verbatim` time, the number that lies after its text. Any other stays as it is. */
tg_field field_as_time(tg_field field);

role_field role_field_of(tg_field field);
/* An array, indexed by a record's kind. The caller frees it. */
record_roles *roles_of_format(const tg_format *format);
bool format_has_role(const tg_format *format, tg_role role);

/* NULL if the record has no such field, or it is absent. */
TG_INLINE const void *role_value(const role_field *self, const tg_record *record) {
    return self->field.type ? tg_field_value(&self->field, record) : NULL;
}

/* Any time lies within 2^80 ps (38,000 years) of 0, which leaves sums ample room. */
TG_INLINE bool is_time(picoseconds value) {
    return (uint64_t)(value >> 80) + 1 < 2;
}

TG_INLINE int64_t round_to_integer(double value) {
    return (int64_t)(value + __builtin_copysign(0.5, value));
}

/* Whether the float is the number that was written, to a picosecond. */
TG_INLINE bool is_exact_time(double value, int64_t unit) {
    double size = __builtin_fabs(value);
    return size * (double)unit < 0x1p50 || (size < 0x1p53 && (double)(int64_t)value == value);
}

/* False for NaN, and for what is no time. */
bool real_time(double value, int64_t unit, picoseconds *time);

/* False also if the field is absent. */
TG_INLINE bool role_time(const role_field *self, const tg_record *record, picoseconds *time) {
    const void *value = role_value(self, record);
    if (!value) return false;
    if (self->field.type->kind == TG_TYPE_FLOAT)
        return real_time(*(const double *)value, self->unit, time);
    *time = integer_value(self->field.type, value) * self->unit;
    if (self->field.has_rate) {
        uint64_t per_second = ((const uint64_t *)value)[1];
        if (!per_second) return false;
        *time = integer_value(self->field.type, value) * PICOSECONDS_PER_SECOND / per_second;
    }
    return is_time(*time);
}

/* How long a record took, if it says so. `start` is NULL if the record has no time. */
TG_INLINE bool record_duration(const record_roles *roles, const tg_record *record,
                               const picoseconds *start, picoseconds *duration) {
    if (!start || !role_time(&roles->of[TG_ROLE_UNTIL], record, duration)) {
        return role_time(&roles->of[TG_ROLE_DURATION], record, duration);
    }
    *duration -= *start;
    /* It went on over midnight, unless the clock was only set back. */
    if (roles->of[TG_ROLE_UNTIL].is_time_of_day && *duration < -HOUR) *duration += DAY;
    return true;
}

/* ---- Nanoseconds in 64 bits, as views have them. The difference of any two fits too. ---- */

#define LATEST_NANOSECOND ((int64_t)1 << 62)

/* To the nearest. False if it lies more than 146 years from 0. */
bool round_to_nanoseconds(picoseconds time, int64_t *result);

/* Nanoseconds in a tick, as a fixed-point number. A division for each time would be slow. */
typedef struct tick_rate {
    uint64_t per_second, whole, fraction;
} tick_rate;

/* A quick way to the same. False also where the time is not of the usual kinds. */
TG_INLINE bool role_nanoseconds(const role_field *self, const tg_record *record, tick_rate *rate,
                                int64_t *time) {
    const uint64_t *value = self->is_word ? tg_field_value(&self->field, record) : NULL;
    if (!value || *value >= LATEST_NANOSECOND) return false;
    uint64_t per_second = self->field.has_rate ? value[1] : self->field.per_second;
    if (per_second == TG_NANOSECONDS) return *time = (int64_t)*value, true;
    if (TG_UNLIKELY(per_second - 1 >= LATEST_NANOSECOND)) return false;
    if (TG_UNLIKELY(per_second != rate->per_second)) {
        *rate =
            (tick_rate){per_second, TG_NANOSECONDS / per_second,
                        (uint64_t)(((tg_u128)(TG_NANOSECONDS % per_second) << 64) / per_second)};
    }
    tg_u128 below = (tg_u128)*value * rate->whole + ((tg_u128)*value * rate->fraction >> 64);
    uint64_t rest = *value * TG_NANOSECONDS - (uint64_t)below * per_second + per_second / 2;
    *time = (int64_t)((uint64_t)below + (rest >= per_second));
    return below < LATEST_NANOSECOND;
}

static inline int64_t start_of_step(int64_t time, int64_t step) {
    int64_t into = time % step;
    return time - into - (into < 0 ? step : 0);
}

/* A number with a unit, such as `10ms`, or seconds. False if it is none, or too large. */
bool parse_time(const char *text, int64_t *nanoseconds);

enum { NANOSECOND_DECIMALS = 9 };

/* As RFC 3339 has it, but with no zone if the meaning has none. */
void append_date(tg_buffer *out, int64_t nanoseconds, tg_meaning meaning);
/* In decimal and exact, divided by 10 to the power `decimals`, which is at most 12. */
void append_scaled(tg_buffer *out, tg_wide value, unsigned decimals);

#endif
