/* One thread takes records in order, and only it changes the tree or reports. With more threads,
 * workers run ahead of it: they render each snapshot whose nodes are in the tree by then, which is
 * nearly all, and hand on the other records. An id never changes its node, so the rows are the same
 * whoever renders them. */
#include "expansion.h"

#include "speculation.h"
#include "tools/lib/job/pieces.h"
#include "transfer.h"
#include "warnings.h"

enum {
    PIECE_SIZE = 64 << 10, /* of output; it stays in the processor's cache */
    BATCH_LIMIT = 2 << 20, /* of the rows that are rendered before any is written */
    LONGEST_ROW_MIB = 256,
    /* In a smaller file the workers would hand most records on, as their nodes are still new. */
    SMALLEST_SHARED_FILE = 256 << 10,
};

static void open_table(cali_expansion *self, bool has_columns) {
    cali_pipeline *pipeline = &self->pipeline;
    const cali_view *view = &pipeline->view;
    for (size_t i = 0; has_columns && view->has_selection && i < view->labels.count; i++)
        ARRAY_PUSH(pipeline->columns, view->labels.items[i]->key);
    pipeline->writer = self->target.writer;
    pipeline->rows =
        (partition){cali_new_table(pipeline), .workers = 1 + self->target.reading->threads};
    self->target.out = pipeline->writer->out;
    if (self->query->orders.count) self->pipeline.unsorted = allocate(1, sizeof(cali_rows));
}

/* With `has_columns`, the selection gives those of a typed table. */
static void open_pipeline(cali_expansion *self, bool has_columns) {
    const cali_query *wanted = self->query;
    cali_pipeline *pipeline = &self->pipeline;
    bool is_typed = self->target.writer;
    cali_view_init(&pipeline->view, wanted, &self->tree, is_typed);
    if (self->subject != CALI_GLOBALS) {
        pipeline->lets = cali_lets_of(&pipeline->view);
        if (wanted->aggregates.count) pipeline->aggregation = cali_aggregation_new(&pipeline->view);
    }
    if (is_typed) {
        open_table(self, has_columns);
    } else if (wanted->format && wanted->format->operation != CALI_EXPAND) {
        pipeline->printer =
            cali_printer_new(&pipeline->view, &self->globals.entries, self->target.out);
    }
    cali_view_mark(&pipeline->view, NULL, 0);
}

void cali_expansion_init(cali_expansion *self, cali_query *wanted, cali_subject subject,
                         cali_target target) {
    *self = (cali_expansion){wanted, subject, target, .later_globals = new_buffer(),
                             .rows = new_buffer()};
    /* Only in cali-query's formats do the names after a `*` replace it. */
    if (wanted->has_star && target.writer) wanted->has_selection = false;
    cali_tree_init(&self->tree);
    cali_globals_init(&self->globals, &self->tree);
    /* Which attributes are global is known only at the end. */
    if (subject != CALI_GLOBALS) open_pipeline(self, true);
    self->renderer = cali_renderer_new(&self->stream, true, &self->pipeline);
    self->inherited = self->tree.nodes.count;
}

/* ---- Output ---- */

void cali_expansion_begin_rows(cali_expansion *self) {
    partition *rows = &self->pipeline.rows;
    if (self->target.writer && !rows->states) partition_begin(rows, self->target.writer);
}

static void flush_rows(cali_expansion *self) {
    if (!self->rows.size) return;
    if (self->target.writer) {
        partition_consume(&self->pipeline.rows, bytes_in(&self->rows));
    } else {
        output_write(self->target.out, self->rows.data, self->rows.size);
    }
    self->rows.size = 0;
}

/* The sums of this thread go to the whole once they are many. */
static void pass_on(cali_expansion *self) {
    if (self->rows.size >= PIECE_SIZE) flush_rows(self);
    group_table *sums = &self->renderer->collector.groups;
    if (sums->groups.count < MOST_GROUPS_OF_A_THREAD) return;
    cali_aggregation_merge(self->pipeline.aggregation, sums);
    *sums = groups_new(sums->width);
}

/* Takes a row of any size up to the limit. With `is_result` it has been through the query. */
static void take_row(cali_expansion *self, cali_entries *row, bool is_result, uint64_t line) {
    cali_renderer *renderer = self->renderer;
    renderer->limit = self->rows.size + ((size_t)LONGEST_ROW_MIB << 20);
    if (is_result ? !cali_render_entries(renderer, row, &self->rows)
                  : !cali_take_entries(renderer, row, &self->rows)) {
        job_report_at(TG_ERROR, line ? self->stream.name : NULL, line,
                      "the row is larger than the limit of %d MiB", LONGEST_ROW_MIB);
    }
    pass_on(self);
}

static void take_made_row(void *context, cali_entries *row) {
    take_row(context, row, false, 0);
}

/* ---- Records in order ---- */

static void mark_tree(cali_expansion *self, const caliper_record *record) {
    if (self->subject != CALI_GLOBALS)
        cali_view_mark(&self->pipeline.view, self->stream.name, record->base.line);
}

static void take_subject_row(cali_expansion *self, cali_entries *row, uint64_t line) {
    if (self->query->adds_globals) cali_origin_hold(&self->origin, row);
    if (!self->query->adds_globals) take_row(self, row, false, line);
}

static void list_attribute(cali_expansion *self, const cali_node *node, uint64_t line) {
    cali_view *view = &self->pipeline.view;
    const cali_name *name = cali_view_use(view, "attribute.id");
    if (!name->attribute) {
        cali_tree_add_attribute(&self->tree, name->text.data, CALI_UINT, CALI_AS_VALUE, name->alias,
                                name->unit);
        cali_view_mark(view, NULL, 0);
    }
    cali_entries *row = &self->renderer->entries;
    row->count = 0;
    cali_add_own(row, name->attribute, cali_uint_value(node->id));
    for (; node; node = node->parent) cali_add_own(row, node->pair.attribute, node->pair.value);
    take_subject_row(self, row, line);
}

static void take_node(cali_expansion *self, const caliper_record *record) {
    uint64_t id = record->as.Node.id.value;
    if (id < CALI_BUILT_IN_IDS) cali_cache_forget_id(&self->renderer->cache, id);
    job_lock();
    cali_stream_define(&self->stream, record);
    mark_tree(self, record);
    job_unlock();
    self->renderer->collector.follows_node = true;
    if (self->subject != CALI_ATTRIBUTES) return;
    const cali_node *node = cali_stream_own_node(&self->stream, id);
    if (node && node->defines) list_attribute(self, node, record->base.line);
}

/* Merging them makes nodes, which depend on all globals before. So later partitions keep them. */
void cali_expansion_add_globals(cali_expansion *self, const cali_entries *record, size_t refs) {
    if (self->is_first) {
        cali_globals_add(&self->globals, record, refs);
        return;
    }
    group_key words = {0};
    for (size_t i = 0; i < record->count; i++) cali_pack_entry(&words, &record->items[i]);
    pack_word(&self->later_globals, self->tree.nodes.count);
    pack_word(&self->later_globals, refs);
    cali_pack_words(words.items, words.count, &self->later_globals);
    release(words.items);
}

static void take_globals(cali_expansion *self, const caliper_record *record) {
    const cali_entries *entries = &self->renderer->entries;
    size_t refs = record->as.Globals.ref.count;
    job_lock();
    cali_expansion_add_globals(self, entries, refs);
    if (self->query->adds_globals) cali_globals_add(&self->origin.globals, entries, refs);
    mark_tree(self, record);
    job_unlock();
}

/* A snapshot comes here if it is damaged, must wait, or did not fit after the rows before it. */
static void take_record(cali_expansion *self, const caliper_record *record) {
    if (record->kind == caliper_kind_Unknown) return;
    if (record->kind == caliper_kind_Node) {
        take_node(self, record);
        return;
    }
    cali_snapshot snapshot = cali_snapshot_of(record);
    if (!cali_stream_check(&self->stream, &snapshot) || !cali_read_entries(self->renderer, record))
        return;
    if (record->kind == caliper_kind_Globals) {
        take_globals(self, record);
    } else if (self->subject == CALI_SNAPSHOTS) {
        take_subject_row(self, &self->renderer->entries, record->base.line);
    }
}

static bool renders_at_once(const cali_expansion *self) {
    return self->subject == CALI_SNAPSHOTS && !self->query->adds_globals;
}

static void take_records(cali_expansion *self, const caliper_record *record, size_t count) {
    for (const caliper_record *end = record + count; record < end;) {
        self->renderer->limit = BATCH_LIMIT;
        if (renders_at_once(self)) record = cali_render(self->renderer, record, end, &self->rows);
        if (record < end) take_record(self, record++);
        pass_on(self);
    }
}

/* ---- Workers ---- */

enum { PIECE_ROWS, PIECE_RECORD, PIECE_GROUPS };

static void map_records(void *context, unsigned worker, const tg_record *records, size_t count,
                        tg_buffer *out) {
    cali_renderer *renderer = ((cali_expansion *)context)->workers.items[worker];
    const caliper_record *record = (const caliper_record *)records, *end = record + count;
    renderer->collector.follows_node |= !out->size; /* the chunk before is another worker's */
    while (record < end) {
        size_t start = piece_begin(out);
        record = cali_render(renderer, record, end, out);
        piece_end(out, start, PIECE_ROWS);
        if (record == end || record++->kind == caliper_kind_Unknown) continue;
        start = piece_begin(out);
        cali_pack_record(out, record - 1);
        renderer->collector.follows_node |= record[-1].kind == caliper_kind_Node;
        piece_end(out, start, PIECE_RECORD);
    }
    group_table *sums = &renderer->collector.groups;
    if (sums->groups.count < MOST_GROUPS_OF_A_THREAD) return;
    size_t start = piece_begin(out);
    tg_buffer_append(out, sums, sizeof *sums);
    piece_end(out, start, PIECE_GROUPS);
    *sums = groups_new(sums->width);
}

/* Text is written from where it lies, which saves copying all of it. */
static void take_rows(cali_expansion *self, tg_string rows) {
    if (!self->target.writer) {
        flush_rows(self);
        output_gather(self->target.out, rows);
        return;
    }
    tg_buffer_append(&self->rows, rows.data, rows.size);
    if (self->rows.size >= PIECE_SIZE) flush_rows(self);
}

static bool take_handoff(void *context, const char *data, size_t size) {
    cali_expansion *self = context;
    for (const char *end = data + size; data < end;) {
        size_t tag;
        tg_string piece = piece_take(&data, &tag);
        if (tag == PIECE_RECORD) {
            caliper_record record = cali_unpack_record(piece.data, &self->handed_values);
            take_records(self, &record, 1);
        } else if (tag == PIECE_GROUPS) {
            group_table sums;
            cali_aggregation_merge(self->pipeline.aggregation,
                                   memcpy(&sums, piece.data, sizeof sums));
        } else if (piece.size) {
            take_rows(self, piece);
        }
    }
    if (self->target.out) output_flush(self->target.out);
    return true;
}

static void read_with_workers(cali_expansion *self, input *in, unsigned threads) {
    while (self->workers.count < threads) {
        cali_renderer *worker = cali_renderer_new(&self->stream, false, &self->pipeline);
        worker->limit = BATCH_LIMIT;
        worker->worker = 1 + (unsigned)self->workers.count;
        ARRAY_PUSH(self->workers, worker);
    }
    input_map(in, &(tg_mapper){map_records, take_handoff, self});
    for (size_t i = 0; i < self->workers.count; i++)
        cali_cache_clear(&self->workers.items[i]->cache);
}

/* ---- Files ---- */

static bool suits_workers(const cali_expansion *self) {
    const cali_pipeline *pipeline = &self->pipeline;
    bool takes_rows_in_order = pipeline->printer || pipeline->unsorted || pipeline->rows.is_ordered;
    return renders_at_once(self) && (pipeline->aggregation || !takes_rows_in_order);
}

static void add_origin(cali_expansion *self, const char *file) {
    cali_view *view = &self->pipeline.view;
    const cali_attribute *attribute =
        cali_view_define(view, cali_view_use(view, CALI_FILE_ATTRIBUTE), CALI_STRING, 0);
    cali_origin_end(&self->origin, view, (cali_pair){attribute, cali_string_value(string_of(file))},
                    take_made_row, self);
}

static void read_file(void *context, const input_path *file, unsigned worker) {
    (void)worker;
    cali_expansion *self = context;
    read_settings reading = *self->target.reading;
    if (file->size && file->size < SMALLEST_SHARED_FILE) reading.threads = 1;
    if (self->target.names_files) job_remark("reading %s", shown_name(file));
    input *in = input_open(file, &reading);
    if (!in) return;
    unsigned threads = reading.threads;
    cali_stream_init(&self->stream, &self->tree, in->name);
    if (self->query->adds_globals) self->origin = cali_origin_new(&self->tree);
    if (threads > 1 && suits_workers(self)) {
        read_with_workers(self, in, threads);
    } else {
        size_t count;
        for (const tg_record *records; (records = input_next_batch(in, &count));) {
            take_records(self, (const caliper_record *)records, count);
        }
    }
    if (self->query->adds_globals) add_origin(self, in->name);
    flush_rows(self);
    cali_cache_clear(&self->renderer->cache);
    cali_stream_end(&self->stream);
    input_close(in);
}

/* ---- The end ---- */

static void list_globals(cali_expansion *self) {
    cali_query *wanted = self->query;
    cali_attributes all = cali_attributes_by_name(&self->tree);

    for (size_t i = 0; !wanted->has_selection && i < all.count; i++) {
        tg_string name = all.items[i]->name;
        if (all.items[i]->flags & CALI_GLOBAL)
            ARRAY_PUSH(wanted->selected, copy_text(name.data, name.size));
    }
    bool has_columns = wanted->has_selection;
    wanted->has_selection = true;
    wanted->has_star &= has_columns;
    wanted->conditions.count = 0;
    open_pipeline(self, has_columns);
    cali_expansion_begin_rows(self);
    take_row(self, &self->globals.entries, true, 0);
}

void cali_expansion_collect(cali_expansion *self) {
    cali_aggregation *all = self->pipeline.aggregation;
    if (!self->renderer->collector.whole) return;
    cali_aggregation_merge(all, &self->renderer->collector.groups);
    self->renderer->collector = (cali_collector){0};
    for (size_t i = 0; i < self->workers.count; i++)
        cali_aggregation_merge(all, &self->workers.items[i]->collector.groups);
}

static void list_groups(cali_expansion *self, cali_aggregation *all) {
    cali_expansion_collect(self);
    cali_aggregation_finish(all);
    for (size_t i = 0; i < all->groups.groups.count; i++) {
        cali_aggregation_row(all, all->groups.groups.items[i], self->pipeline.writer,
                             &self->renderer->entries);
        take_row(self, &self->renderer->entries, true, 0);
    }
}

static void list_in_order(cali_expansion *self, const cali_rows *rows) {
    self->pipeline.unsorted = NULL;
    const size_t *order = cali_order_rows(rows, &self->pipeline.view, false);
    for (size_t i = 0; i < rows->ends.count; i++) {
        cali_rows_get(rows, order[i], &self->renderer->entries);
        take_row(self, &self->renderer->entries, true, 0);
    }
}

static void finish(void *context) {
    cali_expansion *self = context;
    const cali_pipeline *pipeline = &self->pipeline;
    if (self->subject == CALI_GLOBALS) list_globals(self);
    cali_expansion_begin_rows(self);
    if (pipeline->aggregation) list_groups(self, pipeline->aggregation);
    cali_warn_of_query(self);
    if (pipeline->unsorted) list_in_order(self, pipeline->unsorted);
    flush_rows(self);
    if (pipeline->printer) cali_printer_finish(pipeline->printer);
    if (self->target.writer) {
        partition_end(&self->pipeline.rows);
        ops_finish(self->target.writer);
    } else {
        output_finish(self->target.out);
    }
}

/* What needs all rows in one place. */
static const char *obstacle_of(const cali_expansion *self) {
    if (self->subject == CALI_ATTRIBUTES) return "--list-attributes";
    if (cali_gives_summary(self)) return NULL;
    if (self->pipeline.printer)
        return format_text("FORMAT %s without an aggregate", self->query->format->name);
    if (self->target.writer && self->target.writer->obstacle) return self->target.writer->obstacle;
    if (self->pipeline.unsorted) return "ORDER BY without an aggregate";
    if (self->target.is_csv && !self->pipeline.view.has_selection)
        return "--to csv without a selection or an aggregate";
    return NULL;
}

void cali_expand(const path_list *files, cali_query *wanted, cali_subject subject,
                 cali_target target) {
    cali_expansion *self = allocate(1, sizeof *self);
    cali_expansion_init(self, wanted, subject, target);
    run_pass(files, target.reading,
             &(pass){self, PARTITION_FILES, FILES_ONE_BY_ONE, obstacle_of(self),
                     cali_gives_summary(self) ? NULL : self->target.out, read_file,
                     cali_pack_result, cali_merge_result, finish,
                     .speculation = &cali_speculation});
}
