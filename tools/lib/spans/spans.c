/* The spans operator. A reader makes spans of each file's records, and a nester makes their rows.
 */
#include "reader.h"
#include "tools/lib/check/adapter.h"
#include "tools/lib/job/packing.h"

#include <inttypes.h>

typedef struct spans {
    op op;
    record_query wanted;
    oddities found;
} spans;

typedef struct format_plan {
    event_types events;
    const span_columns *columns;
    const span_reader *reader;
} format_plan;

typedef struct file_state {
    op_state state;
    nester maker;
    oddities found;
    const span_reader *reader;
    void *reader_state;
} file_state;

static schema *prepare(op *base, schema *table) {
    format_plan *plan = op_table_plan(base, table)->whole = allocate(1, sizeof *plan);
    plan->events = event_types_of(table);
    plan->columns =
        span_columns_new(table, table->name, plan->events.has_waits, &((spans *)base)->wanted);
    plan->reader =
        descends_from(table->format, caliper_spans.format) ? &caliper_spans : &annotated_spans;
    table->needs_whole_files = true;
    return plan->columns->table;
}

static void require_times(op *base, const schema_list *tables, bool is_final) {
    ARRAY_EACH(schema *const, table, *tables) {
        const format_plan *plan = op_table_plan(base, *table)->whole;
        if (((spans *)base)->wanted.metric && is_final && plan->reader != &caliper_spans)
            job_fail("--metric is for Caliper; %s has only time", (*table)->name);
        if (plan->reader->format || events_have_times(&plan->events, *table, NULL)) return;
    }
    job_fail("%s has no %s: no field of its grammar is marked @time or @clock",
             tables->items[0]->name, ((spans *)base)->wanted.view ? "spans" : "timeline");
}

/* The rows may stop the reading only if that is ordered, as it is on one thread. */
static void note_stop(const file_state *self) {
    if (self->maker.rows->is_stopped) self->state.partition->is_stopped = true;
}

static void begin_file(op_state *state) {
    file_state *self = (file_state *)state;
    const record_query *wanted = &((spans *)state->op)->wanted;
    partition *file = state->partition;
    const format_plan *plan = op_table_plan(state->op, file->table)->whole;
    self->reader = plan->reader;
    if (state->worker) {
        self->reader_state = ((file_state *)first_worker_of(state))->reader_state;
        return;
    }
    file->is_ordered |= file->workers == 1;
    nester_begin(&self->maker, state->op, file, plan->columns, wanted);
    self->reader_state = self->reader->begin_file(
        &(span_source){file, &plan->events, wanted, &self->maker, &self->found});
    note_stop(self);
}

static void consume(op_state *state, tg_string bytes) {
    file_state *self = (file_state *)state;
    self->reader->consume(self->reader_state, bytes);
}

static void add_records(op_state *state, batch *rows) {
    file_state *self = (file_state *)state;
    self->reader->add(self->reader_state, state->worker, rows, state->out);
    if (!state->partition->is_ordered) return;
    partition_flush(state->partition);
    note_stop(self);
}

static void add_oddities(op *base, tg_string later) {
    oddities *all = &((spans *)base)->found, more;
    memcpy(&more, later.data, sizeof more);
    *all = (oddities){all->unfinished + more.unfinished, all->unbegun + more.unbegun,
                      all->backwards + more.backwards, all->endless + more.endless,
                      all->timeless + more.timeless};
}

static void pack_oddities(op *base, tg_buffer *out) {
    PACK(out, ((spans *)base)->found);
}

static void end_file(op_state *state) {
    file_state *self = (file_state *)state;
    if (state->worker) return;
    self->reader->end_file(self->reader_state);
    nester_end(&self->maker);
    note_stop(self);
    release(self->maker.rows);
    job_lock();
    add_oddities(state->op, (tg_string){(const char *)&self->found, sizeof self->found});
    job_unlock();
}

static void note_count(tg_severity severity, const char *before, uint64_t count,
                       const char *after) {
    if (count)
        job_report_at(severity, NULL, 0, "%s %" PRIu64 " %.*s%s%s", before, count,
                      (int)strcspn(after, " "), after, plural(count), strchr(after, ' '));
}

/* A timeline of records shows all but the last as what they are. */
static void finish(op *base) {
    const spans *self = (spans *)base;
    job_list_all_notes();
    if (self->wanted.view) {
        note_count(TG_NOTE, "took the track's last time as the end of", self->found.unfinished,
                   "span without one");
        note_count(TG_NOTE, "left out", self->found.unbegun, "end without a beginning");
        note_count(TG_NOTE, "left out", self->found.backwards, "record with a negative duration");
        note_count(TG_NOTE, "left out", self->found.endless, "record with a start and no end");
    }
    note_count(TG_WARNING, "left out", self->found.timeless, "record without a time");
}

op *spans_op(const record_query *wanted) {
    spans *self =
        op_new(sizeof *self, (op){prepare, .check = require_times, begin_file, end_file,
                                  add_records, consume, pack_oddities, add_oddities, finish,
                                  .state_size = sizeof(file_state), .makes_rows = true});
    self->wanted = *wanted;
    window_of(wanted); /* refuses a wrong one before any reading */
    return &self->op;
}
