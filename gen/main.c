/* tracegram-gen: parses a grammar, checks it, and writes its parser. */
#include "compile.h"
#include "gen/base/files.h"
#include "generate.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static const char usage[] =
    "usage: tracegram-gen [options] GRAMMAR.tg\n\n"
    "Write the parser of a grammar: NAME.h, NAME.c and the reference page NAME.md.\n\n"
    "  -o, --output DIR    where to write them; by default here\n"
    "      --standalone    only NAME.h and NAME.c, with the runtime that they need\n"
    "      --check         check the grammar and its examples, and write nothing\n"
    "      --depfile FILE  list the grammars that were read, as a rule for make\n"
    "      --version       show the version\n"
    "  -h, --help          show this help\n";

typedef struct request {
    const char *grammar, *folder, *depfile;
    bool standalone, check_only, answered;
} request;

static void print_error(void *context, const tg_diagnostic *diagnostic) {
    (void)context;
    tg_buffer text = {0};
    if (!diagnostic->file) tg_buffer_append_text(&text, "tracegram-gen: ");
    tg_diagnostic_print(diagnostic, isatty(STDERR_FILENO), &text);
    if (text.size) fwrite(text.data, 1, text.size, stderr);
    tg_buffer_free(&text);
}

static request parse_request(generation *run, char **argv) {
    static const char hint[] = "see 'tracegram-gen --help'";
    request asked = {.folder = "."};
    for (const char *argument; (argument = *++argv);) {
        bool is_output = !strcmp(argument, "-o") || !strcmp(argument, "--output");
        if (is_output || !strcmp(argument, "--depfile")) {
            if (!*++argv) refuse(run, (place){0}, hint, "%s needs a value", argument);
            *(is_output ? &asked.folder : &asked.depfile) = *argv;
        } else if (!strcmp(argument, "--standalone")) {
            asked.standalone = true;
        } else if (!strcmp(argument, "--check")) {
            asked.check_only = true;
        } else if (!strcmp(argument, "--version") || !strcmp(argument, "--help") ||
                   !strcmp(argument, "-h")) {
            fputs(argument[2] == 'v' ? "tracegram-gen " TG_VERSION "\n" : usage, stdout);
            return (request){.answered = true};
        } else if (argument[0] == '-' || asked.grammar) {
            refuse(run, (place){0}, hint, "unexpected argument '%s'", argument);
        } else {
            asked.grammar = argument;
        }
    }
    if (!asked.grammar) refuse(run, (place){0}, hint, "expected a grammar file");
    return asked;
}

static const char *for_make(generation *run, const char *name) {
    const char *escaped = "";
    for (; *name; name++) {
        escaped = arena_text(run, "%s%s%c", escaped,
                             strchr(" #", *name) ? "\\"
                             : *name == '$'      ? "$"
                                                 : "",
                             *name);
    }
    return escaped;
}

static void write_depfile(generation *run, const char *name, const char *target) {
    const char *rule = arena_text(run, "%s:", for_make(run, target));
    EACH(grammar_file, each, run->files) {
        if (each->on_disk) rule = arena_text(run, "%s %s", rule, for_make(run, each->name));
    }
    rule = arena_text(run, "%s\n", rule);
    write_whole_file(run, name, (tg_string){rule, strlen(rule)});
}

static void serve(generation *run, request asked) {
    if (asked.answered) return;
    grammar *checked = check_grammar(run, load_declarations(run, asked.grammar));
    if (asked.check_only) {
        try_parser(checked);
        return;
    }
    generated files = generate_parser(checked, asked.standalone);
    if (mkdir(asked.folder, 0777) != 0 && errno != EEXIST) {
        refuse(run, (place){0}, NULL, "cannot make %s: %s", asked.folder, strerror(errno));
    }
    const char *stem = arena_text(run, "%s/%s", asked.folder, checked->name);
    write_whole_file(run, arena_text(run, "%s.h", stem), files.header);
    write_whole_file(run, arena_text(run, "%s.c", stem), files.source);
    if (!asked.standalone) write_whole_file(run, arena_text(run, "%s.md", stem), files.reference);
    if (asked.depfile) write_depfile(run, asked.depfile, arena_text(run, "%s.c", stem));
}

int main(int argc, char **argv) {
    static generation run = {.on_error = print_error};
    (void)argc;
    if (setjmp(run.escape)) {
        generation_end(&run);
        return 2;
    }
    serve(&run, parse_request(&run, argv));
    generation_end(&run);
    return fflush(stdout) == 0 ? 0 : 2;
}
