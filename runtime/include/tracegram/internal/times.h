/* What the generated decoders of times are made of. They follow read_numbers.h's rules. */
#ifndef TRACEGRAM_INTERNAL_TIMES_H
#define TRACEGRAM_INTERNAL_TIMES_H

#include <tracegram/internal/read_text.h>
#include <tracegram/internal/scalar.h>

enum { TG_NANOSECONDS = 1000000000, TG_DAY = 86400 /* seconds */ };

TG_INLINE bool tg_is_time(tg_meaning meaning) {
    return meaning >= TG_MEANS_TIMESTAMP;
}

TG_INLINE bool tg_has_date(tg_meaning meaning) {
    return meaning == TG_MEANS_TIMESTAMP || meaning == TG_MEANS_DATETIME;
}

/* The seconds round down, so that the fraction is never negative. */
TG_INLINE int64_t tg_split_seconds(int64_t nanoseconds, uint64_t *fraction) {
    int64_t rest = nanoseconds % TG_NANOSECONDS;
    *fraction = (uint64_t)(rest < 0 ? rest + TG_NANOSECONDS : rest);
    return nanoseconds / TG_NANOSECONDS - (rest < 0);
}

typedef struct tg_time_parts {
    uint64_t year, month, day, hour, minute, second, fraction; /* the last in nanoseconds */
    int64_t zone;                                              /* in seconds east of UTC */
    bool is_negative, has_number;
} tg_time_parts;

/* ---- The Gregorian calendar ---- */

TG_INLINE bool tg_date_exists(uint64_t year, uint64_t month, uint64_t day) {
    if (TG_LIKELY(month - 1 < 12 && day - 1 < 28)) return true;
    bool is_leap = year % 4 == 0 && (year % 100 || year % 400 == 0);
    return month - 1 < 12 && day - 1 < (month == 2 ? 28U + is_leap : 30 + (month + month / 8) % 2);
}

/* Years count from March here, so that the leap day is the last. */
TG_INLINE int64_t tg_days_since_1970(uint32_t year, uint32_t month, uint32_t day) {
    static const uint16_t before[] = {0, 306, 337, 0, 31, 61, 92, 122, 153, 184, 214, 245, 275};
    year += 400U - (month < 3);
    uint32_t centuries = year / 100;
    return (int64_t)(year * 365 + year / 4 - centuries + centuries / 4 + before[month] + day) -
           865566;
}

/* ---- Parts. One that is not there gives NULL, and notes no miss. ---- */

/* Whether eight bytes fit a pattern. `limits` has 0x76 for a digit, 0x7f for a literal, or else 0.
 */
TG_INLINE bool tg_fits_word(const char *at, uint64_t pattern, uint64_t limits) {
    uint64_t bytes = tg_load64(at) ^ pattern;
    return !(((bytes + limits) | bytes) & (limits << 1 & 0x8080808080808080));
}

TG_INLINE uint64_t tg_two_digits(const char *at) {
    uint16_t digits;
    memcpy(&digits, at, sizeof digits);
    return (uint8_t)((digits & 0x0f0fU) * (10 * 256 + 1) >> 8);
}

TG_INLINE const char *tg_time_number(const char *at, size_t most_digits, uint64_t *out) {
    size_t size = tg_decimal_run(at);
    if (!size || size > most_digits) return NULL;
    *out = tg_decimal_value(at, size);
    return at + size;
}

/* Digits past the ninth are dropped. */
TG_INLINE const char *tg_time_fraction(const char *at, uint64_t *out) {
    size_t size = tg_decimal_run(at), kept = size < 9 ? size : 9;
    if (!size) return NULL;
    *out = tg_decimal_value(at, kept) * tg_power_of_ten(9 - (unsigned)kept);
    for (at += size; size == 16 && tg_is_digit(*at);) at++;
    return at;
}

/* `names` has three letters for each, and `*out` counts from 1. */
TG_API const char *tg_time_name(const char *at, const char *names, uint64_t *out);
TG_API const char *tg_time_zone(const char *at, int64_t *out);
/* AM or PM, after an hour from 1 to 12. */
TG_API const char *tg_time_half_day(const char *at, uint64_t *hour);

#define TG_MONTHS "JanFebMarAprMayJunJulAugSepOctNovDec"
#define TG_WEEKDAYS "SunMonTueWedThuFriSat"

/* ---- Wholes. Each returns what the parts should have been, or NULL if they make a value. ---- */

/* A leap second is the first of the next minute. */
TG_INLINE const char *tg_make_time_of_day(const tg_time_parts *self, int64_t *out) {
    *out = (int64_t)(((self->hour * 60 + self->minute) * 60 + self->second) * TG_NANOSECONDS +
                     self->fraction);
    return TG_LIKELY(self->hour < 24 && self->minute < 60 && self->second < 61)
               ? NULL
               : "a time of day that exists";
}

TG_INLINE const char *tg_make_date(const tg_time_parts *self, int64_t *out) {
    if (TG_UNLIKELY(!tg_date_exists(self->year, self->month, self->day)))
        return "a date that exists";
    if (TG_UNLIKELY(self->year - 1678 > 2261 - 1678)) return "a year from 1678 to 2261";
    const char *wanted = tg_make_time_of_day(self, out);
    int64_t days =
        tg_days_since_1970((uint32_t)self->year, (uint32_t)self->month, (uint32_t)self->day);
    *out += (days * TG_DAY - self->zone) * TG_NANOSECONDS;
    return wanted;
}

TG_INLINE const char *tg_make_span(const tg_time_parts *self, int64_t *out) {
    tg_wide seconds =
        (tg_wide)self->day * TG_DAY + (self->hour * 3600 + self->minute * 60 + self->second);
    tg_wide size = seconds * TG_NANOSECONDS + self->fraction;
    *out = (int64_t)(self->is_negative ? -size : size);
    return TG_LIKELY(size <= INT64_MAX) ? NULL : "less than 292 years of seconds";
}

TG_API void tg_write_time(tg_buffer *out, int64_t time, tg_meaning meaning, const char *spelling);

#endif
