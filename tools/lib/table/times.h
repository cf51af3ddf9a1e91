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
} role_field;

typedef struct record_roles {
    role_field of[TG_ROLE_OFFSET + 1];
    bool moves_clock; /* see clock.h */
} record_roles;

/* For a record's `verbatim` time, the number that lies after its text. Any other stays as it is. */
tg_field field_as_time(tg_field field);

/* An array, indexed by a record's kind. The caller frees it. */
record_roles *roles_of_format(const tg_format *format);
/* The same, but with the values that annotations such as `@label(name)` lead to. */
record_roles *roles_of_table(const schema *table);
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

enum { NANOSECOND_DECIMALS = 9 };

/* As RFC 3339 has it, but with no zone if the meaning has none. */
void append_date(tg_buffer *out, int64_t nanoseconds, tg_meaning meaning);
/* In decimal and exact, divided by 10 to the power `decimals`, which is at most 12. */
void append_scaled(tg_buffer *out, tg_wide value, unsigned decimals);

#endif
