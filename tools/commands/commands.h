/* Every subcommand. */
#ifndef TOOLS_COMMANDS_COMMANDS_H
#define TOOLS_COMMANDS_COMMANDS_H

#include "tools/cli/common.h"

extern const struct command command_calibrate, command_import, command_export, command_show,
    command_estimate, command_partition, command_replay, command_validate;

/* In the order of the help, up to a NULL. */
extern const struct command *const commands[];

#endif
