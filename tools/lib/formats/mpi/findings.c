/* What the user is told at the end. */
#include "translate.h"

#include <inttypes.h>

void report_tally(const mpi_run *run, tally counted, tg_severity severity, const char *before,
                  const char *thing, const char *after) {
    if (!counted.count) return;
    job_report_at(severity, run->ranks[counted.rank].name, counted.line, "%s%" PRIu64 " %s%s%s",
                  before, counted.count, thing, plural(counted.count), after);
}

void report_omissions(const translator *self) {
    const mpi_run *run = self->run;
    static const char *const reasons[] = {
        [LACKS_ARGUMENTS] = "the trace does not hold enough to translate it",
        [ON_INTERCOMM] = "the communicator is an intercommunicator",
        [ON_UNKNOWN_COMM] = "the traces do not tell the communicator's members",
    };
    for (unsigned kind = 0; kind < run->tracer->format->record_type_count; kind++) {
        for (unsigned why = 0; why < OMISSIONS; why++) {
            tally each = self->found[omission_index(kind, why)];
            if (!each.count) continue;
            report_tally(run, each, doubt_severity(run), "left out ", "call",
                         format_text(" of %s: %s", mpi_call_name(run, kind), reasons[why]));
        }
    }
    report_tally(run, self->found[UNKNOWN_SIZES], doubt_severity(run), "gave ", "operation",
                 " 1 byte: the trace does not tell the datatype's size");
}

void report_guesses(const mpi_run *run) {
    tally endings = {0}, messages = {0};
    for (uint32_t rank = 0; rank < run->size; rank++) {
        merge_tally(&endings, run->ranks[rank].guessed_endings);
        merge_tally(&messages, run->ranks[rank].guessed_messages);
    }
    report_tally(
        run, endings, doubt_severity(run), "", "request",
        " may have ended at another wait: the tracer logs an ended one as MPI_REQUEST_NULL");
    report_tally(
        run, messages, doubt_severity(run), "", "receive",
        " may be of another probe: the tracer logs a received message as MPI_MESSAGE_NULL");
}

static void append_count(tg_buffer *out, const char *before, uint64_t count, const char *thing) {
    tg_buffer_printf(out, "%s%" PRIu64 " %s%s", before, count, thing, plural(count));
}

static void summarise(const mpi_run *run, const tally *found) {
    uint64_t sends = found[SENDS].count, receives = found[RECEIVES].count,
             calcs = found[CALCS].count;
    tg_buffer text = new_buffer();
    append_count(&text, "", (uint64_t)run->size * run->settings->copies, "rank");
    append_count(&text, ", ", sends + receives + calcs, "operation");
    append_count(&text, " (", sends, "send");
    append_count(&text, ", ", receives, "receive");
    append_count(&text, ", ", calcs, "calc");
    tg_buffer_printf(&text, ")");
    if (found[GUESSED_POLLS].count)
        append_count(&text, "; guessed the poll that ends ", found[GUESSED_POLLS].count, "request");
    const char *before = "; left out ";
    if (found[CANCELLED].count) {
        append_count(&text, before, found[CANCELLED].count, "cancelled operation");
        before = ", ";
    }
    for (unsigned kind = 0; kind < run->tracer->format->record_type_count; kind++) {
        uint64_t count = 0;
        for (unsigned why = 0; why < OMISSIONS; why++)
            count += found[omission_index(kind, why)].count;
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
    report_omissions(self);
    report_tally(run, self->found[NEGATIVE_TIMES], TG_WARNING, "", "call",
                 " started before the one above ended; the negative time became calc 0");
    report_tally(run, self->found[REOPENED], TG_WARNING, "", "request",
                 " opened again while open: the program copied the handle, so a wait is missing");
    report_tally(run, self->found[UNCLOSED], TG_WARNING, "", "request",
                 run->tracer->logs_results
                     ? " never closed: a wait is missing, or is not known to be theirs"
                     : " never closed: if the program copied the handle, a wait is missing");
    report_mixed_protocols(self);
    summarise(run, self->found);
}
