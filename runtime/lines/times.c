/* The rarer parts of a time, and the writing of one by its spelling. */
#include "runtime/base/memory.h"

#include <tracegram/internal/times.h>

#include <inttypes.h>
#include <time.h>

const char *tg_time_name(const char *at, const char *names, uint64_t *out) {
    for (*out = 1; *names; ++*out, names += 3) {
        if (tg_same_but_for_case(at, names, 3)) return at + 3;
    }
    return NULL;
}

static bool has_two_digits(const char *at) {
    return tg_is_digit(at[0]) && tg_is_digit(at[1]);
}

const char *tg_time_zone(const char *at, int64_t *out) {
    *out = 0;
    if ((*at | 0x20) == 'z') return at + 1;
    if ((*at != '+' && *at != '-') || !has_two_digits(at + 1)) return NULL;
    const char *rest = at + 3 + (at[3] == ':');
    uint64_t hours = tg_two_digits(at + 1),
             minutes = has_two_digits(rest) ? tg_two_digits(rest) : 0;
    if (hours > 23 || minutes > 59) return NULL;
    *out = (*at == '-' ? -60 : 60) * (int64_t)(hours * 60 + minutes);
    return has_two_digits(rest) ? rest + 2 : at + 3;
}

const char *tg_time_half_day(const char *at, uint64_t *hour) {
    bool is_late = tg_same_but_for_case(at, "PM", 2);
    if (*hour - 1 >= 12 || (!is_late && !tg_same_but_for_case(at, "AM", 2))) return NULL;
    *hour = *hour % 12 + (is_late ? 12 : 0);
    return at + 2;
}

/* ---- Writing ---- */

static void write_fraction(tg_buffer *out, const char *point, uint64_t nanoseconds) {
    int digits = 9;
    for (; digits > 3 && nanoseconds % 1000 == 0; digits -= 3) nanoseconds /= 1000;
    if (nanoseconds || !*point) tg_buffer_printf(out, "%s%0*" PRIu64, point, digits, nanoseconds);
}

static void write_date_part(tg_buffer *out, char directive, const struct tm *date) {
    static const char numbers[] = "mdHMSyI";
    const int values[] = {date->tm_mon + 1,
                          date->tm_mday,
                          date->tm_hour,
                          date->tm_min,
                          date->tm_sec,
                          date->tm_year % 100,
                          (date->tm_hour + 11) % 12 + 1};
    const char *number = strchr(numbers, directive);
    if (number) tg_buffer_printf(out, "%02d", values[number - numbers]);
    if (directive == 'Y') tg_buffer_printf(out, "%04d", date->tm_year + 1900);
    if (directive == 'e') tg_buffer_printf(out, "%2d", date->tm_mday);
    if (directive == 'b') tg_buffer_append(out, &TG_MONTHS[3 * (size_t)date->tm_mon], 3);
    if (directive == 'a') tg_buffer_append(out, &TG_WEEKDAYS[3 * (size_t)date->tm_wday], 3);
    if (directive == 'p') tg_buffer_append_text(out, date->tm_hour < 12 ? "AM" : "PM");
    if (directive == 't') tg_buffer_append_text(out, "T");
}

typedef struct time_writer {
    tg_buffer *out;
    const char *spelling;
    uint64_t seconds, fraction; /* what is left of a span */
    const struct tm *date;      /* NULL for a span */
    bool has_number, has_colons;
} time_writer;

static uint64_t seconds_in_unit(char directive) {
    return directive == 'd'   ? TG_DAY
           : directive == 'H' ? 3600
           : directive == 'M' ? 60
                              : directive == 'S' || directive == 's';
}

static void write_time_part(time_writer *self, char directive) {
    uint64_t unit = seconds_in_unit(directive);
    if (directive == 'f') {
        write_fraction(self->out, "", self->fraction);
    } else if (directive == 'z') {
        tg_buffer_append_text(self->out, strstr(self->spelling, " %z") ? "+0000" : "Z");
    } else if (strchr("%[]", directive)) {
        tg_buffer_append(self->out, &directive, 1);
    } else if (self->date) {
        write_date_part(self->out, directive, self->date);
    } else if (unit) {
        tg_buffer_printf(self->out, "%0*" PRIu64, self->has_colons && unit < TG_DAY ? 2 : 1,
                         self->seconds / unit);
        self->seconds %= unit;
        self->has_number = true;
    }
    if (unit == 1 && !strstr(self->spelling, "%f")) write_fraction(self->out, ".", self->fraction);
}

/* Returns the end of the optional part at `at` if a span has no use for it, and otherwise `at`. */
static const char *pass_unused(const time_writer *self, const char *at) {
    bool is_used = self->date || (self->has_number && self->has_colons);
    const char *end = at;
    for (int depth = 1; depth;) {
        end++;
        depth += (*end == '[') - (*end == ']');
        if (*end != '%') continue;
        uint64_t unit = seconds_in_unit(*++end);
        is_used |= (unit && self->seconds >= unit) || (unit == 1 && !self->has_number) ||
                   ((unit == 1 || *end == 'f') && self->fraction);
    }
    return is_used ? at : end;
}

void tg_write_time(tg_buffer *out, int64_t time, tg_meaning meaning, const char *spelling) {
    uint64_t size = time < 0 ? -(uint64_t)time : (uint64_t)time;
    time_writer self = {out, spelling, size / TG_NANOSECONDS, size % TG_NANOSECONDS,
                        .has_colons = strchr(spelling, ':')};
    struct tm date;
    if (meaning != TG_MEANS_DURATION && !strstr(spelling, "%s")) {
        self.date = gmtime_r(&(time_t){tg_split_seconds(time, &self.fraction)}, &date);
    } else if (time < 0) {
        tg_buffer_append_text(out, "-");
    }
    for (const char *at = spelling; *at; at++) {
        if (*at == '[') {
            at = pass_unused(&self, at);
        } else if (*at == '%') {
            at += at[1] == '-';
            write_time_part(&self, *++at);
        } else if (*at != ']') {
            tg_buffer_append(out, at, 1);
        }
    }
}
