/* Keeps the definitions that dots lead to, and changes no row.
 *
 * A definition may come after its use. If some row needs it as it passes, the files are read once
 * beforehand. If only the groups need it, at the end, it is taken from the passing rows. A pipe
 * cannot be read twice, so there a row sees what has been defined so far. */
#include "ops.h"

#include <inttypes.h>

typedef struct definer_op {
    op op;
    tg_definitions *store;
    schema_list tables;
    const read_settings *reading; /* of the first pass */
    bool has_read_ahead, has_pipe;
    uint64_t early; /* lookups that came before their definitions */
} definer_op;

typedef struct define_state {
    op_state state;
    definer_op *all;
    const tg_format *format;
    tg_origin origin;
    bool *is_wanted; /* by kind; NULL if none is */
} define_state;

static schema *prepare(op *base, schema *table) {
    definer_op *self = (definer_op *)base;
    table->definitions = self->store;
    ARRAY_PUSH(self->tables, table);
    return table;
}

static bool *wanted_kinds(const definer_op *self, const tg_format *format, const input_path *file) {
    bool *wanted = NULL;
    for (uint32_t kind = 0; kind < format->record_type_count; kind++) {
        if (format->record_types[kind].file_kind != file->file_kind ||
            !tg_definitions_want(self->store, format, kind))
            continue;
        if (!wanted) wanted = allocate(format->record_type_count, sizeof *wanted);
        wanted[kind] = true;
    }
    return wanted;
}

static bool is_pipe(const input_path *file) {
    return file->is_stream || file->stream;
}

static bool rows_need_definitions(const definer_op *self) {
    bool found = false;
    for (size_t i = 0; i < self->tables.count; i++)
        found |= self->tables.items[i]->rows_need_definitions;
    return found;
}

static void add_definitions(const define_state *self, const tg_record *records, size_t count) {
    job_lock();
    if (tg_definitions_add(self->all->store, self->format, self->origin, records, count))
        out_of_memory();
    job_unlock();
}

static void pack_store(op *self, tg_buffer *out) {
    tg_definitions_pack(((definer_op *)self)->store, out);
}

static void unpack_store(op *self, tg_string later) {
    if (tg_definitions_merge(((definer_op *)self)->store, later)) out_of_memory();
}

/* ---- The first pass ---- */

static void take_records(void *context, unsigned worker, const tg_record *records, size_t count,
                         tg_buffer *out) {
    const define_state *self = context;
    (void)worker, (void)out;
    for (size_t i = 0; i < count; i++) {
        const tg_record *record = tg_record_at(self->format, records, i);
        if (!self->is_wanted[record->kind]) continue;
        add_definitions(self, record, count - i);
        return;
    }
}

static void read_definitions(void *context, const input_path *file, unsigned worker) {
    definer_op *self = context;
    const tg_format *format = self->reading->format ? self->reading->format : file->format;
    bool *wanted = format && !is_pipe(file) ? wanted_kinds(self, format, file) : NULL;
    input *in = wanted ? input_open(file, self->reading) : NULL;
    define_state own = {.all = self, format, origin_of(file), wanted};
    if (in && tg_definitions_need_order(self->store)) {
        size_t count;
        for (const tg_record *records; (records = input_next_batch(in, &count));)
            take_records(&own, worker, records, count, NULL);
    } else if (in) {
        input_map(in, &(tg_mapper){take_records, .context = &own});
    }
    if (in) input_close(in);
    release(wanted);
}

static void pack_first_pass(void *self, tg_buffer *out) {
    pack_store(self, out);
}

static void merge_first_pass(void *self, tg_string later) {
    unpack_store(self, later);
}

static void read_ahead(op *base, const path_list *files, const read_settings *reading) {
    definer_op *self = (definer_op *)base;
    for (const input_path *file = files->items; file < ARRAY_END(*files); file++)
        self->has_pipe |= is_pipe(file);
    if (!rows_need_definitions(self)) return;
    read_settings quiet = *reading;
    quiet.is_quiet = true;
    self->reading = &quiet;
    bool is_ordered = tg_definitions_need_order(self->store);
    run_pass(files, &quiet,
             &(pass){self, is_ordered ? PARTITION_FILES : PARTITION_LINES,
                     is_ordered ? FILES_ONE_BY_ONE : FILES_IN_ANY_ORDER, .read = read_definitions,
                     pack_first_pass, merge_first_pass, .feeds_later_passes = true});
    self->reading = NULL;
    self->has_read_ahead = true;
    base->pack = NULL;
    base->unpack = NULL;
    job_begin_pass(paths_total_size(files));
}

/* ---- Passing rows ---- */

static void begin(op_state *state) {
    definer_op *all = (definer_op *)state->op;
    partition *part = state->partition;
    define_state *self = (define_state *)state;
    *self = (define_state){*state, all, part->table->format, origin_of(part->file), NULL};
    if (!all->has_read_ahead || is_pipe(part->file))
        self->is_wanted = wanted_kinds(all, self->format, part->file);
    state->is_idle = !self->is_wanted;
    if (all->has_pipe && rows_need_definitions(all)) {
        part->is_ordered = true;
        tg_definitions_count_early(all->store, &all->early);
    }
}

static void push(op_state *state, batch *rows) {
    const define_state *self = (define_state *)state;
    size_t first = 0;
    for (size_t i = 0; i < rows->count; i++) {
        if (!self->is_wanted[rows->rows[i]->kind]) continue;
        /* So that a row sees the same however the pipe's bytes arrive. */
        if (self->all->has_pipe) {
            op_pass_range(state, rows, first, i);
            first = i;
        }
        if (state->partition->is_stopped) return;
        add_definitions(self, rows->rows[i], 1);
    }
    op_pass_range(state, rows, first, rows->count);
}

static void end(op_state *state) {
    release(((define_state *)state)->is_wanted);
}

static void finish(op *base) {
    uint64_t early = ((definer_op *)base)->early;
    if (!early) return;
    job_report_at(
        TG_WARNING, NULL, 0,
        "%" PRIu64
        " id%s had no definition yet, or got another later; a pipe is read only once, so name a file instead",
        early, plural(early));
}

op *define_op(const record_query *wanted) {
    (void)wanted;
    definer_op *self = op_new(
        sizeof *self, (op){prepare, .begin = begin, end, push, .pack = pack_store, unpack_store,
                           finish, .state_size = sizeof(define_state), .read_ahead = read_ahead});
    self->store = must(tg_definitions_new(&(tg_options){.allocator = runtime_allocator()}));
    return &self->op;
}
