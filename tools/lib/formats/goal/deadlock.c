#include "deadlock.h"

#include "pairing.h"

#include <inttypes.h>

enum { MOST_WAITS_SHOWN = 64 };

typedef struct search {
    dry_run run;
    const tg_rule *rule;
    uint64_t eager_limit;
    bool is_explained, has_reported;
    uint32_t unproved; /* the first waiting operation that another order may serve */
} search;

/* ---- Reporting ---- */

/* The waits of a cycle alternate: a started operation waits for its partner, and that, through any
 * number of dependencies, for another started one. */
static uint32_t next_wait(const dry_run *run, uint32_t index) {
    if (run->stages[index] == STAGE_STARTED) return run->links[index];
    while (run->stages[index] == STAGE_BLOCKED) index = run->links[index];
    return index;
}

static char *format_wait(const dry_run *run, uint32_t index) {
    const schedule *plan = run->plan;
    envelope own = envelope_at(plan, index);
    tg_buffer text = new_buffer();
    tg_buffer_printf(&text, own.kind == OPERATION_SEND ? "the send" : "the receive");
    append_envelope(&text, own);
    uint32_t next = next_wait(run, index);
    if (!next) {
        tg_buffer_printf(&text, " is left with no partner");
        return text.data;
    }
    tg_buffer_printf(&text, " %s the %s on line %" PRIu64,
                     run->stages[index] == STAGE_STARTED ? "waits for" : "depends on",
                     plan->operations.items[next].kind == OPERATION_SEND ? "send" : "receive",
                     line_of(plan, next));
    return text.data;
}

/* A note for each wait, from `first` until they come round or end. */
static void report_waits(const search *self, tg_severity severity, uint32_t first,
                         const char *message) {
    const schedule *plan = self->run.plan;
    tg_diagnostic notes[MOST_WAITS_SHOWN + 1];
    tg_diagnostic finding = {severity, plan->file, line_of(plan, first), .message = message,
                             .rule = self->rule->name};
    size_t count = 0, shown = 0;
    for (uint32_t at = first; at && (!count || at != first); at = next_wait(&self->run, at)) {
        if (count++ >= MOST_WAITS_SHOWN || !job_has_room(severity)) continue;
        notes[shown++] = (tg_diagnostic){TG_NOTE, plan->file, line_of(plan, at),
                                         .message = format_wait(&self->run, at)};
    }
    if (shown && count > shown) {
        notes[shown++] = (tg_diagnostic){
            TG_NOTE, plan->file, .message = format_text("and so on through %zu waits", count)};
    }
    for (size_t i = 0; i < shown; i++) (i ? &notes[i - 1] : &finding)->note = &notes[i];
    job_report(&finding);
    for (size_t i = 0; i < shown; i++) release((char *)notes[i].message);
}

static void report_deadlock(search *self, uint32_t first) {
    self->has_reported = true;
    if (self->run.is_all_eager) {
        report_waits(self, self->rule->severity, first, self->rule->message);
    } else {
        char *message = format_text("the schedule hangs, since a send of more than %" PRIu64
                                    " bytes waits for its receive",
                                    self->eager_limit);
        report_waits(self, TG_WARNING, first, message);
        release(message);
    }
}

/* ---- Cycles ---- */

/* Follows the links from `index` up to those of an earlier walk. Returns the first started
 * operation of the cycle that this walk closes, or 0. */
static uint32_t walk(const dry_run *run, bool *is_seen, uint32_t index) {
    uint32_t end = index, first = UINT32_MAX;
    size_t length = 0;
    for (; end && !is_seen[end]; end = run->links[end], length++) is_seen[end] = true;
    for (; length && index != end; length--) index = run->links[index];
    for (; length; length--, index = run->links[index]) {
        if (run->stages[index] == STAGE_STARTED && index < first) first = index;
    }
    return first == UINT32_MAX ? 0 : first;
}

static void judge_hang(search *self, prover *proofs, uint32_t first) {
    if (hangs_in_any_order(proofs, first))
        report_deadlock(self, first);
    else if (!self->unproved)
        self->unproved = first;
}

/* The schedule may hang in every order, though no one operation does. If that is not proved, only
 * the run with the real sizes is worth a warning. */
static void judge_whole(search *self, const prover *proofs) {
    if (hangs_in_all_orders(&self->run)) {
        report_deadlock(self, self->unproved);
    } else if (!self->run.is_all_eager) {
        report_waits(
            self, TG_WARNING, self->unproved,
            has_given_up(proofs)
                ? "the schedule hangs in the order that was run, and is too large to prove "
                  "that it does in every order"
                : "the schedule hangs in the order that was run; in another order it may not");
    }
}

/* The cycles; failing those, an operation whose partners all went to others. */
static void report_hangs(search *self, bool is_all_eager) {
    const schedule *plan = self->run.plan;
    dry_run *run = &self->run;
    run->is_all_eager = is_all_eager;
    self->unproved = 0;
    dry_run_perform(run);
    prover *proofs = prover_new(run);
    bool *is_seen = allocate(plan->operations.count, sizeof *is_seen);
    for (uint32_t index = 1; index < plan->operations.count; index++) {
        uint32_t first = run->stages[index] == STAGE_STARTED ? walk(run, is_seen, index) : 0;
        if (first) judge_hang(self, proofs, first);
    }
    for (uint32_t index = 1; index < plan->operations.count; index++) {
        if (self->has_reported || self->is_explained) break;
        if (run->stages[index] == STAGE_STARTED && !run->links[index])
            judge_hang(self, proofs, index);
    }
    if (!self->has_reported && self->unproved) judge_whole(self, proofs);
    release(is_seen);
    prover_delete(proofs);
    dry_run_free(run);
}

void report_deadlocks(const schedule *plan, const tg_rule *rule, uint64_t eager_limit,
                      bool is_explained) {
    search state = {{.plan = plan}, rule, eager_limit, .is_explained = is_explained};
    report_hangs(&state, true);
    if (!state.has_reported) report_hangs(&state, false);
}
