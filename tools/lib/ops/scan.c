/* The records of a run's files, pushed through a list of operators. Each format is a table. */
#include "ops.h"
#include "tools/lib/job/pieces.h"
#include "tools/lib/run/formats.h"

/* ---- Tables ---- */

static void require_one_format(const record_scan *self) {
    for (const op *each = self->first; each && self->tables.count > 1; each = each->next) {
        if (!each->takes_one_format) continue;
        job_fail("%s takes traces of one format, not %s and %s", each->takes_one_format,
                 self->tables.items[0]->name, self->tables.items[1]->name);
    }
}

static schema *table_of(record_scan *self, const tg_format *format) {
    for (size_t i = 0; i < self->tables.count; i++) {
        if (self->tables.items[i]->format == format) return self->tables.items[i];
    }
    schema *added = schema_of_format(format, self->reading.unknown);
    ARRAY_PUSH(self->tables, added);
    require_one_format(self);
    ops_prepare(self->first, added);
    if (added->hidden_origin) {
        job_report_at(
            TG_NOTE, NULL, 0,
            "'%s' here is the field that some %s records have; for a record's place in its file, leave those out with --record",
            added->hidden_origin, format->name);
    }
    return added;
}

/* While some stream is unseen, the query may be meant for any format. */
static void check_ahead(const record_scan *self, const record_query *wanted) {
    op *trial = ops_of_query(wanted);
    schema_list all = {0};
    for (size_t i = 0; i < built_in_format_count; i++) {
        ARRAY_PUSH(all, schema_of_format(built_in_formats[i], self->reading.unknown));
        ops_prepare(trial, all.items[i]);
    }
    ops_check(trial, &all, false);
}

record_scan *scan_new(const input_options *inputs, const record_query *wanted) {
    record_scan *self = allocate(1, sizeof *self);
    self->reading = settings_for(inputs);
    /* Threads would read past the last record, and count errors that lie beyond it. */
    self->reading.counts_only_listed = wanted->has_limit || inputs->explains;
    if (wanted->has_limit) self->reading.threads = 1;
    self->first = ops_of_query(wanted);
    self->files = find_inputs(inputs, &self->reading);

    if (self->reading.format) table_of(self, self->reading.format);
    for (size_t i = 0; !self->reading.format && i < self->files.count; i++) {
        const input_path *file = &self->files.items[i];
        self->unseen_streams += file->content == NOT_EXAMINED;
        if (file->format) table_of(self, file->format);
    }
    if (!self->unseen_streams) {
        ops_check(self->first, &self->tables, true);
    } else if (!inputs->explains) { /* its parsers have more record types */
        check_ahead(self, wanted);
    }
    return self;
}

/* ---- One partition ---- */

typedef struct file_scan {
    partition partition;
    input *in;
    char **copies; /* for each worker, room for a batch of rows that are wider than records */
} file_scan;

/* The cells after the file's name are for the operators to fill. */
static void widen(file_scan *self, unsigned worker, const tg_record **rows, size_t count) {
    const schema *table = self->partition.table;
    tg_string name = string_of(self->partition.name);
    if (!self->copies[worker]) self->copies[worker] = allocate(BATCH_SIZE, table->row_size);
    for (size_t i = 0; i < count; i++) {
        if (!table->all_have_cells && !table->types.items[rows[i]->kind].lookups.count) continue;
        void *copy = self->copies[worker] + i * table->row_size;
        memcpy(mempcpy(copy, rows[i], table->format->record_size), &name, sizeof name);
        rows[i] = copy;
    }
}

static void push_records(void *context, unsigned worker, const tg_record *records, size_t count,
                         tg_buffer *out) {
    file_scan *self = context;
    const schema *table = self->partition.table;
    const tg_record *rows[BATCH_SIZE];
    const char *next = (const char *)records;
    size_t record_size = table->format->record_size;
    for (size_t done = 0; done < count && !self->partition.is_stopped; done += BATCH_SIZE) {
        size_t size = count - done < BATCH_SIZE ? count - done : BATCH_SIZE;
        for (size_t i = 0; i < size; i++, next += record_size) rows[i] = (const void *)next;
        if (table->row_size > record_size) widen(self, worker, rows, size);
        batch part = {table, rows, size, .chosen = first_rows(size)};
        if (out) {
            partition_push(&self->partition, worker, &part, out);
        } else {
            partition_put(&self->partition, &part);
        }
    }
}

static bool consume_bytes(void *context, const char *data, size_t size) {
    file_scan *self = context;
    self->partition.counts = tg_reader_counts(self->in->reader);
    partition_consume(&self->partition, (tg_string){data, size});
    return true;
}

static void push_in_order(file_scan *self) {
    size_t count;
    for (const tg_record *records;
         !self->partition.is_stopped && (records = input_next_batch(self->in, &count));) {
        self->partition.counts = tg_reader_counts(self->in->reader);
        push_records(self, 0, records, count, NULL);
        if (self->in->bytes) partition_flush(&self->partition); /* more may be long in coming */
    }
}

static void read_partition(void *context, const input_path *file, unsigned worker) {
    (void)worker;
    record_scan *self = context;
    if (self->is_stopped) return;
    input *in = input_open(file, &self->reading);
    job_lock();
    const schema *table = in ? table_of(self, in->format) : NULL;
    job_unlock();
    if (file->content == NOT_EXAMINED && self->unseen_streams && !--self->unseen_streams)
        ops_check(self->first, &self->tables, true);
    if (!in) return;

    unsigned threads = self->reading.threads;
    file_scan own = {
        {table, file, in->name, .workers = threads}, in, allocate(threads, sizeof(char *))};
    partition_begin(&own.partition, self->first);
    if (own.partition.is_ordered) {
        push_in_order(&own);
    } else {
        input_map(in, &(tg_mapper){push_records, consume_bytes, &own});
    }
    partition_end(&own.partition);
    if (own.partition.is_stopped) self->is_stopped = true;
    for (unsigned i = 0; i < threads; i++) release(own.copies[i]);
    release(own.copies);
    input_close(in);
}

/* ---- The pass ---- */

/* Where the rows of a partition end up. */
static op *last_reached(const record_scan *self) {
    op *last = self->first;
    while (last->next && !last->holds_rows) last = last->next;
    return last;
}

static void pack_operators(void *context, tg_buffer *out) {
    const record_scan *self = context;
    for (op *each = self->first; each != last_reached(self)->next; each = each->next) {
        size_t start = piece_begin(out);
        if (each->pack) each->pack(each, out);
        piece_end(out, start, 0);
    }
}

static void merge_operators(void *context, tg_string later) {
    const char *at = later.data;
    for (op *each = ((record_scan *)context)->first; at < later.data + later.size;
         each = each->next) {
        tg_string own = piece_take(&at, &(size_t){0});
        if (each->unpack) each->unpack(each, own);
    }
}

static void finish(void *self) {
    ops_finish(((record_scan *)self)->first);
}

void scan_run(record_scan *self, op *writer) {
    self->first = ops_append(self->first, writer);
    require_one_format(self);
    for (size_t i = 0; i < self->tables.count; i++) ops_prepare(self->first, self->tables.items[i]);
    if (self->tables.count && !self->unseen_streams && writer->check)
        writer->check(writer, &self->tables, true);
    for (input_path *file = self->files.items; file < ARRAY_END(self->files); file++) {
        const schema *table = file->is_divisible ? table_of(self, file->format) : NULL;
        file->is_divisible = table && !table->is_ordered && !table->needs_whole_files;
    }

    const op *last = last_reached(self);
    pass all = {self,           PARTITION_LINES, .out = last->out,
                read_partition, pack_operators,  merge_operators,
                finish};
    if (self->make_rows) all.read = self->make_rows;
    for (const op *each = self->first; each != last->next; each = each->next) {
        if (each->order > all.order) all.order = each->order;
        if (each->obstacle) all.obstacle = each->obstacle;
    }
    for (op *each = self->first; each; each = each->next) {
        if (each->read_ahead) each->read_ahead(each, &self->files, &self->reading);
    }
    run_pass(&self->files, &self->reading, &all);
}
