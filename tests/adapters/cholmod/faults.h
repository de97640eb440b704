/* Factorizations in which each allocation fails in turn. */
#ifndef TESTS_ADAPTERS_CHOLMOD_FAULTS_H
#define TESTS_ADAPTERS_CHOLMOD_FAULTS_H

/* Those that go through CHOLMOD's allocator. They end in CHOLMOD's own way of failing. */
void fail_cholmods_allocations(void);

/* Those that accsplit's libraries make, with failing_malloc.c preloaded. None may show. */
void fail_accsplits_allocations(void);

#endif
