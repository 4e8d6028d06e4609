"""Whole runs of ordinary programs, with and without lartune."""

import json
import shutil
import sys
from pathlib import Path
from statistics import median

from driver.host import BOUND, BUILD, LARTUNE, ROOT, Row, run
from driver.matrices import Matrices

CG = "-ksp_type cg -pc_type "
PROGRAMS = {  # the matrix's size and kind, PETSc's ranks (0 is SciPy), and its options
    "PETSc, CG + Jacobi, scattered mesh": ("large", "mesh3d", 1, CG + "jacobi"),
    "PETSc, CG + Jacobi, scattered mesh, 2 ranks": ("large", "mesh3d", 2, CG + "jacobi"),
    "PETSc, CG + Jacobi, grid": ("large", "stencil7", 1, CG + "jacobi"),
    "PETSc, CG + ICC, grid": ("large", "stencil7", 1, CG + "icc"),
    "PETSc, CG + SOR, constant grid": ("large", "stencil27", 1, CG + "sor"),
    "PETSc, CG + ILU, BAIJ": ("large", "fem", 1, CG + "ilu -mat_type baij -matload_block_size 3"),
    "PETSc, GMRES + ILU, scattered mesh": ("large", "mesh3d", 1, "-ksp_type gmres -pc_type ilu"),
    "PETSc, CG + GAMG, grid": ("medium", "stencil7", 1, CG + "gamg"),
    "SciPy, CG, scattered mesh": ("large", "mesh3d", 0, ""),
}
# BLAS's threads would compete with the ranks. Open MPI must be told that root is meant.
ENV = {"OPENBLAS_NUM_THREADS": "1", "OMPI_MCA_rmaps_base_oversubscribe": "1"}
ENV |= {"OMPI_MCA_btl": "self,vader", "OMPI_MCA_pml": "ob1"}  # no search for a network
ENV |= {"OMPI_MCA_ess_singleton_isolated": "1"}  # and no daemon for a lone rank
ENV |= {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}


def tuned_share(reports: Path) -> float:
    uses = [use for path in reports.iterdir() for use in json.loads(path.read_text())["matrices"]]
    tuned, forwarded = (sum(use[f"{how}_calls"] for use in uses) for how in ("tuned", "forwarded"))
    return float(tuned / (tuned + forwarded))


def whole_run(matrices: Matrices, _: str, name: str, folder: Path) -> Row:
    size, kind, ranks, options = PROGRAMS[name]
    matrix = seen = matrices.file(size, kind, "petsc" if ranks else "npz")
    env, plans, reports = ENV, folder / "plans", folder / "reports"
    cache = folder / "cache"
    plans.mkdir()
    if ranks:
        launcher = ["mpirun", "-n", ranks] if ranks > 1 else []
        plain = [*launcher, BUILD / "bench/petsc_solve", matrix, *options.split()]
        tuned = [LARTUNE, "run", "--quiet", "--manifests", plans, "--report", reports, "--", *plain]
        learning = [LARTUNE, "run", "--quiet", "--cache", cache, "--", *plain]
        seen = folder / "seen"
        run(LARTUNE, "record", "--quiet", "-o", seen, "--", *plain, env=env)
    else:
        env = ENV | BOUND | {"PYTHONPATH": str(folder)}
        package = shutil.copytree(ROOT / "python/lartune", folder / "lartune")
        shutil.copy(BUILD / "lib/liblartune.so", package)
        plain = [sys.executable, ROOT / "bench/scipy_solve.py", matrix]
        tuned, learning = [*plain, "--manifests", plans], [*plain, "--cache", cache]
    tuning = run(LARTUNE, "tune", seen, "-o", plans, *(() if ranks else ("--values", "copy")))
    rounds = []
    for _round in range(matrices.rounds):
        shutil.rmtree(cache, ignore_errors=True)
        rounds.append([run(*command, env=env) for command in (plain, learning, learning, tuned)])
    solves = [[each.numbers() for each in runs] for runs in rounds]
    for (steps, residual, _seconds), *others in solves:
        for own_steps, own_residual, _seconds in others:
            if not (abs(own_steps - steps) <= 2 + steps / 20 and own_residual <= 10 * residual):
                raise RuntimeError(f"the solves differ: {solves}")
    before, first, second, ahead = (
        median(each.seconds for each in side) for side in zip(*rounds, strict=True)
    )
    return {
        "raw": {"seconds": [[each.seconds for each in runs] for runs in rounds], "solves": solves},
        "Iterations": int(solves[0][0][0]),
        "Without (s)": before,
        "First run": before / first,
        "Second run": before / second,
        "Tuned ahead": before / ahead,
        "Solve alone": median(s[0][2] for s in solves) / median(s[-1][2] for s in solves),
        "Calls tuned": f"{tuned_share(reports) if ranks else 1:.0%}",
        "Tuning (s)": tuning.seconds,
    }
