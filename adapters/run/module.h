/* The private module: the adapters' work, with one copy of the executor.
 *
 * A front loads it locally, and it exports only this function and one table for each adapter. So it
 * stands in for nothing of the program's, and nothing of the program's for a part of it. */
#ifndef ADAPTERS_RUN_MODULE_H
#define ADAPTERS_RUN_MODULE_H

#include "adapters/run/ledger.h"

/* Each front calls it before anything else. Without the command's ledger, the settings come from
 * the environment. False if they are wrong, which has then been said. */
ACCSPLIT_API bool accsplit_module_join(struct ledger *commands_ledger, int modules_at_start);

#endif
