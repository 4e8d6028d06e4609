"""Unmodified PETSc programs under the shim. Each checks its own products."""

import shutil
import sys

import pytest
from harness import BUILD, LIB, ROOT, run
from petsc_builds import ENV, NAMES, SYSTEM, library_of, needs_petsc, petsc_named, split_at_marks
from shimmed import calls, record_and_tune, recorded_uses, reports, under_run

pytestmark = needs_petsc

HOST = SYSTEM.program("petsc_host")
RANKS = 1, 2
MV = 140  # the products of an "mv" step, half of them transposed

# Each is what comes before the first products, and then the change.
CHANGES = [
    *(("", change) for change in ("set_values", "new_nonzeros", "scale", "shift", "scale_rows")),
    *(("", change) for change in ("axpy", "axpy_elsewhere", "zero_rows", "zero_rows_in_place")),
    *(("", change) for change in ("copy", "duplicate", "transpose", "coo")),
    ("store", "retrieve"),
    ("coo", "coo_again"),
    ("product", "reuse_product"),
    ("keep_array", "edit_kept"),
]
EVERY_CHANGE = " ".join(f"create {before} mv {change} mv" for before, change in CHANGES).split()


@pytest.fixture(scope="module")
def tuned(tmp_path_factory):
    return {
        ranks: record_and_tune(
            tmp_path_factory.mktemp("ranks"),
            *SYSTEM.command("petsc_host", ranks),
            *EVERY_CHANGE,
            env=ENV,
        )
        for ranks in RANKS
    }


@pytest.fixture(scope="module", params=NAMES)
def petsc(request, tmp_path_factory):
    return petsc_named(request.param, tmp_path_factory)


@pytest.fixture(scope="module", params=["system", "bound-locally"])
def env(request, tmp_path_factory):
    """For a program that is not one of the build's, and so has the system's PETSc."""
    return petsc_named(request.param, tmp_path_factory).env


def shimmed(tuned, folder, steps, ranks=1, petsc=SYSTEM, options=()):
    command = *petsc.command("petsc_host", ranks), *steps.split()
    return under_run(tuned[ranks], folder, *command, options=options, env=petsc.env)


def recorded_and_shimmed(folder, *command, env):
    manifests = record_and_tune(folder, *command, env=env)
    return under_run(manifests, folder / "report", *command, env=env)[0]


@pytest.mark.parametrize("ranks", RANKS)
def test_products_are_right_and_tuned_again_after_each_change(tuned, tmp_path, ranks, petsc):
    steps = " ".join(f"create {before} mv {change} mv mark" for before, change in CHANGES)
    cases = split_at_marks(shimmed(tuned, tmp_path, steps, ranks, petsc)[0])
    for (before, change), matrices in zip(CHANGES * ranks, cases, strict=True):
        assert not any("disagreed" in (m["reason"] or "") for m in matrices), change
        live_blocks = before == "keep_array"  # whose transposes are forwarded
        before_change = MV * ranks - MV // 2 * live_blocks
        assert sum(m["tuned_calls"] for m in matrices) > before_change, change
    assert sum(sum(calls(m)) for case in cases for m in case) == 2 * MV * ranks**2 * len(CHANGES)


def test_a_block_that_is_multiplied_alone_hears_of_each_change(tuned, tmp_path, petsc):
    steps = " ".join(f"create {before} mv {change} mv_block" for before, change in CHANGES)
    matrices, _ = shimmed(tuned, tmp_path, steps, 2, petsc)
    assert any(m["refreshes"] for m in matrices)


def test_each_rank_records_and_tunes_both_of_its_blocks(tuned, tmp_path):
    matrices, summary = shimmed(tuned, tmp_path, "create mv", ranks=2)
    assert len(reports(tmp_path)) == 2
    assert [(m["rows"], m["cols"], *calls(m)) for m in matrices] == [(300, 300, MV - 4, 4)] * 4
    assert "rank 0: 280 products" in summary
    uses = recorded_uses(tuned[2].parent / "seen")
    assert {(use["library"], use["threads"]) for use in uses} == {("PETSc", 1)}
    assert {(use["values"], use["transposed"]) for use in uses} == {
        ("copy", False),
        ("copy", True),
        ("live", False),
    }


def test_new_values_are_refreshed_unless_they_come_too_often(tuned, tmp_path):
    (matrix,), _ = shimmed(tuned, tmp_path / "a", "create mv scale mv")
    assert (calls(matrix), matrix["refreshes"]) == ((2 * MV - 4, 4), 2)
    (matrix,), _ = shimmed(tuned, tmp_path / "b", "create mv churn")
    assert (calls(matrix), matrix["refreshes"]) == ((MV - 4 + 1, 4 + 99), 1)
    assert "too often" in matrix["reason"]


def test_the_programs_own_arrays_get_a_live_plan_or_with_a_promise_a_copy(tuned, tmp_path):
    (matrix,), _ = shimmed(tuned, tmp_path / "a", "create_with_arrays mv edit_kept mv")
    assert matrix["tuned_calls"] == MV - 2
    promise = ("--assume-constant",)
    (matrix,), said = shimmed(tuned, tmp_path / "b", "create_with_arrays mv", options=promise)
    assert (matrix["tuned_calls"], "warning" in said) == (MV - 4, False)
    steps = "create_with_arrays mv edit_all_kept mv edit_kept mv"
    _, said = shimmed(tuned, tmp_path / "c", steps, options=promise)
    assert said.count("--assume-constant is false") == 1


@pytest.mark.parametrize("create", ["create_with_arrays", "create_with_split_arrays"])
def test_an_edit_to_the_programs_own_arrays_is_seen(tuned, tmp_path, create, petsc):
    matrices, _ = shimmed(tuned, tmp_path, f"{create} mv edit_kept mv", petsc=petsc)
    assert sum(m["tuned_calls"] for m in matrices) == MV - 2


@pytest.mark.parametrize("keep", ["", "keep_array"])
def test_a_reused_submatrix_may_have_another_pattern(tuned, tmp_path, keep, petsc):
    (matrix,), _ = shimmed(tuned, tmp_path, f"first_window {keep} mv second_window mv", petsc=petsc)
    assert matrix["tuned_calls"] >= MV // 2 - 2
    assert "disagreed" not in matrix["reason"]


def test_a_live_plan_outlasts_announced_changes_of_its_values(tuned, tmp_path):
    (matrix,), _ = shimmed(tuned, tmp_path, "create keep_array mv scale mv")
    assert (matrix["tuned_calls"], matrix["refreshes"]) == (MV - 2, 0)


def test_a_matrix_that_petsc_makes_on_arrays_gets_a_copy(tmp_path, petsc):
    command = petsc.program("petsc_host"), "create", "transpose_apart", "mv"
    (matrix,) = recorded_and_shimmed(tmp_path, *command, env=petsc.env)
    assert calls(matrix) == (MV - 4, 4)


@pytest.mark.parametrize("ranks", RANKS)
def test_a_solvers_own_products_are_tuned(tuned, tmp_path, ranks, petsc):
    matrices, _ = shimmed(tuned, tmp_path, "create solve", ranks, petsc=petsc)
    assert [(m["tuned_calls"] > 10, m["forwarded_calls"]) for m in matrices] == [
        (True, 2)
    ] * ranks**2


def test_matrices_that_petsc_makes_are_tuned_also_after_a_restart(tuned, tmp_path, petsc):
    matrices, _ = shimmed(tuned, tmp_path, "create mv_within restart create mv_within", petsc=petsc)
    assert [calls(m) for m in matrices] == [(33, 2)] * 2


@pytest.mark.parametrize("create", ["create", "create mv", "create_with_arrays"])
def test_an_operation_that_is_moved_keeps_its_meaning(tuned, tmp_path, create, petsc):
    _, said = shimmed(tuned, tmp_path, f"{create} swap_operation", petsc=petsc)
    assert "warning" not in said


def test_a_subtype_is_left_alone(tuned, tmp_path, petsc):
    (matrix,), _ = shimmed(tuned, tmp_path, "create mv become_subtype set_values mv", petsc=petsc)
    assert calls(matrix) == (MV - 4, 4)


def test_a_timed_run_gives_right_products(tuned, tmp_path):
    matrices, said = under_run(tuned[1], tmp_path, HOST, *EVERY_CHANGE, timed=True, env=ENV)
    assert sum(sum(calls(m)) for m in matrices) == 2 * MV * len(CHANGES)
    assert (all(m["tuned_calls"] for m in matrices[:1]), "warning" in said) == (True, False)


def test_two_private_copies_are_each_tuned(tuned, tmp_path):
    other_petsc("wide")
    modules = ":".join(str(HOST.with_name(f"libpetsc_module{end}.so")) for end in ("", "_wide"))
    command = HOST.with_name("private_loader"), modules, "create", "mv", "mv_within"
    matrices, _ = under_run(tuned[1], tmp_path, *command, env=ENV)
    assert sorted(calls(m) for m in matrices) == [(33, 2)] * 2 + [(MV - 4, 4)] * 2


def test_a_petsc_inside_a_module_of_another_name_gets_live_plans(tmp_path):
    inside = shutil.copy(library_of(HOST), tmp_path / "solver.so")
    modules = f"{inside}:{HOST.with_name('libpetsc_module.so')}"
    steps = "create", "keep_array", "mv", "edit_kept", "mv"
    (matrix,) = recorded_and_shimmed(
        tmp_path, HOST.with_name("private_loader"), modules, *steps, env=ENV
    )
    assert matrix["tuned_calls"] == MV - 2


def test_flops_are_logged_and_the_programs_own_operation_is_left(tuned, tmp_path, petsc):
    (matrix,), _ = shimmed(tuned, tmp_path, "create mv count_flops own_operation", petsc=petsc)
    assert calls(matrix) == (MV - 4 + 1, 4)


def test_threads_multiply_one_matrix(tuned, tmp_path):
    (matrix,), _ = shimmed(tuned, tmp_path, "create mv_in_threads set_values mv")
    assert matrix["tuned_calls"] > MV


def other_petsc(kind):
    petsc = SYSTEM._replace(suffix=f"_{kind}")
    if not petsc.program("petsc_host").exists():
        pytest.skip(f"there is no {kind} PETSc")
    return petsc


def test_wide_indices_share_the_manifests(tuned, tmp_path):
    matrices, _ = shimmed(tuned, tmp_path, " ".join(EVERY_CHANGE), petsc=other_petsc("wide"))
    assert len(matrices) >= len(CHANGES)
    assert all(m["tuned_calls"] for m in matrices)


def test_complex_scalars_are_forwarded(tuned, tmp_path):
    (matrix,), _ = shimmed(tuned, tmp_path, "create mv keep_array mv", petsc=other_petsc("complex"))
    assert (calls(matrix), matrix["reason"]) == ((0, 2 * MV), "this PETSc has complex scalars")


def test_an_unknown_version_is_forwarded(tuned, tmp_path):
    variables = {
        "LD_PRELOAD": f"{LIB}/liblartune_shim.so:{BUILD}/tests/libpetsc_later.so",
        "LARTUNE_MANIFESTS": str(tuned[1]),
        "LARTUNE_REPORT": str(tmp_path),
    }
    run(HOST, "create", "mv", env=ENV | variables)
    ((matrix,),) = reports(tmp_path)
    assert (calls(matrix), "version" in matrix["reason"]) == ((0, MV), True)


def test_fortran(tmp_path, env):
    if not shutil.which("mpifort"):
        pytest.skip("there is no Fortran compiler")
    flags = run("pkg-config", "--cflags", "--libs", "PETSc").stdout.split()
    run("mpifort", ROOT / "tests/hosts/petsc_host.F90", *flags, "-o", "host", cwd=tmp_path)
    matrices = recorded_and_shimmed(tmp_path, tmp_path / "host", env=env)
    assert [m["tuned_calls"] >= 138 for m in matrices] == [True, True]


def test_petsc4py(tmp_path, mesh, env):
    if run("sh", "-c", f"{sys.executable} -c 'import petsc4py'; echo $?").stdout != "0\n":
        pytest.skip("there is no petsc4py")
    command = sys.executable, ROOT / "examples" / "petsc4py_cg.py", mesh, 20
    (matrix,) = recorded_and_shimmed(tmp_path, *command, env=env)
    assert calls(matrix) == (18, 2)
