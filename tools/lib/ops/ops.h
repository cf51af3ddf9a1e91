/* Operators from tables to tables. A job is a list of them, and the last is a writer.
 *
 * An operator is told of each table once, and plans for each of its types. Then each worker gets a
 * state for each partition, and pushes batches through it. At the partition's end the states are
 * merged into the operator. That is all that threads need; processes need the merged state as
 * bytes. docs/internals.md adds an operator step by step. */
#ifndef TRACEGRAM_LIB_OPS_OPS_H
#define TRACEGRAM_LIB_OPS_OPS_H

#include "tools/lib/run/driver.h"
#include "tools/lib/table/table.h"

/* ---- What is asked for ---- */

/* The rows that a query is about. */
typedef enum view_kind { VIEW_RECORDS, VIEW_SPANS, VIEW_MESSAGES, VIEW_COLLECTIVES } view_kind;

/* The texts are those of the command's flags. All zeros asks for every record as it is. */
typedef struct record_query {
    text_list records, conditions, fields;
    bool has_limit;
    uint64_t limit;
    bool offers_record; /* as a field, for rows that do not say their type otherwise */
    bool needs_clock;
    bool writes_records; /* as they were read */
    text_list lists;     /* of --each */

    bool groups;
    text_list keys;
    const char *bucket, *order; /* or NULL */
    uint64_t top;               /* 0 is all */

    view_kind view;
    const char *from, *until; /* the window that spans are cut to; or NULL */
    bool writes_all_columns, makes_timeline, needs_activity;
    bool takes_sums;    /* a format's own profile, in place of spans */
    const char *metric; /* of that; or NULL */
} record_query;

typedef struct time_window {
    int64_t from, until;
} time_window;

/* In nanoseconds. These fail the job if the text is wrong. */
time_window window_of(const record_query *wanted);
int64_t step_of_bucket(const char *text);

/* Every operator, in the order in which rows pass them. */
#define OPERATORS(X)                                                                               \
    X(define)                                                                                      \
    X(each)                                                                                        \
    X(lookup) X(filter) X(limit) X(steps) X(project) X(show) X(clock) X(group) X(sort) X(top)

/* Each returns NULL if the query has no use for it, and fails the job on an error of syntax. */
#define DECLARE_OPERATOR(name) struct op *name##_op(const record_query *wanted);
OPERATORS(DECLARE_OPERATOR)
/* It makes another table, and so stands between two such lists. */
DECLARE_OPERATOR(spans)

/* ---- An operator ---- */

typedef struct op op;
typedef struct op_state op_state;
typedef ARRAY(schema *) schema_list;

/* Each operator's struct begins with this. Only `push` must be there, unless it is always idle. */
struct op {
    /* Once for each table, before its rows. Returns the table that it hands on: `table` itself,
     * unless it holds its rows. It may keep a result in op_table_plan()'s `whole`. */
    schema *(*prepare)(op *self, schema *table);
    /* Then once for each type of row. `plan` has `plan_size` bytes of zeros. */
    void (*plan)(op *self, schema *table, size_t kind, void *plan);
    /* Refuses what means nothing in any of the tables. Unless it `is_final`, they are all that
     * might come, and not those that do. */
    void (*check)(op *self, const schema_list *tables, bool is_final);

    /* For each worker, before and after a partition. Other partitions may be at it too, unless
     * `order` says otherwise. */
    void (*begin)(op_state *state);
    void (*merge)(op_state *state);
    /* On any worker, with batches in any order, unless the partition `is_ordered`. */
    void (*push)(op_state *state, batch *rows);
    /* Gets what the workers have appended to their `out`, in order, with the first one's state. By
     * default it is written to the operator's `out`. */
    void (*consume)(op_state *state, tg_string bytes);

    /* As in a `pass`. Without them, what was merged stays on its process. */
    void (*pack)(op *self, tg_buffer *out);
    void (*unpack)(op *self, tg_string later);
    /* After the last partition, and after the operators before it have finished. */
    void (*finish)(op *self);

    size_t plan_size, state_size; /* a state's struct begins with an op_state */
    bool holds_rows;              /* until it finishes */
    file_order order;
    const char *obstacle;         /* as in a `pass` */
    const char *takes_one_format; /* its name for the message, if it does */
    output *out;
    /* Before the first partition, once all known tables are prepared. It may make a pass. */
    void (*read_ahead)(op *self, const path_list *files, const read_settings *reading);

    bool makes_rows; /* which go on in a partition of their own, as it reads */

    op *next;
    size_t index; /* in its list */
};

/* A copy of `model` at the start of `size` bytes of zeros. */
__attribute__((returns_nonnull)) void *op_new(size_t size, op model);

/* Some rows of one table: a file, a part of one, or all rows that an operator has held. */
typedef struct partition {
    const schema *table;
    const input_path *file; /* NULL if the rows are made */
    const char *name;
    unsigned workers;
    /* Only the first worker gets rows, and in order. An operator may set it as it begins. */
    bool is_ordered;
    bool is_stopped;  /* no more rows are wanted, of any file */
    tg_counts counts; /* the reader's so far; in `push` only if it `is_ordered` */

    op_state **states; /* of the first operator, by worker */
    tg_buffer out, held;
} partition;

struct op_state {
    op *op;
    op_state *next;
    partition *partition;
    unsigned worker;
    tg_buffer *out; /* for a writer's bytes */
    bool is_idle;   /* `begin` may say so. The state is then dropped, and rows go past it */
};

/* Hands rows on to the next operator. */
TG_INLINE void op_pass(const op_state *self, batch *rows) {
    self->next->op->push(self->next, rows);
}

/* The same for those from `first` up to `end`. */
void op_pass_range(const op_state *self, const batch *rows, size_t first, size_t end);

static inline tg_origin origin_of(const input_path *file) {
    return (tg_origin){(uint32_t)file->index, (uint32_t)file->run};
}

TG_INLINE table_plan *op_table_plan(const op *self, const schema *table) {
    return (table_plan *)&table->plans[self->index];
}

/* The plans for the batch's table, by kind. */
TG_INLINE void *op_plans(const op_state *self, const batch *rows) {
    return op_table_plan(self->op, rows->schema)->by_kind;
}

/* Writes to the operator's `out`, after all that earlier partitions write. */
void op_write(const op_state *self, tg_string bytes);

/* ---- A list of operators. It is named by its first. ---- */

/* Those that the query may need. In any view but that of spans, they begin at the view's rows. */
op *ops_of_query(const record_query *wanted);
/* `first` may be NULL. Returns the first. */
op *ops_append(op *first, op *more);
/* Prepares and plans what is new: the table, some of its types, or some operators. Hold the job's
 * lock if other threads may do so too. */
void ops_prepare(op *first, schema *table);
void ops_check(op *first, const schema_list *tables, bool is_final);
void ops_finish(op *first);

/* `self` has its table, and what else is known of it. */
void partition_begin(partition *self, op *first);
/* On any worker. Hand what it appends to `out` to partition_consume(), in order. */
void partition_push(partition *self, unsigned worker, batch *rows, tg_buffer *out);
void partition_consume(partition *self, tg_string bytes);
/* Both at once, for rows that come in order. Bytes may wait until the next flush. */
void partition_put(partition *self, batch *rows);
void partition_flush(partition *self);
void partition_end(partition *self);

/* Hands all rows of a table to the operators after `self`. The rows must last to the job's end. */
void op_emit(const op *self, const schema *table, const tg_record *const *rows, size_t count);

/* ---- The records of a run, as the source of a list ---- */

typedef struct record_scan {
    read_settings reading;
    path_list files;
    op *first;
    schema_list tables;    /* one for each format so far */
    size_t unseen_streams; /* whose formats are not known yet */
    bool is_stopped;
    /* In place of reading a file, for a view that makes its own rows; or NULL. */
    void (*make_rows)(void *scan, const input_path *file, unsigned worker);
} record_scan;

/* Finds the inputs, and fails the job if the query is wrong for them. */
record_scan *scan_new(const input_options *inputs, const record_query *wanted);
/* Reads them all, through the query's operators into `writer`. */
void scan_run(record_scan *self, op *writer);

#endif
