/* The schedule is kept and run, unless deadlocks are allowed: then each block is forgotten at its
 * end, and messages are paired as they are read. A run that matches every message is itself a
 * pairing, so only one that does not is followed by the search for the best. */
#include "goal_check.h"

#include "deadlock.h"
#include "goal.h"
#include "pairing.h"

enum { RULE_CYCLE, RULE_RECEIVE, RULE_SEND, RULE_DEADLOCK, RULE_SIZES };

static const tg_rule rules[] = {
    [RULE_CYCLE] = {"dependency-cycle", TG_ERROR, "the dependencies form a cycle"},
    [RULE_RECEIVE] = {"unpaired-receive", TG_ERROR, "no send is left for the receive"},
    [RULE_SEND] = {"unpaired-send", TG_WARNING, "no receive is left for the send"},
    [RULE_DEADLOCK] = {"deadlock", TG_ERROR, "the schedule hangs, whatever its messages' sizes"},
    [RULE_SIZES] = {"eager-mismatch", TG_WARNING,
                    "the receive and its send are on different sides of the eager limit"},
};

typedef struct goal_check {
    const bool *allowed;
    uint64_t eager_limit;
    bool keeps_schedule;
    bool can_run; /* its dependencies are sound so far */
    uint32_t rank;
    uint64_t block_line;
    dependency_graph graph;
    schedule plan;
    message_pairing pairing;
} goal_check;

static void *begin_file(const check_settings *settings, void *run, const input *file) {
    (void)run;
    goal_check *self = allocate(1, sizeof *self);
    self->allowed = settings->allowed;
    self->eager_limit = settings->eager_limit;
    self->can_run = self->keeps_schedule = !self->allowed[RULE_DEADLOCK];
    self->graph.names = new_id_map();
    schedule_init(&self->plan, file->name);
    return self;
}

static const tg_rule *rule_if_on(const goal_check *self, size_t rule) {
    return self->allowed[rule] ? NULL : &rules[rule];
}

/* ---- Reading ---- */

static void end_block(goal_check *self) {
    dependency_graph *graph = &self->graph;
    const tg_rule *rule = rule_if_on(self, RULE_CYCLE);
    if (self->can_run || (rule && graph->may_have_cycle)) {
        size_t defined = graph->labels.count;
        self->can_run &= dependency_graph_resolve(graph) &&
                         !find_cycles(graph, self->plan.file, self->block_line, rule) &&
                         graph->labels.count == defined;
    }
    schedule_end_block(&self->plan, self->rank, self->block_line, self->can_run ? graph : NULL);
    dependency_graph_clear(graph);
}

TG_INLINE void pair(goal_check *self, const operation *own, uint32_t rank, uint64_t block_line) {
    if (own->kind == OPERATION_CALC) return;
    pairing_add(&self->pairing, envelope_of(own, rank), block_line + own->line, own->is_large);
}

TG_INLINE void add_operation(goal_check *self, tg_string label, operation added, uint32_t line) {
    added.line = line & LAST_BLOCK_LINE;
    add_label(&self->graph, label);
    if (self->keeps_schedule) {
        schedule_add(&self->plan, added, label.size);
    } else {
        pair(self, &added, self->rank, self->block_line);
    }
}

TG_INLINE uint32_t line_in_block(const goal_check *self, uint64_t line) {
    if (TG_UNLIKELY(line - self->block_line > LAST_BLOCK_LINE)) {
        job_fail_with(
            &(tg_diagnostic){TG_ERROR, self->plan.file, line,
                             .message = "the block is longer than the limit of 2^29 lines",
                             .hint = "--syntax-only has no such limit"});
    }
    return (uint32_t)(line - self->block_line);
}

/* txt2bin keeps the low 32 bits of a tag. */
static void check_record(goal_check *self, const goal_record *record) {
    uint32_t line = line_in_block(self, record->base.line);
    switch (record->kind) {
    case goal_kind_Rank:
        end_block(self);
        self->rank = record->as.Rank.rank.value;
        self->block_line = record->base.line;
        break;
    case goal_kind_End: end_block(self); break;
    case goal_kind_Calc:
        add_operation(self, record->as.Calc.label, (operation){.kind = OPERATION_CALC}, line);
        break;
    case goal_kind_Send: {
        const goal_Send *send = &record->as.Send;
        operation added = {send->to.value, (uint32_t)send->tag, .kind = OPERATION_SEND,
                           .is_large = send->size > self->eager_limit};
        add_operation(self, send->label, added, line);
        break;
    }
    case goal_kind_Recv: {
        const goal_Recv *recv = &record->as.Recv;
        operation added = {(uint32_t)recv->from, (uint32_t)recv->tag, .kind = OPERATION_RECEIVE,
                           .is_large = recv->size > self->eager_limit};
        add_operation(self, recv->label, added, line);
        break;
    }
    case goal_kind_Requires:
        add_edge(&self->graph, record->as.Requires.label, record->as.Requires.on, false, line);
        break;
    case goal_kind_Irequires:
        add_edge(&self->graph, record->as.Irequires.label, record->as.Irequires.on, true, line);
        break;
    default: break;
    }
}

static void check(void *state, const tg_record *records, size_t count) {
    for (size_t i = 0; i < count; i++) check_record(state, (const goal_record *)records + i);
}

/* ---- Judging ---- */

static bool report_unpaired(goal_check *self) {
    const schedule *plan = &self->plan;
    ARRAY_EACH(const rank_block, block, plan->blocks) {
        for (uint32_t index = block->first; index < block->end; index++)
            pair(self, &plan->operations.items[index], block->rank, block->line);
    }
    return pairing_report(&self->pairing, plan->file, rule_if_on(self, RULE_RECEIVE),
                          rule_if_on(self, RULE_SEND));
}

static void judge(goal_check *self) {
    dry_run run = {&self->plan, .size_mismatch = rule_if_on(self, RULE_SIZES)};
    if (self->can_run) dry_run_perform(&run);
    dry_run_free(&run);
    uint64_t errors_before = job_counts().errors;
    bool is_explained = (!self->can_run || run.leaves_unmatched) && report_unpaired(self);
    pairing_free(&self->pairing); /* leaves its memory to the search */
    if (run.hangs && job_counts().errors == errors_before)
        report_deadlocks(&self->plan, &rules[RULE_DEADLOCK], self->eager_limit, is_explained);
}

/* In a damaged file, the partner may be on the very line that was refused. */
static void end_file(void *state, bool damaged) {
    goal_check *self = state;
    end_block(self);
    dependency_graph_free(&self->graph);
    if (!damaged) judge(self);
    pairing_free(&self->pairing);
    schedule_free(&self->plan);
    release(self);
}

/* An extension may do without `size`: its messages are then all eager. */
static const char *const fields[] = {"rank", "label", "on", "to", "from", "tag", NULL};

const checker goal_checker = {&goal_format,
                              fields,
                              rules,
                              TG_COUNT(rules),
                              .keeps_whole_file = true,
                              .begin_file = begin_file,
                              .check = check,
                              .end_file = end_file};
