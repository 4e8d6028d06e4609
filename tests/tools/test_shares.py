"""What `record` says of a whole run: from made-up reports, and then from PETSc's solves."""

import json
import os
import re

import pytest
from harness import LARTUNE, lartune, run
from petsc_builds import NAMES, SYSTEM, needs_petsc, petsc_named
from shimmed import LEAKY, record


def matrix(products=0, solves=0, sweeps=0, **fields):
    return {
        "library": "PETSc",
        "recorded": True,
        "rows": 100,
        "seconds": products + solves + sweeps,
        "product_seconds": products,
        "solve_seconds": solves,
        "sweep_seconds": sweeps,
    } | fields


def process(*matrices, seconds=10, **untaken):
    named = [{"name": name, "work": "preconditioner", "seconds": s} for name, s in untaken.items()]
    times = {"run_seconds": seconds + 3, "overhead_seconds": 3}
    return json.dumps(times | {"matrices": matrices, "untaken": named})


def said_of(folder, *reports):
    """A shell stands in for the processes, and leaves their reports."""
    script = 'i=0; for report; do i=$((i + 1)); echo "$report" >"$LARTUNE_SHARES/$i.json"; done'
    command = "record", "-o", folder, "sh", "-c", script, "sh", *reports
    said = run(LARTUNE, *command, env=LEAKY).stderr
    assert not list(folder.glob(".run-*"))
    return said


@pytest.fixture
def seen(tmp_path):
    (tmp_path / "a.recording.json").write_text("{}")
    return tmp_path


def test_the_shares_add_up_and_only_what_was_recorded_can_gain(seen):
    matrices = matrix(products=2, sweeps=1), matrix(solves=2), matrix(solves=1, recorded=False)
    assert said_of(seen, process(*matrices, jacobi=0.01, hypre=3)).splitlines() == [
        "lartune: the run took 10 s, apart from recording:",
        "   20%  products",
        "   30%  solves",
        "   10%  sweeps",
        "   30%  hypre preconditioner, which lartune cannot take",
        "   10%  everything else",
        "  Tuning could save at most 50%, for a run 2.00 times as fast.",
        f"lartune: {seen} holds 1 matrix. Next: lartune tune {seen} -o tuned",
    ]


def test_one_percent_is_not_worth_tuning(seen):
    said = said_of(seen, process(matrix(products=0.125), hypre=9))
    assert "could save at most 1.3%" in said
    assert "not worth it" in said
    assert "Next" not in said


def test_ranks_are_averaged_and_the_busiest_bounds_the_gain(seen):
    said = said_of(seen, process(matrix(products=6)), process(hypre=2), process(seconds=500))
    assert "2 processes took 10 s on average" in said
    assert "   30%  products\n   10%  hypre" in said
    assert "at most 60%" in said


def test_linking_is_blamed_only_if_no_library_was_seen(seen):
    assert "links" in said_of(seen)
    for reports in [process()], [process(hypre=9)], [process(matrix(products=5, recorded=False))]:
        said = said_of(seen, *reports)
        assert "nothing to tune" in said
        assert not re.search("links|Next", said)


def test_tuning_is_not_ruled_out_where_the_time_is_unknown(seen):
    killed = said_of(seen, "", process(matrix(products=0.01)))
    assert "1 process ended before" in killed
    on_gpu = said_of(seen, process(matrix(products=0.01, on_gpu=True)))
    assert "%" not in on_gpu
    for said in killed, on_gpu:
        assert "Next: lartune tune" in said
        assert "at most" not in said


def recorded_matrix(folder, recipe, operation, name="a"):
    lartune("generate", *recipe.split(), "-o", folder / f"{name}.petsc")
    with open(folder / f"{name}.petsc", "rb") as file:
        _, rows, cols, nnz = (int.from_bytes(file.read(4), "big") for _ in range(4))
    use = {"operation": operation, "transposed": False, "target": "cpu", "type": "f64"}
    use |= {"threads": 1, "values": "copy", "vectors": "original", "library": "PETSc"}
    use |= {"calls": 9, "loads": 1, "value_changes": 0, "seconds": 1} | PARAMETERS[operation]
    identity = {"rows": rows, "cols": cols, "nnz": nnz, "fingerprint": "0" * 32}
    recording = {"format_version": 1, "matrix": identity, "uses": [use]}
    (folder / f"{name}.recording.json").write_text(json.dumps(recording))
    return rows


PARAMETERS = {
    "spmv": {},
    "lu": {"block": 1, "pivots": "inverted"},
    "relax": {"block": 1, "blocks": "fixed"},
}
SCATTERED = "mesh2d --rows 90000 --scatter 1"


@pytest.mark.parametrize(
    ("recipe", "operation", "options"),
    [
        (SCATTERED, "lu", {"-dm_plex_reorder", "-pc_factor_mat_ordering_type"}),
        (SCATTERED, "relax", {"-dm_plex_reorder"}),
        (SCATTERED, "spmv", set()),
        ("mesh2d --rows 90000", "lu", set()),
        ("stencil7 --rows 262144", "relax", set()),
        ("rmat --rows 131072 --degree 4 --scatter 1", "relax", set()),
    ],
)
def test_only_a_badly_numbered_mesh_with_solves_gets_advice(tmp_path, recipe, operation, options):
    rows = recorded_matrix(tmp_path, recipe, operation)
    work = {"spmv": "products", "lu": "solves", "relax": "sweeps"}[operation]
    said = said_of(tmp_path, process(matrix(rows=rows, **{work: 5})))
    assert set(re.findall(r"(-\w+) rcm", said)) == options
    assert ("badly numbered" in said) == bool(options)


def test_a_mesh_that_has_since_been_renumbered_gets_no_advice(tmp_path):
    recorded_matrix(tmp_path, SCATTERED, "lu")
    os.utime(tmp_path / "a.recording.json", (0, 0))
    rows = recorded_matrix(tmp_path, "mesh2d --rows 90000", "lu", name="b")
    assert "numbered" not in said_of(tmp_path, process(matrix(rows=rows, solves=5)))


@pytest.fixture(params=NAMES)
def petsc(request, tmp_path_factory):
    return petsc_named(request.param, tmp_path_factory)


def recorded_solves(petsc, folder, ranks, *solvers):
    command = *petsc.command("petsc_solver", ranks), *solvers
    done = record(folder / "seen", *command, options=("--report", folder / "r"), env=petsc.env)
    return done, [json.loads(path.read_text()) for path in (folder / "r").iterdir()]


def untaken_in(report):
    return {f"{u['name']} {u['work']}": u["seconds"] for u in report["untaken"]}


@needs_petsc
@pytest.mark.parametrize("ranks", [1, 2])
def test_what_cannot_be_taken_is_named_and_no_time_counts_twice(petsc, tmp_path, ranks):
    done, reports = recorded_solves(
        petsc,
        tmp_path,
        ranks,
        "-mat_type sell -pc_type jacobi",
        "-pc_type hypre",
        "-pc_type lu -pc_factor_mat_solver_type mumps",
        "-pc_type bjacobi",
        "-pc_type sor -restart",
        "-shell -sleep",
        "-mat_type dense -pc_type none -own_log",
    )
    layout = "seq" if ranks == 1 else "mpi"
    assert len(reports) == ranks
    assert ("2 processes" in done.stderr) == (ranks == 2)
    assert "which lartune cannot take" in done.stderr
    assert re.search(r"^MatMult +1\d ", done.stdout, re.MULTILINE)
    longest = max(map(float, re.findall(r"solved in (\S+)", done.stdout)))
    for report in reports:
        untaken = untaken_in(report)
        assert {name for name in untaken if "set-up" not in name} == {
            *(f"{name} products" for name in (f"{layout}sell", f"{layout}dense", "shell")),
            *(f"{name} preconditioner" for name in ("jacobi", "hypre", "shell", "none")),
            "mumps solves",
        }
        assert {"hypre set-up", "mumps set-up"} <= set(untaken)
        assert untaken["shell preconditioner"] >= 12 * 0.005
        for work in "product", "solve", "sweep":
            assert sum(m[f"{work}_seconds"] for m in report["matrices"]) > 0
        assert sum(untaken.values()) + sum(m["seconds"] for m in report["matrices"]) <= longest


@needs_petsc
def test_a_program_with_nothing_to_take_is_not_told_to_check_its_linking(tmp_path):
    done, _ = recorded_solves(SYSTEM, tmp_path, 1, "-mat_type sell -pc_type none")
    assert "which lartune cannot take" in done.stderr
    assert "nothing to tune" in done.stderr
    assert not re.search("links|Next", done.stderr)


@needs_petsc
def test_threads_may_multiply_at_once_while_petscs_log_is_heard(tmp_path):
    _, (report,) = recorded_solves(SYSTEM, tmp_path, 1, "-threads -pc_type none")
    assert sum(m["forwarded_calls"] for m in report["matrices"]) > 4000
