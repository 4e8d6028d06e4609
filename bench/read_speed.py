"""Times lartune's Matrix Market reader beside SciPy's mmread, on the same files, in turn.

SciPy's reader is parallel from 1.12 on. It stops at COO, where lartune goes on to sorted CSR.
"""

import argparse
import pathlib
import statistics
import subprocess
import sys

import scipy

# Each reader gets a fresh process, and so fresh memory. Only the calls are timed.
SCIPY_READER = """
import sys, time, scipy.io, scipy.io._fast_matrix_market._fmm_core
start = time.perf_counter()
matrix = scipy.io.mmread(sys.argv[1])
read = time.perf_counter()
csr = matrix.tocsr() if hasattr(matrix, "tocsr") else matrix
print(read - start, time.perf_counter() - start)
"""


def seconds(*command: str | pathlib.Path) -> list[float]:
    return [float(word) for word in subprocess.check_output(command).split()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=pathlib.Path, nargs="+")
    parser.add_argument("--build", type=pathlib.Path, default=pathlib.Path("build"))
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    print(f"SciPy {scipy.__version__}; median seconds of {options.rounds}\n")
    print(
        "| File | MB | lartune | mmread | and tocsr | mmread / lartune |\n|---|---|---|---|---|---|"
    )
    ratios = []
    for path in options.files:
        rounds = [
            seconds(options.build / "bench" / "read_time", path)
            + seconds(sys.executable, "-c", SCIPY_READER, path)
            for _ in range(options.rounds)
        ]
        ours, theirs, with_csr = map(statistics.median, zip(*rounds, strict=True))
        ratios.append(theirs / ours)
        print(
            f"| {path.name} | {path.stat().st_size / 1e6:.0f} | {ours:.3f} | {theirs:.3f} "
            f"| {with_csr:.3f} | {ratios[-1]:.2f} |",
            flush=True,
        )
    print(f"\nGeometric mean {statistics.geometric_mean(ratios):.2f}, least {min(ratios):.2f}")


if __name__ == "__main__":
    main()
