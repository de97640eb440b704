/* Room on the stack for deep work. A program's thread may have only some kilobytes left. */
#ifndef ADAPTERS_RUN_STACK_H
#define ADAPTERS_RUN_STACK_H

/* Calls `work` on the calling thread, and on a stack of its own if the thread has little left. */
void run_with_large_stack(void (*work)(void *context), void *context);

#endif
