#include "query.h"

#include "check.h"
#include "tools/lib/job/tasks.h"
#include "tools/lib/run/formats.h"
#include "tools/lib/run/partitions.h"
#include "tools/lib/run/processes.h"

/* Output that waits for its turn is held only up to a few MiB, so larger files gain nothing side
 * by side, and each takes all the threads instead. */
enum { LARGEST_FILE_IN_TURN = 1 << 20 };

static void require_one_format(const query *self) {
    if (!self->needs_one_format || self->selections.count < 2) return;
    job_fail("%s takes traces of one format, not %s and %s", self->needs_one_format,
             self->selections.items[0]->format->name, self->selections.items[1]->format->name);
}

static selection *selection_of(query *self, const tg_format *format) {
    for (size_t i = 0; i < self->selections.count; i++) {
        if (self->selections.items[i]->format == format) return self->selections.items[i];
    }
    selection *added = selection_new(&self->filters, format, self->reading.unknown);
    ARRAY_PUSH(self->selections, added);
    require_one_format(self);
    if (added->hidden_origin) {
        job_report_at(
            TG_NOTE, NULL, 0,
            "'%s' here is the field that some %s records have; for a record's place in its file, leave those out with --record",
            added->hidden_origin, format->name);
    }
    return added;
}

/* ---- Before reading ---- */

void query_survey(query *self) {
    if (self->surveyed) return;
    self->surveyed = true;
    if (self->reading.format) {
        selection_of(self, self->reading.format);
        return;
    }
    for (size_t i = 0; i < self->paths.count; i++) {
        const input_path *path = &self->paths.items[i];
        self->unseen_streams += path->content == NOT_EXAMINED;
        if (path->format) selection_of(self, path->format);
    }
}

const selection *query_one_format(query *self, const char *purpose) {
    self->needs_one_format = purpose;
    query_survey(self);
    require_one_format(self);
    return self->selections.count ? self->selections.items[0] : NULL;
}

/* While some stream is unseen, the filters may be meant for any format. */
static void check_filters_ahead(const query *self, const filter_options *given) {
    filters again = {0};
    filters_parse(&again, given);
    selection_list all = {0};
    for (size_t i = 0; i < built_in_format_count; i++)
        ARRAY_PUSH(all, selection_new(&again, built_in_formats[i], self->reading.unknown));
    for (size_t i = 0; i < again.keys.count; i++) again.keys.items[i].compound = NULL;
    check_filters(&again, &all);
}

void query_init(query *self, const input_options *inputs, const filter_options *given) {
    *self = (query){.reading = settings_for(inputs),
                    .left = given->has_limit ? given->limit : UINT64_MAX};
    if (given->has_limit) require_one_process("--limit");
    /* Threads would read past the last record, and count errors that lie beyond it. */
    self->reading.counts_only_listed = self->left != UINT64_MAX;
    if (self->left != UINT64_MAX) self->reading.threads = 1;
    filters_parse(&self->filters, given);
    self->paths = find_inputs(inputs, &self->reading);

    if (!filters_are_given(&self->filters)) return;
    query_survey(self);
    if (self->unseen_streams) {
        check_filters_ahead(self, given);
    } else if (self->selections.count) {
        check_filters(&self->filters, &self->selections);
    }
}

/* ---- Reading ---- */

typedef struct file_task {
    query *query;
    const selection *chooser;
    const input *in;
    row_source file;
    char **wide_rows; /* room for a batch of them, for each worker */
} file_task;

/* Ends the batch with the last record that --limit allows. */
static void apply_limit(query *self, batch *records) {
    uint64_t beyond = records->chosen;
    for (; beyond && self->left; self->left--) {
        size_t index = batch_take_index(&beyond);
        if (self->left == 1) records->count = index + 1;
    }
    records->chosen ^= beyond;
}

static void map_records(void *context, unsigned worker, const tg_record *records, size_t count,
                        tg_buffer *out) {
    file_task *task = context;
    query *self = task->query;
    const selection *chooser = task->chooser;
    for (size_t done = 0; done < count && self->left; done += BATCH_SIZE) {
        batch part = {tg_record_at(chooser->format, records, done), chooser->format->record_size,
                      .count = count - done < BATCH_SIZE ? count - done : BATCH_SIZE};
        if (chooser->wide_size) {
            char **room = &task->wide_rows[worker];
            if (!*room) *room = allocate(BATCH_SIZE, chooser->wide_size);
            selection_choose_wide(chooser, &part, task->file.name, *room);
        } else {
            selection_choose(chooser, &part);
        }
        if (self->left != UINT64_MAX) apply_limit(self, &part);
        self->sink->map(&task->file, worker, &part, out);
    }
}

static bool consume_bytes(void *context, const char *data, size_t size) {
    file_task *task = context;
    task->file.counts = tg_reader_counts(task->in->reader);
    if (size) task->query->sink->consume(&task->file, data, size);
    return true;
}

static void read_in_order(file_task *task, input *in) {
    enum { WORTH_CONSUMING = 64 << 10 };
    tg_buffer out = new_buffer();
    size_t count;
    const tg_record *records;
    do {
        records = task->query->left ? input_next_batch(in, &count) : NULL;
        task->file.counts = tg_reader_counts(in->reader);
        if (records) map_records(task, 0, records, count, &out);
        if (records && out.size < WORTH_CONSUMING && !in->bytes) continue;
        consume_bytes(task, out.data, out.size);
        out.size = 0;
    } while (records);
    tg_buffer_free(&out);
}

const selection *query_prepare(query *self, const tg_format *format) {
    job_lock();
    selection *found = selection_of(self, format);
    if (!found->rows.prepared && self->sink->prepare) {
        found->rows.prepared = self->sink->prepare(self->sink->context, &found->rows);
    }
    job_unlock();
    return found;
}

static void read_file(void *context, size_t index, unsigned worker) {
    (void)worker;
    query *self = context;
    const input_path *path = &self->share.items[index];
    if (index && !self->left) return;
    input *in = input_open(path, &self->reading);
    const selection *chosen = in ? query_prepare(self, in->format) : NULL;
    bool ends_survey =
        path->content == NOT_EXAMINED && self->unseen_streams && !--self->unseen_streams;
    if (ends_survey && filters_are_given(&self->filters))
        check_filters(&self->filters, &self->selections);
    if (!in) return;
    file_task task = {self,
                      chosen,
                      in,
                      {self->sink->context, .name = in->name, .rows = &chosen->rows,
                       .threads = self->reading.threads, .index = path->index,
                       .continues = path->part.begin != 0},
                      allocate(self->reading.threads, sizeof(char *))};
    if (self->sink->begin_file) self->sink->begin_file(&task.file);
    if (task.file.in_order || self->left != UINT64_MAX) {
        read_in_order(&task, in);
    } else {
        input_map(in, &(tg_mapper){map_records, consume_bytes, &task});
    }
    if (self->sink->end_file) self->sink->end_file(&task.file);
    for (unsigned i = 0; i < task.file.threads; i++) release(task.wide_rows[i]);
    release(task.wide_rows);
    input_close(in);
}

void query_run(query *self, const sink *target) {
    self->sink = target;
    if (process_count() > 1) query_survey(self); /* so that all have the same selections */
    self->share = own_partitions(&self->paths, PARTITION_LINES);

    bool are_small = paths_total_size(&self->share) <= self->share.count * LARGEST_FILE_IN_TURN;
    bool side_by_side =
        target->files == FILES_IN_TURN ? are_small : target->files == FILES_SIDE_BY_SIDE;

    unsigned threads = side_by_side ? divide_threads(&self->share, &self->reading) : 1;
    processes_split(false);
    run_tasks(self->share.count, threads, read_file, self);
    processes_join();
    if (target->finish) target->finish(target->context);
}
