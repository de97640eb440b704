/* What this process may take of its node: the free memory, and its control groups' limits. */
#ifndef BASE_QUOTA_H
#define BASE_QUOTA_H

/* `root` is as from node_root. */

/* The memory that this process can still take, within what its control group has left. */
double quota_available_bytes(const char *root);

/* The CPUs' worth of time that this process's control group allows; infinite without a quota. */
double quota_cpus(const char *root);

/* What it can still map under its limits on address space and on data; infinite without either. */
double quota_address_bytes(void);

#endif
