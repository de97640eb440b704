/* Every subcommand. */
#include "tools/commands/commands.h"

const struct command *const commands[] = {&command_calibrate, &command_show,   &command_estimate,
                                          &command_partition, &command_replay, &command_validate,
                                          &command_import,    &command_export, NULL};
