/* The analysis inside a program that has its own METIS, random numbers, signals and threads. */
#include <metis.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>

#include "analysis/trial.h"
#include "tests/analysis/patterns.h"

static const accsplit_analysis_options dissection = {.ordering = ACCSPLIT_ORDERING_DISSECTION};
static accsplit_matrix mesh;
static atomic_long countdown; /* to the allocation that fails; negative after it */

void *__real_malloc(size_t bytes);
void *__real_calloc(size_t count, size_t bytes);
void *__real_reallocarray(void *memory, size_t count, size_t bytes);
void *__wrap_malloc(size_t bytes);
void *__wrap_calloc(size_t count, size_t bytes);
void *__wrap_reallocarray(void *memory, size_t count, size_t bytes);

void *__wrap_malloc(size_t bytes)
{
    return --countdown == 0 ? NULL : __real_malloc(bytes);
}

void *__wrap_calloc(size_t count, size_t bytes)
{
    return --countdown == 0 ? NULL : __real_calloc(count, bytes);
}

void *__wrap_reallocarray(void *memory, size_t count, size_t bytes)
{
    return --countdown == 0 ? NULL : __real_reallocarray(memory, count, bytes);
}

static void *analyse_mesh(void *threads)
{
    return analysed(&mesh, NULL, *(int *)threads, dissection);
}

TEST(the_permutation_is_the_same_whatever_runs_beside_it)
{
    enum { CALLERS = 20 }; /* more than a process has namespaces */
    pthread_t callers[CALLERS];
    int threads[] = {1, 2, 3, 4};
    for (int i = 0; i < CALLERS; i++)
        assert_int_equal(pthread_create(&callers[i], NULL, analyse_mesh, &threads[i % 4]), 0);
    accsplit_analysis *alone = analyse_mesh(threads);
    assert_true(alone->levels >= 3);
    for (int i = 0; i < CALLERS; i++) {
        void *beside;
        pthread_join(callers[i], &beside);
        assert_true(same_permutation(alone, beside));
        accsplit_analysis_free(beside);
    }
    accsplit_analysis_free(alone);
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    _Exit(1);
}

/* The program's METIS is the same file as the analysis's, and still draws on the program's rand. */
TEST(the_programs_rand_signals_and_metis_are_left_alone)
{
    struct sigaction before = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO}, after;
    sigaction(SIGABRT, &before, NULL);
    sigaction(SIGTERM, &before, NULL);
    srandom(7);
    long first = random(), second = random();
    srandom(7);
    accsplit_analysis_free(analyse_mesh(&(int){2}));
    assert_int_equal(random(), first);
    for (int number = SIGABRT; number <= SIGTERM; number += SIGTERM - SIGABRT) {
        sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, &after);
        assert_true(after.sa_sigaction == on_signal && after.sa_flags & SA_SIGINFO);
    }
    idx_t count = 3, starts[] = {0, 1, 3, 4}, neighbours[] = {1, 0, 2, 1}, order[3], places[3];
    assert_int_equal(METIS_NodeND(&count, starts, neighbours, NULL, NULL, order, places), METIS_OK);
    assert_int_not_equal(random(), second);
}

/* Most are METIS's own, which would end the process. Under ASan, any leak fails the test. */
TEST(a_failed_allocation_is_an_error)
{
    accsplit_exec *exec;
    int failures = 0;
    assert_ok(accsplit_exec_open(&(accsplit_exec_settings){.threads = 1}, &exec, &error));
    for (long n = 1;; n += 1 + n / 24) {
        accsplit_analysis *analysis;
        countdown = n;
        accsplit_status status = accsplit_analyse(exec, &mesh, &dissection, &analysis, &error);
        bool reached = atomic_exchange(&countdown, 0) <= 0;
        require(!status || (reached && status == ACCSPLIT_NO_MEMORY && !analysis),
                "allocation %ld: %s", n, error.message);
        failures += status != ACCSPLIT_OK;
        accsplit_analysis_free(analysis);
        if (!reached)
            break;
    }
    assert_true(failures > 100);
    accsplit_exec_close(exec);
}

TEST(calibrations_trial_runs_at_any_size)
{
    for (int bytes = 1; bytes < 1 << 20; bytes *= 7) {
        struct ordering_trial *trial;
        assert_ok(ordering_trial_open(bytes, &trial, &error));
        assert_ok(ordering_trial_run(trial, &error));
        countdown = 3;
        assert_int_equal(ordering_trial_run(trial, &error), ACCSPLIT_NO_MEMORY);
        ordering_trial_close(trial);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_permutation_is_the_same_whatever_runs_beside_it),
        cmocka_unit_test(the_programs_rand_signals_and_metis_are_left_alone),
        cmocka_unit_test(a_failed_allocation_is_an_error),
        cmocka_unit_test(calibrations_trial_runs_at_any_size)};
    struct edge_list list = {0};
    add_grid(&list, 12, 11, 10, 1, true);
    mesh = made_matrix(&list, ACCSPLIT_LOWER, 4);
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    made_matrix_free(&mesh);
    free(list.edges);
    return failed;
}
