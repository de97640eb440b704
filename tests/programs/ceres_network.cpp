/* Prints the seconds that Ceres takes to place a cube of points from the distances between them. */
#include <array>
#include <ceres/ceres.h>
#include <cstdio>
#include <string>
#include <vector>

struct Distance {
    double length;

    template <typename T> bool operator()(const T *a, const T *b, T *residual) const
    {
        using std::hypot;
        residual[0] = hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]) - length;
        return true;
    }
};

int main(int argc, char **argv)
{
    const int side = argc > 1 ? std::stoi(argv[1]) : 10;
    const std::array<int, 3> steps = {1, side, side * side};
    std::vector<std::array<double, 3>> points(static_cast<size_t>(side) * side * side);
    ceres::Problem problem;
    for (int j = 0; j < side * side * side; j++) {
        for (int axis = 0; axis < 3; axis++)
            points[j][axis] = j / steps[axis] % side + 0.1 * std::sin(3.0 * j + axis);
        /* Each bit of `corner` is a step back along one axis. */
        for (int corner = 1; corner < 8; corner++) {
            int other = j;
            for (int axis = 0; axis < 3 && other >= 0; axis++)
                if (corner >> axis & 1)
                    other = j / steps[axis] % side ? other - steps[axis] : -1;
            if (other >= 0)
                problem.AddResidualBlock(new ceres::AutoDiffCostFunction<Distance, 1, 3, 3>(
                                             new Distance{std::sqrt(__builtin_popcount(corner))}),
                                         nullptr, points[j].data(), points[other].data());
        }
    }
    ceres::Solver::Options options;
    options.linear_solver_type = ceres::SPARSE_NORMAL_CHOLESKY;
    options.sparse_linear_algebra_library_type = ceres::SUITE_SPARSE;
    ceres::Solver::Summary summary;
    ceres::Solve(options, &problem, &summary);
    std::printf("%.4f\n", summary.total_time_in_seconds);
    return summary.final_cost < 1e-8 ? 0 : 1;
}
