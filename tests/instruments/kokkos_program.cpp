/* A real Kokkos program with known counts and bytes. It also holds the hooks against their types.
 */
#include <Kokkos_Core.hpp>
#include <cstdio>
#include <type_traits>

#include "instruments/kokkos/hooks.h"

#define HOOK(name, type)                                                                           \
    static_assert(                                                                                 \
        std::is_same<decltype(&kokkosp_##name), Kokkos_Profiling_##type##Function>::value, #name)
HOOK(init_library, init);
HOOK(finalize_library, finalize);
HOOK(begin_parallel_for, begin);
HOOK(begin_parallel_reduce, begin);
HOOK(begin_parallel_scan, begin);
HOOK(end_parallel_for, end);
HOOK(end_parallel_reduce, end);
HOOK(end_parallel_scan, end);
HOOK(push_profile_region, push);
HOOK(pop_profile_region, pop);
HOOK(begin_deep_copy, beginDeepCopy);
HOOK(end_deep_copy, endDeepCopy);

static double solve()
{
    constexpr int n = 1000;
    const Kokkos::View<double *> x("x", n);
    const Kokkos::View<double *> y("y", n);
    double total = 0;
    Kokkos::Profiling::pushRegion("solve");
    for (int step = 0; step < 7; step++) {
        Kokkos::Profiling::pushRegion("step");
        Kokkos::parallel_for("work", n, [=](int i) { x(i) += 1; });
        Kokkos::deep_copy(y, x);
        Kokkos::Profiling::popRegion();
    }
    for (int step = 0; step < 3; step++)
        Kokkos::parallel_reduce(
            "work", n, [=](int i, double &sum) { sum += y(i); }, total);
    Kokkos::parallel_scan("prefix", n, [=](int i, double &sum, bool) { sum += y(i); });
    Kokkos::Profiling::popRegion();
    Kokkos::Profiling::pushRegion("left open");
    return total;
}

int main(int argc, char **argv) // NOLINT(bugprone-exception-escape): that fails the test
{
    Kokkos::initialize(argc, argv);
    std::printf("total %g\n", solve());
    Kokkos::finalize();
}
