/* The file of --traces-start: a line `byte-offset clock` for each rank. */
#include "run.h"
#include "tools/lib/context/report.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <tracegram/internal/print.h>

static const char blanks[] = " \t\r\n";

static bool parse_point(const char *text, resume_point *point) {
    char *clock, *end;
    errno = 0;
    point->offset = strtoull(text, &clock, 10);
    if (!tg_is_digit(*text) || errno || !tg_is_blank(*clock)) return false;
    point->clock = strtod(clock, &end);
    return end != clock && isfinite(point->clock) && !end[strspn(end, blanks)];
}

void load_resume_points(mpi_run *self) {
    const char *name = self->settings->resume_file;
    FILE *file = fopen(name, "re");
    if (!file && errno == ENOENT) return;
    if (!file) fail("cannot open %s: %s", name, strerror(errno));
    uint64_t points = 0;
    bool is_sound = true;
    char text[256];
    for (uint64_t line = 1; is_sound && fgets(text, sizeof text, file); line++) {
        const char *at = text + (line == 1 && !strncmp(text, "\xef\xbb\xbf", 3) ? 3 : 0);
        at += strspn(at, blanks);
        if (!*at) continue;
        resume_point point;
        is_sound = parse_point(at, &point);
        if (!is_sound) report_at(TG_ERROR, name, line, "expected a byte offset and a clock");
        if (is_sound && points < self->size) self->ranks[points].start = point;
        points++;
    }
    if (ferror(file)) fail("cannot read %s: %s", name, strerror(errno));
    fclose(file);
    if (is_sound && points != self->size) {
        report_at(TG_ERROR, name, 0,
                  "expected a line for each of %" PRIu32 " ranks, found %" PRIu64, self->size,
                  points);
    }
}

void print_resume_points(const mpi_run *self, tg_buffer *out) {
    for (uint32_t rank = 0; rank < self->size; rank++) {
        resume_point point = self->ranks[rank].stop;
        char clock[TG_NUMBER_ROOM];
        int size = (int)(tg_print_f64(clock, point.clock) - clock);
        if (size > 2 && !memcmp(clock + size - 2, ".0", 2)) size -= 2;
        tg_buffer_printf(out, "%" PRIu64 " %.*s\n", point.offset, size, clock);
    }
}
