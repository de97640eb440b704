#!/usr/bin/env python3
"""Prints the best GEMM rates of each profile, and the shapes that reached them.

    examples/peak_rates.py DATABASE
"""
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

QUERY = """
    SELECT profile, kernel, type, max(gflops), m, n, k FROM samples
    WHERE kernel IN ('cpu_gemm', 'acc_gemm') GROUP BY profile, kernel, type
"""


def main(database: Path) -> None:
    # A published file never changes, so it can be read without a lock.
    uri = database.resolve().as_uri() + "?immutable=1&mode=ro"
    with closing(sqlite3.connect(uri, uri=True)) as connection:
        for profile, kernel, letter, gflops, m, n, k in connection.execute(QUERY):
            print(f"{profile!r} {kernel} type {letter}: {gflops:.0f} Gflop/s at {m} x {n} x {k}")


if __name__ == "__main__":
    if len(sys.argv) != 2 or not Path(sys.argv[1]).is_file():
        sys.exit("usage: peak_rates.py DATABASE")
    main(Path(sys.argv[1]))
