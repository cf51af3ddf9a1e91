/* tracegram validate: syntax, then the grammar's rules, then the format's checker if it has one. */
#include "runtime/base/text.h"
#include "tools/cli/commands.h"
#include "tools/lib/check/checker.h"
#include "tools/lib/context/report.h"
#include "tools/lib/context/tasks.h"
#include "tools/lib/export/output.h"
#include "tools/lib/input/formats.h"

#include <inttypes.h>
#include <stdatomic.h>

/* The files of one run that have one format. */
typedef struct format_run {
    const tg_format *format;
    size_t run;
    tg_validator *validator;
    const checker *extra;
    bool *allowed; /* of its rules */
    void *state;
} format_run;

typedef struct validation {
    const arguments *args;
    path_list paths;
    read_settings reading;
    ARRAY(format_run) runs;
    tg_counts found, listed; /* of the validators' diagnostics */
    _Atomic uint64_t records, skipped_lines;
} validation;

static bool is_allowed(const validation *self, const char *rule) {
    for (size_t i = 0; i < self->args->options.count; i++) {
        const given_option *given = &self->args->options.items[i];
        if (!strcmp(given->spec->name, "allow") && !strcmp(given->value, rule)) return true;
    }
    return false;
}

static const checker *checker_of(const tg_format *format) {
    const checker *const *each = checkers;
    while (*each && (*each)->format != format) each++;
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
    if (near.best) fail("unknown rule '%s'; did you mean '%s'?", name, near.best);
    fail("unknown rule '%s'; a diagnostic ends with its rule's name in brackets", name);
}

static void on_finding(void *context, const tg_diagnostic *diagnostic) {
    validation *self = context;
    ++*(diagnostic->severity == TG_ERROR ? &self->listed.errors : &self->listed.warnings);
    report(diagnostic);
}

static format_run begin_run(validation *self, const input *in) {
    const tg_format *format = in->format;
    tg_options options = {on_finding, self, .max_diagnostics = reporting.max_errors};
    format_run run = {format, in->path->run, must(tg_validator_new(format, &options)),
                      .extra = checker_of(format)};
    for (size_t i = 0; i < format->rule_count; i++) {
        if (is_allowed(self, format->rules[i].name))
            tg_validator_allow(run.validator, format->rules[i].name);
    }
    if (!run.extra) return run;
    run.allowed = allocate(run.extra->rule_count, sizeof *run.allowed);
    for (size_t i = 0; i < run.extra->rule_count; i++)
        run.allowed[i] = is_allowed(self, run.extra->rules[i].name);
    run.state = run.extra->begin_run(run.allowed);
    return run;
}

static void end_run(validation *self, const format_run *run) {
    if (tg_validator_finish(run->validator) == TG_NO_MEMORY) out_of_memory();
    self->found.errors += tg_validator_counts(run->validator).errors;
    self->found.warnings += tg_validator_counts(run->validator).warnings;
    tg_validator_delete(run->validator);
    if (run->extra) run->extra->end_run(run->state);
    free(run->allowed);
}

/* A directory's files come together, so its run ends where another begins. */
static format_run run_of(validation *self, const input *in) {
    size_t kept = 0;
    for (size_t i = 0; i < self->runs.count; i++) {
        format_run each = self->runs.items[i];
        if (each.run && each.run != in->path->run) {
            end_run(self, &each);
        } else {
            self->runs.items[kept++] = each;
        }
    }
    self->runs.count = kept;
    for (size_t i = 0; i < kept; i++) {
        format_run each = self->runs.items[i];
        if (each.format == in->format && each.run == in->path->run) return each;
    }
    ARRAY_PUSH(self->runs, begin_run(self, in));
    return self->runs.items[kept];
}

static void check_rules(validation *self, input *in) {
    format_run run = run_of(self, in);
    tg_validator_begin_file(run.validator, in->name);
    uint64_t errors_before = tg_validator_counts(run.validator).errors;
    if (run.extra) run.extra->begin_file(run.state, in);

    size_t count;
    for (const tg_record *records; (records = input_next_batch(in, &count));) {
        tg_validator_check(run.validator, records, count);
        if (run.extra) run.extra->check(run.state, records, count);
    }

    tg_validator_end_file(run.validator);
    bool damaged =
        tg_reader_status(in->reader) || tg_validator_counts(run.validator).errors > errors_before;
    if (run.extra) run.extra->end_file(run.state, damaged);
}

static void validate_file(void *context, size_t index, unsigned worker) {
    validation *self = context;
    (void)worker;
    input in;
    if (!input_open(&in, &self->paths.items[index], &self->reading)) return;
    if (option_text(self->args, "syntax-only")) {
        input_map(&in, &(tg_mapper){0});
    } else {
        check_rules(self, &in);
    }
    tg_counts counts = input_close(&in);
    self->records += counts.records;
    self->skipped_lines += counts.skipped_lines;
}

static void finish_runs(validation *self) {
    for (size_t i = 0; i < self->runs.count; i++) end_run(self, &self->runs.items[i]);
    report_unlisted(self->found.errors - self->listed.errors,
                    self->found.warnings - self->listed.warnings);
    free(self->runs.items);
}

static void print_summary(const validation *self, output *out) {
    uint64_t files = self->paths.count, records = self->records, skipped = self->skipped_lines;
    size_t others = self->paths.skipped;
    uint64_t errors = reported(TG_ERROR), warnings = reported(TG_WARNING);
    tg_buffer text = {0};
    if (reporting.as_json) {
        tg_buffer_printf(&text,
                         "{\"severity\":\"summary\",\"files\":%" PRIu64 ",\"records\":%" PRIu64
                         ",\"skipped_lines\":%" PRIu64 ",\"errors\":%" PRIu64
                         ",\"warnings\":%" PRIu64 ",\"skipped_files\":%zu}\n",
                         files, records, skipped, errors, warnings, others);
    } else {
        tg_buffer_printf(&text, "%s: %" PRIu64 " record%s in %" PRIu64 " file%s, ",
                         report_exit_code() ? "failed" : "ok", records, plural(records), files,
                         plural(files));
        if (others) tg_buffer_printf(&text, "%zu other file%s skipped, ", others, plural(others));
        if (skipped)
            tg_buffer_printf(&text, "%" PRIu64 " other line%s skipped, ", skipped, plural(skipped));
        tg_buffer_printf(&text, "%" PRIu64 " error%s, %" PRIu64 " warning%s\n", errors,
                         plural(errors), warnings, plural(warnings));
    }
    output_drain(out, &text);
    tg_buffer_free(&text);
}

static void run_validate(const arguments *args) {
    reporting.as_json = option_choice(args, "to") == 1;
    reporting.lists_all_notes = option_text(args, "show-skipped");
    reporting.strict = option_text(args, "strict");
    for (size_t i = 0; i < args->options.count; i++) {
        const given_option *given = &args->options.items[i];
        if (!strcmp(given->spec->name, "allow")) require_rule(args->reading.format, given->value);
    }
    validation self = {args, operand_paths(args), args->reading, .records = 0};
    self.reading.allows_unterminated_line = is_allowed(&self, UNTERMINATED_LINE_RULE);
    self.reading.notes_skipped_lines = reporting.lists_all_notes;
    /* Rules need the files one after another. */
    unsigned side_by_side =
        option_text(args, "syntax-only") ? share_threads(&self.paths, &self.reading) : 1;
    run_jobs(self.paths.count, side_by_side, validate_file, &self);
    finish_runs(&self);
    report_left_out();
    output *out = output_open(NULL, NULL);
    print_summary(&self, out);
    output_commit(out);
    paths_free(&self.paths);
}

static const option_spec options[] = {
    {"syntax-only", 0, NULL, "decode every record, but check no rule"},
    {"allow", 0, "RULE", "turn a rule off; may be repeated"},
    {"strict", 0, NULL, "fail on warnings too"},
    {"show-skipped", 0, NULL, "list every line and file that is skipped"},
    {"to", 0, "text|jsonl",
     "with jsonl, diagnostics and the summary go to standard output as JSON"},
    {0},
};

const command validate_command = {
    "validate",       "FILE...", "Check the syntax and the rules of the traces of a run",
    READS_ANY_FORMAT, options,   run_validate,
};
