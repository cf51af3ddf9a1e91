/* Syntax, then the grammar's rules, then the format's checker if it has one. */
#include "jobs.h"
#include "runtime/base/text.h"
#include "tools/lib/caliper/check.h"
#include "tools/lib/check/adapter.h"
#include "tools/lib/check/format_run.h"
#include "tools/lib/context/tasks.h"
#include "tools/lib/goal/goal_check.h"
#include "tools/lib/input/formats.h"

#include <stdatomic.h>

typedef struct open_run {
    const tg_format *format;
    size_t number; /* as in input_path */
    format_run *checks;
} open_run;

typedef struct validation {
    const validate_options *options;
    validate_summary *summary;
    check_choice choice;
    path_list batch; /* the files at hand, of one run */
    read_settings reading;
    ARRAY(open_run) runs;
    _Atomic uint64_t skipped_lines;
} validation;

static const checker *checker_of(const tg_format *format) {
    static const checker *const checkers[] = {&caliper_checker, &goal_checker, &rank_checker, NULL};
    const checker *const *each = checkers;
    while (*each && !descends_from(format, (*each)->format)) each++;
    return *each;
}

static bool has_rule(const tg_rule *rules, size_t count, const char *name, tg_suggestion *near) {
    for (size_t i = 0; i < count; i++) {
        if (!strcmp(rules[i].name, name)) return true;
        tg_suggest(near, name, strlen(name), rules[i].name);
    }
    return false;
}

static void require_rule(const tg_format *named, const char *name) {
    tg_suggestion near = {0};
    if (has_rule(&(tg_rule){.name = UNTERMINATED_LINE_RULE}, 1, name, &near)) return;
    for (size_t i = 0; i < (named ? 1 : built_in_format_count); i++) {
        const tg_format *format = named ? named : built_in_formats[i];
        const checker *extra = checker_of(format);
        if (has_rule(format->rules, format->rule_count, name, &near)) return;
        if (extra && has_rule(extra->rules, extra->rule_count, name, &near)) return;
    }
    if (near.best) job_fail("unknown rule '%s'; did you mean '%s'?", name, near.best);
    job_fail("unknown rule '%s'; a diagnostic ends with its rule's name in brackets", name);
}

static format_run *run_of(validation *self, const tg_format *format) {
    size_t number = self->batch.items->run;
    for (const open_run *each = self->runs.items; each < ARRAY_END(self->runs); each++) {
        if (each->format == format && each->number == number) return each->checks;
    }
    format_run *added = format_run_new(format, checker_of(format), &self->choice);
    ARRAY_PUSH(self->runs, (open_run){format, number, added});
    return added;
}

/* A directory's files come together, so its run ends where another begins. Those that are named
 * may come before and after it. */
static void end_runs(validation *self, bool named_too) {
    size_t kept = 0;
    for (size_t i = 0; i < self->runs.count; i++) {
        open_run each = self->runs.items[i];
        if (each.number || named_too) {
            format_run_end(each.checks);
        } else {
            self->runs.items[kept++] = each;
        }
    }
    self->runs.count = kept;
}

/* Begins the runs of those that may be, so that no task has to. */
static bool may_go_side_by_side(validation *self) {
    if (self->options->syntax_only) return true;
    bool are_apart = true;
    for (const input_path *each = self->batch.items; each < ARRAY_END(self->batch); each++) {
        const tg_format *format = self->reading.format ? self->reading.format : each->format;
        are_apart &=
            format ? checks_files_apart(format, checker_of(format)) : each->content != NOT_EXAMINED;
        if (format && are_apart) run_of(self, format);
    }
    return are_apart;
}

static void validate_file(void *context, size_t index, unsigned worker) {
    validation *self = context;
    (void)worker;
    input *in = input_open(&self->batch.items[index], &self->reading);
    if (!in) return;
    if (self->options->syntax_only) {
        input_map(in, &(tg_mapper){0});
    } else {
        job_lock();
        format_run *run = run_of(self, in->format);
        job_unlock();
        format_run_check(run, in);
    }
    self->skipped_lines += input_close(in).skipped_lines;
}

static void validate_paths(validation *self, const path_list *paths) {
    unsigned threads = self->reading.threads;
    for (size_t done = 0; done < paths->count; done += self->batch.count) {
        end_runs(self, false);
        input_path *first = &paths->items[done];
        size_t count = 1;
        while (done + count < paths->count &&
               (self->options->syntax_only || first[count].run == first->run))
            count++;
        self->batch = (path_list){first, .count = count};
        self->reading.threads = threads;
        unsigned side_by_side =
            may_go_side_by_side(self) ? share_threads(&self->batch, &self->reading) : 1;
        run_tasks(count, side_by_side, validate_file, self);
    }
    end_runs(self, true);
}

static void validate(const void *argument) {
    validation *self = (validation *)argument;
    const validate_options *options = self->options;
    self->choice =
        (check_choice){options->allowed.items, options->allowed.count, options->eager_limit};
    self->reading = settings_for(&options->input);
    self->reading.allows_unterminated_line = is_allowed(&self->choice, UNTERMINATED_LINE_RULE);
    self->reading.notes_skipped_lines = options->shows_skipped;
    if (options->shows_skipped) job_list_all_notes();
    for (size_t i = 0; i < options->allowed.count; i++)
        require_rule(self->reading.format, options->allowed.items[i]);
    path_list paths = find_inputs(&options->input, &self->reading);
    validate_paths(self, &paths);
    *self->summary = (validate_summary){true, paths.count, paths.skipped, job_counts()};
    self->summary->counts.skipped_lines = self->skipped_lines;
}

job_status run_validate(const job_host *host, const validate_options *options,
                        validate_summary *summary) {
    *summary = (validate_summary){0};
    job_status status = job_run(host, validate, &(validation){options, .summary = summary});
    return status == JOB_FINE && options->strict && summary->counts.warnings ? JOB_BAD_INPUT
                                                                             : status;
}
