/* What the processes of a team tell each other of their ranks. Calls stay where they were read. */
#include "tools/lib/run/processes.h"
#include "translate.h"

static bool is_own(const mpi_run *run, uint32_t rank) {
    return rank >= run->first_own && rank < run->end_own;
}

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
    for (size_t i = 0; i < log->uses.count; i++) {
        if (log->uses.items[i].fault) pack_text(out, log->uses.items[i].fault);
    }
}

/* Until the binding, nothing else in a log points anywhere. */
static void unpack_summary(rank_trace *trace, tg_string in) {
    const rank_trace *sent = unpack(&in, sizeof *sent);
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
    for (size_t i = 0; i < log->uses.count; i++) {
        if (log->uses.items[i].fault)
            log->uses.items[i].fault = format_text("%s", unpack_text(&in));
    }
}

void share_summaries(mpi_run *self) {
    if (process_count() == 1) return;
    tg_buffer all = new_buffer(), one = new_buffer();
    for (uint32_t rank = self->first_own; rank < self->end_own; rank++) {
        one.size = 0;
        pack_summary(&self->ranks[rank], &one);
        pack_bytes(&all, one.data, one.size);
    }
    processes_gather(&all);
    tg_string in = bytes_in(&all);
    for (uint32_t rank = 0; rank < self->size; rank++) {
        tg_string summary = unpack_bytes(&in);
        if (!is_own(self, rank)) unpack_summary(&self->ranks[rank], summary);
    }
    tg_buffer_free(&all);
    tg_buffer_free(&one);
}

/* ---- After translating ---- */

void share_stops(mpi_run *self) {
    tg_buffer stops = new_buffer();
    for (uint32_t rank = self->first_own; rank < self->end_own; rank++)
        PACK(&stops, self->ranks[rank].stop);
    processes_gather(&stops);
    tg_string in = bytes_in(&stops);
    for (uint32_t rank = 0; rank < self->size; rank++) UNPACK(&in, self->ranks[rank].stop);
    tg_buffer_free(&stops);
}

static size_t omission_count(const translator *self) {
    return self->run->tracer->format->record_type_count * OMISSIONS;
}

static void pack_findings(void *context, tg_buffer *out) {
    const translator *self = context;
    PACK(out, self->found);
    pack(out, self->found.left_out, omission_count(self) * sizeof(tally));
    pack(out, self->protocols.surplus, self->run->size * sizeof(int64_t));
    pack(out, self->protocols.inboxes.items, self->protocols.inboxes.count * sizeof(large_inbox));
}

static void take_findings(void *context, tg_string in) {
    translator *self = context;
    findings *found = &self->found;
    const findings *later = unpack(&in, sizeof *later);
    found->calcs += later->calcs;
    found->sends += later->sends;
    found->receives += later->receives;
    found->guessed_endings += later->guessed_endings;
    found->cancelled += later->cancelled;
    merge_tally(&found->negative_times, later->negative_times);
    merge_tally(&found->reopened, later->reopened);
    merge_tally(&found->unclosed, later->unclosed);
    merge_tally(&found->unknown_sizes, later->unknown_sizes);
    for (size_t i = 0; i < omission_count(self); i++)
        merge_tally(&found->left_out[i / OMISSIONS][i % OMISSIONS],
                    *(const tally *)unpack(&in, sizeof(tally)));
    for (uint32_t rank = 0; rank < self->run->size; rank++)
        self->protocols.surplus[rank] += (int64_t)unpack_word(&in);
    while (in.size) {
        const large_inbox *more = unpack(&in, sizeof *more);
        large_inbox *own = large_inbox_of(&self->protocols, more->target, more->tag);
        merge_tally(&own->sends, more->sends);
        merge_tally(&own->receives, more->receives);
    }
}

void merge_findings(translator *self) {
    processes_merge(pack_findings, take_findings, self);
}
