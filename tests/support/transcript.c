#include "transcript.h"

#include "files.h"

#include <unistd.h>

#include "runtime/base/memory.h"
#include "runtime/reader.h"
#include "tools/lib/write/json.h"

#include <inttypes.h>

uint64_t next_random(uint64_t *state) {
    uint64_t value = *state += 0x9e3779b97f4a7c15;
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return value ^ value >> 31;
}

typedef struct scribe {
    transcript result;
    reading how;
    tg_reader *reader;
    const tg_format *format;
    tg_validator *validator;
    bool lacked_validator;
} scribe;

static void note_diagnostic(void *context, const tg_diagnostic *diagnostic) {
    tg_diagnostic_print(diagnostic, false, &((scribe *)context)->result.diagnostics);
}

static void note_records(void *context, unsigned worker, const tg_record *records, size_t count,
                         tg_buffer *out) {
    const tg_format *format = ((scribe *)context)->format;
    (void)worker;
    for (size_t i = 0; i < count; i++) {
        const tg_record *record = tg_record_at(format, records, i);
        const tg_record_type *type = &format->record_types[record->kind];
        tg_buffer_printf(out, "%" PRIu64 ":%u@%" PRIu64 " %s ", record->line, record->column,
                         record->offset, type->name);
        json_append_value(
            out, &(tg_type){TG_TYPE_STRUCT, .fields = type->fields, .count = type->field_count},
            record);
        tg_buffer_append(out, "\n", 1);
    }
}

static bool keep_output(void *context, const char *data, size_t size) {
    tg_buffer_append(&((scribe *)context)->result.records, data, size);
    return true;
}

static void drain(scribe *self) {
    if (!(self->format = tg_reader_format(self->reader))) return;
    if (self->how.mapped) {
        tg_reader_map(self->reader, &(tg_mapper){note_records, keep_output, self});
        return;
    }
    if (self->how.checked && !self->validator && !self->lacked_validator) {
        self->validator = tg_validator_new(self->format, &self->how.options);
        self->lacked_validator = !self->validator;
    }
    for (const tg_record *record; (record = tg_reader_next(self->reader));) {
        note_records(self, 0, record, 1, &self->result.records);
        if (self->validator) tg_validator_check(self->validator, record, 1);
    }
}

static void push_pieces(scribe *self, tg_string input) {
    uint64_t seed = input.size + self->how.piece;
    tg_reader_open_push(self->reader, "input");
    for (size_t done = 0, size; done < input.size; done += size) {
        size = 1 + next_random(&seed) % self->how.piece;
        if (size > input.size - done) size = input.size - done;
        tg_reader_push(self->reader, input.data + done, size);
        drain(self);
    }
    tg_reader_push_end(self->reader);
}

transcript transcribe(tg_string input, reading how) {
    scribe self = {.how = how};
    tg_options *options = &self.how.options;
    options->on_diagnostic = note_diagnostic;
    options->context = &self;
    self.reader = how.format ? tg_reader_new(how.format, options)
                             : tg_reader_new_any(how.candidates, how.candidate_count, options);
    if (!self.reader) return (transcript){.status = TG_NO_MEMORY};
    if (how.is_decimal) tg_reader_set_radix(self.reader, TG_RADIX_DECIMAL);
    memory_file file = {.fd = -1};
    if (how.piece) {
        push_pieces(&self, input);
    } else if (how.from_file) {
        file = memory_file_with(input.data, input.size);
        tg_reader_open_fd(self.reader, file.fd, "input");
        lseek(file.fd, 0, SEEK_SET);
    } else {
        tg_reader_open_memory(self.reader, input.data, input.size, "input");
    }
    drain(&self);
    if (file.fd >= 0) close(file.fd);
    self.result.status = self.lacked_validator ? TG_NO_MEMORY : tg_reader_status(self.reader);
    self.result.counts = tg_reader_counts(self.reader);
    self.result.is_decimal = tg_reader_scan_left(self.reader)->context.radix == TG_RADIX_DECIMAL;
    tg_status verdict = self.validator ? tg_validator_finish(self.validator) : TG_OK;
    if (verdict > self.result.status) self.result.status = verdict;
    tg_validator_delete(self.validator);
    tg_reader_delete(self.reader);
    return self.result;
}

void transcript_free(transcript *self) {
    tg_buffer_free(&self->records);
    tg_buffer_free(&self->diagnostics);
}

bool buffers_equal(const tg_buffer *a, const tg_buffer *b) {
    return a->size == b->size && (!a->size || !memcmp(a->data, b->data, a->size));
}

bool transcripts_equal(const transcript *a, const transcript *b) {
    return buffers_equal(&a->records, &b->records) &&
           buffers_equal(&a->diagnostics, &b->diagnostics) && a->status == b->status &&
           a->counts.records == b->counts.records && a->counts.errors == b->counts.errors &&
           a->counts.skipped_lines == b->counts.skipped_lines;
}
