/* Running a call to METIS apart from the process's state. */
#ifndef ANALYSIS_MODULE_STAND_INS_H
#define ANALYSIS_MODULE_STAND_INS_H

#include "analysis/module/partitioners.h"

void stand_ins_open(struct allocator allocator);

/* Calls `call` with random numbers that start afresh, and frees what it leaves allocated. False if
 * it returned false, or was cut short because memory ran out. */
bool stand_ins_run(bool (*call)(void *argument), void *argument);

#endif
