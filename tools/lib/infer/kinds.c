/* Which type reads a column of values. Numbers are tried with the runtime's own decoders. */
#include "infer.h"

#include <tracegram/internal/read_numbers.h>
#include <tracegram/internal/scalar.h>

/* The decoder wants a separator first, and any byte will do for that. */
static bool is_integer(tg_string text, tg_number_syntax syntax) {
    const char *lead = text.data - 1;
    return tg_read_integer_slowly(&(tg_scan){0}, lead, *lead, &(uint64_t){0}, NULL, syntax) ==
           text.data + text.size;
}

static bool read_float(tg_string text, double *value) {
    return tg_parse_f64(text.data, text.data + text.size, value) == text.data + text.size;
}

static bool has_spelling(const token *time, const char *spelling) {
    size_t swapped = time->is_ambiguous && !strncmp(spelling, "%-d/%-m", 7) ? 7 : 0;
    return time->kind == TOKEN_TIME && !strcmp(time->spelling + swapped, spelling + swapped);
}

bool kind_reads(const value_kind *self, tg_string text) {
    switch (self->type) {
    case VALUE_I64: return is_integer(text, TG_NUMBER_SIGNED);
    case VALUE_U64: return is_integer(text, TG_NUMBER_UNSIGNED);
    case VALUE_HEX0X: return is_integer(text, TG_NUMBER_PREFIXED);
    case VALUE_HEX: return is_integer(text, TG_NUMBER_HEX);
    case VALUE_F64: return read_float(text, &(double){0});
    case VALUE_BOOLEAN: return tg_string_is(text, "true") || tg_string_is(text, "false");
    default: break;
    }
    token found = token_at(text.data);
    if (found.text.size != text.size) return false;
    return self->type == VALUE_TIME ? has_spelling(&found, self->spelling)
                                    : found.kind == TOKEN_QUOTED;
}

/* Words such as "face" and labels such as "41C" are no evidence of hex, unless they stand among
 * numbers. Nor is a long run of digits a float, which would lose some. */
static bool suggests(value_type type, tg_string text) {
    bool is_decimal = strspn(text.data, "-0123456789") >= text.size;
    if (type == VALUE_HEX) return is_decimal || text.size >= (tg_is_digit(*text.data) ? 4 : 8);
    return type != VALUE_F64 || !is_decimal;
}

static bool reads_column(const value_kind *self, const value_list *values, size_t slack) {
    bool is_suggested = false;
    ARRAY_EACH(const tg_string, each, *values) {
        if (kind_reads(self, *each))
            is_suggested = is_suggested || suggests(self->type, *each);
        else if (!slack--)
            return false;
    }
    return is_suggested;
}

static const char *shared_meaning(const value_list *values, const char *meaning) {
    size_t sharing = 0;
    for (size_t i = 0; meaning && i < values->count; i++) {
        const char *own = token_at(values->items[i].data).meaning;
        sharing += own && !strcmp(own, meaning);
    }
    return are_nearly_all(sharing, values->count) ? meaning : NULL;
}

/* Times since 1970 lie between 2001 and 2039. Threads may log a little out of order. */
static void look_for_clock(value_kind *self, const value_list *values) {
    static const char *const units[] = {"s", "ms", "us", "ns"};
    double least = __builtin_inf(), most = 0, last = 0, value;
    size_t falls = 0;
    ARRAY_EACH(const tg_string, each, *values) {
        if (!read_float(*each, &value)) continue;
        falls += value < last;
        least = MIN(least, value);
        most = MAX(most, last = value);
    }
    self->rises = self->type == VALUE_F64 && least < most && falls * 10 <= values->count;
    for (unsigned i = 0; i < TG_COUNT(units); i++) {
        double scale = (double)tg_power_of_ten(3 * i);
        if (least >= 1e9 * scale && most < 2.2e9 * scale) self->unit = units[i];
    }
}

/* "1e6" is hex too, but is seldom meant so. */
static bool are_short_floats(const value_list *values) {
    ARRAY_EACH(const tg_string, each, *values) {
        if (each->size >= 8 || !read_float(*each, &(double){0})) return false;
    }
    return true;
}

static value_type narrowest_type(value_kind tried, const value_list *values, size_t slack) {
    for (tried.type = VALUE_I64; tried.type < VALUE_WORD; tried.type++) {
        if (tried.type == VALUE_HEX && are_short_floats(values)) continue;
        if (reads_column(&tried, values, slack)) break;
    }
    return tried.type;
}

/* The middle value's, or that of one which shows whether the day comes first. Else none. */
static const char *spelling_of(const value_list *values) {
    for (size_t i = 0; i < values->count; i++) {
        token found = token_at(values->items[(i + values->count / 2) % values->count].data);
        if (!found.is_ambiguous) return format_text("%s", found.spelling);
    }
    return "";
}

value_kind kind_of(const value_list *values, size_t slack) {
    if (!values->count) return (value_kind){.type = VALUE_WORD};
    token middle = token_at(values->items[values->count / 2].data);
    value_kind found = {.spelling = spelling_of(values),
                        .meaning = shared_meaning(values, middle.meaning)};
    found.type = narrowest_type(found, values, 0);
    if (found.type == VALUE_WORD && slack) found.type = narrowest_type(found, values, slack);
    if (found.type <= VALUE_U64 || found.type == VALUE_F64) look_for_clock(&found, values);
    return found;
}
