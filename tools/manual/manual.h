/* What is written from the table of subcommands at build time. */
#ifndef TOOLS_MANUAL_MANUAL_H
#define TOOLS_MANUAL_MANUAL_H

#include "tools/commands/commands.h"

void write_man_page(FILE *out);
void write_completion(FILE *out);

#endif
