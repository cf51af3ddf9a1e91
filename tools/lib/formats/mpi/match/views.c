#include "views.h"

#include "match.h"
#include "tools/lib/formats/mpi/decode/read.h"

#include <tracegram/internal/times.h>

/* ---- Columns ---- */

#define COLUMN(name, type, ...)                                                                    \
    { #name, &basic_types[type], offsetof(ROW, name), __VA_ARGS__ }
#define TIME(name, has, role) COLUMN(name, TYPE_DURATION, has, role, .per_second = TG_NANOSECONDS)
#define ALWAYS .has_offset = 0
#define IF(flag) .has_offset = offsetof(ROW, flag)

#define ROW message_row
static const tg_field message_columns[] = {
    COLUMN(source, TYPE_I64, ALWAYS),
    COLUMN(dest, TYPE_I64, ALWAYS),
    COLUMN(tag, TYPE_I64, ALWAYS),
    COLUMN(size, TYPE_U64, IF(has_size)),
    COLUMN(communicator, TYPE_STRING, ALWAYS),
    TIME(sent, ALWAYS, TG_ROLE_TIME),
    TIME(received, IF(is_received), TG_ROLE_NONE),
    TIME(wait, IF(is_received), TG_ROLE_DURATION),
    COLUMN(send_call, TYPE_STRING, ALWAYS),
    COLUMN(receive_call, TYPE_STRING, IF(is_received)),
    COLUMN(guessed, TYPE_BOOL, ALWAYS),
};
#undef ROW

#define ROW collective_row
static const tg_field collective_columns[] = {
    COLUMN(rank, TYPE_I64, ALWAYS),
    COLUMN(call, TYPE_STRING, ALWAYS),
    COLUMN(communicator, TYPE_STRING, ALWAYS),
    COLUMN(number, TYPE_U64, ALWAYS),
    COLUMN(size, TYPE_U64, IF(has_size)),
    TIME(start, ALWAYS, TG_ROLE_TIME),
    TIME(end, IF(has_ended), TG_ROLE_NONE),
    TIME(wait, IF(has_wait), TG_ROLE_DURATION),
    COLUMN(last, TYPE_I64, IF(has_last)),
    COLUMN(waited_for, TYPE_I64, IF(has_waited)),
};

/* ---- Rows ---- */

typedef struct mpi_scan {
    record_scan scan;
    mpi_run *run;
    bool of_collectives;
    matching *matching;
} mpi_scan;

/* The rows of one rank. */
typedef struct rank_scan {
    partition partition;
    tg_string file;
    char *copies;
    const tg_record *rows[BATCH_SIZE];
    size_t count;
} rank_scan;

static void push_rows(rank_scan *self) {
    if (self->count && !self->partition.is_stopped) {
        partition_put(&self->partition, &(batch){self->partition.table, self->rows, self->count,
                                                 .chosen = first_rows(self->count)});
    }
    self->count = 0;
}

static void add_row(void *context, const tg_record *row, unsigned worker) {
    (void)worker;
    rank_scan *self = context;
    const schema *table = self->partition.table;
    char *copy = self->copies + self->count * table->row_size;
    char *cells = mempcpy(copy, row, table->format->record_size);
    if (table->row_size > table->format->record_size) memcpy(cells, &self->file, sizeof self->file);
    self->rows[self->count++] = (const tg_record *)copy;
    if (self->count == BATCH_SIZE) push_rows(self);
}

static void scan_rank(void *context, const input_path *file, unsigned worker) {
    mpi_scan *self = context;
    if (self->scan.is_stopped) return;
    const schema *table = self->scan.tables.items[0];
    rank_scan own = {{table, file, shown_name(file), .is_ordered = true},
                     string_of(shown_name(file)),
                     .copies = allocate(BATCH_SIZE, table->row_size)};
    partition_begin(&own.partition, self->scan.first);
    match_rank(self->matching, (uint32_t)file->index, worker, add_row, &own);
    push_rows(&own);
    partition_end(&own.partition);
    if (own.partition.is_stopped) self->scan.is_stopped = true;
    release(own.copies);
    job_advance(file->size);
}

record_scan *mpi_scan_new(const input_options *inputs, const record_query *wanted) {
    bool of_collectives = wanted->view == VIEW_COLLECTIVES;
    const char *option = of_collectives ? "--view collectives" : "--view messages";
    if (inputs->follows) job_fail("%s needs the whole run, so it takes no --follow", option);
    mpi_scan *self = allocate(1, sizeof *self);
    record_scan *scan = &self->scan;
    scan->first = ops_of_query(wanted);
    self->of_collectives = of_collectives;
    self->run = find_mpi_run(inputs, option, (run_settings){.skips_collectives = true});
    scan->reading = self->run->reading;
    if (wanted->has_limit) scan->reading.threads = 1;
    scan->files = self->run->paths;
    ARRAY_EACH(input_path, each, scan->files) each->is_divisible = false;
    scan->make_rows = scan_rank;

    const char *format = scan->reading.format->name;
    schema *table = of_collectives
                        ? schema_of_view("collectives", format, collective_columns,
                                         TG_COUNT(collective_columns), sizeof(collective_row))
                        : schema_of_view("messages", format, message_columns,
                                         TG_COUNT(message_columns), sizeof(message_row));
    ARRAY_PUSH(scan->tables, table);
    ops_prepare(scan->first, table);
    ops_check(scan->first, &scan->tables, true);
    return scan;
}

void mpi_scan_run(record_scan *scan, op *writer) {
    mpi_scan *self = (mpi_scan *)scan;
    if (read_mpi_run(self->run)) self->matching = matching_new(self->run, self->of_collectives);
    job_end_on_errors();
    job_begin_pass(paths_total_size(&scan->files));
    scan_run(scan, writer);
    matching_end(self->matching);
}
