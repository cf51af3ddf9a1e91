#include "times.h"

#include "runtime/base/decimal.h"
#include "runtime/base/numbers.h"

#include <math.h>
#include <time.h>

tg_field field_as_time(tg_field field) {
    if (field.type->kind != TG_TYPE_STRING || !tg_is_time(field.type->meaning)) return field;
    field.type = time_type(field.type->meaning);
    field.offset += sizeof(tg_string);
    return field;
}

role_field role_field_of(tg_field field) {
    field = field_as_time(field);
    if (tg_is_time(field.type->meaning)) field.per_second = TG_NANOSECONDS;
    return (role_field){field, field.per_second ? PICOSECONDS_PER_SECOND / field.per_second : 0,
                        field.type->meaning == TG_MEANS_TIME_OF_DAY,
                        type_is_integer(field.type) && field.type->size == 8};
}

static record_roles roles_of(const tg_record_type *type) {
    record_roles roles = {0};
    field_list fields = fields_flatten(type);
    for (size_t i = 0; i < fields.count; i++) {
        tg_field field = fields.items[i];
        if (field.role == TG_ROLE_NONE || field.type->kind == TG_TYPE_LIST) continue;
        fields_find(type, (tg_string){field.name, strlen(field.name)},
                    &field); /* for a name that lasts */
        roles.of[field.role] =
            tg_role_is_time(field.role) ? role_field_of(field) : (role_field){.field = field};
        roles.moves_clock |= roles.of[field.role].is_time_of_day || field.role == TG_ROLE_CLOCK ||
                             field.role == TG_ROLE_OFFSET;
    }
    fields_free(&fields);
    return roles;
}

record_roles *roles_of_format(const tg_format *format) {
    record_roles *roles = allocate(format->record_type_count, sizeof *roles);
    for (size_t i = 0; i < format->record_type_count; i++)
        roles[i] = roles_of(&format->record_types[i]);
    return roles;
}

bool format_has_role(const tg_format *format, tg_role role) {
    for (size_t i = 0; i < format->record_type_count; i++) {
        if (roles_of(&format->record_types[i]).of[role].field.type) return true;
    }
    return false;
}

/* The float nearest to 1700000000.001 lies 73 ns before it, so a time is taken from its digits. If
 * it needs all 17, it was written with more than a float keeps, and the float is as good. */
bool real_time(double value, int64_t unit, picoseconds *time) {
    if (!(__builtin_fabs(value) < 0x1p63)) return false;
    int64_t whole = (int64_t)value;
    *time = (picoseconds)whole * unit + round_to_integer((value - (double)whole) * (double)unit);
    if (is_exact_time(value, unit)) return is_time(*time);
    tg_decimal written = tg_shortest_decimal(__builtin_fabs(value));
    if (written.digits < tg_power_of_ten(16)) {
        picoseconds digits = (picoseconds)written.digits * (value < 0 ? -unit : unit),
                    scale = tg_power_of_ten((unsigned)abs(written.exponent));
        *time = written.exponent < 0 ? digits / scale : digits * scale;
    }
    return is_time(*time);
}

bool round_to_nanoseconds(picoseconds time, int64_t *result) {
    picoseconds shifted = time + 500;
    picoseconds whole = shifted == (int64_t)shifted ? (int64_t)shifted / 1000 : shifted / 1000;
    whole -= whole * 1000 > shifted;
    *result = (int64_t)whole;
    return whole > -LATEST_NANOSECOND && whole < LATEST_NANOSECOND;
}

/* A long double has every nanosecond since 1970. */
bool parse_time(const char *text, int64_t *nanoseconds) {
    static const struct {
        const char *name;
        double size;
    } units[] = {{"ns", 1}, {"us", 1e3}, {"ms", 1e6},   {"s", 1e9},
                 {"", 1e9}, {"m", 60e9}, {"h", 3600e9}, {"d", 86400e9}};
    char *unit;
    long double number = strtold(text, &unit);
    for (size_t i = 0; unit != text && i < TG_COUNT(units); i++) {
        long double time = number * units[i].size;
        if (strcmp(unit, units[i].name) != 0 || !(fabsl(time) < LATEST_NANOSECOND)) continue;
        *nanoseconds = llroundl(time);
        return true;
    }
    return false;
}

static char *print_wide(char *out, tg_u128 value) {
    enum { EIGHT_DIGITS = 100000000 };
    if (value <= UINT64_MAX) return tg_print_u64(out, (uint64_t)value);
    return tg_print_eight(print_wide(out, value / EIGHT_DIGITS), (uint32_t)(value % EIGHT_DIGITS));
}

void append_scaled(tg_buffer *out, tg_wide value, unsigned decimals) {
    char *at = tg_buffer_room(out, (size_t)3 * TG_NUMBER_ROOM);
    if (!at) return;
    if (value < 0) *at++ = '-';
    tg_u128 size = value < 0 ? -(tg_u128)value : (tg_u128)value;
    uint64_t scale = tg_power_of_ten(decimals), fraction = (uint64_t)(size % scale);
    at = print_wide(at, size / scale);
    if (fraction) {
        /* The 1 in front keeps the leading zeros, and makes way for the point. */
        char *point = at;
        at = tg_print_u64(at, scale + fraction);
        *point = '.';
        while (at[-1] == '0') at--;
    }
    out->size = (size_t)(at - out->data);
}

static char *print_two_digits(char *out, char before, int value) {
    *out++ = before;
    *out++ = (char)('0' + value / 10);
    *out++ = (char)('0' + value % 10);
    return out;
}

void append_date(tg_buffer *out, int64_t nanoseconds, tg_meaning meaning) {
    uint64_t fraction;
    struct tm date;
    gmtime_r(&(time_t){tg_split_seconds(nanoseconds, &fraction)}, &date);
    char *at = tg_buffer_room(out, (size_t)2 * TG_NUMBER_ROOM);
    if (!at) return;
    at = print_two_digits(tg_print_i64(at, date.tm_year + 1900), '-', date.tm_mon + 1);
    at = print_two_digits(print_two_digits(at, '-', date.tm_mday), 'T', date.tm_hour);
    at = print_two_digits(print_two_digits(at, ':', date.tm_min), ':', date.tm_sec / 10 * 10);
    /* The last digit of the seconds comes with their fraction. */
    out->size = (size_t)(at - 1 - out->data);
    append_scaled(out, (tg_wide)(date.tm_sec % 10) * TG_NANOSECONDS + fraction,
                  NANOSECOND_DECIMALS);
    if (meaning == TG_MEANS_TIMESTAMP) tg_buffer_append(out, "Z", 1);
}
