#include "lost_messages.h"

#include "tools/lib/formats/mpi/decode/read.h"
#include "tools/lib/formats/mpi/match/match.h"

#include <inttypes.h>

typedef struct search {
    const tg_rule *rule;
    bool has_first;
    message_row first; /* that nobody receives */
    _Atomic bool has_guesses;
} search;

static bool is_before(const message_row *a, const message_row *b) {
    if (a->source != b->source) return a->source < b->source;
    return a->sent != b->sent ? a->sent < b->sent : a->dest < b->dest;
}

static void look_at_row(void *context, const tg_record *base, unsigned worker) {
    (void)worker;
    search *self = context;
    const message_row *row = (const message_row *)base;
    if (row->guessed && !self->has_guesses) self->has_guesses = true;
    if (row->has_partner) return;
    job_lock();
    if (!self->has_first || is_before(row, &self->first)) self->first = *row;
    self->has_first = true;
    job_unlock();
}

static void report(const mpi_run *run, const search *found, matching_outcome outcome) {
    const message_row *first = &found->first;
    tg_diagnostic place = {TG_WARNING, run->ranks[outcome.unsent.rank].name, outcome.unsent.line,
                           .rule = found->rule->name};
    tg_buffer text = new_buffer();
    tg_buffer_printf(&text, "%s: ", found->rule->message);
    if (found->has_first) {
        place.file = run->ranks[first->source].name;
        place.line = first->send_line;
        tg_buffer_printf(&text,
                         "nobody receives %" PRIu64 " message%s, such as one from rank %" PRId64
                         " to rank %" PRId64 " with tag %" PRId64 "%s",
                         outcome.unreceived.count, plural(outcome.unreceived.count), first->source,
                         first->dest, first->tag, outcome.unsent.count ? "; " : "");
        place.hint = "dump --view messages --where 'not has(received)' lists them";
    }
    if (outcome.unsent.count) {
        tg_buffer_printf(&text,
                         "nobody sends to %" PRIu64 " receive%s, such as one of rank %" PRIu32,
                         outcome.unsent.count, plural(outcome.unsent.count), outcome.unsent.rank);
    }
    place.message = text.data;
    job_report(&place);
    tg_buffer_free(&text);
}

static bool pair_messages(mpi_run *run, const tg_rule *rule) {
    /* They put the communicators in doubt, unless the trace defines those. */
    if (run->has_warnings && !run->archive) return false;
    search found = {.rule = rule};
    matching_outcome outcome;
    if (!match_run(run, false, FILES_IN_ANY_ORDER, look_at_row, &found, &outcome)) return false;
    uint64_t lost = outcome.unreceived.count, unsent = outcome.unsent.count;
    /* In OTF2, a call that is left out has one receive at most. */
    if (outcome.omissions && !(run->archive && lost > outcome.omissions)) return run->archive;
    /* A wrong guess leaves a send and a receive over. */
    if (lost != unsent || (lost && !found.has_guesses)) report(run, &found, outcome);
    return true;
}

static bool are_one_run(const input_path *a, const input_path *b) {
    return a->trace == b->trace && (a->trace || a->series == b->series);
}

bool report_lost_messages(const check_settings *settings, const tg_rule *rule, const char *name) {
    const input_path *named = settings->files->items;
    while (strcmp(shown_name(named), name) != 0) named++;
    path_list files = {0};
    ARRAY_EACH(const input_path, each, *settings->files) {
        if (are_one_run(each, named)) ARRAY_PUSH(files, *each);
    }
    mpi_run *run = reread_mpi_run(&files, settings->reading);
    release(files.items);
    if (!run) return false;
    bool are_paired = pair_messages(run, rule);
    drop_calls(run);
    return are_paired;
}
