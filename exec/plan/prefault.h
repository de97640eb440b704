/* Has the system map a new factor's pages while one thread is busy with something else. */
#ifndef EXEC_PLAN_PREFAULT_H
#define EXEC_PLAN_PREFAULT_H

#include "accsplit_exec.h"

/* Calls work(argument) on the calling thread. Until it returns, the executor's other threads fault
 * the factor's pages in, which changes no value. `work` must not use those threads. */
void prefault_beside(accsplit_exec *exec, const accsplit_structure *structure,
                     const accsplit_factor *factor, void (*work)(void *), void *argument);

#endif
