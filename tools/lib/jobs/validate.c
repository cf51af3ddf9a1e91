/* Syntax, then the grammar's rules, then the format's checker if it has one. */
#include "runtime/base/text.h"
#include "tools/lib/check/adapter.h"
#include "tools/lib/check/format_run.h"
#include "tools/lib/formats/caliper/check.h"
#include "tools/lib/formats/goal/goal_check.h"
#include "tools/lib/jobs.h"
#include "tools/lib/run/driver.h"
#include "tools/lib/run/formats.h"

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
    read_settings reading;
    ARRAY(open_run) runs;
    _Atomic uint64_t skipped_lines;

    /* The pass at hand. */
    id_owners *owners;
    bool takes_no_new_format;
    size_t runs_before;
    uint64_t skipped_before;
} validation;

static const checker *checker_of(const tg_format *format) {
    static const checker *const checkers[] = {&caliper_checker,     &goal_checker, &rank_checker,
                                              &liballprof2_checker, &otf2_checker, NULL};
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

static format_run *run_of(validation *self, const tg_format *format, const input_path *file) {
    for (const open_run *each = self->runs.items; each < ARRAY_END(self->runs); each++) {
        if (each->format == format && each->number == file->run) return each->checks;
    }
    if (self->takes_no_new_format) job_fail("%s changed after it was recognised", shown_name(file));
    format_run *added = format_run_new(format, checker_of(format), &self->choice, self->owners);
    ARRAY_PUSH(self->runs, (open_run){format, file->run, added});
    return added;
}

/* NULL if it has no rules to check. */
static const tg_format *format_of(const validation *self, const input_path *file) {
    if (self->options->syntax_only) return NULL;
    return self->reading.format ? self->reading.format : file->format;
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
static bool may_go_side_by_side(validation *self, const path_list *files) {
    if (self->options->syntax_only) return true;
    bool are_apart = true;
    for (const input_path *each = files->items; each < ARRAY_END(*files); each++) {
        const tg_format *format = format_of(self, each);
        are_apart &= format ? checks_files_apart(format, checker_of(format), self->owners)
                            : each->content != NOT_EXAMINED;
        if (format && are_apart) run_of(self, format, each);
    }
    return are_apart;
}

static void validate_file(void *context, const input_path *file, unsigned worker) {
    validation *self = context;
    (void)worker;
    input *in = input_open(file, &self->reading);
    if (!in) return;
    if (self->options->syntax_only) {
        input_map(in, &(tg_mapper){0});
    } else {
        job_lock();
        format_run *run = run_of(self, in->format, &in->path);
        job_unlock();
        format_run_check(run, in, file);
    }
    self->skipped_lines += input_close(in).skipped_lines;
}

static void forget_files(void *context) {
    validation *self = context;
    self->skipped_lines = self->skipped_before;
    for (size_t i = self->runs_before; i < self->runs.count; i++)
        format_run_restart(self->runs.items[i].checks);
}

static void validate_run(validation *self, const path_list *files) {
    self->runs_before = self->runs.count;
    self->skipped_before = self->skipped_lines;
    self->owners = id_owners_new(files);
    pass each_file = {self, PARTITION_LINES, .read = validate_file, .owners = self->owners,
                      .forget = forget_files};
    if (self->owners && self->runs_before && !files->items->run)
        each_file.obstacle = "a run that is named on both sides of a directory";
    /* The owners must know all formats before any id reaches them. */
    for (const input_path *each = files->items; self->owners && each < ARRAY_END(*files); each++) {
        if (format_of(self, each)) run_of(self, format_of(self, each), each);
    }
    each_file.order = may_go_side_by_side(self, files) ? FILES_IN_ANY_ORDER : FILES_ONE_BY_ONE;
    self->takes_no_new_format = self->owners;
    run_pass(files, &self->reading, &each_file);
    for (size_t i = 0; i < self->runs.count; i++)
        format_run_merge(self->runs.items[i].checks, NULL);
    self->takes_no_new_format = false;
    if (self->owners) id_owners_delete(self->owners);
}

static void validate_runs(void *context, const path_list *paths) {
    validation *self = context;
    for (size_t done = 0; done < paths->count;) {
        end_runs(self, false);
        path_list files = self->options->syntax_only ? *paths : run_at(paths, done);
        validate_run(self, &files);
        done += files.count;
    }
    end_runs(self, true);
}

static void pack_skipped(void *self, tg_buffer *out) {
    pack_word(out, ((validation *)self)->skipped_lines);
}

static void merge_skipped(void *self, tg_string later) {
    ((validation *)self)->skipped_lines += unpack_word(&later);
}

static void validate_paths(validation *self, const path_list *paths) {
    pass all = {self, PARTITION_LINES, .read_all = validate_runs, .pack = pack_skipped,
                .merge = merge_skipped};
    for (input_path *each = paths->items; each < ARRAY_END(*paths); each++) {
        const tg_format *format = format_of(self, each);
        if (!format) continue;
        if (checks_whole_runs(format, checker_of(format))) all.unit = PARTITION_RUNS;
        each->is_divisible &= checks_lines_apart(format, checker_of(format));
    }
    run_pass(paths, &self->reading, &all);
}

/* ---- The job ---- */

static void validate(const void *argument) {
    validation *self = (validation *)argument;
    const validate_options *options = self->options;
    self->choice = (check_choice){options->allowed.items, options->allowed.count,
                                  options->eager_limit, .reading = &self->reading};
    self->reading = settings_for(&options->input);
    self->reading.allows_unterminated_line = is_allowed(&self->choice, UNTERMINATED_LINE_RULE);
    self->reading.notes_skipped_lines = options->shows_skipped;
    if (options->shows_skipped) job_list_all_notes();
    for (size_t i = 0; i < options->allowed.count; i++)
        require_rule(self->reading.format, options->allowed.items[i]);
    path_list paths = find_inputs(&options->input, &self->reading);
    self->choice.files = &paths;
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
