"""Solves a sparse quadratic program on a cube with CVXOPT: an obstacle problem.

    solve_qp.py SIDE                      prints the seconds of the solve
    solve_qp.py SIDE record|compare FILE  saves the solution, or checks it against the saved one
"""
import importlib
import json
import math
import sys
import time
from pathlib import Path

cvxopt = importlib.import_module("cvxopt")  # It has no type annotations.


def solve(side: int) -> list[float]:
    n = side**3
    steps = (1, side, side * side)
    below = [(j + step, j) for j in range(n) for step in steps if j // step % side < side - 1]
    identity = cvxopt.spmatrix(1.0, range(n), range(n))
    lower = cvxopt.spmatrix(-1.0, [i for i, _ in below], [j for _, j in below], (n, n))
    quadratic = 6 * identity + lower + lower.T
    load = cvxopt.matrix([math.cos(j / 50) for j in range(n)])
    start = time.perf_counter()
    result = cvxopt.solvers.qp(
        quadratic, load, -identity, cvxopt.matrix(0.2, (n, 1)), options={"show_progress": False}
    )
    print(f"{time.perf_counter() - start:.4f}")
    if result["status"] != "optimal":
        sys.exit(f"the solver ended as {result['status']}")
    return [float(result["iterations"]), *result["x"]]


def main(side: str, mode: str = "", file: str = "") -> None:
    solution = solve(int(side))
    if mode == "record":
        Path(file).write_text(json.dumps(solution))
    elif mode == "compare":
        expected = json.loads(Path(file).read_text())
        if not all(abs(a - b) < 1e-8 for a, b in zip(solution, expected, strict=True)):
            sys.exit("the solutions differ")


if __name__ == "__main__":
    main(*sys.argv[1:])
