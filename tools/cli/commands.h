/* The subcommands. */
#ifndef TRACEGRAM_TOOLS_COMMANDS_H
#define TRACEGRAM_TOOLS_COMMANDS_H

#include "command.h"

extern const command dump_command;
extern const command stats_command;
extern const command profile_command;
extern const command validate_command;
extern const command to_goal_command;
extern const command expand_command;
extern const command infer_command;
extern const command formats_command;
/* What the program is when a link of that name starts it. */
extern const command cali_query_command;

/* In the order of the help. NULL ends the list. */
extern const command *const commands[];

/* Picks a subcommand and runs it. Returns the exit code. */
int run_command_line(int argc, char **argv);

#endif
