"""Prints the seconds that a library takes to solve a Poisson problem on a cube.

    poisson.py sksparse|petsc|scipy SIDE
"""
import importlib
import sys
import time
from typing import Any

# None of these has type annotations in every version.
numpy = importlib.import_module("numpy")
sparse = importlib.import_module("scipy.sparse")


def solve_by_petsc(petsc: Any, matrix: Any, load: Any) -> Any:
    rows = (matrix.indptr, matrix.indices, matrix.data)  # it is symmetric
    operator = petsc.Mat().createAIJ(matrix.shape, csr=rows)
    operator.setOption(petsc.Mat.Option.SPD, True)
    solver = petsc.KSP().create()
    solver.setOperators(operator)
    solver.setType("preonly")
    solver.getPC().setType("cholesky")
    solver.getPC().setFactorSolverType("cholmod")
    solution = operator.createVecRight()
    solver.solve(petsc.Vec().createWithArray(load), solution)
    return solution.getArray().copy()


SOLVERS: dict[str, tuple[str, Any]] = {
    "sksparse": ("sksparse.cholmod", lambda cholmod, a, b: cholmod.cho_factor(a).solve(b)),
    "petsc": ("petsc4py.PETSc", solve_by_petsc),
    "scipy": ("scipy.sparse.linalg", lambda linalg, a, b: linalg.splu(a).solve(b)),
}


def main(library: str, side: str) -> None:
    name, solve = SOLVERS[library]
    module = importlib.import_module(name)
    line = sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], (int(side), int(side)))
    matrix = sparse.csc_array(sparse.kronsum(sparse.kronsum(line, line), line))
    load = numpy.ones(matrix.shape[0])
    start = time.perf_counter()
    solution = solve(module, matrix, load)
    print(f"{time.perf_counter() - start:.4f}")
    if not numpy.abs(matrix @ solution - load).max() < 1e-9:
        sys.exit("the solution is wrong")


if __name__ == "__main__":
    main(*sys.argv[1:])
