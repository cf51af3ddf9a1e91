/* The calcs of a rank. */
#include "translate.h"

#include <inttypes.h>

/* A time is logged in decimal, so the double of an exact half may lie just below it. That is made
 * up for wherever a double is finer than the six decimals that liballprof prints. */
static inline uint64_t to_goal_time(const translator *self, double microseconds) {
    double factor = (double)self->settings->time_factor;
    double scaled = microseconds * factor;
    if (TG_UNLIKELY(scaled >= 0x1p63)) return (uint64_t)scaled;
    int64_t whole = (int64_t)scaled; /* which is quicker with a sign */
    double fraction = scaled - (double)whole;
    if (fraction <= 0.25) return (uint64_t)whole;
    double error = __builtin_fabs(self->walk.call->start) * 0x1p-52;
    return (uint64_t)whole + (fraction + (error < 4e-7 ? error * factor : 0) >= 0.5);
}

static TG_COLD void describe_call(translator *self, uint64_t time) {
    const mpi_call *call = self->walk.call;
    goal_printer_add(self->printer,
                     (statement){call->line, .tag = call->kind, .kind = GOAL_COMMENT});
    if (!self->out) return;
    job_remark("%s:%" PRIu64 ": rank %" PRIu32 ": calc %" PRIu64 ", then %s",
               self->walk.trace->name, call->line, self->first_rank + self->walk.rank, time,
               self->walk.run->call_names.items[call->kind]);
}

/* In microseconds. */
static double gap_before_call(translator *self) {
    double gap = self->walk.call->start - self->clock;
    if (TG_LIKELY(gap >= 0)) return gap;
    add_to_tally(&self->walk, &self->found[NEGATIVE_TIMES], self->walk.call->line);
    return 0;
}

void chain_skip_wait(translator *self) {
    self->clock = self->walk.call->end - gap_before_call(self);
}

void chain_begin_call(translator *self) {
    const goal_settings *settings = self->settings;
    const mpi_call *call = self->walk.call;
    double gap = gap_before_call(self), early = 0;
    if (settings->head_start && call->action >= DO_BARRIER)
        early = MIN(gap, (double)settings->head_start);
    statement calc = {to_goal_time(self, gap - early), .kind = GOAL_CALC};
    if (settings->describes_calls) describe_call(self, calc.value);
    if (self->next_needs.count) {
        calc.after = self->next_needs.items[0].label;
        calc.after_start = self->next_needs.items[0].after_start;
    }
    self->calc = add_operation(self, calc);
    for (size_t i = 1; i < self->next_needs.count; i++)
        add_dependency(self, self->next_needs.items[i]);
    self->next_needs.count = 0;
    self->clock = call->end;
    if (early > 0) {
        statement beside = {to_goal_time(self, early), self->calc, .kind = GOAL_CALC};
        next_calc_needs(self, add_operation(self, beside), false);
    }
}

void chain_add_background(translator *self) {
    const goal_settings *settings = self->settings;
    uint64_t piece = settings->background_piece, label = 0;
    if (!piece) add_operation(self, (statement){settings->background, .kind = GOAL_CALC});
    for (uint64_t done = 0; piece && done < settings->background; done += piece) {
        label = add_operation(self, (statement){piece, label, .kind = GOAL_CALC});
    }
}
