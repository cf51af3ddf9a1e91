/* --to native: the records in their own format, through its generated writer. */
#include "pieces.h"
#include "tools/lib/context/team.h"
#include "writers.h"

#include <stdatomic.h>

/* A refusal travels with the output, so that it is reported in input order. */
enum { PIECE_WRITTEN, PIECE_REFUSED };

typedef struct native_writer {
    output *out;
    atomic_bool has_records;
} native_writer;

typedef struct native_file {
    tg_writer **writers; /* for each worker */
    tg_buffer joined, held;
} native_file;

/* The chosen records could not be read without these. */
static uint64_t with_context(const row_source *file, const batch *records) {
    uint64_t wanted = records->chosen;
    for (size_t i = 0; file->in_order && i < records->count; i++)
        wanted |=
            (uint64_t)file->rows->format->record_types[batch_at(records, i)->kind].sets_context
            << i;
    return wanted;
}

static void begin_file(row_source *file) {
    native_file *state = file->state = allocate(1, sizeof *state);
    state->joined = state->held = new_buffer();
    file->in_order = file->rows->format->has_context;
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
        piece_end(out, start, status ? PIECE_REFUSED : PIECE_WRITTEN);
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

static void put_records(row_source *file, const char *data, size_t size) {
    native_writer *self = file->context;
    native_file *state = file->state;
    state->joined.size = 0;
    for (const char *end = data + size; data < end;) {
        size_t tag;
        tg_string piece = piece_take(&data, &tag);
        if (tag == PIECE_WRITTEN) tg_buffer_append(&state->joined, piece.data, piece.size);
        if (tag == PIECE_REFUSED) report_refusal(file, piece);
    }
    self->has_records = true;
    output_write_in_turn(self->out, &state->held, state->joined.data, state->joined.size);
}

static void end_file(row_source *file) {
    native_file *state = file->state;
    output_end_task(((native_writer *)file->context)->out, &state->held);
    for (unsigned i = 0; i < file->threads; i++) tg_writer_delete(state->writers[i]);
    tg_buffer_free(&state->joined);
    release(state->writers);
    release(state);
}

void write_native(query *source, const char *path) {
    if (source->filters.fields.count)
        job_fail("--to native writes whole records, so it takes no --fields");
    const selection *chosen = query_one_format(source, "--to native");
    native_writer self = {.out = output_open(path)};
    if (chosen && chosen->format->binary && self.out->is_terminal) {
        job_fail("%s is binary, and is not written to a terminal; give -o FILE",
                 chosen->format->name);
    }
    if (chosen && chosen->format->binary && chosen->format->has_context && source->paths.count > 1)
        job_fail("each %s file has its own header, so --to native takes one file",
                 chosen->format->name);
    query_run(source, &(sink){FILES_IN_TURN, .begin_file = begin_file, encode_records, put_records,
                              end_file, .context = &self});
    output_join(self.out);
    if (!team_sum(self.has_records) && job_status_so_far() == JOB_FINE) {
        job_report_at(TG_WARNING, NULL, 0, "no record was chosen, so the output is not a trace");
    }
    output_finish(self.out);
}
