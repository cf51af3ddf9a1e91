/* The file of --traces-start: a line `byte-offset clock` for each rank. */
#include "translate.h"

#include "runtime/base/numbers.h"
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <unistd.h>

enum { LARGEST_RESUME_FILE = 256 << 20 };

static const char blanks[] = " \t\r\n";

static bool parse_point(const char *text, resume_point *point) {
    char *clock, *end;
    errno = 0;
    point->position = strtoull(text, &clock, 10);
    if (!tg_is_digit(*text) || errno || !tg_is_blank(*clock)) return false;
    point->clock = strtod(clock, &end);
    return end != clock && isfinite(point->clock) && !end[strspn(end, blanks)];
}

void load_resume_points(mpi_run *self, const char *name) {
    if (access(name, F_OK) != 0 && errno == ENOENT) return;
    char *text = (char *)read_small_file(name, LARGEST_RESUME_FILE, "--traces-start").data;
    if (!strncmp(text, "\xef\xbb\xbf", 3)) text += 3;

    uint64_t points = 0;
    bool is_sound = true;
    for (uint64_t line = 1; is_sound && text; line++) {
        const char *at = strsep(&text, "\n");
        at += strspn(at, blanks);
        if (!*at) continue;
        resume_point point;
        is_sound = parse_point(at, &point);
        if (!is_sound)
            job_report_at(TG_ERROR, name, line, "expected a byte offset and a clock");
        else if (points < self->size)
            self->ranks[points].start = point;
        points++;
    }
    if (is_sound && points != self->size) {
        job_report_at(TG_ERROR, name, 0,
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
        tg_buffer_printf(out, "%" PRIu64 " %.*s\n", point.position, size, clock);
    }
}
