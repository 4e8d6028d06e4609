"""Solves, sweeps and block matrices give what PETSc alone gives, whatever is done between calls."""

import pathlib
import tempfile

import numpy as np
import pytest
from harness import lartune, run
from petsc_builds import NAMES, SYSTEM, needs_petsc, petsc_named, split_at_marks
from petsc_cases import CASES
from shimmed import on_first_use, record, under_run

pytestmark = needs_petsc

FIELDS = "case", "word", "status", "factor_error", "digest", "magnitude", "flops"
RESULT = np.dtype([(name, "f8") for name in FIELDS])


class Runs:
    """Every case on some ranks of one PETSc: as it is, while it is recorded, and when tuned."""

    def __init__(self, petsc, ranks, folder):
        self.petsc, self.ranks, self.folder = petsc, ranks, folder
        self.cases = CASES[ranks]
        (folder / "script").write_text("".join(f"{case.line}\n" for case in self.cases))

    def command(self, name):
        program = self.petsc.command("petsc_cases", self.ranks)
        return *program, self.folder / "script", self.folder / name

    def results(self, name):
        paths = [self.folder / f"{name}.{rank}" for rank in range(self.ranks)]
        return np.concatenate([np.fromfile(path, RESULT) for path in paths])


@pytest.fixture(scope="module")
def manifests():
    """One PETSc's recording serves them all. On a disk, its syncs would take most of the time."""
    with tempfile.TemporaryDirectory(dir="/dev/shm") as name:
        folder = pathlib.Path(name)
        for ranks in CASES:
            command = Runs(SYSTEM, ranks, folder).command("results")
            record(folder / "seen", *command, env=SYSTEM.env)
        lartune("tune", folder / "seen", "-o", folder / "tuned", "--static")
        yield folder / "tuned"


@pytest.fixture(scope="module", params=[f"{name} {ranks}" for name in NAMES for ranks in CASES])
def runs(request, tmp_path_factory, manifests):
    name, ranks = request.param.split()
    runs = Runs(petsc_named(name, tmp_path_factory), int(ranks), tmp_path_factory.mktemp("runs"))
    env, report = runs.petsc.env, runs.folder / "report"
    run(*runs.command("alone"), env=env)
    matrices, runs.said = under_run(manifests, report, *runs.command("tuned"), env=env)
    runs.matrices = split_at_marks(matrices)
    runs.alone, runs.tuned = runs.results("alone"), runs.results("tuned")
    return runs


def assert_none(runs, is_faulty):
    """Names each case with such a call, up to the word that made the first."""
    faults = {}
    for call in runs.alone[is_faulty]:
        words = runs.cases[int(call["case"])].line.split()
        faults.setdefault(call["case"], " ".join(words[: int(call["word"]) + 1]))
    assert not faults, "\n".join(faults.values())


def assert_agreement(runs):
    alone, tuned = runs.alone, runs.tuned
    assert set(alone["case"]) == set(range(len(runs.cases)))
    with np.errstate(invalid="ignore"):
        agrees = abs(tuned["digest"] - alone["digest"]) <= 1e-13 * alone["magnitude"]
    assert_none(
        runs, ~np.where(np.isfinite(alone["digest"]), agrees, ~np.isfinite(tuned["digest"]))
    )


def test_results_are_petscs_own_to_rounding(runs):
    assert_agreement(runs)


def test_results_are_petscs_own_while_plans_are_tried_on_first_use(tmp_path):
    runs = Runs(SYSTEM, 1, tmp_path)
    run(*runs.command("alone"), env=SYSTEM.env)
    cache, report = tmp_path / "cache", tmp_path / "report"
    matrices, said = on_first_use(cache, report, *runs.command("tuned"), env=SYSTEM.env)
    runs.alone, runs.tuned = runs.results("alone"), runs.results("tuned")
    assert_agreement(runs)
    for field in "status", "factor_error", "flops":
        assert_none(runs, runs.alone[field] != runs.tuned[field])
    assert "warning" not in said
    tuned = [matrix for matrix in matrices if matrix["tuned_calls"]]
    for work in "product", "solve", "sweep":
        assert any(matrix[f"{work}_seconds"] == matrix["seconds"] for matrix in tuned), work
    assert any(matrix["refreshes"] for matrix in tuned)


@pytest.mark.parametrize("field", ["status", "factor_error", "flops"])
def test_petsc_reports_the_same(runs, field):
    assert_none(runs, runs.alone[field] != runs.tuned[field])


def test_no_plan_disagrees_with_petsc(runs):
    assert "warning" not in runs.said


def test_plans_take_the_calls_that_they_should(runs):
    faults = []
    assert len(runs.matrices) == len(runs.cases) * runs.ranks
    for number, case in enumerate(runs.cases):
        by_rank = runs.matrices[number :: len(runs.cases)]
        tuned = [sum(matrix["tuned_calls"] for matrix in matrices) for matrices in by_rank]
        if not case.least_tuned <= max(tuned) <= case.most_tuned or any(tuned) != all(tuned):
            faults.append(f"{case}: {tuned} tuned; { {m['reason'] for m in by_rank[0]} }")
    assert not faults, "\n".join(faults)
