/* --to native: the records in their own format, through its generated writer. */
#include "tools/lib/job/pieces.h"
#include "tools/lib/run/processes.h"
#include "tools/lib/table/clock.h"
#include "writers.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <tracegram/internal/scan.h>

/* A refusal travels with the output, so that it is reported in input order. Any other piece's tag
 * is its record's line. */
#define PIECE_REFUSED SIZE_MAX

typedef struct native_writer {
    output *out;
    _Atomic uint64_t files, files_with_offset; /* that gave records */
} native_writer;

typedef struct native_file {
    tg_writer **writers; /* for each worker */
    tg_buffer joined, held;
    file_clock clock;
    bool has_records;
} native_file;

static void *prepare_roles(void *context, const row_types *rows) {
    (void)context;
    return roles_of_format(rows->format);
}

/* Without such a record the later ones could not be read, or would have other times. */
static bool is_context(const row_source *file, const tg_record *record) {
    const record_roles *roles = (const record_roles *)file->rows->prepared + record->kind;
    file_clock *clock = &((native_file *)file->state)->clock;
    picoseconds offset;
    if (role_time(&roles->of[TG_ROLE_OFFSET], record, &offset) && offset != clock->offset) {
        clock->offset = offset;
        return true;
    }
    return file->rows->format->record_types[record->kind].sets_context;
}

static uint64_t with_context(const row_source *file, const batch *records) {
    uint64_t wanted = records->chosen;
    for (size_t i = 0; file->in_order && i < records->count; i++)
        wanted |= (uint64_t)is_context(file, batch_at(records, i)) << i;
    return wanted;
}

static void begin_file(row_source *file) {
    native_file *state = file->state = allocate(1, sizeof *state);
    state->joined = state->held = new_buffer();
    file->in_order =
        file->rows->format->has_context || format_has_role(file->rows->format, TG_ROLE_OFFSET);
    tg_options options = {.allocator = runtime_allocator()};
    state->writers = allocate(file->threads, sizeof(tg_writer *));
    for (unsigned i = 0; i < file->threads; i++) {
        state->writers[i] = must(tg_writer_new(file->rows->format, &options));
    }
}

static void encode_records(row_source *file, unsigned worker, const batch *records,
                           tg_buffer *out) {
    tg_writer *writer = ((native_file *)file->state)->writers[worker];
    for (uint64_t left = with_context(file, records); left;) {
        const tg_record *record = batch_take(records, &left);
        size_t start = piece_begin(out);
        tg_status status = tg_writer_write(writer, record, out);
        if (status == TG_NO_MEMORY) out_of_memory();
        if (status) tg_buffer_append(out, record, sizeof *record);
        piece_end(out, start, status ? PIECE_REFUSED : record->line);
    }
}

static void report_refusal(const row_source *file, tg_string piece) {
    tg_record record;
    memcpy(&record, piece.data, sizeof record);
    char *message =
        format_text("this %s record is left out: once written, it would not read back the same",
                    file->rows->types[record.kind].name);
    job_report(&(tg_diagnostic){.file = file->name,
                                .line = record.line,
                                .column = record.column,
                                .has_offset = true,
                                .offset = record.offset,
                                .message = message});
    release(message);
}

static void append_offset_comment(const row_source *file, native_file *state) {
    const tg_line_syntax *syntax = &file->rows->format->engine->syntax;
    state->clock.has_read_comment = true;
    picoseconds offset;
    if (!real_time(file->counts.clock_offset, PICOSECONDS_PER_SECOND, &offset) || !offset) return;
    uint64_t unit = (uint64_t)round_to_integer(syntax->clock_offset_unit * PICOSECONDS_PER_SECOND);
    unsigned decimals = 0;
    while (tg_power_of_ten(decimals) < unit) decimals++;
    tg_buffer_printf(&state->joined, "%s ", syntax->clock_offset[0]);
    append_scaled(&state->joined, offset, decimals);
    tg_buffer_append(&state->joined, "\n", 1);
}

static void put_records(row_source *file, const char *data, size_t size) {
    native_writer *self = file->context;
    native_file *state = file->state;
    state->joined.size = 0;
    for (const char *end = data + size; data < end;) {
        size_t tag;
        tg_string piece = piece_take(&data, &tag);
        if (tag == PIECE_REFUSED) {
            report_refusal(file, piece);
            continue;
        }
        if (clock_has_comment_due(&state->clock, &file->counts, tag))
            append_offset_comment(file, state);
        tg_buffer_append(&state->joined, piece.data, piece.size);
    }
    state->has_records = true;
    output_write_ordered(self->out, &state->held, state->joined.data, state->joined.size);
}

static void end_file(row_source *file) {
    native_file *state = file->state;
    native_writer *self = file->context;
    self->files += state->has_records;
    self->files_with_offset +=
        state->has_records && (state->clock.offset || file->counts.clock_offset != 0);
    output_end_task(self->out, &state->held);
    for (unsigned i = 0; i < file->threads; i++) tg_writer_delete(state->writers[i]);
    tg_buffer_free(&state->joined);
    release(state->writers);
    release(state);
}

/* Why the records of several files would change their meaning in one; or NULL. */
static const char *obstacle_to_joining(const tg_format *format) {
    const struct tg_engine *engine = format->engine;
    for (size_t i = 0; i < engine->id_table_count; i++) {
        if (!engine->spans_files[i]) return "ids";
    }
    if (format->binary && format->has_context) return "header";
    return engine->is_serial ? "context" : NULL;
}

void write_native(query *source, const char *path) {
    if (source->filters.fields.count)
        job_fail("--to native writes whole records, so it takes no --fields");
    const selection *chosen = query_one_format(source, "--to native");
    native_writer self = {.out = output_open(path)};
    if (chosen && chosen->format->binary && (self.out->is_terminal || self.out->is_relayed)) {
        job_fail("%s is binary, and is not written to what may be a terminal; give -o FILE",
                 chosen->format->name);
    }
    const char *obstacle = chosen ? obstacle_to_joining(chosen->format) : NULL;
    if (obstacle && source->paths.count > 1)
        job_fail("each %s file has its own %s, so --to native takes one file", chosen->format->name,
                 obstacle);
    for (input_path *each = source->paths.items; each < ARRAY_END(source->paths); each++)
        each->is_divisible = each->is_divisible && !format_needs_clock(each->format);
    query_run(source, &(sink){FILES_IN_TURN, prepare_roles, begin_file, encode_records, put_records,
                              end_file, .context = &self});
    output_join(self.out);
    uint64_t files = processes_sum(self.files), with_offset = processes_sum(self.files_with_offset);
    if (files > 1 && with_offset) {
        job_report_at(
            TG_WARNING, NULL, 0,
            "%" PRIu64 " of the %" PRIu64
            " joined files had a clock offset, which cannot stay with its records; write each file by itself to keep their times",
            with_offset, files);
    }
    if (!files && job_status_so_far() == JOB_FINE) {
        job_report_at(TG_WARNING, NULL, 0, "no record was chosen, so the output is not a trace");
    }
    output_finish(self.out);
}
