#include "matcher.h"

#include <inttypes.h>
#include <math.h>

/* ---- For both kinds ---- */

void matcher_walk(matcher *self, uint32_t rank, const visitor *visit) {
    const mpi_run *run = self->walk.run;
    const rank_facts *facts = &run->ranks[rank].facts;
    double change = facts->last_offset - facts->first_offset, span = facts->end - facts->begin;
    /* No clock drifts as fast as it runs. */
    self->drift = fabs(change) < span ? change / span : 0;
    self->walk.visit = visit;
    ARRAY_RESIZE(self->open, run->ranks[rank].slots.count + 1);
    walk_rank(&self->walk, rank, &run->workers[self->worker].block);
}

void note_finding(matcher *self, size_t which, uint32_t rank, uint64_t line) {
    merge_tally_by_place(&self->found.counted[which], (tally){1, line, rank});
}

static void keep_worse_skew(findings *self, int64_t skew, uint32_t early_rank, uint32_t late_rank) {
    if (skew < self->worst_skew ||
        (skew == self->worst_skew &&
         pair_key(early_rank, late_rank) > pair_key(self->early_rank, self->late_rank)))
        return;
    self->worst_skew = skew;
    self->early_rank = early_rank;
    self->late_rank = late_rank;
}

void note_skew(matcher *self, int64_t skew, uint32_t early_rank, uint32_t late_rank) {
    self->found.counted[TOO_EARLY].count++;
    keep_worse_skew(&self->found, skew, early_rank, late_rank);
}

/* ---- The first pass ---- */

/* Differences of times must fit 64 bits too. */
static bool has_sound_times(mpi_run *run) {
    const double latest_microsecond = 0x1p62 / 1000;
    for (const rank_trace *each = run->ranks; each < run->ranks + run->size; each++) {
        const rank_facts *facts = &each->facts;
        double farthest = (double)run->epoch / 1000 +
                          fmax(fabs(facts->earliest), fabs(facts->latest)) +
                          fabs(facts->first_offset);
        if (facts->last_offset != facts->first_offset) farthest += facts->latest - facts->earliest;
        if (farthest < latest_microsecond) continue;
        run_report(run, TG_ERROR, each->name, 0, "a time lies more than 146 years from 0");
        return false;
    }
    return true;
}

static uint64_t set_pairing(walker *self, mpi_message *message, const mpi_call *arguments) {
    (void)self, (void)arguments;
    message->pairing =
        pair_key(message->comm->index, (uint32_t)(message->meets_any_tag ? ANY_TAG : message->tag));
    return 1;
}

static void walk_in_order(void *trial, const path_list *partitions) {
    walker *self = trial;
    ARRAY_EACH(const input_path, each, *partitions)
        walk_rank(self, (uint32_t)each->index, &self->run->workers->block);
}

static matcher *matcher_of(matching *self, unsigned worker) {
    if (!self->matchers[worker]) {
        self->matchers[worker] = allocate(1, sizeof(matcher));
        *self->matchers[worker] = (matcher){walker_of(self->run, NULL), self, .worker = worker};
    }
    return self->matchers[worker];
}

static void post_rank(void *context, const input_path *file, unsigned worker) {
    matching *self = context;
    matcher_walk(matcher_of(self, worker), (uint32_t)file->index,
                 self->of_collectives ? &posts_collectives : &posts_messages);
}

static void spell_names(matching *self) {
    const mpi_run *run = self->run;
    self->call_names = allocate(run->call_names.count, sizeof(tg_string));
    for (size_t i = 0; i < run->call_names.count; i++)
        self->call_names[i] = string_of(run->call_names.items[i]);
    self->comm_names = allocate(run->comms.count, sizeof(tg_string));
    for (size_t i = 0; i < run->comms.count; i++) {
        const char *name = i ? run->comms.items[i]->name : "MPI_COMM_WORLD";
        self->comm_names[i] = string_of(name ? name : format_text("comm %zu", i));
    }
}

matching *matching_new(mpi_run *run, bool of_collectives) {
    if (!has_sound_times(run)) return NULL;
    run->settings.skips_messages = of_collectives;
    run->settings.skips_collectives = !of_collectives;
    unsigned threads = run->reading.threads;
    matching *self = allocate(1, sizeof *self);
    *self = (matching){run, of_collectives, shuffle_new(&run->paths, sizeof(entry), threads),
                       .matchers = allocate(threads, sizeof(matcher *))};
    spell_names(self);
    static const visitor pairs_by_tag = {.message = set_pairing};
    walker trial = walker_of(run, &pairs_by_tag);
    if (!of_collectives) resolve_cancels(&trial, walk_in_order);
    run_pass(&run->paths, &run->reading, &(pass){self, PARTITION_FILES, .read = post_rank});
    shuffle_exchange(self->entries);
    return self;
}

/* ---- The second ---- */

void match_rank(matching *self, uint32_t rank, unsigned worker, row_handler *handle,
                void *context) {
    matcher *own = matcher_of(self, worker);
    own->inbox = inbox_open(shuffle_blocks_to(self->entries, rank), rank);
    own->walk.is_repeat = true;
    own->handle = handle;
    own->context = context;
    if (self->of_collectives)
        match_collectives(own);
    else
        match_messages(own, rank);
    inbox_close(own->inbox);
}

static void take_out_findings(void *context, tg_buffer *out) {
    matcher *self = context;
    PACK(out, self->found);
    self->found = (findings){0};
    pack_tallies(&self->walk, out);
}

static void merge_findings(void *context, tg_string later) {
    matcher *self = context;
    const findings *more = unpack(&later, sizeof *more);
    for (size_t i = 0; i < MATCHING_TALLIES; i++)
        merge_tally_by_place(&self->found.counted[i], more->counted[i]);
    keep_worse_skew(&self->found, more->worst_skew, more->early_rank, more->late_rank);
    merge_tallies(&self->walk, &later);
}

static void report_skew(const matching *self, const findings *found) {
    uint64_t count = found->counted[TOO_EARLY].count;
    if (!count) return;
    tg_buffer seconds = new_buffer();
    append_scaled(&seconds, found->worst_skew, NANOSECOND_DECIMALS);
    run_report(
        self->run, TG_WARNING, NULL, 0,
        "the clocks disagree, so waits may be wrong: %" PRIu64
        " %s%s %s; the clock of rank %" PRIu32 " is at least %.*s s behind that of rank %" PRIu32,
        count, self->of_collectives ? "collective call" : "message", plural(count),
        self->of_collectives ? "ended before the last member arrived" : "arrived before being sent",
        found->early_rank, (int)seconds.size, seconds.data, found->late_rank);
    tg_buffer_free(&seconds);
}

static void report_findings(void *context) {
    const matcher *all = context;
    const matching *self = all->whole;
    mpi_run *run = self->run;
    const findings *found = &all->found;
    report_omissions(&all->walk);
    report_skew(self, found);
    report_tally(run, found->counted[GUESSED_TOO_EARLY], TG_WARNING, "", "guessed message",
                 " arrived before being sent: a guess is wrong, or the clocks disagree");
    report_tally(run, found->counted[UNRECEIVED], TG_NOTE, "found no receive for ", "message", "");
    report_tally(run, found->counted[UNSENT], TG_NOTE, "found no send for ", "receive", "");
    report_tally(run, found->counted[INCOMPLETE], TG_NOTE, "found not all members for ",
                 "collective call", "");
    report_tally(run, found->counted[UNFINISHED], TG_NOTE, "found no call that completes ",
                 self->of_collectives ? "collective call" : "receive", "");
}

matching_outcome matching_end(matching *self) {
    matcher *all = matcher_of(self, 0);
    tg_buffer bytes = new_buffer();
    for (unsigned i = 1; i < self->run->reading.threads; i++, bytes.size = 0) {
        take_out_findings(matcher_of(self, i), &bytes);
        merge_findings(all, bytes_in(&bytes));
    }
    tg_buffer_free(&bytes);
    merge_states(&(pass){all, .pack = take_out_findings, .merge = merge_findings,
                         .finish = report_findings, .feeds_later_passes = true});
    shuffle_delete(self->entries);
    const tally *counted = all->found.counted;
    matching_outcome outcome = {counted[UNRECEIVED], counted[UNSENT],
                                .has_wrong_clocks = counted[TOO_EARLY].count};
    for (size_t i = FIRST_OMISSION; i < omission_index(self->run->call_names.count, 0); i++)
        outcome.omissions += all->walk.found[i].count;
    return outcome;
}

static void match_file(void *context, const input_path *file, unsigned worker) {
    matching *self = context;
    match_rank(self, (uint32_t)file->index, worker, self->handle, self->context);
}

bool match_run(mpi_run *run, bool of_collectives, file_order order, row_handler *handle,
               void *context, matching_outcome *outcome) {
    matching *self = matching_new(run, of_collectives);
    if (!self) return false;
    self->handle = handle;
    self->context = context;
    run_pass(&run->paths, &run->reading, &(pass){self, PARTITION_FILES, order, .read = match_file});
    *outcome = matching_end(self);
    return true;
}
