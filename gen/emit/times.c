/* Emits the decoder of one spelling of a time. A run of parts of fixed widths is checked eight
 * bytes at a time. If a part fails, it starts again without the latest optional part that it took.
 */
#include "emit.h"

#include <inttypes.h>

typedef struct time_reader {
    printer body;
    const time_format *time;
    bool is_span, has_colons;
    unsigned optional_count;
    const char *pattern; /* of the run so far, with a zero digit as \1 */
    printer values;      /* the code that takes that run's numbers */
} time_reader;

static const char *member_for(char directive) {
    static const char letters[] = "YymbdeHIMSs";
    static const char *const members[] = {"year", "year", "month",  "month",  "day",   "day",
                                          "hour", "hour", "minute", "second", "second"};
    return members[strchr(letters, directive) - letters];
}

static void end_run(time_reader *self) {
    size_t size = strlen(self->pattern);
    for (size_t start = 0; start < size; start += 8) {
        uint64_t bytes = 0, limits = 0;
        for (size_t i = 0; i < 8 && start + i < size; i++) {
            unsigned char byte = (unsigned char)self->pattern[start + i];
            bytes |= (uint64_t)(byte == 1 ? '0' : byte) << 8 * i;
            limits |= (uint64_t)(byte == 1 ? 0x76 : 0x7f) << 8 * i;
        }
        put_line(&self->body,
                 "if (!tg_fits_word(at + %zu, 0x%" PRIx64 "u, 0x%" PRIx64 "u)) goto failed;", start,
                 bytes, limits);
    }
    if (self->values.size) put_text(&self->body, self->values.text);
    if (size) put_line(&self->body, "at += %zu;", size);
    self->pattern = "";
    self->values.size = 0;
}

static void add_to_run(time_reader *self, const char *bytes) {
    self->pattern = arena_text(self->body.run, "%s%s", self->pattern, bytes);
}

static void read_part(time_reader *self, const char *call) {
    end_run(self);
    put_line(&self->body, "if (!(at = %s)) goto failed;", call);
}

static void read_fixed_number(time_reader *self, char directive) {
    size_t start = strlen(self->pattern);
    add_to_run(self, directive == 'Y' ? "\1\1\1\1" : "\1\1");
    put_line(&self->values, "parts.%s = tg_two_digits(at + %zu);", member_for(directive), start);
    if (directive == 'Y')
        put_line(&self->values, "parts.year = parts.year * 100 + tg_two_digits(at + %zu);",
                 start + 2);
    if (directive == 'y') put_line(&self->values, "parts.year += parts.year < 69 ? 2000 : 1900;");
}

/* Among colons, only the first number may be as large as it likes. */
static void read_span_number(time_reader *self, char directive) {
    const char *kept = member_for(directive);
    end_run(self);
    put_line(&self->body, "digits = at;");
    read_part(self, arena_text(self->body.run, "tg_time_number(at, 15, &parts.%s)", kept));
    if (self->has_colons && directive != 'd')
        put_line(&self->body,
                 "if (parts.has_number && (at - digits != 2 || parts.%s >= %d)) goto failed;", kept,
                 directive == 'H' ? 24 : 60);
    put_line(&self->body, "parts.has_number = true;");
}

static void read_directive(time_reader *self, char directive, bool is_unpadded) {
    static const char calls[] = "bapzf";
    static const char *const codes[] = {
        "tg_time_name(at, TG_MONTHS, &parts.month)",
        "tg_time_name(at, TG_WEEKDAYS, &(uint64_t){0})", "tg_time_half_day(at, &parts.hour)",
        "*at == 'Z' ? at + 1 : tg_time_zone(at, &zone)", "tg_time_fraction(at, &parts.fraction)"};
    if (strchr("%[]", directive)) {
        add_to_run(self, (char[]){directive, '\0'});
    } else if (strchr(calls, directive)) {
        read_part(self, codes[strchr(calls, directive) - calls]);
        if (directive == 'z') put_line(&self->body, "parts.zone = zone;");
    } else if (directive == 't') {
        read_part(self, "*at == 'T' || *at == ' ' || *at == 't' ? at + 1 : NULL");
    } else if (self->is_span) {
        read_span_number(self, directive);
    } else if (is_unpadded || directive == 'e') {
        read_part(self, arena_text(self->body.run, "tg_time_number(at%s, 2, &parts.%s)",
                                   is_unpadded ? "" : " + (*at == ' ')", member_for(directive)));
    } else {
        read_fixed_number(self, directive);
    }
    if (!strchr("Ss", directive) || strstr(self->time->spelling, "%f")) return;
    end_run(self);
    put_line(
        &self->body,
        "if (*at == '.' && tg_is_digit(at[1])) at = tg_time_fraction(at + 1, &parts.fraction);");
}

/* Returns the end of the spelling, or of the optional part that `at` is in. */
static const char *read_parts(time_reader *self, const char *at) {
    for (; *at && *at != ']'; at++) {
        if (*at == '%') {
            bool is_unpadded = at[1] == '-';
            at += 1 + is_unpadded;
            read_directive(self, *at, is_unpadded);
        } else if (*at == '[') {
            unsigned part = self->optional_count++;
            end_run(self);
            put_line(&self->body, "if (!(left_out & %uu)) {", 1U << part);
            put_line(&self->body, "taken |= %uu;", 1U << part);
            at = read_parts(self, at + 1);
            put_line(&self->body, "}");
        } else {
            add_to_run(self, (char[]){*at, '\0'});
        }
    }
    end_run(self);
    return at;
}

void emit_time_reader(printer *out, const time_format *time, bool inlines) {
    generation *run = out->run;
    time_reader self = {{run, .depth = 1},           time,          spells_span(time),
                        strchr(time->spelling, ':'), .pattern = "", {run, .depth = 1}};
    read_parts(&self, time->spelling);
    put_line(
        out,
        "%s const char *read_time_%u(tg_scan *scan, const char *at, int64_t *out, const char *field) {",
        inlines ? "TG_INLINE" : "TG_OUTLINE", time->index);
    put_line(out, "const char *start = at, *digits, *wanted;");
    put_line(out, "unsigned left_out = 0;");
    put_line(out, "again:;");
    put_line(out, "tg_time_parts parts = {0};");
    put_line(out, "int64_t zone = 0;");
    put_line(out, "unsigned taken = 0;");
    if (self.is_span) put_line(out, "if (*at == '-') parts.is_negative = true, at++;");
    put_text(out, self.body.text);
    if (self.is_span) put_line(out, "if (!parts.has_number) goto failed;");
    put_line(out, "wanted = tg_make_%s(&parts, out);",
             self.is_span                            ? "span"
             : time->meaning == TG_MEANS_TIME_OF_DAY ? "time_of_day"
                                                     : "date");
    put_line(out, "return TG_LIKELY(!wanted) ? at : tg_miss_value(scan, start, field, wanted);");
    put_line(out, "failed:");
    put_line(out, "if (!taken) return tg_miss_value(scan, start, field, %s);",
             c_string(run, time->what));
    put_line(out, "taken = 1u << (31 - __builtin_clz(taken));");
    put_line(out, "left_out = (left_out & (taken - 1)) | taken, at = start;");
    put_line(out, "goto again;");
    put_line(out, "}\n");
}
