#include "goal_check.h"

#include "cycles.h"
#include "goal.h"
#include "pairing.h"

enum { RULE_CYCLE, RULE_RECEIVE, RULE_SEND };

static const tg_rule rules[] = {
    [RULE_CYCLE] = {"dependency-cycle", TG_ERROR, "the dependencies form a cycle"},
    [RULE_RECEIVE] = {"unpaired-receive", TG_ERROR, "no send is left for the receive"},
    [RULE_SEND] = {"unpaired-send", TG_WARNING, "no receive is left for the send"},
};

typedef struct goal_check {
    const char *file;
    const bool *allowed;
    uint32_t rank;
    dependency_graph graph;
    message_pairing pairing;
} goal_check;

static void *begin_run(const bool *allowed) {
    goal_check *self = allocate(1, sizeof *self);
    self->allowed = allowed;
    return self;
}

static void begin_file(void *state, const input *file) {
    goal_check *self = state;
    *self = (goal_check){file->name, .allowed = self->allowed};
    dependency_graph_init(&self->graph);
    pairing_init(&self->pairing);
}

static const tg_rule *rule_if_on(const goal_check *self, size_t rule) {
    return self->allowed[rule] ? NULL : &rules[rule];
}

static void end_block(goal_check *self) {
    dependency_graph_end_block(&self->graph, self->file, rule_if_on(self, RULE_CYCLE));
}

/* txt2bin keeps the low 32 bits of a tag. */
static void check_record(goal_check *self, const goal_record *record) {
    uint64_t line = record->base.line;
    switch (record->kind) {
    case goal_kind_Rank:
        end_block(self);
        self->rank = record->as.Rank.rank.value;
        break;
    case goal_kind_End: end_block(self); break;
    case goal_kind_Calc: add_label(&self->graph, record->as.Calc.label); break;
    case goal_kind_Send: {
        const goal_Send *send = &record->as.Send;
        add_label(&self->graph, send->label);
        pairing_add_send(&self->pairing, self->rank, send->to.value, (uint32_t)send->tag, line);
        break;
    }
    case goal_kind_Recv: {
        const goal_Recv *recv = &record->as.Recv;
        add_label(&self->graph, recv->label);
        pairing_add_receive(&self->pairing, (uint32_t)recv->from, self->rank, (uint32_t)recv->tag,
                            line);
        break;
    }
    case goal_kind_Requires:
        add_edge(&self->graph, record->as.Requires.label, record->as.Requires.on, line);
        break;
    case goal_kind_Irequires:
        add_edge(&self->graph, record->as.Irequires.label, record->as.Irequires.on, line);
        break;
    default: break;
    }
}

static void check(void *state, const tg_record *records, size_t count) {
    for (size_t i = 0; i < count; i++) check_record(state, (const goal_record *)records + i);
}

/* In a damaged file, the partner may be on the very line that was refused. */
static void end_file(void *state, bool damaged) {
    goal_check *self = state;
    end_block(self);
    dependency_graph_free(&self->graph);
    if (!damaged)
        pairing_report(&self->pairing, self->file, rule_if_on(self, RULE_RECEIVE),
                       rule_if_on(self, RULE_SEND));
    pairing_free(&self->pairing);
}

static const char *const fields[] = {"rank", "label", "on", "to", "from", "tag", NULL};

const checker goal_checker = {&goal_format, fields, rules,    TG_COUNT(rules), begin_run,
                              begin_file,   check,  end_file, release,         NULL};
