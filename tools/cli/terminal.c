#include "terminal.h"

#include "progress.h"
#include "tools/lib/job/files.h"
#include "tools/lib/write/json.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static const terminal_group *joined;

void terminal_join(const terminal_group *group) {
    joined = group;
}

bool terminal_has_group(void) {
    return joined;
}

/* ---- Ending ---- */

/* A CSV directory has a table for each record type. A signal handler reads these. */
static const char *volatile temporaries[8192];

static void note_temporary(void *context, const char *path, bool exists) {
    (void)context;
    for (size_t i = 0; i < TG_COUNT(temporaries); i++) {
        if (temporaries[i] != (exists ? NULL : path)) continue;
        temporaries[i] = exists ? path : NULL;
        return;
    }
}

static void remove_temporaries(void) {
    for (size_t i = 0; i < TG_COUNT(temporaries); i++) {
        const char *path = temporaries[i];
        if (path) unlink(path);
    }
}

/* While a file is followed, the first signal ends only that, so that the output is whole. */
static volatile sig_atomic_t is_following;

static bool keeps_following(void *context) {
    (void)context;
    return is_following;
}

void follow_until_signal(void) {
    is_following = true;
}

static void end_by_signal(int number) {
    if (is_following) {
        is_following = false;
        return;
    }
    remove_temporaries();
    signal(number, SIG_DFL);
    raise(number);
}

void handle_signals(void) {
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < TG_COUNT(endings); i++) {
        if (signal(endings[i], end_by_signal) == SIG_IGN) signal(endings[i], SIG_IGN);
    }
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

/* Other threads may still be running, so nothing is torn down. */
static _Noreturn void end_in_trouble(void) {
    remove_temporaries();
    if (joined) joined->finish(JOB_TROUBLE);
    _exit(JOB_TROUBLE);
}

/* ---- Printing ---- */

void print_and_free(tg_buffer *text, int fd) {
    progress_clear();
    if (joined && joined->processes.rank) {
        tg_buffer_free(text);
        return;
    }
    if (text->failed) {
        fputs("tracegram: error: out of memory\n", stderr);
        end_in_trouble();
    }
    if (!write_all(fd, text->data, text->size) && fd == STDOUT_FILENO) {
        if (errno != EPIPE) refuse_usage("cannot write the output: %s", strerror(errno));
        end_in_trouble();
    }
    tg_buffer_free(text);
}

static bool wants_colour(void) {
    const char *term = getenv("TERM"), *refusal = getenv("NO_COLOR");
    return isatty(STDERR_FILENO) && term && strcmp(term, "dumb") != 0 && !(refusal && *refusal);
}

static tg_buffer text_of(const tg_diagnostic *diagnostic) {
    tg_buffer text = {0};
    if (!diagnostic->file) tg_buffer_append_text(&text, "tracegram: ");
    tg_diagnostic_print(diagnostic, wants_colour(), &text);
    return text;
}

static void print_diagnostic(void *context, const tg_diagnostic *diagnostic) {
    (void)context;
    tg_buffer text = text_of(diagnostic);
    print_and_free(&text, STDERR_FILENO);
}

static void print_failure(void *context, const tg_diagnostic *diagnostic) {
    (void)context;
    tg_buffer text = text_of(diagnostic);
    if (joined)
        joined->on_failure(&text);
    else
        print_and_free(&text, STDERR_FILENO);
}

void print_diagnostic_as_json(void *context, const tg_diagnostic *diagnostic) {
    (void)context;
    tg_buffer text = {0};
    json_append_diagnostic(&text, diagnostic);
    tg_buffer_append_text(&text, "\n");
    print_and_free(&text, STDOUT_FILENO);
}

static void print_remark(void *context, const char *line) {
    (void)context;
    tg_buffer text = {0};
    tg_append_visible(&text, line, strlen(line));
    tg_buffer_append_text(&text, "\n");
    print_and_free(&text, STDERR_FILENO);
}

void refuse_usage(const char *format, ...) {
    char message[1024];
    va_list values;
    va_start(values, format);
    vsnprintf(message, sizeof message, format, values);
    va_end(values);
    print_failure(NULL, &(tg_diagnostic){.message = message});
    end_in_trouble();
}

const job_host *terminal_host(uint64_t max_diagnostics, bool may_show_progress) {
    static job_host host = {.on_diagnostic = print_diagnostic,
                            .on_failure = print_failure,
                            .on_remark = print_remark,
                            .keeps_following = keeps_following,
                            .on_temporary = note_temporary,
                            .input_fd = STDIN_FILENO,
                            .output_fd = STDOUT_FILENO};
    host.max_diagnostics = max_diagnostics;
    if (may_show_progress && isatty(STDERR_FILENO)) host.on_progress = progress_show;
    if (joined) host.on_progress = joined->on_progress;
    if (joined) host.processes = &joined->processes;
    return &host;
}
