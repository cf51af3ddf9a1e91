/* What the user is told at the end. */
#include "translate.h"

#include <inttypes.h>

void report_tally(const mpi_run *run, const tally *self, bool is_error, const char *thing,
                  const char *what) {
    if (!self->count) return;
    job_report_at(is_error ? TG_ERROR : TG_WARNING, run->ranks[self->rank].name, self->line,
                  "%" PRIu64 " %s%s %s", self->count, thing, plural(self->count), what);
}

static void warn_of(const mpi_run *run, const tally *self, const char *thing, const char *what) {
    report_tally(run, self, false, thing, what);
}

void report_omissions(const mpi_run *run, const findings *found) {
    static const char *const reasons[] = {
        [LACKS_ARGUMENTS] = "the trace does not hold enough to translate it",
        [ON_INTERCOMM] = "the communicator is an intercommunicator",
        [ON_UNKNOWN_COMM] = "the traces do not tell the communicator's members",
    };
    for (unsigned kind = 0; kind < run->tracer->format->record_type_count; kind++) {
        for (unsigned why = 0; why < OMISSIONS; why++) {
            const tally *each = &found->left_out[kind][why];
            if (!each->count) continue;
            job_report_at(run->settings->strict ? TG_ERROR : TG_WARNING,
                          run->ranks[each->rank].name, each->line,
                          "left out %" PRIu64 " call%s of %s: %s", each->count, plural(each->count),
                          mpi_call_name(run, kind), reasons[why]);
        }
    }
    const tally *unknown = &found->unknown_sizes;
    if (!unknown->count) return;
    job_report_at(run->settings->strict ? TG_ERROR : TG_WARNING, run->ranks[unknown->rank].name,
                  unknown->line,
                  "gave %" PRIu64
                  " operation%s 1 byte: the trace does not tell the datatype's size",
                  unknown->count, plural(unknown->count));
}

void report_guesses(const mpi_run *run) {
    tally endings = {0}, messages = {0};
    for (uint32_t rank = 0; rank < run->size; rank++) {
        merge_tally(&endings, run->ranks[rank].guessed_endings);
        merge_tally(&messages, run->ranks[rank].guessed_messages);
    }
    report_tally(
        run, &endings, run->settings->strict, "request",
        "may have ended at another wait: the tracer logs an ended one as MPI_REQUEST_NULL");
    report_tally(run, &messages, run->settings->strict, "receive",
                 "may be of another probe: the tracer logs a received message as MPI_MESSAGE_NULL");
}

static void append_count(tg_buffer *out, const char *before, uint64_t count, const char *thing) {
    tg_buffer_printf(out, "%s%" PRIu64 " %s%s", before, count, thing, plural(count));
}

static void summarise(const mpi_run *run, const findings *found) {
    tg_buffer text = new_buffer();
    append_count(&text, "", (uint64_t)run->size * run->settings->copies, "rank");
    append_count(&text, ", ", found->sends + found->receives + found->calcs, "operation");
    append_count(&text, " (", found->sends, "send");
    append_count(&text, ", ", found->receives, "receive");
    append_count(&text, ", ", found->calcs, "calc");
    tg_buffer_printf(&text, ")");
    if (found->guessed_endings)
        append_count(&text, "; guessed the poll that ends ", found->guessed_endings, "request");
    const char *before = "; left out ";
    if (found->cancelled) {
        append_count(&text, before, found->cancelled, "cancelled operation");
        before = ", ";
    }
    for (unsigned kind = 0; kind < run->tracer->format->record_type_count; kind++) {
        uint64_t count = 0;
        for (unsigned why = 0; why < OMISSIONS; why++) count += found->left_out[kind][why].count;
        if (!count) continue;
        tg_buffer_printf(&text, "%s%" PRIu64 " %s", before, count, mpi_call_name(run, kind));
        before = ", ";
    }
    job_remark_on_unlisted();
    job_remark("to-goal: %s", text.data);
    tg_buffer_free(&text);
}

void report_findings(void *context) {
    const translator *self = context;
    const mpi_run *run = self->run;
    const findings *found = &self->found;
    report_omissions(run, found);
    warn_of(run, &found->negative_times, "call",
            "started before the one above ended; the negative time became calc 0");
    warn_of(run, &found->reopened, "request",
            "opened again while open: the program copied the handle, so a wait is missing");
    warn_of(run, &found->unclosed, "request",
            run->tracer->logs_results
                ? "never closed: a wait is missing, or is not known to be theirs"
                : "never closed: if the program copied the handle, a wait is missing");
    report_mixed_protocols(self);
    summarise(run, found);
}
