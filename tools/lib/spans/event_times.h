/* When an event happened and when it ended, in nanoseconds on the run's corrected clock. */
#ifndef TRACEGRAM_LIB_SPANS_EVENT_TIMES_H
#define TRACEGRAM_LIB_SPANS_EVENT_TIMES_H

#include "events.h"
#include "tools/lib/table/clock.h"

typedef enum found_times {
    NO_TIME,
    ONLY_TIME,
    ENDS_TOO_EARLY, /* its duration is negative, so it has only a time too */
    TIME_AND_END
} found_times;

typedef struct time_finder {
    const file_clock *clock;
    bool has_clock; /* then an event with no time of its own has the clock's */
    tick_rate rate;
} time_finder;

TG_INLINE bool has_time_for(const event *at, tg_role role) {
    const tg_field *field = &at->type->times.of[role].field;
    return field->type && (!field->has_offset || ((const char *)at->record)[field->has_offset]);
}

/* Sets the event's time and its end, as far as it has them. */
found_times find_any_times(const time_finder *self, event *at, tg_role start_role);

/* The same from its @time, with a shortcut for integers that need no correction. */
TG_INLINE found_times find_times(time_finder *self, event *at) {
    const role_field *of = at->type->times.of;
    if (clock_correction(self->clock) || event_has(at->type, TG_ROLE_UNTIL) ||
        !role_nanoseconds(&of[TG_ROLE_TIME], at->record, &self->rate, &at->time))
        return find_any_times(self, at, TG_ROLE_TIME);
    if (!event_has(at->type, TG_ROLE_DURATION)) return ONLY_TIME;
    if (!role_nanoseconds(&of[TG_ROLE_DURATION], at->record, &self->rate, &at->end) ||
        (at->end += at->time) >= LATEST_NANOSECOND)
        return find_any_times(self, at, TG_ROLE_TIME);
    return TIME_AND_END;
}

#endif
