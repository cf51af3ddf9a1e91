#include "commands.h"
#include "runtime/base/text.h"

#include <malloc.h>
#include <unistd.h>

const command *const commands[] = {
    &dump_command,     &stats_command,   &profile_command,
    &validate_command, &to_goal_command, &expand_command,
    &infer_command,    &formats_command, NULL,
};

static int print_text(int fd, tg_buffer *text) {
    print_and_free(text, fd);
    return fd == STDOUT_FILENO ? JOB_FINE : JOB_TROUBLE;
}

static int print_usage(int fd) {
    tg_buffer text = {0};
    tg_buffer_append_text(&text, "usage: tracegram COMMAND [options] FILE...\n\n");
    for (const command *const *each = commands; *each; each++) {
        tg_buffer_printf(&text, "  %-10s%s\n", (*each)->name, (*each)->summary);
    }
    tg_buffer_append_text(&text, "\n'tracegram COMMAND --help' lists a command's options, and "
                                 "'tracegram --version' the version.\n"
                                 "Exit codes: 0 fine, 1 the input has errors, 2 anything else.\n");
    return print_text(fd, &text);
}

/* Otherwise glibc gives a reader's buffers back after each file, and faults them in for the next.
 */
static void keep_freed_memory(void) {
#ifdef M_TRIM_THRESHOLD
    mallopt(M_TRIM_THRESHOLD, 8 << 20);
    mallopt(M_MMAP_THRESHOLD, 4 << 20);
#endif
}

int run_command_line(int argc, char **argv) {
    keep_freed_memory();
    handle_signals();
    if (argc && !strcmp(basename(argv[0]), cali_query_command.name))
        return run_command(&cali_query_command, argc, argv);
    if (argc < 2) return print_usage(STDERR_FILENO);
    const char *name = argv[1];
    if (!strcmp(name, "--help") || !strcmp(name, "-h")) return print_usage(STDOUT_FILENO);
    if (!strcmp(name, "--version")) {
        tg_buffer text = {0};
        tg_buffer_append_text(&text, "tracegram " TG_VERSION "\n");
        return print_text(STDOUT_FILENO, &text);
    }
    tg_suggestion suggestion = {0};
    for (const command *const *each = commands; *each; each++) {
        if (!strcmp((*each)->name, name)) return run_command(*each, argc - 1, argv + 1);
        tg_suggest(&suggestion, name, strlen(name), (*each)->name);
    }
    if (suggestion.best)
        refuse_usage("unknown command '%s'; did you mean '%s'?", name, suggestion.best);
    refuse_usage("unknown command '%s'; see 'tracegram --help'", name);
}
