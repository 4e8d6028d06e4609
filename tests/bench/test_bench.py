"""bench/run's parts at a tiny scale, and the racer's checks. Nothing here depends on speed."""

import json
import pathlib
import sys
from xml.etree import ElementTree

import pytest
import scipy.sparse as sp
from harness import BUILD, IS_SANITIZED, ROOT, lartune, random_matrix, run, write_matrix
from shimmed import LEAKY

RACE = BUILD / "bench" / "race"
HAS_AVX2 = "avx2" in pathlib.Path("/proc/cpuinfo").read_text().split()
pytestmark = [
    pytest.mark.skipif(not RACE.exists(), reason="MKLROOT named no oneMKL"),
    pytest.mark.skipif(not HAS_AVX2, reason="this processor has no AVX2"),
]
needs_petsc = pytest.mark.skipif(
    not (BUILD / "bench" / "petsc_solve").exists(), reason="CMake found no PETSc"
)
ENV = {"MKL_THREADING_LAYER": "GNU", "OMP_NUM_THREADS": "2", "PYTHON": sys.executable}
# Python cannot load a sanitized library.
PROGRAMS = [pytest.param("Jacobi, grid", marks=needs_petsc), *([] if IS_SANITIZED else ["SciPy"])]
EVERY_WIDTH = 32 + 8 + 3


def bench(folder, *arguments, **options):
    common = "-o", folder, "--chart", folder / "chart.svg", "--scale", 0.002, "--rounds", 1
    return run(ROOT / "bench" / "run", *common, *arguments, env=ENV | LEAKY, **options)


def saved(folder):
    return json.loads((folder / "results.json").read_text())


def triangle(folder):
    return write_matrix(folder / "a.mtx", sp.tril(random_matrix(90, 90, 600)) + 30 * sp.eye(90))


def race(folder, *problem, env=ENV, status=0, racer=RACE):
    lartune("tune", triangle(folder), "-o", folder / "a.json", *problem, "--static", env=ENV)
    return run(racer, folder / "a.mtx", folder / "a.json", env=env, status=status)


@pytest.mark.parametrize(
    ("part", "only", "heading"),
    [
        ("spmm", "K = 8: mesh3d", "Least, static"),
        ("sptrsv", "small: rmat", "Least, timed"),
        ("floats", "large: layer", "Least, timed"),
        ("costs", "large: layer", "Loading (products)"),
        ("overhead", "mkl", "Forwarded (ns)"),
        ("reuse", "road", "L1 difference"),
        ("orderings", "mesh3d", "GOrder (s)"),
        ("rewriting", "F = 2", "Levels (CV), policy"),
    ],
)
def test_a_part_measures_and_is_reported(tmp_path, part, only, heading):
    done = bench(tmp_path, part, "report", "--only", only)
    head, rule, row = done.stdout.split(f"<!-- {part} -->\n")[1].split("\n\n")[0].splitlines()
    assert f"| {heading} |" in head
    assert head.count("|") == rule.count("|") == row.count("|")


@pytest.mark.parametrize("only", PROGRAMS)
def test_a_whole_program_is_timed_and_drawn(tmp_path, only):
    bench(tmp_path, "programs", "report", "--only", only)
    ((name, row),) = saved(tmp_path)["programs"]["program"].items()
    ((without, *others),) = row["raw"]["seconds"]
    gains = [row[run] for run in ("First run", "Second run", "Tuned ahead")]
    assert gains == [without / seconds for seconds in others]
    assert all(residual < 1e-3 for _, residual, _ in row["raw"]["solves"][0])
    texts = list(ElementTree.parse(tmp_path / "chart.svg").getroot().itertext())
    assert {name, *(f"{gain:.2f}\N{MULTIPLICATION SIGN}" for gain in gains)} <= set(texts)


def test_a_failure_loses_no_other_case_and_a_saved_one_is_not_repeated(tmp_path):
    (tmp_path / "bad.mtx").write_text("%%MatrixMarket nonsense\n")
    files = tmp_path / "bad.mtx", triangle(tmp_path)
    assert "bad.mtx: FAILED" in bench(tmp_path, "spmv", "--matrices", *files, status=1).stderr
    ((name, row),) = saved(tmp_path)["spmv"]["given"].items()
    seconds = {who: own["seconds"] for who, own in row["raw"].items()}
    assert name == "a.mtx"
    assert row["Live"] == min(seconds["loop"], seconds["mkl"]) / seconds["Live"]
    peers = seconds["loop"], seconds["mkl"], seconds["mkl_optimized"]
    assert row["Timed"] == min(peers) / seconds["Timed"]
    assert bench(tmp_path, "spmv", "--matrices", files[1]).stderr == ""
    assert "was measured at" in bench(tmp_path, "spmv", "--scale", 1, status=2).stderr


@pytest.mark.parametrize("layout", ["row", "column"])
def test_every_contender_is_right_at_every_width(tmp_path, layout):
    lines = race(tmp_path, "--op", "spmm", "--columns", EVERY_WIDTH, "--layout", layout).stdout
    assert [float(line.split()[0]) > 0 for line in lines.splitlines()] == [True] * 4


@pytest.mark.parametrize("problem", [("--op", "sptrsv"), ("--op", "spmm", "--columns", 11)])
def test_every_contender_is_right_in_floats(tmp_path, problem):
    lines = race(tmp_path, *problem, "--type", "f32", racer=RACE.with_name("race_f32")).stdout
    assert [float(line.split()[0]) > 0 for line in lines.splitlines()] == [True] * 4


def test_no_time_is_given_for_a_wrong_result(tmp_path):
    done = race(tmp_path, "--op", "sptrsv", "--diagonal", "unit", status=1)  # the peers' is stored
    assert done.stdout == ""
    assert "result is wrong" in done.stderr


def test_no_time_is_given_beside_slower_loops(tmp_path):
    done = race(tmp_path, env=ENV | {"MKL_ENABLE_INSTRUCTIONS": "SSE4_2"}, status=1)
    assert done.stdout == ""
    assert "no fair peer" in done.stderr
