/* The options that several subcommands share, and what they select. */
#ifndef TOOLS_CLI_COMMON_H
#define TOOLS_CLI_COMMON_H

#include "base/device_name.h"
#include "base/error.h"
#include "base/util.h"
#include "db/choose.h"
#include "formats/message.h"
#include "formats/trace.h"
#include "partition/update/policy.h"
#include "tools/cli/command.h"
#include "tools/cli/table_writer.h"

extern const struct flag flag_db, flag_profile, flag_device, flag_threads, flag_type, flag_format,
    flag_mode, flag_from, flag_grid, flag_triangular, flag_keep_ordering;

#define PROFILE_FLAGS &flag_db, &flag_profile, &flag_device, &flag_threads, &flag_type

/* Each of these exits on wrong usage. */
accsplit_selection request_selection(const struct request *request);
struct device_name request_device(const struct request *request);
accsplit_options request_options(const struct request *request);
enum format request_format(const struct request *request);
bool request_keep_ordering(const struct request *request);

/* Reads a list of policies between commas into `policies`, and returns how many there are. */
int request_policies(const struct request *request, const char *list, struct policy *policies,
                     int room);

/* Reads a trace, and takes the share that --grid asks for. Free it whatever this returns. */
accsplit_status request_trace(const struct request *request, const char *path, struct trace *trace,
                              accsplit_error *error);
/* The same for a copy of the file that messages call `name`. */
accsplit_status request_named_trace(const struct request *request, const char *path,
                                    const char *name, struct trace *trace, accsplit_error *error);

/* The selected profile, with its model and its open file. */
struct loaded {
    struct node node;
    struct chosen chosen;
    accsplit_model *model;
};

/* Also warns if the profile is stale, or not quite what was asked for. Call loaded_close whatever
 * this returns. */
accsplit_status loaded_open(const accsplit_selection *selection, struct loaded *loaded,
                            accsplit_error *error);
void loaded_close(struct loaded *loaded);

/* What a profile calls its accelerator: a pool is never called a GPU. */
const char *accelerator_noun(const struct profile *profile);

#endif
