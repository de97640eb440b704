/* Prints the seconds that Eigen's CholmodSupport takes on a cube of the side that is given. */
#include <Eigen/CholmodSupport>
#include <chrono>
#include <cstdio>
#include <string>
#include <vector>

int main(int argc, char **argv)
{
    const int side = argc > 1 ? std::stoi(argv[1]) : 20;
    const int order = side * side * side;
    std::vector<Eigen::Triplet<double>> entries;
    for (int j = 0; j < order; j++) {
        entries.emplace_back(j, j, 6);
        for (const int step : {1, side, side * side})
            if (j / step % side < side - 1)
                entries.emplace_back(j + step, j, -1);
    }
    Eigen::SparseMatrix<double> a(order, order);
    a.setFromTriplets(entries.begin(), entries.end());
    const Eigen::VectorXd b = Eigen::VectorXd::Ones(order);

    const auto start = std::chrono::steady_clock::now();
    const Eigen::CholmodSupernodalLLT<Eigen::SparseMatrix<double>> factor(a);
    const Eigen::VectorXd x = factor.solve(b);
    std::printf("%.4f\n",
                std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    return (a.selfadjointView<Eigen::Lower>() * x - b).norm() < 1e-9 * b.norm() ? 0 : 1;
}
