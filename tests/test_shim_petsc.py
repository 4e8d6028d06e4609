"""Unmodified PETSc programs under the shim. Each checks its own products."""

import shutil
import sys

import pytest
from harness import BUILD, LIB, ROOT, run
from shimmed import LEAKY, calls, record_and_tune, recorded_uses, reports, under_run

HOST = BUILD / "tests" / "petsc_host"
pytestmark = pytest.mark.skipif(not HOST.exists(), reason="pkg-config found no PETSc")

ENV = LEAKY | {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_ess_singleton_isolated": "1",
    "OMPI_MCA_mpi_yield_when_idle": "1",
}
LAUNCH = {1: (), 2: ("mpirun", "--oversubscribe", "--bind-to", "none", "-n", 2)}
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
            tmp_path_factory.mktemp("ranks"), *launch, HOST, *EVERY_CHANGE, env=ENV
        )
        for ranks, launch in LAUNCH.items()
    }


def shimmed(tuned, folder, steps, ranks=1, host=HOST, options=()):
    command = *LAUNCH[ranks], host, *steps.split()
    return under_run(tuned[ranks], folder, *command, options=options, env=ENV)


@pytest.mark.parametrize("ranks", LAUNCH)
@pytest.mark.parametrize(("before", "change"), CHANGES)
def test_products_are_right_and_tuned_again_after_each_change(
    tuned, tmp_path, before, change, ranks
):
    matrices, _ = shimmed(tuned, tmp_path, f"create {before} mv {change} mv", ranks)
    blocks = ranks * ranks
    assert sum(sum(calls(m)) for m in matrices) == 2 * MV * blocks
    # A live plan is not transposed. PETSc lays a parallel COO matrix out through arrays of its own.
    live_blocks = ranks if before == "keep_array" else 4 * ((before, ranks) == ("coo", 2))
    before_change = MV * blocks - MV // 2 * live_blocks
    assert sum(m["tuned_calls"] for m in matrices) > before_change


def test_a_block_that_is_multiplied_alone_hears_of_each_change(tuned, tmp_path):
    steps = " ".join(f"create {before} mv {change} mv_block" for before, change in CHANGES)
    matrices, _ = shimmed(tuned, tmp_path, steps, ranks=2)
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


def test_flops_are_logged_and_the_programs_own_operation_is_left(tuned, tmp_path):
    (matrix,), _ = shimmed(tuned, tmp_path, "create mv count_flops own_operation")
    assert calls(matrix) == (MV - 4 + 1, 4)


def test_threads_multiply_one_matrix(tuned, tmp_path):
    (matrix,), _ = shimmed(tuned, tmp_path, "create mv_in_threads set_values mv")
    assert matrix["tuned_calls"] > MV


def other_host(kind):
    host = HOST.with_name(f"petsc_host_{kind}")
    if not host.exists():
        pytest.skip(f"there is no {kind} PETSc")
    return host


def test_wide_indices_share_the_manifests(tuned, tmp_path):
    matrices, _ = shimmed(tuned, tmp_path, " ".join(EVERY_CHANGE), host=other_host("wide"))
    assert len(matrices) >= len(CHANGES)
    assert all(m["tuned_calls"] for m in matrices)


def test_complex_scalars_are_forwarded(tuned, tmp_path):
    (matrix,), _ = shimmed(tuned, tmp_path, "create mv keep_array mv", host=other_host("complex"))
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


def test_fortran(tmp_path):
    if not shutil.which("mpifort"):
        pytest.skip("there is no Fortran compiler")
    flags = run("pkg-config", "--cflags", "--libs", "PETSc").stdout.split()
    run("mpifort", ROOT / "tests/hosts/petsc_host.F90", *flags, "-o", "host", cwd=tmp_path)
    manifests = record_and_tune(tmp_path, tmp_path / "host", env=ENV)
    (matrix,), _ = under_run(manifests, tmp_path / "report", tmp_path / "host", env=ENV)
    assert matrix["tuned_calls"] > 140


def test_petsc4py(tmp_path, mesh):
    if run("sh", "-c", f"{sys.executable} -c 'import petsc4py'; echo $?").stdout != "0\n":
        pytest.skip("there is no petsc4py")
    command = sys.executable, ROOT / "examples" / "petsc4py_cg.py", mesh, 20
    manifests = record_and_tune(tmp_path, *command, env=ENV)
    (matrix,), _ = under_run(manifests, tmp_path / "report", *command, env=ENV)
    assert calls(matrix) == (18, 2)
