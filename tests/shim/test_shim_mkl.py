"""An unmodified oneMKL program under the shim. The program checks each product itself."""

import shutil
import sys

import pytest
from harness import BUILD, ROOT, lartune, run
from shimmed import LEAKY, PRELOADED, calls, record_and_tune, recorded_uses, reports, under_run

HOST = BUILD / "tests" / "mkl_host_LP64"
pytestmark = pytest.mark.skipif(not HOST.exists(), reason="MKLROOT named no oneMKL")

TUNED = "create hint optimize"
LIVE = "create order mv mv"  # two products are forwarded, and then two are tuned


@pytest.fixture(scope="module")
def manifests(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manifests")
    (folder / "host.mtx").write_text(run(HOST, 0, "print").stdout)
    options = "--static", "--order", "pgorder", "--kernel", "sliced"
    lartune("tune", folder / "host.mtx", "-o", folder, *options)
    return folder


@pytest.fixture(scope="module", params=["relay", "stencil"])
def live_manifests(tmp_path_factory, request):
    folder = tmp_path_factory.mktemp("live")
    (folder / "host.mtx").write_text(run(HOST, 0, "print").stdout)
    lartune("tune", folder / "host.mtx", "-o", folder, "--static", "--kernel", request.param)
    return folder


def environment(interface="LP64", threading="GNU"):
    return PRELOADED | {"MKL_INTERFACE_LAYER": interface, "MKL_THREADING_LAYER": threading}


def report(folder):
    (matrices,) = reports(folder)
    return matrices


def shimmed(manifests, folder, steps, base=0, interface="LP64", threading="GNU"):
    host = BUILD / "tests" / f"mkl_host_{interface}", base, *steps.split()
    return under_run(manifests, folder, *host, env=environment(interface, threading))[0]


def recorded_and_shimmed(folder, steps, base, interface):
    host = BUILD / "tests" / f"mkl_host_{interface}", base, *steps.split()
    manifests = record_and_tune(folder, *host, env=environment(interface))
    return shimmed(manifests, folder / "report", steps, base, interface)


@pytest.mark.parametrize("interface", ["LP64", "ILP64"])
@pytest.mark.parametrize("base", [0, 1])
def test_an_optimized_handle_is_tuned(manifests, tmp_path, base, interface):
    (matrix,) = shimmed(manifests, tmp_path, f"{TUNED} mv destroy", base, interface)
    assert (matrix["tuned_calls"], matrix["forwarded_calls"], matrix["reason"]) == (2, 0, None)
    assert (matrix["rows"], matrix["cols"]) == (3000, 3000)
    assert "kernel sliced, ordering pgorder" in matrix["plan"]


@pytest.mark.parametrize(
    ("steps", "tuned", "forwarded", "reason"),
    [
        ("create mv edit mv", 0, 4, "has no plan for spmv on cpu"),
        ("create hint mv edit mv", 0, 4, "live values"),
        ("create optimize mv edit mv", 0, 4, "live values"),
        ("create hint-transposed optimize mv edit mv", 0, 4, "live values"),
        ("create optimize hint mv edit mv", 0, 4, "live values"),
        ("create memory-none hint optimize mv edit mv", 0, 4, "SPARSE_MEMORY_NONE"),
        ("create hint memory-none optimize mv edit mv", 0, 4, "SPARSE_MEMORY_NONE"),
        ("create edit hint optimize mv optimize mv", 4, 0, None),
        (f"{TUNED} mv edit update mv", 4, 0, None),
        (f"{TUNED} mv edit fortran-update mv optimize mv", 6, 0, None),
        (f"{TUNED} mv set-same-value mv", 4, 0, None),
        (f"{TUNED} mv export mv", 2, 2, "exported"),
        (f"{TUNED} mv-lower mv", 2, 2, "only general and symmetric"),
        (f"{TUNED} mv-transposed mv-transposed", 0, 4, "no plan for transposed"),
        (f"{TUNED} mv-transposed mv-transposed mv-transposed mv", 2, 6, "no plan for transposed"),
        ("create mv mv mv hint optimize mv", 2, 6, "live values"),
        (f"other-matrix {TUNED} mv", 0, 2, "no manifest for this matrix"),
    ],
)
def test_only_a_frozen_matrix_gets_a_copy(manifests, tmp_path, steps, tuned, forwarded, reason):
    (matrix,) = shimmed(manifests, tmp_path, f"{steps} destroy")
    assert (matrix["tuned_calls"], matrix["forwarded_calls"]) == (tuned, forwarded)
    assert matrix["reason"] is None if reason is None else reason in matrix["reason"]


@pytest.mark.parametrize(("base", "interface"), [(0, "LP64"), (1, "ILP64")])
@pytest.mark.parametrize(
    ("steps", "tuned", "forwarded", "reason"),
    [
        (f"{LIVE} edit mv set-same-value edit update mv export edit mv", 8, 2, "too few"),
        (f"{LIVE} mv-transposed", 2, 4, "transposed or symmetric plan is a copy"),
        (f"{LIVE} edit hint optimize mv", 4, 2, "too few"),
        (f"{LIVE} edit update-elsewhere mv", 4, 2, "too few"),
        (f"{LIVE} edit-structure mv", 2, 4, "structure was changed"),
        (f"{LIVE} memory-none mv", 2, 4, "SPARSE_MEMORY_NONE"),
        ("create mv mv", 0, 4, "not sorted"),
        ("create mv mv mv order" + " mv" * 32, 1, 6 + 63, "too few"),
    ],
)
def test_a_handle_that_reads_the_programs_arrays_gets_a_live_plan(
    live_manifests, tmp_path, steps, tuned, forwarded, reason, base, interface
):
    (matrix,) = shimmed(live_manifests, tmp_path, f"{steps} destroy", base, interface)
    assert (matrix["tuned_calls"], matrix["forwarded_calls"]) == (tuned, forwarded)
    assert reason in matrix["reason"]


@pytest.mark.parametrize("start", [TUNED, "create order"])
def test_threads_share_a_handle_and_a_fork_leaves_its_plan_behind(live_manifests, tmp_path, start):
    steps = f"{start} mv-in-threads mv mv mv-in-child destroy"
    (matrix,) = shimmed(live_manifests, tmp_path, steps, threading="SEQUENTIAL")
    assert (matrix["tuned_calls"] >= 2, sum(calls(matrix))) == (True, 10)


@pytest.mark.parametrize(("base", "interface"), [(1, "LP64"), (0, "ILP64")])
@pytest.mark.parametrize(
    ("steps", "tuned", "forwarded"),
    [
        ("hint-symmetric optimize mv-symmetric edit update mv-symmetric", 8, 0),
        ("hint hint-transposed optimize mv-transposed edit update mv-transposed", 4, 0),
    ],
)
def test_transposed_and_symmetric_products(tmp_path, steps, tuned, forwarded, base, interface):
    steps = f"create {steps} destroy"
    (matrix,) = recorded_and_shimmed(tmp_path, steps, base, interface)
    assert calls(matrix) == (tuned, forwarded)


def test_no_hint_changes_whether_an_edit_is_seen(tmp_path):
    host, env = HOST.with_name("mkl_edits"), environment(threading="SEQUENTIAL")
    manifests = record_and_tune(tmp_path, host, env=env)
    options = "--repeatable", "--manifests", manifests, "--report", tmp_path / "report"
    shimmed_lines = lartune("run", *options, host, env=env).splitlines()
    assert shimmed_lines == run(host, env=env).stdout.splitlines()
    assert sum(matrix["tuned_calls"] > 0 for matrix in report(tmp_path / "report")) > 100


def test_every_name_of_every_routine(tmp_path):
    library = BUILD / "tests" / "mkl" / "libmkl_rt.so"
    host = sys.executable, ROOT / "tests" / "hosts" / "mkl_names.py", library
    env = environment(threading="SEQUENTIAL") | LEAKY
    manifests = record_and_tune(tmp_path, *host, env=env)
    matrices, _ = under_run(manifests, tmp_path / "report", *host, env=env)
    assert [(*calls(m), m["refreshes"]) for m in matrices] == [(141, 2, 2)] * 8


def test_a_promise_carries_a_plan_from_handle_to_handle_until_it_is_broken(manifests, tmp_path):
    (matrix,) = shimmed(manifests, tmp_path / "a", "mv-on-new-handles")
    assert calls(matrix) == (0, 6)
    host = HOST, 0, "mv-on-new-handles", "edit-first", "mv-on-new-handles"
    promise = ("--assume-constant",)
    matrices, said = under_run(manifests, tmp_path / "b", *host, options=promise, env=environment())
    assert [sum(counts) for counts in zip(*map(calls, matrices), strict=True)] == [4, 8]
    assert said.count("--assume-constant is false") == 1


@pytest.mark.parametrize(
    "steps",
    [
        "mv-on-new-handles create edit update destroy mv-on-new-handles",
        "create mv mv edit update destroy mv-on-new-handles",
        f"{TUNED} mv destroy edit {TUNED} mv destroy",
    ],
)
def test_a_promise_does_not_hide_what_the_library_was_told(manifests, tmp_path, steps):
    host, promise = (HOST, 0, *steps.split()), ("--assume-constant",)
    matrices, said = under_run(manifests, tmp_path, *host, options=promise, env=environment())
    assert (len(matrices), "warning" in said) == (2, False)
    assert all(m["tuned_calls"] for m in matrices)


def test_too_little_memory_leaves_the_program_as_it_was(manifests, tmp_path):
    env = environment() | {"LD_PRELOAD": str(BUILD / "tests" / "libscarce_memory.so")}
    variables = {"LARTUNE_MANIFESTS": str(manifests), "LARTUNE_REPORT": str(tmp_path)}
    env["LD_PRELOAD"] += f":{BUILD}/lib/liblartune_shim.so"
    run(HOST, 0, *TUNED.split(), "mv", "destroy", env=env | variables)
    (matrix,) = report(tmp_path)
    assert (calls(matrix), "out of memory" in matrix["reason"]) == ((0, 2), True)


def test_separate_row_ends_give_the_right_product(manifests, tmp_path):
    (matrix,) = shimmed(manifests, tmp_path, "create-4-array hint optimize mv destroy")
    assert matrix["tuned_calls"] + matrix["forwarded_calls"] == 2


@pytest.mark.parametrize("destroy", ["destroy", "fortran-destroy"])
def test_a_plan_ends_with_its_handle(manifests, tmp_path, destroy):
    steps = f"{TUNED} mv {destroy} edit create mv {destroy} edit {TUNED} mv"
    calls = [(m["tuned_calls"], m["forwarded_calls"]) for m in shimmed(manifests, tmp_path, steps)]
    assert sorted(calls) == [(0, 2), (2, 0), (2, 0)]


def test_a_privately_loaded_onemkl_is_found(manifests, tmp_path):
    loader = BUILD / "tests" / "private_loader", BUILD / "tests" / "libmkl_host_module.so"
    options = "--repeatable", "--manifests", manifests, "--report", tmp_path
    lartune("run", *options, *loader, 0, *TUNED.split(), "mv", "destroy", env=environment())
    assert report(tmp_path)[0]["tuned_calls"] == 2


def test_a_forked_child_multiplies(manifests, tmp_path):
    steps = f"{TUNED} mv mv-in-child mv destroy"
    (matrix,) = shimmed(manifests, tmp_path, steps, threading="SEQUENTIAL")
    assert matrix["tuned_calls"] == 4


@pytest.mark.parametrize(("pattern", "reason"), [("*.npy", "truncated"), ("*.json", "line")])
def test_damaged_files_leave_the_program_as_it_was(manifests, tmp_path, pattern, reason):
    damaged = shutil.copytree(manifests, tmp_path / 'a "copy"')
    (path,) = damaged.glob(pattern)
    path.write_bytes(path.read_bytes()[:300])
    (matrix,) = shimmed(damaged, tmp_path / "report", f"{TUNED} mv destroy")
    assert (matrix["tuned_calls"], matrix["forwarded_calls"]) == (0, 2)
    assert reason in matrix["reason"]


def test_the_variables_work_by_hand_and_a_lone_shim_forwards(manifests, tmp_path):
    lone = shutil.copy(BUILD / "lib" / "liblartune_shim.so", tmp_path)
    for shim, tuned in ((BUILD / "lib" / "liblartune_shim.so", 2), (lone, 0)):
        folder = tmp_path / str(tuned)
        folder.mkdir()
        variables = {"LD_PRELOAD": shim, "LARTUNE_MANIFESTS": manifests, "LARTUNE_REPORT": folder}
        run(HOST, 0, *TUNED.split(), "mv", "destroy", env=environment() | variables)
        assert report(folder)[0]["tuned_calls"] == tuned


@pytest.mark.parametrize(
    ("base", "interface", "layout"), [(0, "LP64", "rows"), (1, "ILP64", "columns")]
)
@pytest.mark.parametrize(
    ("steps", "tuned", "forwarded"),
    [
        ("hint optimize mv edit update mv", 4, 0),
        ("order mv mv edit mv", 4, 2),
        ("hint-symmetric optimize mv-symmetric", 4, 0),
        ("hint hint-transposed optimize mv-transposed", 2, 0),
        ("hint optimize mv mv-lower", 2, 2),
    ],
)
def test_products_with_many_vectors(tmp_path, steps, tuned, forwarded, base, interface, layout):
    steps = f"create LAYOUT {steps} destroy".replace("LAYOUT", layout)
    host = BUILD / "tests" / f"mkl_host_{interface}", base, *steps.split()
    manifests = record_and_tune(tmp_path, *host, env=environment(interface))
    shapes = {(u.get("columns"), u.get("layout")) for u in recorded_uses(tmp_path / "seen")}
    assert shapes == {(11, layout[:-1])}
    (matrix,) = shimmed(manifests, tmp_path / "report", steps, base, interface)
    assert calls(matrix) == (tuned, forwarded)


def test_a_plan_for_one_vector_does_not_take_many(manifests, tmp_path):
    (matrix,) = shimmed(manifests, tmp_path, f"{TUNED} mv rows mv mv destroy")
    assert calls(matrix) == (2, 4)
    assert "no plan for spmm (K = 11, by rows)" in matrix["reason"]


@pytest.mark.parametrize(
    ("base", "interface", "steps", "tuned", "forwarded"),
    [
        (0, "LP64", "order hint-sv optimize sv edit-first update sv", 4, 0),
        (1, "ILP64", "hint-sv-unit hint-sv-upper hint optimize sv-unit sv-upper mv", 6, 0),
        (1, "LP64", "order sv-upper sv-upper edit-first sv-upper", 4, 2),
        (0, "LP64", "hint-sv-transposed optimize sv-transposed mv-transposed", 2, 2),
    ],
)
def test_triangular_solves(tmp_path, base, interface, steps, tuned, forwarded):
    steps = f"dominate create {steps} destroy"
    (matrix,) = recorded_and_shimmed(tmp_path, steps, base, interface)
    assert calls(matrix) == (tuned, forwarded)
