/* What partitions know of their ranks, and how that is merged. */
#include "translate.h"

/* ---- Before binding ---- */

static void pack_summary(const rank_trace *trace, tg_buffer *out) {
    const handle_log *log = &trace->handles;
    PACK(out, *trace);
    PACK_ARRAY(out, log->uses);
    PACK_ARRAY(out, log->creations);
    PACK_ARRAY(out, log->stray_frees);
    PACK_ARRAY(out, log->peers);
    PACK_ARRAY(out, log->groups);
    PACK_ARRAY(out, log->numbers);
    ARRAY_EACH(const handle_use, use, log->uses) {
        if (use->fault) pack_text(out, use->fault);
    }
}

/* Until the binding, nothing else in a log points anywhere. */
static void unpack_summary(rank_trace *trace, tg_string in) {
    const rank_trace *sent = unpack(&in, sizeof *sent);
    trace->has_summary = true;
    trace->has_root_without_list = sent->has_root_without_list;
    trace->guessed_endings = sent->guessed_endings;
    trace->guessed_messages = sent->guessed_messages;
    handle_log *log = &trace->handles;
    *log = (handle_log){.library = sent->handles.library,
                        .is_fortran = sent->handles.is_fortran,
                        .has_cancels = sent->handles.has_cancels,
                        .logged_rank = sent->handles.logged_rank};
    UNPACK_ARRAY(&in, log->uses);
    UNPACK_ARRAY(&in, log->creations);
    UNPACK_ARRAY(&in, log->stray_frees);
    UNPACK_ARRAY(&in, log->peers);
    UNPACK_ARRAY(&in, log->groups);
    UNPACK_ARRAY(&in, log->numbers);
    ARRAY_EACH(handle_use, use, log->uses) {
        if (use->fault) use->fault = format_text("%s", unpack_text(&in));
    }
}

void pack_summaries(void *run, tg_buffer *out) {
    const mpi_run *self = run;
    tg_buffer one = new_buffer();
    for (uint32_t rank = 0; rank < self->size; rank++) {
        if (!self->ranks[rank].has_summary) continue;
        one.size = 0;
        pack_summary(&self->ranks[rank], &one);
        pack_word(out, rank);
        pack_bytes(out, one.data, one.size);
    }
    tg_buffer_free(&one);
}

void merge_summaries(void *run, tg_string later) {
    while (later.size) {
        rank_trace *trace = &((mpi_run *)run)->ranks[unpack_word(&later)];
        tg_string summary = unpack_bytes(&later);
        if (!trace->has_summary) unpack_summary(trace, summary);
    }
}

/* ---- After translating ---- */

void pack_findings(void *context, tg_buffer *out) {
    const translator *self = context;
    pack(out, self->found, tally_count(self->run) * sizeof(tally));
    pack(out, self->surplus, self->run->size * sizeof(int64_t));
    for (uint32_t rank = 0; self->run->settings->resume_file && rank < self->run->size; rank++)
        PACK(out, self->run->ranks[rank].stop);
    pack(out, self->large_inboxes.items, self->large_inboxes.count * sizeof(large_inbox));
}

void merge_findings(void *context, tg_string in) {
    translator *self = context;
    for (size_t i = 0; i < tally_count(self->run); i++)
        merge_tally(&self->found[i], *(const tally *)unpack(&in, sizeof(tally)));
    for (uint32_t rank = 0; rank < self->run->size; rank++)
        self->surplus[rank] += (int64_t)unpack_word(&in);
    for (uint32_t rank = 0; self->run->settings->resume_file && rank < self->run->size; rank++) {
        const resume_point *stop = unpack(&in, sizeof *stop);
        if (stop->offset) self->run->ranks[rank].stop = *stop;
    }
    while (in.size) {
        const large_inbox *more = unpack(&in, sizeof *more);
        large_inbox *own = large_inbox_of(self, more->target, more->tag);
        merge_tally(&own->sends, more->sends);
        merge_tally(&own->receives, more->receives);
    }
}
