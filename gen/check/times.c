/* The spellings of times: directives as in strftime(), and optional parts in square brackets. */
#include "check.h"

enum { MOST_OPTIONAL_PARTS = 8 };

static const struct {
    const char *noun, *iso, *sample, *directives;
    const char *needs; /* one of each group */
} kinds[] = {
    [TG_MEANS_TIMESTAMP] = {"a time", "%F%t%H:%M[:%S]%z", "2025-03-04T05:06:07Z",
                            "YymdebaHIpMSftzs", "Yys mbs des zs"},
    [TG_MEANS_DATETIME] = {"a time", "%F%t%H:%M[:%S]", "2025-03-04T05:06:07", "YymdebaHIpMSft",
                           "Yy mb de"},
    [TG_MEANS_TIME_OF_DAY] = {"a time of day", "%H:%M[:%S]", "05:06:07", "HIpMSf", "HI"},
    [TG_MEANS_DURATION] = {"a duration", "P[%dD][T[%HH][%MM][%SS]]", "PT1H2M3.5S", "dHMSf", "dHMS"},
};

static const char *written_out(generation *run, const char *spelling) {
    const char *out = "";
    for (const char *at = spelling; *at; at++) {
        const char *whole = *at != '%'     ? NULL
                            : at[1] == 'F' ? "%Y-%m-%d"
                            : at[1] == 'T' ? "%H:%M:%S"
                                           : NULL;
        int size = *at == '%' && at[1] ? 2 : 1;
        out =
            whole ? arena_text(run, "%s%s", out, whole) : arena_text(run, "%s%.*s", out, size, at);
        at += size - 1;
    }
    return out;
}

/* Returns the directives that it has. Those outside brackets go to `certain` too. */
static const char *check_directives(generation *run, const time_format *time, place at,
                                    const char **certain) {
    const char *found = *certain = "";
    int depth = 0, parts = 0;
    for (const char *each = time->spelling; *each && depth >= 0; each++) {
        parts += *each == '[';
        depth += (*each == '[') - (*each == ']');
        if (*each != '%') continue;
        each += 1 + (each[1] == '-' && each[2] && strchr("mdHI", each[2]));
        if (*each && strchr("%[]", *each)) continue;
        if (!*each || !strchr(kinds[time->meaning].directives, *each) || strchr(found, *each)) {
            refuse(run, at,
                   arena_text(run, "this type has each of these at most once: %s%s",
                              kinds[time->meaning].directives,
                              time->meaning == TG_MEANS_DATETIME ? "; 'timestamp' has a zone" : ""),
                   "'%%%.1s' cannot stand here", each);
        }
        found = arena_text(run, "%s%c", found, *each);
        if (!depth) *certain = arena_text(run, "%s%c", *certain, *each);
    }
    if (depth || parts > MOST_OPTIONAL_PARTS)
        refuse(run, at, "write a bracket of the text itself as %[ or %]",
               "expected at most %d optional parts, each in [ and ]", MOST_OPTIONAL_PARTS);
    return found;
}

static void check_spelling(generation *run, const time_format *time, place at) {
    const char *certain, *found = check_directives(run, time, at, &certain);
    for (const char *group = kinds[time->meaning].needs; *group; group += strspn(group, " ")) {
        const char *choices = arena_copy(run, group, strcspn(group, " "));
        group += strlen(choices);
        if (strpbrk(time->meaning == TG_MEANS_DURATION ? found : certain, choices)) continue;
        refuse(
            run, at,
            *choices == 'z'
                ? "a time with no zone is a 'datetime'"
                : "nothing is guessed; with no year, read the month and the day as fields before a 'time_of_day'",
            "the spelling needs %%%c", *choices);
    }
    static const char *const twins[] = {"Yy", "mb", "de", "HI"};
    for (size_t i = 0; i < TG_COUNT(twins); i++) {
        if (strchr(found, twins[i][0]) && strchr(found, twins[i][1]))
            refuse(run, at, "remove one", "%%%c and %%%c say the same", twins[i][0], twins[i][1]);
    }
    const char *hour = strchr(found, 'I'), *half = strchr(found, 'p');
    if (!hour != !half || half < hour)
        refuse(run, at, "as in \"%I:%M %p\"", "%%I needs %%p after it, and %%p needs %%I");
    if (strchr(found, 's') && found[strspn(found, "sf")])
        refuse(run, at, "write \"%s\"", "%%s is the whole time");
}

time_format *time_format_of(grammar *self, tg_meaning meaning, const word *written) {
    generation *run = self->run;
    static const char *const units[] = {"ns", "us", "ms", "s"};
    for (unsigned i = 0; written && self->encoding == ENCODING_JSON && i < TG_COUNT(units); i++) {
        if (strcmp(written->text, units[i]) != 0) continue;
        time_format *number = NEW(run, time_format);
        *number = (time_format){.meaning = meaning, units[i], "a number", true, 3 * i};
        return number;
    }
    time_format wanted = {.meaning = meaning,
                          written_out(run, written ? written->text : kinds[meaning].iso),
                          arena_text(run, written ? "%s as '%s'" : "%s such as %s",
                                     kinds[meaning].noun,
                                     written ? written->text : kinds[meaning].sample),
                          .is_number = false};
    if (written) check_spelling(run, &wanted, written->at);
    EACH(time_format, each, self->times) {
        if (each->meaning == meaning && !strcmp(each->what, wanted.what)) return each;
        wanted.index++;
    }
    time_format *added = memcpy(NEW(run, time_format), &wanted, sizeof wanted);
    list_append(&self->times, added);
    return added;
}

/* ---- As a pattern, which may match more ---- */

static const regex *directive_regex(generation *run, char directive) {
    const char *members = strchr("bap", directive)  ? "A-Za-z"
                          : directive == 'z'        ? "Zz0-9:+-"
                          : strchr("Ss", directive) ? "0-9."
                          : directive == 'e'        ? "0-9 "
                                                    : "0-9";
    if (directive == 't') return regex_set(run, set_of("Tt "));
    if (strchr("%[]", directive)) return regex_text(run, arena_copy(run, &directive, 1));
    return regex_repeat(run, regex_set(run, set_of(members)), '+');
}

static const regex *parts_regex(generation *run, const char **at) {
    const regex *found = regex_text(run, "");
    while (**at && **at != ']') {
        const char *part = (*at)++;
        if (*part == '%') *at += **at == '-';
        const regex *next = *part == '['   ? regex_repeat(run, parts_regex(run, at), '?')
                            : *part == '%' ? directive_regex(run, **at)
                                           : regex_text(run, arena_copy(run, part, 1));
        *at += *part == '[' || *part == '%';
        found = regex_then(run, found, next);
    }
    return found;
}

const regex *time_regex(generation *run, const time_format *time) {
    const char *at = time->spelling;
    const regex *parts = parts_regex(run, &at);
    if (!spells_span(time)) return parts;
    return regex_then(run, regex_repeat(run, regex_text(run, "-"), '?'), parts);
}
