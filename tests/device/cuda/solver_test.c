/* The toolkit's real cuSOLVER, which loads without a GPU. */
#include "device/cuda/solver.h"
#include "tests/support/support.h"

TEST(every_routine_is_found_under_the_librarys_own_name)
{
    struct solver_routines routines = {0};
    const char *why = solver_load(&routines);
    require(!why, "%s", why);
    assert_non_null(routines.Zpotrf);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_routine_is_found_under_the_librarys_own_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
