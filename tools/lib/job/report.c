/* A job's diagnostics and counts. */
#include "state.h"

#include "runtime/base/text.h"

#include <inttypes.h>
#include <stdio.h>

/* Room for a message with two of the longest paths in it. */
enum { LONGEST_MESSAGE = 10000 };

/* Returns false, without the lock, if the host is to hear nothing more. */
static bool lock_host_in_order(job *self) {
    if (!await_earlier_tasks()) return false;
    pthread_mutex_lock(&self->host_lock);
    if (!self->was_cut_short) return true;
    pthread_mutex_unlock(&self->host_lock);
    return false;
}

bool job_has_room(tg_severity severity) {
    const job *self = job_current();
    uint64_t most = severity == TG_NOTE && self->lists_all_notes ? 0 : self->host->max_diagnostics;
    return !most || self->tally.listed[severity] < most;
}

void job_list_all_notes(void) {
    job_current()->lists_all_notes = true;
}

void list_diagnostic(const tg_diagnostic *diagnostic) {
    job *self = job_current();
    if (!job_has_room(diagnostic->severity) || !lock_host_in_order(self)) return;
    if (job_has_room(diagnostic->severity)) {
        self->tally.listed[diagnostic->severity]++;
        if (self->holds) {
            hold_diagnostic(self, diagnostic);
        } else if (self->host->on_diagnostic) {
            self->host->on_diagnostic(self->host->context, diagnostic);
        }
    }
    pthread_mutex_unlock(&self->host_lock);
}

void job_report(const tg_diagnostic *diagnostic) {
    job_current()->tally.counted[diagnostic->severity]++;
    list_diagnostic(diagnostic);
}

void job_report_at(tg_severity severity, const char *file, uint64_t line, const char *format, ...) {
    char message[LONGEST_MESSAGE];
    *message = '\0';
    va_list values;
    va_start(values, format);
    if (job_has_room(severity)) vsnprintf(message, sizeof message, format, values);
    va_end(values);
    job_report(&(tg_diagnostic){severity, file, line, .message = message});
}

void job_remark(const char *format, ...) {
    char line[LONGEST_MESSAGE];
    va_list values;
    va_start(values, format);
    vsnprintf(line, sizeof line, format, values);
    va_end(values);
    job *self = job_current();
    if (!lock_host_in_order(self)) return;
    if (self->holds) {
        hold_remark(self, line);
    } else if (self->host->on_remark) {
        self->host->on_remark(self->host->context, line);
    }
    pthread_mutex_unlock(&self->host_lock);
}

static uint64_t take_unlisted(job *self, tg_severity severity) {
    uint64_t count = self->tally.counted[severity] - self->tally.listed[severity];
    self->tally.listed[severity] += count;
    return count;
}

void job_remark_on_unlisted(void) {
    static const char advice[] = "not shown; --max-errors 0 shows all";
    job *self = job_current();
    uint64_t errors = take_unlisted(self, TG_ERROR), warnings = take_unlisted(self, TG_WARNING);
    uint64_t notes = take_unlisted(self, TG_NOTE);
    if (notes) job_remark("tracegram: %" PRIu64 " more note%s %s", notes, plural(notes), advice);
    if (!errors && !warnings) return;
    job_remark("tracegram: %" PRIu64 " more error%s and %" PRIu64 " more warning%s %s", errors,
               plural(errors), warnings, plural(warnings), advice);
}

void job_count(tg_counts more) {
    job *self = job_current();
    if (more.records) self->tally.records += more.records;
    if (more.errors) self->tally.counted[TG_ERROR] += more.errors;
    if (more.warnings) self->tally.counted[TG_WARNING] += more.warnings;
}

void job_check_utf8(tg_string text) {
    for (size_t at = 0, size; at < text.size; at += size) {
        size = (signed char)text.data[at] >= 0
                   ? 1
                   : tg_utf8_size(text.data + at, text.data + text.size);
        if (size) continue;
        if (current_frame()) job_current()->tally.not_utf8++;
        return;
    }
}

void warn_of_not_utf8(void) {
    uint64_t count = job_current()->tally.not_utf8;
    if (!count) return;
    job_report_at(TG_WARNING, NULL, 0,
                  "wrote U+FFFD for bytes that are not UTF-8 in %" PRIu64
                  " string%s; 'dump --to text' shows the bytes",
                  count, plural(count));
}

tg_counts job_counts(void) {
    const job *self = job_current();
    return (tg_counts){self->tally.records, self->tally.counted[TG_ERROR],
                       .warnings = self->tally.counted[TG_WARNING]};
}

void job_note_trouble(void) {
    job_current()->tally.has_trouble = true;
}

bool job_has_failed(void) {
    const job *self = job_current();
    return self->tally.has_trouble || (self->tally.counted[TG_ERROR] && !self->tally.records);
}
