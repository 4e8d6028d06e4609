"""Times the Python package's operator beside SciPy's own `A @ x`, in one process, in turn.

It needs the package installed, and an idle machine. Each matrix is tuned with `lartune tune`.
"""

import argparse
import pathlib
import statistics
import subprocess
import sys
import tempfile
import time
from typing import Any

import lartune
import numpy as np
import scipy.sparse


def median_seconds(operands: list[Any], x: Any, rounds: int) -> list[float]:
    times: list[list[float]] = [[] for _ in operands]
    for _ in range(rounds):
        for operand, own in zip(operands, times, strict=True):
            operand @ x  # the other has had the cache
            start = time.perf_counter()
            operand @ x
            own.append(time.perf_counter() - start)
    return [statistics.median(own) for own in times]


def tuned(command: pathlib.Path, path: pathlib.Path) -> tuple[Any, Any]:
    with tempfile.TemporaryDirectory() as folder:
        saved = pathlib.Path(folder) / "a.npz"
        subprocess.check_output([command, "convert", path, saved])
        subprocess.check_output([command, "tune", saved, "-o", folder, "--values", "copy"])
        matrix = scipy.sparse.load_npz(saved)
        return matrix, lartune.operator(matrix, folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("matrices", type=pathlib.Path, nargs="+")
    parser.add_argument("--build", type=pathlib.Path, default=pathlib.Path("build"))
    parser.add_argument("--rounds", type=int, default=11)
    options = parser.parse_args()
    print(f"SciPy {scipy.__version__}; medians of {options.rounds}\n")
    print("| Matrix | SciPy (ms) | lartune (ms) | Speed-up |\n|---|---|---|---|")
    ratios = []
    for path in options.matrices:
        matrix, operator = tuned(options.build / "bin" / "lartune", path)
        x = np.random.default_rng(1).normal(size=matrix.shape[1])
        if np.any(abs(operator @ x - matrix @ x) > 1e-10 * (abs(matrix) @ abs(x))):
            sys.exit(f"{path}: the products differ")
        theirs, ours = median_seconds([matrix, operator], x, options.rounds)
        ratios.append(theirs / ours)
        print(f"| {path.stem} | {1e3 * theirs:.3g} | {1e3 * ours:.3g} | {ratios[-1]:.2f} |")
    print(f"\nGeometric mean {statistics.geometric_mean(ratios):.2f}, least {min(ratios):.2f}")


if __name__ == "__main__":
    main()
