/* The schedule is kept and run, unless deadlocks are allowed: then each block is forgotten at its
 * end, and its messages are paired then. A run that matches every message is itself a
 * pairing, so only one that does not is followed by the search for the best.
 *
 * Statements come as digests. The grammar's rules see them only if they may break one. */
#include "goal_check.h"

#include "deadlock.h"
#include "digest.h"
#include "pairing.h"

#include <tracegram/internal/rules.h>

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
    const input *file;
    const bool *allowed;
    uint64_t eager_limit;
    bool keeps_schedule;
    bool can_run; /* its dependencies are sound so far */
    schedule plan;
    message_pairing pairing;
    tg_buffer digest;

    /* The latest block. */
    uint32_t rank;
    uint64_t block_line;
    bool has_ended;
    dependency_graph graph;

    /* What the grammar's rules know. */
    tg_validator *rules;
    uint32_t rank_count;
    bool is_in_block;
    size_t known_labels;
} goal_check;

static void *begin_file(const check_settings *settings, void *run, const input *file) {
    (void)run;
    goal_check *self = allocate(1, sizeof *self);
    *self = (goal_check){file,
                         settings->allowed,
                         settings->eager_limit,
                         .digest = new_buffer(),
                         .rules = settings->rules,
                         .rank_count = UINT32_MAX};
    self->can_run = self->keeps_schedule = !self->allowed[RULE_DEADLOCK];
    dependency_graph_init(&self->graph);
    schedule_init(&self->plan, file->name);
    return self;
}

static const tg_rule *rule_if_on(const goal_check *self, size_t rule) {
    return self->allowed[rule] ? NULL : &rules[rule];
}

/* ---- Blocks ---- */

static void pair_messages(goal_check *self, rank_block block) {
    for (uint32_t index = block.first; index < block.end; index++) {
        const operation *own = &self->plan.operations.items[index];
        if (own->kind == OPERATION_CALC) continue;
        pairing_add(&self->pairing, envelope_of(own, block.rank), block.line + own->line,
                    own->is_large);
    }
}

static void end_block(goal_check *self) {
    if (self->has_ended) return;
    self->has_ended = true;
    dependency_graph *graph = &self->graph;
    const tg_rule *rule = rule_if_on(self, RULE_CYCLE);
    if (self->can_run || rule) {
        self->can_run &= dependency_graph_resolve(graph) &&
                         !find_cycles(graph, self->plan.file, self->block_line, rule) &&
                         graph->labels.count == graph->operations.count;
    }
    if (!self->can_run) graph->edges.count = 0;
    if (self->keeps_schedule) {
        schedule_end_block(&self->plan, self->rank, self->block_line, graph);
    } else {
        uint32_t end = (uint32_t)self->plan.operations.count;
        pair_messages(self, (rank_block){self->rank, 1, end, self->block_line});
    }
}

static void begin_block(goal_check *self) {
    dependency_graph_clear(&self->graph);
    if (!self->keeps_schedule) self->plan.operations.count = 1;
    self->known_labels = 0;
    self->has_ended = false;
}

static void require_in_reach(const goal_check *self, uint64_t first_line, uint64_t last_line) {
    uint64_t limit = self->block_line + LAST_BLOCK_LINE;
    if (last_line <= limit) return;
    job_fail_with(&(tg_diagnostic){TG_ERROR, self->plan.file, MAX(first_line, limit + 1),
                                   .message = "the block is longer than the limit of 2^29 lines",
                                   .hint = "--syntax-only has no such limit"});
}

/* For a record that is no statement. */
static void take_record(goal_check *self, const goal_record *record) {
    if (self->rules) tg_validator_check(self->rules, &record->base, 1);
    require_in_reach(self, record->base.line, record->base.line);
    if (record->kind == goal_kind_NumRanks) self->rank_count = record->as.NumRanks.count;
    if (record->kind != goal_kind_Rank && record->kind != goal_kind_End) return;
    end_block(self);
    self->is_in_block = record->kind == goal_kind_Rank;
    if (!self->is_in_block) return;
    begin_block(self);
    self->rank = record->as.Rank.rank.value;
    self->block_line = record->base.line;
}

/* ---- Statements ---- */

/* Tells the rules of the labels before `end` whose statements they have not seen. */
static void define_labels(goal_check *self, size_t end) {
    enum { LABEL_TABLE = 1 }; /* the grammar's second, after that of the ranks */
    static const tg_id_site site = {"label", TG_TYPE_STRING, LABEL_TABLE, TG_NO_RULE, false};
    for (size_t i = self->known_labels; self->rules && i < end; i++) {
        char room[8];
        tg_string name = tg_id_map_spell(&self->graph.names, self->graph.labels.items[i], room);
        tg_record place = {.line = self->block_line + line_of_label(&self->plan, &self->graph, i)};
        tg_rule_define(self->rules, &site, &place, tg_rule_name_id(self->rules, LABEL_TABLE, name));
    }
}

/* Returns whether the rules are yet to check the statements. */
static bool take_digest(goal_check *self, const goal_digest *digest) {
    dependency_graph *graph = &self->graph;
    uint64_t last_line = digest->place.line + digest->last_line;
    require_in_reach(self, digest->place.line, last_line);
    if (self->has_ended) {
        define_labels(self, graph->operations.count); /* for the rules they last to the next rank */
        begin_block(self);
    }
    size_t first_label = graph->labels.count;
    bool is_sound = add_digest(digest, self->block_line, &self->plan, graph);
    if (!self->rules) return false;
    if (is_sound && self->is_in_block && digest->ranks_needed <= self->rank_count &&
        !digest->has_high_unit) {
        /* What is missing at the file's end is reported at its last record. */
        tg_validator_check(self->rules, &(tg_record){goal_kind_Unknown, .line = last_line}, 1);
        return false;
    }
    define_labels(self, first_label);
    self->known_labels = graph->labels.count;
    return true;
}

static void check(void *state, const tg_record *batch, size_t count) {
    goal_check *self = state;
    const goal_record *record = (const goal_record *)batch, *end = record + count;
    while (record < end) {
        if (!is_statement(record->kind)) {
            take_record(self, record++);
            continue;
        }
        self->digest.size = 0;
        const goal_digest *digest =
            digest_statements(record, (size_t)(end - record), self->eager_limit, &self->digest);
        if (take_digest(self, digest))
            tg_validator_check(self->rules, &record->base, digest->count);
        record += digest->count;
    }
}

/* ---- On several threads ---- */

/* Digests, with copies of the other records between them; each begins with a tg_record. Statements
 * that the rules are sure to want follow their digest. */
static void digest(void *state, const tg_record *batch, size_t count, tg_buffer *out) {
    uint64_t eager_limit = ((const goal_check *)state)->eager_limit;
    const goal_record *record = (const goal_record *)batch, *end = record + count;
    for (size_t taken; record < end; record += taken) {
        const goal_digest *made =
            is_statement(record->kind)
                ? digest_statements(record, (size_t)(end - record), eager_limit, out)
                : NULL;
        taken = made ? made->count : 1;
        if (!made || made->has_high_unit) tg_buffer_append(out, record, taken * sizeof *record);
    }
}

static void give_to_rules(void *state, const tg_record *records, size_t count) {
    tg_validator_check(((goal_check *)state)->rules, records, count);
}

/* That is rare, so it costs less than to keep all records. */
static void decode_again(goal_check *self, const tg_record *place,
                         void (*take)(void *state, const tg_record *records, size_t count)) {
    tg_options options = {.allocator = runtime_allocator()};
    tg_reader *reader = must(tg_reader_new(&goal_format, &options));
    tg_reader_open_memory(reader, place->raw.data, place->raw.size, NULL);
    uint64_t last_line = last_checked_line(self->file);
    for (const goal_record *each; (each = (const goal_record *)tg_reader_next(reader));) {
        goal_record moved = *each;
        if (moved.base.line == 1) moved.base.column += place->column - 1;
        moved.base.line += place->line - 1;
        if (moved.base.line <= last_line) take(self, &moved.base, 1);
    }
    if (tg_reader_status(reader) == TG_NO_MEMORY) out_of_memory();
    tg_reader_delete(reader);
}

static void absorb(void *state, tg_string digests) {
    goal_check *self = state;
    uint64_t last_line = last_checked_line(self->file);
    for (const char *at = digests.data; at < digests.data + digests.size;) {
        const tg_record *place = (const void *)at;
        if (place->line > last_line) return;
        if (!is_statement(place->kind)) {
            take_record(self, (const void *)at);
            at += sizeof(goal_record);
            continue;
        }
        const goal_digest *digest = (const void *)at;
        const void *copies = end_of_digest(digest);
        size_t copy_count = digest->has_high_unit ? digest->count : 0;
        at = (const char *)copies + copy_count * sizeof(goal_record);
        if (place->line + digest->last_line > last_line) {
            decode_again(self, place, check);
        } else if (take_digest(self, digest)) {
            if (copy_count)
                give_to_rules(self, copies, copy_count);
            else
                decode_again(self, place, give_to_rules);
        }
    }
}

/* ---- Judging ---- */

static bool report_unpaired(goal_check *self) {
    ARRAY_EACH(const rank_block, block, self->plan.blocks) pair_messages(self, *block);
    return pairing_report(&self->pairing, self->plan.file, rule_if_on(self, RULE_RECEIVE),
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
    tg_buffer_free(&self->digest);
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
                              .end_file = end_file,
                              .digest = digest,
                              .absorb = absorb};
