#include "run.h"

#include <inttypes.h>

communicator *add_communicator(mpi_run *self, communicator comm) {
    if (self->comms.count == NO_INDEX) out_of_memory();
    communicator *added = allocate(1, sizeof *added);
    *added = comm;
    added->index = (uint32_t)self->comms.count;
    ARRAY_PUSH(self->comms, added);
    return added;
}

void drop_calls(mpi_run *self) {
    for (unsigned i = 0; i < self->reading.threads; i++) {
        release(self->workers[i].calls.fd);
        call_block_free(&self->workers[i].block);
    }
}

void run_report(mpi_run *self, tg_severity severity, const char *file, uint64_t line,
                const char *format, ...) {
    if (severity == TG_ERROR) self->has_errors = true;
    if (severity == TG_WARNING) self->has_warnings = true;
    if (self->settings.is_quiet) return;
    tg_buffer text = new_buffer();
    va_list values;
    va_start(values, format);
    tg_buffer_vprintf(&text, format, values);
    va_end(values);
    job_report_at(severity, file, line, "%s", text.data);
    tg_buffer_free(&text);
}

void report_tally(mpi_run *self, tally counted, tg_severity severity, const char *before,
                  const char *thing, const char *after) {
    if (!counted.count) return;
    run_report(self, severity, self->ranks[counted.rank].name, counted.line, "%s%" PRIu64 " %s%s%s",
               before, counted.count, thing, plural(counted.count), after);
}
