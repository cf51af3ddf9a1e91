/* The files of one MPI world are a series, as run/run.h has it. But a directory whose files say
 * that they are one for each rank is a world, whatever their names. */
#include "rank_check.h"

#include "digest.h"
#include "liballprof2.h"
#include "lost_messages.h"
#include "otf2.h"
#include "tools/lib/job/arrays.h"
#include "tools/lib/job/packing.h"
#include "tools/lib/run/driver.h"
#include "tools/lib/run/file_names.h"

#include <inttypes.h>

enum {
    RULE_MISSING,
    RULE_TWICE,
    RULE_RANK,
    RULE_WORLD,
    RULE_COLLECTIVES,
    RULE_MESSAGES,
    RULE_PEER
};

static const tg_rule rules[] = {
    [RULE_MISSING] = {"missing-trace", TG_WARNING, "a rank's trace is missing"},
    [RULE_TWICE] = {"duplicate-trace", TG_WARNING, "a rank has two files"},
    [RULE_RANK] = {"wrong-rank", TG_WARNING, "the file is not of the rank that its name says"},
    [RULE_WORLD] = {"other-world", TG_WARNING, "the file is of another run"},
    [RULE_COLLECTIVES] = {"unmatched-collectives", TG_WARNING,
                          "the ranks log different collectives"},
    [RULE_MESSAGES] = {"unmatched-messages", TG_WARNING, "the sends and the receives differ"},
    /* The part of the grammar's rule that depends on the library. */
    [RULE_PEER] = {"peer-rank", TG_ERROR, "the peer is outside the communicator"},
};

typedef struct rank_file {
    const char *name;
    size_t series;
    uint64_t rank; /* by its name */
    bool has_rank, was_found, is_damaged, is_checked;
    rank_digest digest;
} rank_file;

typedef struct rank_check {
    const check_settings *settings;
    struct call_shape *shapes; /* only for liballprof */
    ARRAY(rank_file) files;
} rank_check;

/* Files in the order of their numbers. */
typedef struct mpi_files {
    const rank_check *check;
    const rank_file *first, *end;
    int64_t world_size;
    bool is_numbered; /* by rank, and not by something else such as a process id */
} mpi_files;

/* ---- Findings ---- */

static TG_PRINTF(4, 5) void complain(const mpi_files *run, size_t rule, tg_diagnostic place,
                                     const char *format, ...) {
    if (run->check->settings->allowed[rule]) return;
    tg_buffer text = new_buffer();
    tg_buffer_printf(&text, "%s: ", rules[rule].message);
    va_list values;
    va_start(values, format);
    tg_buffer_vprintf(&text, format, values);
    va_end(values);
    place.message = text.data;
    place.rule = rules[rule].name;
    job_report(&place);
    tg_buffer_free(&text);
}

static tg_diagnostic warning_at(const rank_file *file, uint64_t line) {
    return (tg_diagnostic){TG_WARNING, file->name, .line = line};
}

typedef uint64_t file_trait(const rank_file *file);

static uint64_t world_size_of(const rank_file *file) {
    return (uint64_t)file->digest.world_size;
}

static uint64_t collectives_of(const rank_file *file) {
    return file->digest.collective_hash | 1;
}

/* A file with the trait that most have, by Boyer and Moore's vote. 0 abstains. */
static const rank_file *typical_file(const mpi_files *run, file_trait *trait) {
    const rank_file *leader = run->first;
    size_t lead = 0;
    for (const rank_file *file = run->first; file < run->end; file++) {
        if (!trait(file)) continue;
        if (!lead && trait(file) != trait(leader)) leader = file;
        lead = trait(file) == trait(leader) ? lead + 1 : lead - 1;
    }
    return leader;
}

/* ---- One run ---- */

/* A directory stands for a whole run, while files that are named may be a choice from one. */
static bool has_all_ranks(const mpi_files *run) {
    uint64_t next = 0, count = (uint64_t)(run->end - run->first);
    for (const rank_file *file = run->first; file < run->end; file++) {
        next += !run->is_numbered || file->rank == next;
        if (!run->is_numbered || file == run->first || file->rank != file[-1].rank) continue;
        complain(run, RULE_TWICE, warning_at(file, 0), "the other of rank %" PRIu64 " is %s",
                 file->rank, file[-1].name);
    }
    if (next >= (uint64_t)run->world_size) return count == (uint64_t)run->world_size;

    const rank_file *first = run->first;
    char *folder = copy_text(first->name, (size_t)(cut_name(first->name).base - first->name));
    char *hint =
        run->is_numbered && count > 1
            ? format_text("by their names, none is of rank %" PRIu64, next)
            : format_text("the run is taken to be the files that are named like %s", first->name);
    /* One file beside others, such as an editor's backup, is hardly what is left of a run. */
    bool is_error = first->was_found && (count > 1 || run->check->files.count == 1);
    tg_diagnostic place = {is_error ? TG_ERROR : TG_WARNING, first->was_found ? folder : NULL,
                           .hint = hint};
    if (run->is_numbered) {
        complain(run, RULE_MISSING, place,
                 "the world has %" PRId64 " ranks, but rank %" PRIu64 " has no file",
                 run->world_size, next);
    } else {
        complain(run, RULE_MISSING, place,
                 "the world has %" PRId64 " ranks, but there %s %" PRIu64 " file%s",
                 run->world_size, count == 1 ? "is" : "are", count, plural(count));
    }
    release(hint);
    release(folder);
    return false;
}

static bool is_its_rank(const mpi_files *run, const rank_file *file) {
    const rank_digest *own = &file->digest;
    if (own->world_size && own->world_size != run->world_size) {
        complain(run, RULE_WORLD, warning_at(file, own->world_line),
                 "its world has %" PRId64 " ranks, and that of the others %" PRId64,
                 own->world_size, run->world_size);
        return false;
    }
    if (!run->is_numbered || !own->world_size || (uint64_t)own->world_rank == file->rank)
        return true;
    complain(run, RULE_RANK, warning_at(file, own->world_line),
             "it holds the trace of rank %" PRId64 ", not %" PRIu64, own->world_rank, file->rank);
    return false;
}

static void compare_collectives(const mpi_files *run, const rank_digest *sum) {
    const rank_file *usual = typical_file(run, collectives_of);
    for (const rank_file *file = run->first; file < run->end; file++) {
        if (collectives_of(file) == collectives_of(usual)) continue;
        uint64_t own = file->digest.collectives, other = usual->digest.collectives;
        complain(run, RULE_COLLECTIVES, warning_at(file, 0),
                 "this one has %" PRIu64 " among all ranks, and %s has %" PRIu64 "%s", own,
                 usual->name, other, own == other ? " of other kinds or roots" : "");
    }
    if (!sum->group_balance) return;
    complain(run, RULE_COLLECTIVES, warning_at(run->first, 0),
             "in this run, some member of a smaller communicator lacks a call");
}

static void compare_traffic(const mpi_files *run) {
    rank_digest sum = {0};
    for (const rank_file *file = run->first; file < run->end; file++) {
        const rank_digest *own = &file->digest;
        if (own->has_intercomm) return; /* its other group may be in another run */
        sum.hides_messages |= own->hides_messages;
        sum.group_balance += own->group_balance;
        sum.message_balance += own->message_balance;
        sum.envelope_balance += own->envelope_balance;
        sum.has_wildcards |= own->has_wildcards;
        sum.sends += own->sends;
        sum.receives += own->receives;
    }
    compare_collectives(run, &sum);
    bool is_in_doubt =
        sum.hides_messages || sum.message_balance || (sum.envelope_balance && !sum.has_wildcards);
    if (!is_in_doubt || run->check->settings->allowed[RULE_MESSAGES] ||
        report_lost_messages(run->check->settings, &rules[RULE_MESSAGES], run->first->name) ||
        sum.hides_messages || !sum.message_balance)
        return;
    complain(run, RULE_MESSAGES, warning_at(run->first, 0),
             "this run has %" PRIu64 " send%s and %" PRIu64 " receive%s%s", sum.sends,
             plural(sum.sends), sum.receives, plural(sum.receives),
             sum.sends == sum.receives ? ", but not for the same ranks" : "");
}

static int by_rank(const void *left, const void *right) {
    const rank_file *a = left, *b = right;
    if (a->rank != b->rank) return COMPARE(a->rank, b->rank);
    return strcmp(a->name, b->name);
}

/* Traffic is compared only in a run that is otherwise sound, where it cannot be an echo. */
static void check_run(const rank_check *self, rank_file *first, rank_file *end) {
    if (end - first == 1 && !first->was_found) return;
    qsort(first, (size_t)(end - first), sizeof *first, by_rank);
    mpi_files run = {self, first, .end = end};
    run.world_size = typical_file(&run, world_size_of)->digest.world_size;
    if (!run.world_size) return;
    run.is_numbered =
        first->has_rank && first->rank < (uint64_t)run.world_size && !first->is_checked;

    bool is_sound = has_all_ranks(&run);
    for (const rank_file *file = first; file < end; file++)
        is_sound &= is_its_rank(&run, file) && !file->is_damaged;
    if (is_sound) compare_traffic(&run);
}

/* ---- Which files are a run ---- */

typedef int file_comparison(const void *a, const void *b);

static int by_series(const void *left, const void *right) {
    const rank_file *a = left, *b = right;
    return COMPARE(a->series, b->series);
}

static int by_folder(const void *left, const void *right) {
    const rank_file *a = left, *b = right;
    return compare_folders(a->name, b->name);
}

typedef void group_action(const rank_check *self, rank_file *first, rank_file *end);

static void for_each_group(const rank_check *self, rank_file *first, rank_file *end,
                           file_comparison *order, group_action *act) {
    if (first < end) qsort(first, (size_t)(end - first), sizeof *first, order);
    for (rank_file *next = first; first < end; first = next) {
        while (next < end && !order(first, next)) next++;
        act(self, first, next);
    }
}

static void check_if_whole(const rank_check *self, rank_file *first, rank_file *end) {
    size_t count = (size_t)(end - first), ranks = 0;
    bool *has_file = allocate(count, sizeof *has_file), is_one_series = true;
    for (const rank_file *file = first; file < end; file++) {
        is_one_series &= !by_series(first, file);
        if (world_size_of(file) != count || has_file[file->digest.world_rank]) continue;
        has_file[file->digest.world_rank] = true;
        ranks++;
    }
    release(has_file);
    if (ranks < count || is_one_series) return;
    for (rank_file *file = first; file < end; file++) file->is_checked = true;
    check_run(self, first, end);
}

/* The one rule of liballprof2 and OTF2. */
static void check_messages(const rank_check *self, rank_file *first, rank_file *end) {
    rank_digest sum = {0};
    for (const rank_file *file = first; file < end; file++) {
        if (file->is_damaged) return;
        sum.hides_messages |= file->digest.hides_messages;
        sum.envelope_balance += file->digest.envelope_balance;
    }
    if ((sum.hides_messages || sum.envelope_balance) && !*self->settings->allowed)
        report_lost_messages(self->settings, &rules[RULE_MESSAGES], first->name);
}

/* ---- The checkers ---- */

typedef struct open_file {
    rank_check *run;
    rank_file found;
} open_file;

static void *begin_run(const check_settings *settings) {
    rank_check *self = allocate(1, sizeof *self);
    self->settings = settings;
    return self;
}

static void *begin_liballprof_run(const check_settings *settings) {
    rank_check *self = begin_run(settings);
    self->shapes = call_shapes_new();
    return self;
}

static void *begin_file(const check_settings *settings, void *run, const input *file) {
    (void)settings;
    open_file *self = allocate(1, sizeof *self);
    const input_path *path = &file->path;
    *self = (open_file){run,
                        {file->name, path->trace ? 0 : path->series, path->rank, path->has_rank,
                         .was_found = path->was_found}};
    return self;
}

static void check_calls(void *state, const tg_record *records, size_t count) {
    open_file *self = state;
    const liballprof_record *call = (const liballprof_record *)records, *end = call + count;
    for (; (call = digest_calls(&self->found.digest, self->run->shapes, call, end)); call++) {
        if (self->run->settings->allowed[RULE_PEER]) continue;
        job_report(&(tg_diagnostic){TG_ERROR, self->found.name, call->base.line,
                                    .message = rules[RULE_PEER].message,
                                    .rule = rules[RULE_PEER].name});
    }
}

/* The handles of liballprof2 mean nothing until the calls that give them are followed. */
static void doubt_calls(void *state, const tg_record *records, size_t count) {
    (void)records, (void)count;
    ((open_file *)state)->found.digest.hides_messages = true;
}

static void check_events(void *state, const tg_record *records, size_t count) {
    digest_events(&((open_file *)state)->found.digest, records, count);
}

/* The files may end in any order, since they are sorted before they are compared. */
static void end_file(void *state, bool damaged) {
    open_file *self = state;
    self->found.is_damaged = damaged;
    job_lock();
    ARRAY_PUSH(self->run->files, self->found);
    job_unlock();
    release(self);
}

static void check_each_run(void *state) {
    rank_check *self = state;
    rank_file *files = self->files.items, *end = files;
    if (!files) return;
    for_each_group(self, files, files + self->files.count, by_folder, check_if_whole);
    for (size_t i = 0; i < self->files.count; i++) {
        if (!files[i].is_checked) *end++ = files[i];
    }
    for_each_group(self, files, end, by_series, self->shapes ? check_run : check_messages);
}

static void end_run(void *state) {
    rank_check *self = state;
    report_states(check_each_run, self);
    release(self->files.items);
    release(self->shapes);
    release(self);
}

static void empty_run(void *state, tg_buffer *out) {
    rank_check *self = state;
    ARRAY_EACH(const rank_file, file, self->files) {
        PACK(out, *file);
        pack_text(out, file->name);
    }
    self->files.count = 0;
}

static void fill_run(void *state, tg_string in) {
    while (in.size) {
        rank_file file;
        UNPACK(&in, file);
        file.name = format_text("%s", unpack_text(&in));
        ARRAY_PUSH(((rank_check *)state)->files, file);
    }
}

static const char *const call_fields[] = {"comm", "dest", "source", "root", NULL};
static const char *const event_fields[] = {"communicator", "msg_tag", "msg_length", NULL};
static const char *const no_fields[] = {NULL};

#define CHECKER(format, fields, first_rule, count, begin, check)                                   \
    {                                                                                              \
        &format, fields, &rules[first_rule], count, false, begin_file, check, end_file,            \
            .begin_run = begin, end_run, empty_run, fill_run                                       \
    }

const checker rank_checker =
    CHECKER(liballprof_format, call_fields, 0, TG_COUNT(rules), begin_liballprof_run, check_calls);
const checker liballprof2_checker =
    CHECKER(liballprof2_format, no_fields, RULE_MESSAGES, 1, begin_run, doubt_calls);
const checker otf2_checker =
    CHECKER(otf2_format, event_fields, RULE_MESSAGES, 1, begin_run, check_events);
