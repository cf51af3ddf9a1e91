#include "clock.h"

#include <tracegram/internal/scan.h>

bool format_needs_clock(const tg_format *format) {
    record_roles *roles = roles_of_format(format);
    bool found = format->engine->syntax.clock_offset;
    for (size_t kind = 0; kind < format->record_type_count; kind++)
        found |= roles[kind].moves_clock;
    release(roles);
    return found;
}

/* Writers log side by side, so a line from just before midnight may follow one from after it. */
static void follow_day(file_clock *self, picoseconds time) {
    picoseconds step = time - self->time_of_day;
    if (step < -DAY / 2) {
        self->midnight += DAY;
    } else if (step > DAY - HOUR && self->midnight) {
        self->midnight -= DAY;
    }
    self->time_of_day = time;
}

void clock_advance(file_clock *self, const tg_counts *read, const record_roles *roles,
                   const tg_record *record) {
    picoseconds time;
    if (clock_has_comment_due(self, read, record->line)) {
        self->has_read_comment = true;
        if (real_time(read->clock_offset, PICOSECONDS_PER_SECOND, &time)) self->offset = time;
    }
    if (!roles->moves_clock) return;
    if (role_time(&roles->of[TG_ROLE_OFFSET], record, &time)) self->offset = time;
    if (role_time(&roles->of[TG_ROLE_CLOCK], record, &time)) {
        self->now = time;
        self->is_set = true;
    }
    static const tg_role points[] = {TG_ROLE_TIME, TG_ROLE_CLOCK, TG_ROLE_UNTIL};
    for (size_t i = 0; i < TG_COUNT(points); i++) {
        const role_field *point = &roles->of[points[i]];
        if (!point->is_time_of_day || !role_time(point, record, &time)) continue;
        follow_day(self, time);
        break;
    }
}
