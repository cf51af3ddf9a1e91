/* One thread takes records in order, and only it changes the tree or reports. With more threads,
 * workers run ahead of it: they render each snapshot whose nodes are in the tree by then, which is
 * nearly all, and hand on the other records. An id never changes its node, so the rows are the same
 * whoever renders them. */
#include "expansion.h"

#include "globals.h"
#include "handoff.h"
#include "tools/lib/context/job.h"
#include "tools/lib/export/pieces.h"
#include "tools/lib/export/writers.h"

enum {
    PIECE_SIZE = 64 << 10, /* of output; it stays in the processor's cache */
    BATCH_LIMIT = 2 << 20, /* of the rows that are rendered before any is written */
    LONGEST_ROW_MIB = 256,
};

struct cali_expansion {
    bool lists_globals;
    output *out;
    sink typed; /* all zeros for text */
    row_source source;
    cali_tree tree;
    cali_view view;
    cali_globals globals;

    cali_stream stream;
    cali_renderer *renderer;
    ARRAY(cali_renderer *) workers;
    cali_strings handed_values;
    tg_buffer rows;
};

static cali_renderer *new_renderer(cali_expansion *self, bool is_in_order) {
    return cali_renderer_new(&self->stream, is_in_order, &self->view,
                             self->typed.map ? &self->typed : NULL, self->source);
}

static void open_sink(cali_expansion *self, cali_layout layout, arrow_receiver receiver) {
    column_list selected = {0};
    for (size_t i = 0; i < self->view.labels.count; i++)
        ARRAY_PUSH(selected, self->view.labels.items[i]->key);
    self->typed = !self->out              ? arrow_sink(receiver, &selected)
                  : layout == CALI_AS_CSV ? csv_sink(self->out, &selected)
                                          : jsonl_sink(self->out);
    self->source.context = self->typed.context;
    if (self->typed.begin_file) self->typed.begin_file(&self->source);
}

cali_expansion *cali_expansion_new(const cali_query *wanted, cali_layout layout, bool lists_globals,
                                   output *out, arrow_receiver receiver) {
    cali_expansion *self = allocate(1, sizeof *self);
    *self = (cali_expansion){lists_globals, .out = out};
    cali_tree_init(&self->tree);
    cali_view_init(&self->view, wanted);
    cali_globals_init(&self->globals, &self->tree);
    if (layout != CALI_AS_TEXT || !out) open_sink(self, layout, receiver);
    if (!lists_globals) cali_view_mark(&self->view, &self->tree, NULL, 0);
    self->rows = new_buffer();
    self->renderer = new_renderer(self, true);
    return self;
}

/* ---- Output ---- */

static void flush_rows(cali_expansion *self) {
    if (!self->rows.size) return;
    if (self->typed.consume) self->typed.consume(&self->source, self->rows.data, self->rows.size);
    if (!self->typed.consume) output_write(self->out, self->rows.data, self->rows.size);
    self->rows.size = 0;
}

static void report_long_row(const char *file, uint64_t line) {
    job_report_at(TG_ERROR, file, line, "the row is larger than the limit of %d MiB",
                  LONGEST_ROW_MIB);
}

/* ---- Records in order ---- */

static void take_node(cali_expansion *self, const caliper_record *record) {
    cali_stream *stream = &self->stream;
    uint64_t id = record->as.Node.id.value;
    if (id < CALI_BUILT_IN_IDS) cali_cache_forget_id(&self->renderer->cache, id);
    job_lock();
    cali_stream_define(stream, record);
    /* Which attributes are global is known only at the end. */
    if (!self->lists_globals)
        cali_view_mark(&self->view, &self->tree, stream->name, record->base.line);
    job_unlock();
}

static void take_globals(cali_expansion *self, const cali_snapshot *snapshot) {
    const cali_stream *stream = &self->stream;
    for (size_t i = 0; i < snapshot->ref_count; i++) {
        cali_globals_add_ref(&self->globals, cali_stream_node(stream, snapshot->refs[i].value));
    }
    for (size_t i = 0; i < snapshot->attribute_count; i++) {
        cali_pair pair = {.attribute =
                              cali_stream_node(stream, snapshot->attributes[i].value)->defines};
        cali_parse_value(pair.attribute->type, snapshot->values[i], &pair.value);
        cali_globals_add_pair(&self->globals, pair);
    }
}

/* The renderer declined a sound snapshot, so its row did not fit after the rows before it. */
static void take_long_row(cali_expansion *self, const caliper_record *record) {
    flush_rows(self);
    self->renderer->limit = (size_t)LONGEST_ROW_MIB << 20;
    if (cali_render(self->renderer, record, record + 1, &self->rows) == record) {
        report_long_row(self->stream.name, record->base.line);
    }
}

static void take_record(cali_expansion *self, const caliper_record *record) {
    if (record->kind == caliper_kind_Unknown) return;
    if (record->kind == caliper_kind_Node) {
        take_node(self, record);
        return;
    }
    cali_snapshot snapshot = cali_snapshot_of(record);
    if (!cali_stream_check(&self->stream, &snapshot)) return;
    if (record->kind == caliper_kind_Globals && self->lists_globals) take_globals(self, &snapshot);
    if (record->kind == caliper_kind_Ctx && !self->lists_globals) take_long_row(self, record);
}

static void take_records(cali_expansion *self, const caliper_record *record, size_t count) {
    for (const caliper_record *end = record + count; record < end;) {
        self->renderer->limit = BATCH_LIMIT;
        if (!self->lists_globals) record = cali_render(self->renderer, record, end, &self->rows);
        if (record < end) take_record(self, record++);
        if (self->rows.size >= PIECE_SIZE) flush_rows(self);
    }
}

/* ---- Workers ---- */

enum { PIECE_ROWS, PIECE_RECORD };

static void map_records(void *context, unsigned worker, const tg_record *records, size_t count,
                        tg_buffer *out) {
    cali_renderer *renderer = ((cali_expansion *)context)->workers.items[worker];
    const caliper_record *record = (const caliper_record *)records, *end = record + count;
    while (record < end) {
        size_t start = piece_begin(out);
        record = cali_render(renderer, record, end, out);
        piece_end(out, start, PIECE_ROWS);
        if (record == end || record++->kind == caliper_kind_Unknown) continue;
        start = piece_begin(out);
        cali_pack_record(out, record - 1);
        piece_end(out, start, PIECE_RECORD);
    }
}

/* Text is written from where it lies, which saves copying all of it. */
static void take_rows(cali_expansion *self, tg_string rows) {
    if (!self->typed.map) {
        flush_rows(self);
        output_gather(self->out, rows);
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
        } else if (piece.size) {
            take_rows(self, piece);
        }
    }
    output_flush(self->out);
    return true;
}

static void read_with_workers(cali_expansion *self, input *in, unsigned threads) {
    while (self->workers.count < threads) {
        cali_renderer *worker = new_renderer(self, false);
        worker->limit = BATCH_LIMIT;
        worker->worker = (unsigned)self->workers.count;
        ARRAY_PUSH(self->workers, worker);
    }
    input_map(in, &(tg_mapper){map_records, take_handoff, self});
    for (size_t i = 0; i < self->workers.count; i++)
        cali_cache_clear(&self->workers.items[i]->cache);
}

/* ---- Files ---- */

void cali_expansion_read(cali_expansion *self, input *in, unsigned threads) {
    cali_stream_init(&self->stream, &self->tree, in->name);
    if (threads > 1 && !self->lists_globals && !self->source.in_order) {
        read_with_workers(self, in, threads);
    } else {
        size_t count;
        for (const tg_record *records; (records = input_next_batch(in, &count));) {
            take_records(self, (const caliper_record *)records, count);
        }
    }
    flush_rows(self);
    cali_cache_clear(&self->renderer->cache);
    cali_stream_end(&self->stream);
}

static void list_globals(cali_expansion *self) {
    cali_view_select_globals(&self->view, &self->tree);
    cali_view_mark(&self->view, &self->tree, NULL, 0);
    self->renderer->limit = (size_t)LONGEST_ROW_MIB << 20;
    if (!cali_render_entries(self->renderer, &self->globals.entries, &self->rows))
        report_long_row(NULL, 0);
    flush_rows(self);
}

void cali_expansion_finish(cali_expansion *self) {
    if (self->lists_globals) list_globals(self);
    if (self->typed.end_file) self->typed.end_file(&self->source);
    if (self->typed.finish) self->typed.finish(self->typed.context);
}
