/* Every subcommand. The file NAME.c in this folder defines command_NAME, and CMake lists them. */
#ifndef TOOLS_COMMANDS_COMMANDS_H
#define TOOLS_COMMANDS_COMMANDS_H

#include "tools/cli/common.h"

/* In alphabetical order, up to a NULL. */
extern const struct command *const commands[];

#endif
