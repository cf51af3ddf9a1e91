/* A time in a condition's quotes. */
#include "gen/condition/typist.h"

#include <tracegram/internal/times.h>

#include <stdlib.h>

static uint64_t number_at(const char *digits) {
    return digits ? strtoull(digits, NULL, 10) : 0;
}

static uint64_t fraction_at(const char *digits) {
    uint64_t value = 0;
    for (int i = 0; i < 9; i++) value = value * 10 + (digits && tg_is_digit(*digits) ? tg_digit_value(*digits++) : 0);
    return value;
}

const char *parse_time_constant(tg_string text, tg_meaning meaning, int64_t *time) {
    const char *cursor = text.data, *marker, *year, *month, *day, *hour, *minute, *second, *fraction, *zone;
    const char *wanted = tg_has_date(meaning) ? "a time such as \"2025-03-04T05:06:07\"" : "seconds, or a time such as \"05:06:07\"";
    bool has_date = false;
    /*!stags:re2c format = "const char *@@;"; */
    /*!re2c
        re2c:define:YYCTYPE = "unsigned char";
        re2c:define:YYCURSOR = cursor;
        re2c:define:YYMARKER = marker;
        re2c:yyfill:enable = 0;
        re2c:flags:tags = 1;

        two = [0-9]{2};
        clock = ":" @minute two (":" @second two ("." @fraction [0-9]+)?)?;

        @year [0-9]{4} "-" @month two "-" @day two ([Tt ] @hour two clock (@zone ([Zz] | [+-] two (":"? two)?))?)? "\x00"
            { has_date = true; goto found; }
        (@day [0-9]{1,9} "-")? @hour [0-9]{1,9} clock "\x00" { year = month = zone = NULL; goto found; }
        *   { return wanted; }
    */
found:
    if (has_date != tg_has_date(meaning) || cursor != text.data + text.size + 1) return wanted;
    tg_time_parts parts = {number_at(year), number_at(month), number_at(day), number_at(hour),
                           number_at(minute), number_at(second), .fraction = fraction_at(fraction)};
    if (meaning == TG_MEANS_DURATION && !second) return "seconds, or hours, minutes and seconds as in \"1:02:03\"";
    if (parts.minute > 59 || parts.second > 60) return "a time that exists";
    if (zone && meaning == TG_MEANS_DATETIME) return "a time with no zone, since the field has none";
    if (zone && !tg_time_zone(zone, &parts.zone)) return "a zone that exists";
    return has_date ? tg_make_date(&parts, time) : tg_make_span(&parts, time);
}
