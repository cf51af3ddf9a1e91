#include "expansion.h"

#include "tools/lib/job/pieces.h"

enum {
    WORTH_CONSUMING = 16 << 10,
    /* In a smaller file nearly all records would go to worker 0, as their nodes are still new. */
    SMALLEST_SHARED_FILE = 256 << 10,
};

/* ---- The query as a list of operators ---- */

static op *add(cali_expansion *self, op *more) {
    self->first = ops_append(self->first, more);
    return more;
}

/* With `has_columns`, the selection gives those of a typed table. */
static void plan_query(cali_expansion *self, bool has_columns) {
    const cali_query *query = self->query;
    cali_view *view = &self->view;
    op *writer = self->target.writer;
    cali_view_init(view, query, &self->tree, writer);
    if (self->subject != CALI_GLOBALS) {
        if (query->adds_globals) self->with_globals = add(self, cali_with_globals_op(view));
        if (query->lets.count) self->lets = add(self, cali_let_op(view));
        if (query->filter) add(self, cali_where_op(view));
        if (query->aggregates.count)
            self->aggregation = (cali_aggregation *)add(self, cali_aggregate_op(view));
    }
    if (writer) {
        if (query->orders.count) add(self, cali_order_op(view));
        output_form form = self->target.form;
        if (!self->first && !view->path.label)
            self->shortcut = form == FORM_JSONL   ? cali_jsonl_of_records
                             : form == FORM_ARROW ? cali_arrow_of_records
                                                  : NULL;
        add(self, cali_typed_rows_op(view, has_columns, form != FORM_JSONL));
        add(self, writer);
    } else if (query->format && query->format->operation != CALI_EXPAND) {
        add(self, cali_printer_op(view, &self->globals.entries, self->target.out));
    } else if (add(self, cali_expand_op(self->target.out)) == self->first) {
        self->shortcut = cali_text_of_records;
    }
    if (self->aggregation && !self->with_globals && !self->lets)
        self->shortcut = cali_sums_of_records;
    self->writing = self->aggregation ? self->aggregation->base.op.next : self->first;
    ops_prepare(self->first, view->table);
    if (writer) self->target.out = writer->out;
    cali_view_mark(view, NULL, 0);
}

void cali_expansion_init(cali_expansion *self, cali_query *wanted, cali_subject subject,
                         cali_target target) {
    *self = (cali_expansion){wanted, subject, target, .later_globals = new_buffer()};
    /* Only in cali-query's formats do the names after a `*` replace it. */
    if (wanted->has_star && target.writer) wanted->has_selection = false;
    cali_tree_init(&self->tree);
    self->globals = cali_globals_new(&self->tree);
    /* Which attributes are global is known only at the end. */
    if (subject != CALI_GLOBALS) plan_query(self, true);
    self->inherited = self->tree.nodes.count;
}

static void add_worker(cali_expansion *self) {
    cali_worker *worker =
        cali_worker_new(&self->rows, (unsigned)self->workers.count, &self->stream);
    worker->has_parts = self->target.form == FORM_ARROW && worker->last->op == self->target.writer;
    ARRAY_PUSH(self->workers, worker);
}

void cali_begin_reading(void *context, bool is_first) {
    cali_expansion *self = context;
    self->is_first = is_first;
    if (!self->first) return;
    unsigned threads = self->target.reading->threads;
    self->rows = (partition){self->view.table, .workers = threads > 1 ? 1 + threads : 1};
    partition_begin(&self->rows, self->first);
    add_worker(self);
}

void cali_end_reading(cali_expansion *self) {
    if (self->workers.count) cali_end_rows(*self->workers.items);
    self->workers.count = 0;
}

void cali_mark_quietly(cali_expansion *self) {
    if (self->subject == CALI_GLOBALS) return;
    self->view.is_quiet = true;
    cali_view_mark(&self->view, NULL, 0);
    self->view.is_quiet = false;
}

/* ---- Records in order ---- */

static void list_attribute(cali_expansion *self, const cali_node *node, uint64_t line) {
    const cali_name *name = cali_view_use(&self->view, "attribute.id");
    if (!name->attribute) {
        cali_tree_add_attribute(&self->tree, name->text.data, CALI_UINT, CALI_AS_VALUE, name->alias,
                                name->unit);
        cali_view_mark(&self->view, NULL, 0);
    }
    cali_entries *row = cali_new_row(*self->workers.items, line);
    cali_add_own(row, name->attribute, cali_uint_value(node->id));
    for (; node; node = node->parent) cali_add_own(row, node->pair.attribute, node->pair.value);
    cali_push_rows(*self->workers.items);
}

static void take_node(cali_expansion *self, const caliper_record *record) {
    job_lock();
    cali_stream_define(&self->stream, record);
    if (self->first) cali_view_mark(&self->view, self->stream.name, record->base.line);
    job_unlock();
    if (!self->first) return;
    uint64_t id = record->as.Node.id.value;
    cali_worker *worker = *self->workers.items;
    if (id < CALI_BUILT_IN_IDS) cali_cache_forget_id(&worker->cache, id);
    worker->follows_node = true;
    const cali_node *node =
        self->subject == CALI_ATTRIBUTES ? cali_stream_own_node(&self->stream, id) : NULL;
    if (node && node->defines) list_attribute(self, node, record->base.line);
}

/* The record is sound. */
static void take_globals(cali_expansion *self, const caliper_record *record) {
    const caliper_Ctx *fields = &record->as.Ctx;
    cali_stream_entries(&self->stream, record, &self->entries);
    job_lock();
    cali_add_run_globals(self, fields->ref.count);
    if (self->with_globals)
        cali_note_file_globals(self->with_globals, &self->entries, fields->ref.count);
    if (self->first) cali_view_mark(&self->view, self->stream.name, record->base.line);
    job_unlock();
}

static void take_records(cali_expansion *self, const caliper_record *record, size_t count) {
    for (const caliper_record *end = record + count; record < end; record++) {
        if (self->subject == CALI_SNAPSHOTS)
            record = cali_push_records(*self->workers.items, self->shortcut, record, end);
        if (record == end) return;
        if (record->kind == caliper_kind_Node) {
            take_node(self, record);
        } else if (record->kind != caliper_kind_Unknown) {
            if (cali_stream_check(&self->stream, record) && record->kind == caliper_kind_Globals)
                take_globals(self, record);
        }
    }
}

/* ---- The other workers ---- */

static void map_records(void *context, unsigned index, const tg_record *records, size_t count,
                        tg_buffer *out) {
    const cali_expansion *self = context;
    cali_worker *worker = self->workers.items[1 + index];
    const caliper_record *record = (const caliper_record *)records, *end = record + count;
    if (!out->size) {
        worker->follows_node = true; /* the chunk before is another worker's */
        worker->cache.first_unknown = UINT64_MAX;
        cali_end_part(worker);
        worker->parts = 0;
    }
    worker->out = out;
    worker->piece = piece_begin(out);
    for (; (record = cali_push_records(worker, self->shortcut, record, end)) < end; record++) {
        if (record->kind != caliper_kind_Unknown) cali_send_record(worker, record);
        worker->follows_node |= record->kind == caliper_kind_Node;
    }
    piece_end(out, worker->piece, CALI_PIECE_BYTES);
}

/* A large piece is written from where it lies, which saves copying it. */
static void take_bytes(cali_expansion *self, tg_string bytes) {
    cali_end_part(*self->workers.items);
    if (bytes.size < WORTH_CONSUMING) {
        tg_buffer_append(&self->rows.out, bytes.data, bytes.size);
    } else {
        partition_flush(&self->rows);
        partition_consume(&self->rows, bytes);
    }
}

/* Records with no bytes between them make a batch. */
static bool take_pieces(void *context, const char *data, size_t size) {
    cali_expansion *self = context;
    caliper_record records[BATCH_SIZE];
    size_t count = 0;
    for (const char *end = data + size; data < end;) {
        size_t tag;
        tg_string piece = piece_take(&data, &tag);
        if (!piece.size) continue;
        if (tag == CALI_PIECE_BYTES || count == BATCH_SIZE) {
            take_records(self, records, count);
            count = 0;
        }
        if (tag == CALI_PIECE_BYTES) {
            take_bytes(self, piece);
        } else {
            records[count] = cali_receive_record(piece, &self->values[count]);
            count++;
        }
    }
    take_records(self, records, count);
    partition_flush(&self->rows);
    return true;
}

static void read_file(void *context, const input_path *file, unsigned worker) {
    (void)worker;
    cali_expansion *self = context;
    read_settings reading = *self->target.reading;
    if (file->size && file->size < SMALLEST_SHARED_FILE) reading.threads = 1;
    if (self->target.names_files) job_remark("reading %s", shown_name(file));
    input *in = input_open(file, &reading);
    if (!in) return;
    self->stream = (cali_stream){&self->tree, .name = in->name};
    if (reading.threads > 1 && self->subject == CALI_SNAPSHOTS && !self->rows.is_ordered) {
        while (self->workers.count <= reading.threads) add_worker(self);
        input_map(in, &(tg_mapper){map_records, take_pieces, self});
    } else {
        size_t count;
        for (const tg_record *records; (records = input_next_batch(in, &count));)
            take_records(self, (const caliper_record *)records, count);
    }
    if (self->with_globals)
        cali_add_file_globals(self->with_globals, *self->workers.items, in->name);
    if (self->first) partition_flush(&self->rows);
    ARRAY_EACH(cali_worker *, each, self->workers) cali_cache_clear(&(*each)->cache);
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
    plan_query(self, has_columns);
    cali_begin_reading(self, true);
    *cali_new_row(*self->workers.items, 0) = self->globals.entries;
}

static void finish(void *context) {
    cali_expansion *self = context;
    if (self->subject == CALI_GLOBALS) list_globals(self);
    cali_end_reading(self);
    if (self->aggregation) cali_push_groups(&self->aggregation->base.op);
    cali_warn_of_query(self);
    ops_finish(self->writing);
}

/* What needs all rows in one place. */
static const char *obstacle_of(const cali_expansion *self) {
    if (self->subject == CALI_ATTRIBUTES) return "--list-attributes";
    if (cali_gives_summary(self)) return NULL;
    const char *found = self->target.form == FORM_CSV && !self->view.has_selection
                            ? "--to csv without a selection or an aggregate"
                            : NULL;
    for (const op *each = self->first; each; each = each->next) {
        if (each->obstacle) found = each->obstacle;
    }
    return found;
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
