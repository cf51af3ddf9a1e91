#include "event_times.h"

found_times find_any_times(const time_finder *self, event *at, tg_role start_role) {
    const record_roles *roles = &at->type->times;
    picoseconds start, duration;
    bool has_start = role_time(&roles->of[start_role], at->record, &start);
    if (!has_start) start = self->clock->now;
    has_start |= self->has_clock;
    if (!has_start && !role_time(&roles->of[TG_ROLE_UNTIL], at->record, &start)) return NO_TIME;
    bool has_duration = record_duration(roles, at->record, has_start ? &start : NULL, &duration);
    if (!has_start && has_duration && duration > 0) start -= duration;
    start += clock_correction(self->clock);
    if (!round_to_nanoseconds(start, &at->time)) return NO_TIME;
    if (has_duration && duration < 0) return ENDS_TOO_EARLY;
    return has_duration && round_to_nanoseconds(start + duration, &at->end) ? TIME_AND_END
                                                                            : ONLY_TIME;
}
