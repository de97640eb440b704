/* What `run`, `env` and `doctor` share: the adapters' options, and their fronts in LD_PRELOAD. */
#ifndef TOOLS_CLI_PRELOADING_H
#define TOOLS_CLI_PRELOADING_H

#include "adapters/run/ledger.h"
#include "evaluate/checkup/checkup.h"
#include "tools/cli/common.h"

/* AddressSanitizer will not start behind another library, lest that define malloc. */
#define PRELOAD_ASAN_OPTION "verify_asan_link_order=0"

extern const struct flag flag_only, flag_process_memory, flag_expected;

#define ADAPTER_FLAGS                                                                              \
    &flag_db, &flag_profile, &flag_device, &flag_threads, &flag_process_memory, &flag_only,        \
        &flag_expected, &flag_keep_ordering

/* What those options say. It exits on wrong usage. */
void request_run_settings(const struct request *request, struct run_settings *settings);

struct fronts {
    bool has[ADAPTERS];
    char list[ADAPTERS * PATH_MAX]; /* their paths, between colons */
};

/* Those that --only names, else all that are installed. */
accsplit_status request_fronts(const struct request *request, struct fronts *fronts,
                               accsplit_error *error);

/* Adds them to this process's environment, behind what is there. */
accsplit_status fronts_preload(const struct fronts *fronts, accsplit_error *error);

/* Starts a program with each installed front, and has that load the module and the profile. It
 * changes the environment. */
void fronts_try(const accsplit_selection *selection, struct checkup *checkup);

#endif
