/* Lists of operators, and the way of a partition through one. */
#include "ops.h"

#include "tools/lib/table/times.h"

enum { WORTH_CONSUMING = 64 << 10, CACHE_LINE = 64 };

void *op_new(size_t size, op model) {
    return memcpy(allocate(1, size), &model, sizeof model);
}

op *ops_append(op *first, op *more) {
    op **end = &first;
    while (*end) end = &(*end)->next;
    *end = more;
    size_t index = 0;
    for (op *each = first; each; each = each->next) each->index = index++;
    return first;
}

static op *ops_of_table(const record_query *wanted) {
    op *first = NULL;
#define APPEND_OPERATOR(name) first = ops_append(first, name##_op(wanted));
    OPERATORS(APPEND_OPERATOR)
    return first;
}

/* Spans are made of all records. --record then leaves them unchosen, and all else is about spans.
 */
op *ops_of_query(const record_query *wanted) {
    if (wanted->view != VIEW_SPANS)
        return ops_append(ops_of_table(wanted), wanted->makes_timeline ? spans_op(wanted) : NULL);
    record_query before = {wanted->records, .needs_clock = true,
                           .writes_records = !wanted->makes_timeline};
    record_query after = *wanted;
    after.records = (text_list){0};
    return ops_append(ops_append(ops_of_table(&before), spans_op(wanted)), ops_of_table(&after));
}

/* ---- Times in a query ---- */

static int64_t edge_of(const char *option, const char *text, int64_t time) {
    if (text && !parse_time(text, &time))
        job_fail("%s takes a time such as 250ms or 1712195495.52; not '%s'", option, text);
    return time;
}

time_window window_of(const record_query *wanted) {
    time_window window = {edge_of("--from", wanted->from, -LATEST_NANOSECOND),
                          edge_of("--until", wanted->until, LATEST_NANOSECOND)};
    if (window.from >= window.until) job_fail("--until must be later than --from");
    return window;
}

int64_t step_of_bucket(const char *text) {
    int64_t step;
    if (parse_time(text, &step) && step >= 1) return step;
    job_fail(
        "--bucket takes a time of 1ns or more, such as 250us, 10ms, 1.5s, 5m, 1h or 7d; not '%s'",
        text);
}

/* ---- Before rows ---- */

static void plan_new_types(op *self, schema *table) {
    table_plan *plan = op_table_plan(self, table);
    for (; self->plan_size && plan->kinds < table->types.count; plan->kinds++) {
        if (plan->kinds == plan->capacity)
            plan->by_kind = grow_array(plan->by_kind, &plan->capacity, self->plan_size);
        void *own = memset(plan->by_kind + plan->kinds * self->plan_size, 0, self->plan_size);
        if (self->plan) self->plan(self, table, plan->kinds, own);
    }
}

void ops_prepare(op *first, schema *table) {
    for (op *each = first; each; each = each->next) {
        table_plan *plan = op_table_plan(each, table);
        if (!plan->output) plan->output = each->prepare ? each->prepare(each, table) : table;
        plan_new_types(each, table);
        table = plan->output;
    }
}

void ops_check(op *first, const schema_list *tables, bool is_final) {
    schema_list own = {0};
    for (size_t i = 0; i < tables->count; i++) ARRAY_PUSH(own, tables->items[i]);
    for (op *each = first; each && own.count; each = each->next) {
        if (each->check) each->check(each, &own, is_final);
        for (size_t i = 0; i < own.count; i++)
            own.items[i] = op_table_plan(each, own.items[i])->output;
    }
    release(own.items);
}

void ops_finish(op *first) {
    for (op *each = first; each; each = each->next) {
        if (each->finish) each->finish(each);
    }
}

/* ---- Partitions ---- */

/* Up to the operator where rows stop. The gap keeps other workers off a state's cache lines. */
static op_state *begin_states(partition *self, op *first, unsigned worker) {
    op_state *state = allocate(1, sizeof *state + first->state_size + CACHE_LINE);
    *state = (op_state){first, NULL, self, worker, &self->out, .is_idle = !first->push};
    if (first->begin) first->begin(state);
    if (state->is_idle) {
        release(state);
        return begin_states(self, first->next, worker);
    }
    if (first->next && !first->holds_rows && !first->makes_rows)
        state->next = begin_states(self, first->next, worker);
    return state;
}

static op_state *last_state(op_state *state) {
    while (state->next) state = state->next;
    return state;
}

void partition_begin(partition *self, op *first) {
    self->out = self->held = new_buffer();
    self->workers += !self->workers;
    self->is_ordered |= self->table->is_ordered;
    self->states = allocate(self->workers, sizeof(op_state *));
    for (unsigned i = 0; i < self->workers; i++) self->states[i] = begin_states(self, first, i);
}

void partition_push(partition *self, unsigned worker, batch *rows, tg_buffer *out) {
    op_state *state = self->states[worker];
    last_state(state)->out = out;
    state->op->push(state, rows);
}

void op_pass_range(const op_state *self, const batch *rows, size_t first, size_t end) {
    if (first == end) return;
    op_pass(self, &(batch){rows->schema, rows->rows + first, end - first,
                           rows->chosen >> first & first_rows(end - first), rows->clock});
}

void op_write(const op_state *self, tg_string bytes) {
    output_write_ordered(self->op->out, &self->partition->held, bytes.data, bytes.size);
}

void partition_consume(partition *self, tg_string bytes) {
    op_state *state = last_state(*self->states);
    if (!bytes.size) return;
    if (state->op->consume) {
        state->op->consume(state, bytes);
    } else {
        op_write(state, bytes);
    }
}

void partition_flush(partition *self) {
    partition_consume(self, bytes_in(&self->out));
    self->out.size = 0;
}

void partition_put(partition *self, batch *rows) {
    partition_push(self, 0, rows, &self->out);
    if (self->out.size >= WORTH_CONSUMING) partition_flush(self);
}

void partition_end(partition *self) {
    output *out = last_state(*self->states)->op->out;
    for (unsigned i = self->workers; i--;) {
        last_state(self->states[i])->out = &self->out;
        for (op_state *state = self->states[i], *next; state; state = next) {
            next = state->next;
            if (!next) partition_flush(self);
            if (state->op->merge) state->op->merge(state);
            self->states[i] = next;
            release(state);
        }
    }
    output_end_task(out, &self->held);
    tg_buffer_free(&self->out);
    release(self->states);
}

void op_emit(const op *self, const schema *table, const tg_record *const *rows, size_t count) {
    partition all = {table, .is_ordered = true};
    partition_begin(&all, self->next);
    for (size_t done = 0; done < count && !all.is_stopped; done += BATCH_SIZE) {
        size_t size = count - done < BATCH_SIZE ? count - done : BATCH_SIZE;
        partition_put(&all, &(batch){table, rows + done, size, .chosen = first_rows(size)});
    }
    partition_end(&all);
}
