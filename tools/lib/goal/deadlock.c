#include "deadlock.h"

#include "proof.h"

#include <inttypes.h>

enum { MOST_WAITS_SHOWN = 64 };

typedef struct search {
    dry_run run;
    const tg_rule *rule;
    uint64_t eager_limit;
} search;

/* ---- Wording ---- */

/* The waits of a cycle alternate: a started operation waits for its partner, and that, through any
 * number of dependencies, for another started one. */
static uint32_t next_wait(const dry_run *run, uint32_t index) {
    if (run->stages[index] == STAGE_STARTED) return run->links[index];
    while (run->stages[index] == STAGE_BLOCKED) index = run->links[index];
    return index;
}

static char *word_wait(const dry_run *run, uint32_t index) {
    const schedule *plan = run->plan;
    envelope own = envelope_of(plan, (ranked_operation){index, block_of(plan, index)->rank});
    tg_buffer text = new_buffer();
    tg_buffer_printf(&text, own.kind == OPERATION_SEND ? "the send" : "the receive");
    append_channel(&text, own.source, own.target, own.tag);
    uint32_t next = next_wait(run, index);
    tg_buffer_printf(&text, " %s the %s on line %" PRIu64,
                     run->stages[index] == STAGE_STARTED ? "waits for" : "depends on",
                     plan->operations.items[next].kind == OPERATION_SEND ? "send" : "receive",
                     line_of(plan, next));
    return text.data;
}

/* A note for each wait, from `first` until they come round. */
static void report_waits(const search *self, tg_severity severity, uint32_t first,
                         const char *message) {
    const schedule *plan = self->run.plan;
    tg_diagnostic notes[MOST_WAITS_SHOWN + 1];
    tg_diagnostic finding = {severity, plan->file, line_of(plan, first), .message = message,
                             .rule = self->rule->name};
    size_t count = 0, shown = 0;
    for (uint32_t at = first; !count || at != first; at = next_wait(&self->run, at)) {
        if (count++ >= MOST_WAITS_SHOWN || !job_has_room(severity)) continue;
        notes[shown++] = (tg_diagnostic){TG_NOTE, plan->file, line_of(plan, at),
                                         .message = word_wait(&self->run, at)};
    }
    if (shown && count > shown) {
        notes[shown++] = (tg_diagnostic){
            TG_NOTE, plan->file, .message = format_text("and so on through %zu waits", count)};
    }
    for (size_t i = 0; i < shown; i++) (i ? &notes[i - 1] : &finding)->note = &notes[i];
    job_report(&finding);
    for (size_t i = 0; i < shown; i++) release((char *)notes[i].message);
}

static void report_deadlock(const search *self, uint32_t first, bool is_certain) {
    if (!is_certain) {
        report_waits(self, TG_WARNING, first,
                     "the schedule hangs if messages with the same source, target and tag are "
                     "paired in the order in which they become ready");
    } else if (self->run.is_all_eager) {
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

/* A cycle that another order may avoid is worth a warning only if LogGOPSim is likely to have this
 * one: with the real sizes, and no wildcard to hand a message to whoever is first. So is one
 * whose proof was given up. Returns whether any was reported. */
static bool report_cycles(search *self) {
    dry_run *run = &self->run;
    const schedule *plan = run->plan;
    dry_run_perform(run);
    prover *proofs = prover_new(run);
    bool *is_seen = allocate(plan->operations.count, sizeof *is_seen), has_reported = false;
    bool needs_proof = run->is_all_eager || has_wildcards(plan);
    for (uint32_t index = 1; index < plan->operations.count; index++) {
        uint32_t first = run->stages[index] == STAGE_STARTED ? walk(run, is_seen, index) : 0;
        if (!first) continue;
        bool is_certain = hangs_in_any_order(proofs, first);
        if (!is_certain && has_given_up(proofs)) {
            if (run->is_all_eager || has_reported) break;
            report_waits(self, TG_WARNING, first,
                         "the schedule hangs in the order that was run, and is too large to prove "
                         "that it does in every order");
        } else if (is_certain || !needs_proof) {
            report_deadlock(self, first, is_certain);
        } else {
            continue;
        }
        has_reported = true;
    }
    release(is_seen);
    prover_delete(proofs);
    dry_run_free(run);
    return has_reported;
}

void report_deadlocks(const schedule *plan, const tg_rule *rule, uint64_t eager_limit) {
    if (!report_cycles(&(search){{plan, .is_all_eager = true}, rule, eager_limit}))
        report_cycles(&(search){{plan, .is_all_eager = false}, rule, eager_limit});
}
