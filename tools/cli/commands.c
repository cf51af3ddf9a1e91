#include "commands.h"

const command *const commands[] = {
    &dump_command,    &stats_command, &validate_command, &to_goal_command, &expand_command,
    &formats_command, NULL,
};
