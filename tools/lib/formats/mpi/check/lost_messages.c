#include "lost_messages.h"

#include "liballprof2.h"
#include "otf2.h"
#include "rank_check.h"
#include "tools/lib/formats/mpi/decode/read.h"
#include "tools/lib/formats/mpi/match/match.h"

#include <inttypes.h>

static const tg_rule rule = LOST_MESSAGES_RULE;

/* ---- Pairing ---- */

typedef struct search {
    matching *matching;
    bool has_first;
    message_row first; /* that nobody receives */
    _Atomic bool has_guesses;
} search;

static bool is_before(const message_row *a, const message_row *b) {
    if (a->source != b->source) return a->source < b->source;
    return a->sent != b->sent ? a->sent < b->sent : a->dest < b->dest;
}

static void look_at_row(void *context, const tg_record *base) {
    search *self = context;
    const message_row *row = (const message_row *)base;
    if (row->guessed && !self->has_guesses) self->has_guesses = true;
    if (row->has_partner) return;
    job_lock();
    if (!self->has_first || is_before(row, &self->first)) self->first = *row;
    self->has_first = true;
    job_unlock();
}

static void search_rank(void *context, const input_path *file, unsigned worker) {
    search *self = context;
    match_rank(self->matching, (uint32_t)file->index, worker, look_at_row, self);
}

static void report(const mpi_run *run, const search *found, matching_outcome outcome) {
    const message_row *first = &found->first;
    tg_diagnostic place = {TG_WARNING, run->ranks[outcome.unsent.rank].name, outcome.unsent.line,
                           .rule = rule.name};
    tg_buffer text = new_buffer();
    tg_buffer_printf(&text, "%s: ", rule.message);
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

static bool pair_messages(mpi_run *run) {
    if (run->has_warnings) return false;
    search found = {.matching = matching_new(run, false)};
    if (!found.matching) return false;
    run_pass(&run->paths, &run->reading, &(pass){&found, PARTITION_FILES, .read = search_rank});
    matching_outcome outcome = matching_end(found.matching);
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

bool report_lost_messages(const check_settings *settings, const char *name) {
    const input_path *named = settings->files->items;
    while (strcmp(shown_name(named), name) != 0) named++;
    path_list files = {0};
    ARRAY_EACH(const input_path, each, *settings->files) {
        if (are_one_run(each, named)) ARRAY_PUSH(files, *each);
    }
    mpi_run *run = reread_mpi_run(&files, settings->reading);
    release(files.items);
    if (!run) return false;
    bool are_paired = pair_messages(run);
    drop_calls(run);
    return are_paired;
}

/* ---- The checkers of liballprof2 and OTF2 ---- */

typedef struct file_sum {
    const char *name;
    size_t series;
    uint64_t balance; /* 0 over a run that is known to lose nothing */
    bool is_damaged;
} file_sum;

typedef struct run_sums {
    const check_settings *settings;
    ARRAY(file_sum) files;
} run_sums;

typedef struct open_file {
    run_sums *run;
    file_sum sum;
} open_file;

static void *begin_run(const check_settings *settings) {
    run_sums *self = allocate(1, sizeof *self);
    self->settings = settings;
    return self;
}

static void *begin_file(const check_settings *settings, void *run, const input *file) {
    (void)settings;
    open_file *self = allocate(1, sizeof *self);
    *self = (open_file){run, {file->name, .series = file->path.trace ? 0 : file->path.series}};
    return self;
}

/* Its handles mean nothing until the calls that give them are followed. */
static void doubt_records(void *file, const tg_record *records, size_t count) {
    (void)records, (void)count;
    ((open_file *)file)->sum.balance = 1;
}

#define HASH(message)                                                                              \
    tg_id_mix(tg_id_mix(pair_key((message).communicator.value, (message).msg_tag), seed) +         \
                  (message).msg_length + 1,                                                        \
              seed)

/* A receive is logged with what it has really got. */
static void sum_events(void *file, const tg_record *records, size_t count) {
    const uint64_t seed = 0xd6e8feb86659fd93;
    uint64_t balance = 0;
    for (const otf2_record *each = (const otf2_record *)records; count--; each++) {
        if (each->kind < otf2_kind_MpiSend) continue;
        if (each->kind == otf2_kind_MpiSend) balance += HASH(each->as.MpiSend);
        if (each->kind == otf2_kind_MpiIsend) balance += HASH(each->as.MpiIsend);
        if (each->kind == otf2_kind_MpiRecv) balance -= HASH(each->as.MpiRecv);
        if (each->kind == otf2_kind_MpiIrecv) balance -= HASH(each->as.MpiIrecv);
    }
    ((open_file *)file)->sum.balance += balance;
}

static void end_file(void *file, bool damaged) {
    open_file *self = file;
    self->sum.is_damaged = damaged;
    job_lock();
    ARRAY_PUSH(self->run->files, self->sum);
    job_unlock();
    release(self);
}

static int by_series(const void *left, const void *right) {
    return COMPARE(((const file_sum *)left)->series, ((const file_sum *)right)->series);
}

static void check_each_series(void *run) {
    run_sums *self = run;
    ARRAY_SORT(self->files, by_series);
    for (const file_sum *first = self->files.items, *end; first < ARRAY_END(self->files);
         first = end) {
        file_sum all = {0};
        for (end = first; end < ARRAY_END(self->files) && !by_series(first, end); end++) {
            all.balance += end->balance;
            all.is_damaged |= end->is_damaged;
        }
        if (all.balance && !all.is_damaged && !*self->settings->allowed)
            report_lost_messages(self->settings, first->name);
    }
}

static void end_run(void *run) {
    report_states(check_each_series, run);
    release(((run_sums *)run)->files.items);
    release(run);
}

static void empty_run(void *run, tg_buffer *out) {
    run_sums *self = run;
    ARRAY_EACH(const file_sum, file, self->files) {
        PACK(out, *file);
        pack_text(out, file->name);
    }
    self->files.count = 0;
}

static void fill_run(void *run, tg_string in) {
    while (in.size) {
        file_sum file;
        UNPACK(&in, file);
        file.name = format_text("%s", unpack_text(&in));
        ARRAY_PUSH(((run_sums *)run)->files, file);
    }
}

#define CHECKER(format, sum, ...)                                                                  \
    {                                                                                              \
        &format, (const char *const[]){__VA_ARGS__}, &rule, 1, false, begin_file, sum, end_file,   \
            .begin_run = begin_run, end_run, empty_run, fill_run                                   \
    }

const checker liballprof2_checker = CHECKER(liballprof2_format, doubt_records, NULL);
const checker otf2_checker =
    CHECKER(otf2_format, sum_events, "communicator", "msg_tag", "msg_length", NULL);
