/* Syntax, then the grammar's rules, then the format's checker if it has one. */
#include "jobs.h"
#include "runtime/base/text.h"
#include "tools/lib/caliper/check.h"
#include "tools/lib/check/adapter.h"
#include "tools/lib/context/job.h"
#include "tools/lib/context/tasks.h"
#include "tools/lib/export/output.h"
#include "tools/lib/goal/goal_check.h"
#include "tools/lib/input/formats.h"

#include <stdatomic.h>

/* The files of one run that have one format. */
typedef struct format_run {
    const tg_format *format;
    size_t run;
    tg_validator *validator;
    const checker *extra;
    adapter *adapter; /* if that was written for another format */
    bool *allowed;    /* of its rules */
    void *state;
} format_run;

typedef struct validation {
    const validate_options *options;
    validate_summary *summary;
    path_list paths;
    read_settings reading;
    ARRAY(format_run) runs;
    tg_counts found, listed; /* of the validators' diagnostics */
    _Atomic uint64_t skipped_lines;
} validation;

static bool is_allowed(const validation *self, const char *rule) {
    for (size_t i = 0; i < self->options->allowed.count; i++) {
        if (!strcmp(self->options->allowed.items[i], rule)) return true;
    }
    return false;
}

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

static void on_finding(void *context, const tg_diagnostic *diagnostic) {
    validation *self = context;
    ++*(diagnostic->severity == TG_ERROR ? &self->listed.errors : &self->listed.warnings);
    job_report(diagnostic);
}

static void adapt_checker(format_run *run) {
    const tg_format *base = run->extra->format;
    const char *lacked;
    run->adapter = adapter_new(run->format, base, run->extra->fields, &lacked);
    if (run->adapter) return;
    tg_buffer names = new_buffer();
    for (size_t i = 0; i < run->extra->rule_count; i++)
        tg_buffer_printf(&names, "%s%s", i ? ", " : "", run->extra->rules[i].name);
    job_report_at(
        TG_NOTE, NULL, 0,
        "the grammar has no %s like that of the built-in %s, so these are not checked: %s", lacked,
        base->name, names.data);
    tg_buffer_free(&names);
    run->extra = NULL;
}

static format_run begin_run(validation *self, const input *in) {
    const tg_format *format = in->format;
    tg_options options = {on_finding, self, .max_diagnostics = job_get_host()->max_diagnostics,
                          .allocator = runtime_allocator()};
    format_run run = {format, in->path.run, must(tg_validator_new(format, &options)),
                      .extra = checker_of(format)};
    for (size_t i = 0; i < format->rule_count; i++) {
        if (is_allowed(self, format->rules[i].name))
            tg_validator_allow(run.validator, format->rules[i].name);
    }
    if (run.extra && run.extra->format != format) adapt_checker(&run);
    if (!run.extra) return run;
    run.allowed = allocate(run.extra->rule_count, sizeof *run.allowed);
    for (size_t i = 0; i < run.extra->rule_count; i++)
        run.allowed[i] = is_allowed(self, run.extra->rules[i].name);
    run.state = run.extra->begin_run(run.allowed);
    if (run.extra == &goal_checker)
        goal_check_set_eager_limit(run.state, self->options->eager_limit);
    return run;
}

static void end_run(validation *self, const format_run *run) {
    if (tg_validator_finish(run->validator) == TG_NO_MEMORY) out_of_memory();
    self->found.errors += tg_validator_counts(run->validator).errors;
    self->found.warnings += tg_validator_counts(run->validator).warnings;
    tg_validator_delete(run->validator);
    if (run->extra) run->extra->end_run(run->state);
    if (run->adapter) adapter_delete(run->adapter);
    release(run->allowed);
}

/* A directory's files come together, so its run ends where another begins. */
static format_run run_of(validation *self, const input *in) {
    size_t kept = 0;
    for (size_t i = 0; i < self->runs.count; i++) {
        format_run each = self->runs.items[i];
        if (each.run && each.run != in->path.run) {
            end_run(self, &each);
        } else {
            self->runs.items[kept++] = each;
        }
    }
    self->runs.count = kept;
    for (size_t i = 0; i < kept; i++) {
        format_run each = self->runs.items[i];
        if (each.format == in->format && each.run == in->path.run) return each;
    }
    ARRAY_PUSH(self->runs, begin_run(self, in));
    return self->runs.items[kept];
}

/* The records after that would break rules only because its lines are missing. */
static size_t before_other_dialect(const input *in, const tg_record *records, size_t count) {
    uint64_t line = tg_reader_counts(in->reader).other_dialect_line;
    while (line && count && tg_record_at(in->format, records, count - 1)->line > line) count--;
    return count;
}

static void check_rules(validation *self, input *in) {
    format_run run = run_of(self, in);
    tg_validator_begin_file(run.validator, in->name);
    uint64_t errors_before = tg_validator_counts(run.validator).errors;
    if (run.extra) run.extra->begin_file(run.state, in);

    size_t count;
    const char *new_type = NULL;
    for (const tg_record *records; (records = input_next_batch(in, &count));) {
        if (!(count = before_other_dialect(in, records, count))) continue;
        tg_validator_check(run.validator, records, count);
        if (run.adapter) records = adapt(run.adapter, records, count, &new_type);
        if (new_type && run.extra && run.extra->doubt) run.extra->doubt(run.state);
        if (run.extra) run.extra->check(run.state, records, count);
    }

    if (tg_reader_counts(in->reader).other_dialect_line) tg_validator_abandon_file(run.validator);
    tg_validator_end_file(run.validator);
    bool damaged =
        tg_reader_status(in->reader) || tg_validator_counts(run.validator).errors > errors_before;
    if (new_type) {
        job_report_at(
            TG_NOTE, in->name, 0,
            "the checks of %s do not know %s, so they look for no missing partner or node",
            run.extra->format->name, new_type);
    }
    if (run.extra) run.extra->end_file(run.state, damaged || new_type);
}

static void validate_file(void *context, size_t index, unsigned worker) {
    validation *self = context;
    (void)worker;
    input *in = input_open(&self->paths.items[index], &self->reading);
    if (!in) return;
    if (self->options->syntax_only) {
        input_map(in, &(tg_mapper){0});
    } else {
        check_rules(self, in);
    }
    self->skipped_lines += input_close(in).skipped_lines;
}

static void validate(const void *argument) {
    validation *self = (validation *)argument;
    const validate_options *options = self->options;
    self->reading = settings_for(&options->input);
    self->reading.allows_unterminated_line = is_allowed(self, UNTERMINATED_LINE_RULE);
    self->reading.notes_skipped_lines = options->shows_skipped;
    if (options->shows_skipped) job_list_all_notes();
    for (size_t i = 0; i < options->allowed.count; i++)
        require_rule(self->reading.format, options->allowed.items[i]);
    self->paths = find_inputs(&options->input, &self->reading);

    /* Rules need the files one after another. */
    unsigned side_by_side = options->syntax_only ? share_threads(&self->paths, &self->reading) : 1;
    run_tasks(self->paths.count, side_by_side, validate_file, self);
    for (size_t i = 0; i < self->runs.count; i++) end_run(self, &self->runs.items[i]);
    job_count((tg_counts){.errors = self->found.errors - self->listed.errors,
                          .warnings = self->found.warnings - self->listed.warnings});
    *self->summary = (validate_summary){true, self->paths.count, self->paths.skipped, job_counts()};
    self->summary->counts.skipped_lines = self->skipped_lines;
}

job_status run_validate(const job_host *host, const validate_options *options,
                        validate_summary *summary) {
    *summary = (validate_summary){0};
    job_status status = job_run(host, validate, &(validation){options, .summary = summary});
    return status == JOB_FINE && options->strict && summary->counts.warnings ? JOB_BAD_INPUT
                                                                             : status;
}
