/* A subcommand and its options. One table serves the parser, --help, the manual and completion. */
#ifndef TRACEGRAM_TOOLS_COMMAND_H
#define TRACEGRAM_TOOLS_COMMAND_H

#include "tools/lib/input/input.h"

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
    ARRAY(given_option) options;
    char **operands;
    size_t operand_count;
    read_settings reading; /* from the shared options */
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
    /* The exit code follows from what was reported. */
    void (*run)(const arguments *args);
} command;

/* The command's own options, then the shared ones that it takes. Returns NULL after the last. */
const option_spec *command_option(const command *self, size_t index);

/* `argv[0]` is the command's name. Returns the exit code. */
int run_command(const command *self, int argc, char **argv);

/* The last value given, or NULL. */
const char *option_text(const arguments *self, const char *name);
uint64_t option_number(const arguments *self, const char *name, uint64_t fallback, uint64_t min,
                       uint64_t max);
/* The index of the value among the option's choices; 0 if it was not given. */
unsigned option_choice(const arguments *self, const char *name);

/* The operands as files, with each directory replaced by its traces. There must be some. Begins
 * the progress line. */
path_list operand_paths(const arguments *self);

#endif
