/* What the user is told at the end. */
#include "translate.h"

#include <inttypes.h>

void pack_findings(void *context, tg_buffer *out) {
    translator *self = context;
    const mpi_run *run = self->walk.run;
    pack_tallies(&self->walk, out);
    PACK(out, self->found);
    pack(out, self->surplus, run->size * sizeof(int64_t));
    for (uint32_t rank = 0; self->settings->resume_file && rank < run->size; rank++)
        PACK(out, run->ranks[rank].stop);
    pack(out, self->large_inboxes.items, self->large_inboxes.count * sizeof(large_inbox));
}

void merge_findings(void *context, tg_string in) {
    translator *self = context;
    const mpi_run *run = self->walk.run;
    merge_tallies(&self->walk, &in);
    for (size_t i = 0; i < TRANSLATION_TALLIES; i++)
        merge_tally(&self->found[i], *(const tally *)unpack(&in, sizeof(tally)));
    for (uint32_t rank = 0; rank < run->size; rank++)
        self->surplus[rank] += (int64_t)unpack_word(&in);
    for (uint32_t rank = 0; self->settings->resume_file && rank < run->size; rank++) {
        const resume_point *stop = unpack(&in, sizeof *stop);
        if (stop->position) run->ranks[rank].stop = *stop;
    }
    while (in.size) {
        const large_inbox *more = unpack(&in, sizeof *more);
        large_inbox *own = large_inbox_of(self, more->target, more->tag);
        merge_tally(&own->sends, more->sends);
        merge_tally(&own->receives, more->receives);
    }
}

void report_losses(const translator *self) {
    mpi_run *run = self->walk.run;
    report_omissions(&self->walk);
    report_tally(run, self->found[UNKNOWN_SIZES], doubt_severity(run), "gave ", "operation",
                 " 1 byte: the trace does not tell the datatype's size");
}

static void append_count(tg_buffer *out, const char *before, uint64_t count, const char *thing) {
    tg_buffer_printf(out, "%s%" PRIu64 " %s%s", before, count, thing, plural(count));
}

static void summarise(const translator *self) {
    const mpi_run *run = self->walk.run;
    const tally *found = self->walk.found;
    uint64_t sends = self->found[SENDS].count, receives = self->found[RECEIVES].count,
             calcs = self->found[CALCS].count;
    tg_buffer text = new_buffer();
    append_count(&text, "", (uint64_t)run->size * self->settings->copies, "rank");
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
    for (size_t kind = 0; kind < run->call_names.count; kind++) {
        uint64_t count = 0;
        for (unsigned why = 0; why < OMISSIONS; why++)
            count += found[omission_index(kind, why)].count;
        if (!count) continue;
        tg_buffer_printf(&text, "%s%" PRIu64 " %s", before, count, run->call_names.items[kind]);
        before = ", ";
    }
    job_remark_on_unlisted();
    job_remark("to-goal: %s", text.data);
    tg_buffer_free(&text);
}

void report_findings(void *context) {
    const translator *self = context;
    mpi_run *run = self->walk.run;
    report_losses(self);
    report_tally(run, self->found[NEGATIVE_TIMES], TG_WARNING, "", "call",
                 " started before the one above ended; the negative time became calc 0");
    report_tally(
        run, self->walk.found[REOPENED], TG_WARNING, "", "request",
        run->logs_results
            ? " opened again while open, so a wait is missing"
            : " opened again while open: the program copied the handle, so a wait is missing");
    report_tally(run, self->walk.found[UNCLOSED], TG_WARNING, "", "request",
                 run->logs_results
                     ? " never closed: a wait is missing, or is not known to be theirs"
                     : " never closed: if the program copied the handle, a wait is missing");
    report_mixed_protocols(self);
    summarise(self);
}
