/* tracegram expand, with cali-query's flags, and the same as cali-query itself */
#include "commands.h"

#include <sys/stat.h>
#include <unistd.h>

/* Whose behaviour is followed. */
#define CALIPER_VERSION "2.15.0"

static const char *format_of(const arguments *given) {
    static const char *const by_rank[] = {"json", "expand", "format", "table", "tree"};
    for (size_t i = 0; i < TG_COUNT(by_rank); i++) {
        if (option_text(given, by_rank[i])) return by_rank[i];
    }
    return NULL;
}

static job_status print_version(void) {
    tg_buffer text = {0};
    tg_buffer_append_text(&text, CALIPER_VERSION " (tracegram " TG_VERSION ")\n");
    print_and_free(&text, STDERR_FILENO);
    return JOB_FINE;
}

/* If one cannot be made, opening the file says why. */
static void make_folders_for(const char *file) {
    char *path = strdup(file);
    for (char *slash = path; slash && *slash && (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0777);
    }
    free(path);
}

static job_status run(const arguments *given) {
    if (option_text(given, "version")) return print_version();
    if (option_text(given, "caliper-config"))
        refuse_usage("--caliper-config profiles cali-query itself, and is not supported");
    expand_options wanted = {
        input_options_of(given),
        {option_text(given, "query"), option_text(given, "query-file"),
         option_text(given, "select"), option_text(given, "print-attributes"),
         option_text(given, "aggregate"), option_text(given, "aggregate-key"),
         option_text(given, "sort-by"), format_of(given), option_text(given, "format"),
         option_text(given, "title"), option_text(given, "path-attributes")},
        .subject = option_text(given, "list-globals")      ? CALI_GLOBALS
                   : option_text(given, "list-attributes") ? CALI_ATTRIBUTES
                                                           : CALI_SNAPSHOTS,
        .form = (output_form)option_choice(given, "to"),
        .output = option_text(given, "output"),
        .usual_format = given->command->stands_in ? "cali" : NULL,
        .adds_globals = option_text(given, "with-globals"),
        .names_files = option_text(given, "verbose"),
    };
    if (wanted.output && given->command->stands_in) make_folders_for(wanted.output);
    return run_expand(host_for(given, wanted.output), &wanted);
}

static const option_spec options[] = {
    {"query", 'q', "CALQL", "apply a query"},
    {"query-file", 'Q', "FILE", "read the query from FILE"},
    {"to", 0, "text|jsonl|csv|sqlite", "the query's format (the default), or typed rows"},
    {"output", 'o', "FILE", "write to FILE, not to standard output"},
    {"with-globals", 0, NULL, "add each file's globals, and its name as input.file, to its rows"},
    {"list-globals", 'G', NULL, "print the run's global attributes, not its snapshots"},
    {"list-attributes", 0, NULL, "print the attributes, not the snapshots"},
    {"select", 's', "A,-B,C=x", "keep the snapshots that have A, lack B, and have x for C"},
    {"print-attributes", 0, "A,B", "print only these attributes"},
    {"aggregate", 0, "CALLS", "aggregate, as in 'count(),sum(A)'"},
    {"aggregate-key", 0, "A,B", "and group by these"},
    {"sort-by", 'S', "A,B", "sort a table or a tree"},
    {"expand", 'e', NULL, "print name=value pairs"},
    {"json", 'j', NULL, "print JSON"},
    {"table", 't', NULL, "print a table"},
    {"tree", 'T', NULL, "print a tree"},
    {"path-attributes", 0, "A,B", "whose branches are these, not the nested attributes"},
    {"format", 'f', "PATTERN", "print lines such as 'in %[20]region% for %time%'"},
    {"title", 0, "TEXT", "and this line before them"},
    {"verbose", 'v', NULL, "name each file that is read"},
    {"version", 'V', NULL, "print the version of cali-query that is followed"},
    {"caliper-config", 'P', "CONFIG", "not supported"},
    {0},
};

const command expand_command = {
    "expand",         "[FILE...]", "Filter, aggregate and print the snapshots of Caliper streams",
    READS_ONE_FORMAT, options,     .run = run,
};

const command cali_query_command = {
    "cali-query",
    "[FILE...]",
    "This is 'tracegram expand', which prints a stream unless told otherwise",
    READS_ONE_FORMAT,
    options,
    run,
    .stands_in = true,
};
