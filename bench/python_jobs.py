"""Times whole jobs in plain SciPy and with lartune.tune, from an empty cache and then a warm one.

Each run is a new process with the default threads. Its time includes importing lartune and
tuning, and leaves out reading the matrix. A time is the median of the repeats.
"""

import argparse
import json
import os
import pathlib
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import scipy.io
import scipy.sparse as sp
import scipy.sparse.linalg as sla
from numpy.typing import NDArray

DAMPING, PAGERANK_TOLERANCE = 0.85, 1e-10
CG_ITERATIONS = 200
WANTED_VALUES = 6
SIDES = "scipy", "first", "second"
HEADINGS = "Job", "Matrix", "SciPy (s)", "First (s)", "Gain", "Second (s)", "Gain", "Difference"


def read_matrix(path: pathlib.Path) -> Any:
    if path.suffix == ".npz":
        return sp.load_npz(path).tocsr()
    if path.suffix != ".petsc":
        return sp.csr_matrix(scipy.io.mmread(path))
    with open(path, "rb") as file:
        _, rows, cols, nnz = np.fromfile(file, ">i4", 4)
        offsets = np.append(0, np.fromfile(file, ">i4", rows).cumsum())
        indices = np.fromfile(file, ">i4", nnz).astype(np.int32)
        values = np.fromfile(file, ">f8", nnz).astype(float)
    return sp.csr_matrix((values, indices, offsets), (rows, cols))


def make_stochastic(links: Any) -> None:
    links.data = 1 / np.bincount(links.indices, minlength=links.shape[1])[links.indices]


def start_vector(length: int) -> NDArray[Any]:
    return np.random.default_rng(1).random(length)


def pagerank(a: Any) -> Any:
    n = a.shape[0]
    ranks, change = np.full(n, 1 / n), 1.0
    while change > PAGERANK_TOLERANCE:
        new = DAMPING * (a @ ranks)
        new += (1 - new.sum()) / n
        ranks, change = new, abs(new - ranks).sum()
    return ranks


def cg(a: Any) -> Any:
    relative = "rtol" if np.lib.NumpyVersion(scipy.__version__) >= "1.12.0" else "tol"
    return sla.cg(a, start_vector(a.shape[0]), maxiter=CG_ITERATIONS, atol=0, **{relative: 1e-100})[
        0
    ]


def svds(a: Any) -> Any:
    return np.sort(sla.svds(a, WANTED_VALUES, v0=start_vector(min(a.shape)))[1])


def eigsh(a: Any) -> Any:
    return np.sort(sla.eigsh(a, WANTED_VALUES, v0=start_vector(a.shape[0]))[0])


class Job(NamedTuple):
    run: Callable[[Any], Any]
    tolerance: float  # of its result, relative to SciPy's


# An unconverged iterate of CG is sensitive to rounding.
JOBS = {
    "pagerank": Job(pagerank, 1e-8),
    "cg": Job(cg, 1e-4),
    "svds": Job(svds, 1e-8),
    "eigsh": Job(eigsh, 1e-8),
}


def run_here(job: str, side: str, matrix: str, result: str) -> None:
    a = read_matrix(pathlib.Path(matrix))
    if job == "pagerank":
        make_stochastic(a)
    start = time.perf_counter()
    if side != "scipy":
        import lartune

        a = lartune.tune(a)
    found = JOBS[job].run(a)
    seconds = time.perf_counter() - start
    np.save(result, found)
    print(json.dumps([seconds, getattr(a, "description", "")]))


def run_each_side(job: str, matrix: str, seconds: dict[str, list[float]]) -> float:
    """Adds to the times, and returns the greatest difference from SciPy's result."""
    with tempfile.TemporaryDirectory() as folder:
        env = {**os.environ, "LARTUNE_CACHE": f"{folder}/cache", "LARTUNE_MANIFESTS": ""}
        for side in SIDES:
            command = sys.executable, __file__, "--here", job, side, matrix, f"{folder}/{side}.npy"
            taken, description = json.loads(subprocess.check_output(command, env=env))
            seconds[side].append(taken)
            print(f"{job}, {side}: {taken:.2f} s. {description}", file=sys.stderr)
        expected, *others = (np.load(f"{folder}/{side}.npy") for side in SIDES)
    return float(np.max(np.linalg.norm(others - expected, axis=1)) / np.linalg.norm(expected))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    for job in JOBS:
        parser.add_argument(f"--{job}", metavar="MATRIX", help="a .npz, .petsc or .mtx file")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--here", nargs=4, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.here:
        run_here(*options.here)
        return 0
    asked = {job: matrix for job in JOBS if (matrix := getattr(options, job))}
    if not asked or options.repeats < 1:
        parser.error("name a matrix for at least one job, and at least one repeat")
    print("|", " | ".join(HEADINGS), "|\n" + "| --- " * len(HEADINGS) + "|")
    all_agree = True
    for job, matrix in asked.items():
        seconds: dict[str, list[float]] = {side: [] for side in SIDES}
        difference = np.max([run_each_side(job, matrix, seconds) for _ in range(options.repeats)])
        plain, *tuned = map(statistics.median, seconds.values())
        gains = " | ".join(f"{taken:.2f} | {plain / taken:.2f}" for taken in tuned)
        name = pathlib.Path(matrix).stem
        print(f"| {job} | {name} | {plain:.2f} | {gains} | {difference:.0e} |", flush=True)
        all_agree &= bool(difference <= JOBS[job].tolerance)
    if not all_agree:
        print("A result differs from SciPy's by more than rounding explains.", file=sys.stderr)
    return not all_agree


if __name__ == "__main__":
    sys.exit(main())
