#include "report.h"

#include "alloc.h"
#include "runtime/base/text.h"
#include "tasks.h"
#include "tools/cli/progress.h"
#include "tools/lib/export/json.h"
#include "tools/lib/export/output.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

report_settings reporting = {.max_errors = 20};

static _Atomic uint64_t totals[TG_NOTE + 1], listed[TG_NOTE + 1];
static _Atomic uint64_t records_read;
static atomic_bool had_trouble;

static bool wants_colour(void) {
    const char *term = getenv("TERM"), *refusal = getenv("NO_COLOR");
    return isatty(STDERR_FILENO) && term && strcmp(term, "dumb") != 0 && !(refusal && *refusal);
}

static void print_and_free(tg_buffer *text, int fd) {
    progress_clear();
    if (text->failed) {
        fputs("tracegram: error: out of memory\n", stderr);
        fail_quietly();
    }
    if (!write_all(fd, text->data, text->size) && fd == STDOUT_FILENO) fail_to_write("the output");
    tg_buffer_free(text);
}

static void append_json_text(tg_buffer *out, const char *key, const char *value) {
    if (!value) return;
    tg_buffer_printf(out, ",\"%s\":", key);
    json_append_string(out, (tg_string){value, strlen(value)});
}

static void append_json(tg_buffer *out, const tg_diagnostic *diagnostic) {
    static const char *const names[] = {"error", "warning", "note"};
    tg_buffer_printf(out, "{\"severity\":\"%s\"", names[diagnostic->severity]);
    append_json_text(out, "file", diagnostic->file);
    if (diagnostic->line) tg_buffer_printf(out, ",\"line\":%" PRIu64, diagnostic->line);
    if (diagnostic->column) tg_buffer_printf(out, ",\"column\":%" PRIu64, diagnostic->column);
    if (diagnostic->has_offset) tg_buffer_printf(out, ",\"offset\":%" PRIu64, diagnostic->offset);
    append_json_text(out, "rule", diagnostic->rule);
    append_json_text(out, "message", diagnostic->message);
    append_json_text(out, "hint", diagnostic->hint);
    if (diagnostic->note) {
        tg_buffer_append_text(out, ",\"note\":");
        append_json(out, diagnostic->note);
    }
    tg_buffer_append_text(out, "}");
}

static void print_diagnostic(const tg_diagnostic *diagnostic, bool as_json) {
    tg_buffer text = {0};
    if (as_json) {
        append_json(&text, diagnostic);
        tg_buffer_append_text(&text, "\n");
    } else {
        if (!diagnostic->file) tg_buffer_append_text(&text, "tracegram: ");
        tg_diagnostic_print(diagnostic, wants_colour(), &text);
    }
    print_and_free(&text, as_json ? STDOUT_FILENO : STDERR_FILENO);
}

bool report_has_room(tg_severity severity) {
    if (severity == TG_NOTE && reporting.lists_all_notes) return true;
    return !reporting.max_errors || listed[severity] < reporting.max_errors;
}

void report(const tg_diagnostic *diagnostic) {
    totals[diagnostic->severity]++;
    if (!report_has_room(diagnostic->severity)) return;
    job_await_turn();
    if (!report_has_room(diagnostic->severity)) return;
    listed[diagnostic->severity]++;
    print_diagnostic(diagnostic, reporting.as_json);
}

void report_at(tg_severity severity, const char *file, uint64_t line, const char *format, ...) {
    char message[1024] = "";
    va_list values;
    va_start(values, format);
    if (report_has_room(severity)) vsnprintf(message, sizeof message, format, values);
    va_end(values);
    report(&(tg_diagnostic){.severity = severity, .file = file, .line = line, .message = message});
}

void report_unlisted(uint64_t errors, uint64_t warnings) {
    totals[TG_ERROR] += errors;
    totals[TG_WARNING] += warnings;
}

void report_records(uint64_t count) {
    records_read += count;
}

bool has_failed(void) {
    return had_trouble || (totals[TG_ERROR] && !records_read);
}

void report_trouble(void) {
    had_trouble = true;
}

void report_left_out(void) {
    uint64_t errors = totals[TG_ERROR] - listed[TG_ERROR];
    uint64_t warnings = totals[TG_WARNING] - listed[TG_WARNING];
    listed[TG_ERROR] += errors;
    listed[TG_WARNING] += warnings;
    uint64_t notes = totals[TG_NOTE] - listed[TG_NOTE];
    listed[TG_NOTE] += notes;
    if (notes)
        say("tracegram: %" PRIu64 " more note%s not shown; --max-errors 0 shows all", notes,
            plural(notes));
    if (!errors && !warnings) return;
    say("tracegram: %" PRIu64 " more error%s and %" PRIu64
        " more warning%s not shown; --max-errors 0 shows all",
        errors, plural(errors), warnings, plural(warnings));
}

uint64_t reported(tg_severity severity) {
    return totals[severity];
}

int report_exit_code(void) {
    if (had_trouble) return EXIT_TROUBLE;
    return totals[TG_ERROR] || (reporting.strict && totals[TG_WARNING]) ? EXIT_BAD_INPUT
                                                                        : EXIT_FINE;
}

void say(const char *format, ...) {
    tg_buffer raw = {0}, text = {0};
    va_list values;
    va_start(values, format);
    tg_buffer_vprintf(&raw, format, values);
    va_end(values);
    tg_append_visible(&text, raw.data, raw.size);
    tg_buffer_append_text(&text, "\n");
    text.failed |= raw.failed;
    tg_buffer_free(&raw);
    job_await_turn();
    print_and_free(&text, STDERR_FILENO);
}

/* Other threads may still be running, so nothing is torn down. */
void fail_quietly(void) {
    remove_unfinished_outputs();
    _exit(EXIT_TROUBLE);
}

void fail_with(const tg_diagnostic *diagnostic) {
    print_diagnostic(diagnostic, false);
    fail_quietly();
}

void fail(const char *format, ...) {
    char message[1024];
    va_list values;
    va_start(values, format);
    vsnprintf(message, sizeof message, format, values);
    va_end(values);
    fail_with(&(tg_diagnostic){.message = message});
}
