/* --to native: the records in their own format, through its generated writer. */
#include "tools/lib/job/packing.h"
#include "tools/lib/job/pieces.h"
#include "tools/lib/table/clock.h"
#include "write.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <tracegram/internal/scan.h>

/* A refusal travels with the output, so that it is reported in input order. Any other piece's tag
 * is its record's line. */
#define PIECE_REFUSED SIZE_MAX

typedef struct native_op {
    op op;
    size_t inputs;
    _Atomic uint64_t files, files_with_offset; /* that gave records */
} native_op;

typedef struct native_state {
    op_state state;
    tg_writer *writer;
    tg_buffer joined;
    tg_buffer held; /* the piece of the latest record with a @clock, if that was not chosen */
    file_clock clock;
    bool holds_clock, has_records;
} native_state;

/* Why the records of several files would change their meaning in one; or NULL. */
static const char *obstacle_to_joining(const tg_format *format) {
    const struct tg_engine *engine = format->engine;
    for (size_t i = 0; i < engine->id_table_count; i++) {
        if (!engine->spans_files[i]) return "ids";
    }
    if ((format->binary || engine->encoding->join) && format->has_context) return "header";
    return engine->is_serial ? "context" : NULL;
}

/* Those that give other types their time. A table has one type, and its first row brings the
 * header. */
static bool has_clock_records(const tg_format *format) {
    return format->engine->encoding != &tg_table_encoding && format_has_role(format, TG_ROLE_CLOCK);
}

static schema *prepare(op *self, schema *table) {
    const tg_format *format = table->format;
    if (!format->engine->write)
        job_fail(
            "%s cannot be written: --to native is for a single file with no chunks or end mark",
            format->name);
    if (format->binary && (self->out->is_terminal || self->out->is_relayed))
        job_fail("%s is binary, and is not written to what may be a terminal; give -o FILE",
                 format->name);
    const char *obstacle = obstacle_to_joining(format);
    if (obstacle && ((native_op *)self)->inputs > 1)
        job_fail("each %s file has its own %s, so --to native takes one file", format->name,
                 obstacle);
    op_table_plan(self, table)->whole = roles_of_format(format);
    table->is_ordered |=
        format->has_context || format_has_role(format, TG_ROLE_OFFSET) || has_clock_records(format);
    table->needs_whole_files |= format_needs_clock(format) || format->has_context;
    return table;
}

static void begin(op_state *state) {
    native_state *self = (native_state *)state;
    self->joined = new_buffer();
    self->held = new_buffer();
    self->holds_clock = has_clock_records(state->partition->table->format);
    self->writer = must(tg_writer_new(state->partition->table->format,
                                      &(tg_options){.allocator = runtime_allocator()}));
}

/* Without such a record the later ones could not be read, or would have other times. */
static bool is_context(native_state *self, const schema *table, const tg_record *record) {
    const record_roles *roles = op_table_plan(self->state.op, table)->whole;
    picoseconds offset;
    if (role_time(&roles[record->kind].of[TG_ROLE_OFFSET], record, &offset) &&
        offset != self->clock.offset) {
        self->clock.offset = offset;
        return true;
    }
    return table->types.items[record->kind].all.sets_context;
}

static void encode_record(native_state *self, const tg_record *record, tg_buffer *out) {
    size_t start = piece_begin(out);
    tg_status status = tg_writer_write(self->writer, record, out);
    if (status == TG_NO_MEMORY) out_of_memory();
    if (status) tg_buffer_append(out, record, sizeof *record);
    piece_end(out, start, status ? PIECE_REFUSED : record->line);
}

/* Of the records that set the clock, a cut needs only the last before each of its own. */
static void encode_records(op_state *state, batch *rows) {
    native_state *self = (native_state *)state;
    const record_roles *roles = op_table_plan(state->op, rows->schema)->whole;
    for (size_t i = 0; i < rows->count; i++) {
        const tg_record *record = rows->rows[i];
        bool is_kept = rows->schema->is_ordered && is_context(self, rows->schema, record);
        bool sets_clock =
            self->holds_clock && role_value(&roles[record->kind].of[TG_ROLE_CLOCK], record);
        if (sets_clock) self->held.size = 0;
        if (is_kept || rows->chosen >> i & 1) {
            if (self->held.size) tg_buffer_append(state->out, self->held.data, self->held.size);
            self->held.size = 0;
            encode_record(self, record, state->out);
        } else if (sets_clock) {
            encode_record(self, record, &self->held);
        }
    }
}

static void report_refusal(const partition *file, tg_string piece) {
    tg_record record;
    memcpy(&record, piece.data, sizeof record);
    char *message =
        format_text("this %s record is left out: once written, it would not read back the same",
                    file->table->types.items[record.kind].all.name);
    job_report(&(tg_diagnostic){.file = file->name,
                                .line = record.line,
                                .column = record.column,
                                .has_offset = true,
                                .offset = record.offset,
                                .message = message});
    release(message);
}

static void append_offset_comment(native_state *self, const partition *file) {
    const tg_line_syntax *syntax = &file->table->format->engine->syntax;
    self->clock.has_read_comment = true;
    picoseconds offset;
    if (!real_time(file->counts.clock_offset, PICOSECONDS_PER_SECOND, &offset) || !offset) return;
    uint64_t unit = (uint64_t)round_to_integer(syntax->clock_offset_unit * PICOSECONDS_PER_SECOND);
    unsigned decimals = 0;
    while (tg_power_of_ten(decimals) < unit) decimals++;
    tg_buffer_printf(&self->joined, "%s ", syntax->clock_offset[0]);
    append_scaled(&self->joined, offset, decimals);
    tg_buffer_append(&self->joined, "\n", 1);
}

static void put_records(op_state *state, tg_string pieces) {
    native_state *self = (native_state *)state;
    self->joined.size = 0;
    for (const char *at = pieces.data; at < pieces.data + pieces.size;) {
        size_t tag;
        tg_string piece = piece_take(&at, &tag);
        if (tag == PIECE_REFUSED) {
            report_refusal(state->partition, piece);
            continue;
        }
        if (clock_has_comment_due(&self->clock, &state->partition->counts, tag))
            append_offset_comment(self, state->partition);
        tg_buffer_append(&self->joined, piece.data, piece.size);
    }
    self->has_records = true;
    op_write(state, bytes_in(&self->joined));
}

static void merge(op_state *state) {
    native_state *self = (native_state *)state;
    native_op *all = (native_op *)state->op;
    all->files += self->has_records;
    all->files_with_offset +=
        self->has_records && (self->clock.offset || state->partition->counts.clock_offset != 0);
    if (!state->worker) {
        self->joined.size = 0;
        if (tg_writer_finish(self->writer, &self->joined)) out_of_memory();
        if (self->joined.size) op_write(state, bytes_in(&self->joined));
    }
    tg_writer_delete(self->writer);
    tg_buffer_free(&self->joined);
    tg_buffer_free(&self->held);
}

static void pack_counts(op *self, tg_buffer *out) {
    pack_word(out, ((native_op *)self)->files);
    pack_word(out, ((native_op *)self)->files_with_offset);
}

static void unpack_counts(op *self, tg_string later) {
    ((native_op *)self)->files += unpack_word(&later);
    ((native_op *)self)->files_with_offset += unpack_word(&later);
}

static void finish(op *self) {
    uint64_t files = ((native_op *)self)->files,
             with_offset = ((native_op *)self)->files_with_offset;
    if (files > 1 && with_offset) {
        job_report_at(
            TG_WARNING, NULL, 0,
            "%" PRIu64 " of the %" PRIu64
            " joined files had a clock offset, which cannot stay with its records; write each file by itself to keep their times",
            with_offset, files);
    }
    if (!files && job_status_so_far() == JOB_FINE)
        job_report_at(TG_WARNING, NULL, 0, "no record was chosen, so the output is not a trace");
    output_finish(self->out);
}

op *native_writer(const char *path, size_t files) {
    native_op *self = op_new(
        sizeof *self, (op){prepare, .begin = begin, merge, encode_records, put_records, pack_counts,
                           unpack_counts, finish, .state_size = sizeof(native_state),
                           .order = FILES_WITH_ORDERED_OUTPUT, .takes_one_format = "--to native",
                           output_open(path)});
    self->inputs = files;
    return &self->op;
}
