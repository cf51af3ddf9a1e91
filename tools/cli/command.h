/* A subcommand and its options. One table serves the parser, --help, the manual and completion. */
#ifndef TRACEGRAM_TOOLS_COMMAND_H
#define TRACEGRAM_TOOLS_COMMAND_H

#include "terminal.h"
#include "tools/lib/jobs.h"

typedef struct option_spec {
    const char *name;  /* without the dashes; NULL ends a table */
    char letter;       /* or 0 */
    const char *value; /* its name in the help, or its choices as "a|b"; NULL for a flag */
    const char *help;
} option_spec;

typedef struct given_option {
    const option_spec *spec;
    const char *value; /* "" for a flag */
} given_option;

typedef struct arguments {
    const struct command *command;
    given_option *options; /* one without a `spec` ends them */
    text_list operands;
    const char **texts; /* room for a list of values for each option */
} arguments;

/* Which of the shared options a command takes, besides --help. */
typedef enum command_input {
    READS_NOTHING,
    READS_ONE_FORMAT, /* --threads, --max-errors, --unknown, --recursive */
    READS_ANY_FORMAT  /* those, --format and --grammar */
} command_input;

typedef struct command {
    const char *name;
    const char *operands; /* for the usage line */
    const char *summary;
    command_input input;
    const option_spec *options;
    job_status (*run)(const arguments *args);
    /* For the program of its name. There an option's first value counts, and `-x=VALUE` has one. */
    bool stands_in;
} command;

/* The command's own options, then the shared ones that it takes. Returns NULL after the last. */
const option_spec *command_option(const command *self, size_t index);

/* `argv[0]` is the command's name. Returns the exit code. */
int run_command(const command *self, int argc, char **argv);

/* NULL if it was not given. Two different values are refused, since one would be dropped. */
const char *option_text(const arguments *self, const char *name);
/* A number or a choice is a setting, which a later one overrides. */
uint64_t option_number(const arguments *self, const char *name, uint64_t fallback, uint64_t min,
                       uint64_t max);
/* The index of the value among the option's choices; 0 if it was not given. */
unsigned option_choice(const arguments *self, const char *name);

/* All values given. */
text_list option_texts(const arguments *self, const char *name);

/* For a command's table of options. Each command says what --fields does for it. */
// clang-format off
#define FILTER_OPTIONS(fields_help)                                                                \
    {"record", 0, "A,B", "only these record types; * and ? are wildcards"},                        \
    {"where", 0, "CONDITION", "only records that meet it, as in 'count > 1024 and dest == 3'"},    \
    {"fields", 0, "A,B.C", fields_help},                                                           \
    {"each", 0, "A,B", "a row for each item of these lists, in step"},                             \
    {"limit", 0, "N", "stop after N records"}
#define WINDOW_OPTIONS                                                                             \
    {"from", 0, "TIME", "cut spans off before this time, such as 250ms"},                          \
    {"until", 0, "TIME", "and after this one"}
#define VIEW_OPTIONS {"view", 0, "records|spans|messages|collectives", "the rows to work on"}, WINDOW_OPTIONS
// clang-format on

/* From the operands, the filters, --to and -o. */
query_options query_options_of(const arguments *self);
/* From the operands and the shared options. */
input_options input_options_of(const arguments *self);

/* `target` is where the job writes as it goes: a file, or NULL for standard output. */
#define AT_THE_END ""
const job_host *host_for(const arguments *self, const char *target);

#endif
