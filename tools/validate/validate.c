/* tracegram validate: syntax, then the grammar's rules, then the format's checker if it has one. */
#include "checker.h"
#include "runtime/text.h"
#include "tools/commands.h"
#include "tools/common/formats.h"
#include "tools/common/jobs.h"
#include "tools/common/output.h"
#include "tools/common/report.h"

#include <inttypes.h>
#include <stdatomic.h>

static const char unterminated_rule[] = "unterminated-line";

/* The files of one format are one run. */
typedef struct format_run {
    const tg_format *format;
    tg_validator *validator;
} format_run;

typedef struct validation {
    const arguments *args;
    path_list paths;
    read_settings reading;
    ARRAY(format_run) runs;
    tg_counts listed; /* of the validators' diagnostics */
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
    if (has_rule(&(tg_rule){.name = unterminated_rule}, 1, name, &near)) return;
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

static tg_validator *validator_of(validation *self, const tg_format *format) {
    for (size_t i = 0; i < self->runs.count; i++) {
        if (self->runs.items[i].format == format) return self->runs.items[i].validator;
    }
    tg_options options = {on_finding, self, .max_diagnostics = reporting.max_errors};
    tg_validator *validator = must(tg_validator_new(format, &options));
    for (size_t i = 0; i < format->rule_count; i++) {
        if (is_allowed(self, format->rules[i].name))
            tg_validator_allow(validator, format->rules[i].name);
    }
    ARRAY_PUSH(self->runs, (format_run){format, validator});
    return validator;
}

static void check_rules(validation *self, input *in) {
    tg_validator *validator = validator_of(self, in->format);
    tg_validator_begin_file(validator, in->name);
    uint64_t errors_before = tg_validator_counts(validator).errors;

    const checker *extra = checker_of(in->format);
    bool *allowed = allocate(extra ? extra->rule_count : 0, sizeof *allowed);
    for (size_t i = 0; extra && i < extra->rule_count; i++)
        allowed[i] = is_allowed(self, extra->rules[i].name);
    void *state = extra ? extra->begin_file(in->name, allowed) : NULL;

    size_t count;
    for (const tg_record *records; (records = input_next_batch(in, &count));) {
        tg_validator_check(validator, records, count);
        if (extra) extra->check(state, records, count);
    }
    tg_validator_end_file(validator);
    bool damaged =
        tg_reader_status(in->reader) || tg_validator_counts(validator).errors > errors_before;
    if (extra) extra->end_file(state, damaged);
    free(allowed);
}

static void close_file(validation *self, input *in) {
    tg_counts counts = input_close(in);
    self->records += counts.records;
    self->skipped_lines += counts.skipped_lines;
    if (!counts.unterminated_line || is_allowed(self, unterminated_rule)) return;
    report(&(tg_diagnostic){.severity = TG_WARNING,
                            .file = in->name,
                            .line = counts.unterminated_line,
                            .message = "the last line has no newline, and may have been cut short",
                            .rule = unterminated_rule});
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
    close_file(self, &in);
}

static void finish_runs(validation *self) {
    tg_counts found = {0};
    for (size_t i = 0; i < self->runs.count; i++) {
        tg_validator *validator = self->runs.items[i].validator;
        if (tg_validator_finish(validator) == TG_NO_MEMORY) out_of_memory();
        found.errors += tg_validator_counts(validator).errors;
        found.warnings += tg_validator_counts(validator).warnings;
        tg_validator_delete(validator);
        const checker *extra = checker_of(self->runs.items[i].format);
        if (extra && extra->end_run) extra->end_run();
    }
    report_unlisted(found.errors - self->listed.errors, found.warnings - self->listed.warnings);
    free(self->runs.items);
}

static void print_summary(const validation *self, output *out) {
    uint64_t files = self->paths.count, records = self->records, skipped = self->skipped_lines;
    uint64_t errors = reported(TG_ERROR), warnings = reported(TG_WARNING);
    tg_buffer text = {0};
    if (reporting.as_json) {
        tg_buffer_printf(&text,
                         "{\"severity\":\"summary\",\"files\":%" PRIu64 ",\"records\":%" PRIu64
                         ",\"skipped_lines\":%" PRIu64 ",\"errors\":%" PRIu64
                         ",\"warnings\":%" PRIu64 "}\n",
                         files, records, skipped, errors, warnings);
    } else {
        tg_buffer_printf(&text, "%s: %" PRIu64 " record%s in %" PRIu64 " file%s, ",
                         report_exit_code() ? "failed" : "ok", records, plural(records), files,
                         plural(files));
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
    reporting.strict = option_text(args, "strict");
    for (size_t i = 0; i < args->options.count; i++) {
        const given_option *given = &args->options.items[i];
        if (!strcmp(given->spec->name, "allow")) require_rule(args->reading.format, given->value);
    }
    validation self = {args, operand_paths(args), args->reading, .records = 0};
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
    {"to", 0, "text|jsonl",
     "with jsonl, diagnostics and the summary go to standard output as JSON"},
    {0},
};

const command validate_command = {
    "validate",       "FILE...", "Check the syntax and the rules of the traces of a run",
    READS_ANY_FORMAT, options,   run_validate,
};
