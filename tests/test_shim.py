"""An unmodified oneMKL program under the shim. The program checks each product itself."""

import json
import shutil

import pytest
from harness import BUILD, lartune, run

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
    return {
        "MKL_INTERFACE_LAYER": interface,
        "MKL_THREADING_LAYER": threading,
        "ASAN_OPTIONS": "verify_asan_link_order=0",
    }


def report(folder):
    (path,) = folder.iterdir()
    return json.loads(path.read_text())["matrices"]


def shimmed(manifests, folder, steps, base=0, interface="LP64", threading="GNU"):
    host = BUILD / "tests" / f"mkl_host_{interface}", base, *steps.split()
    options = "--manifests", manifests, "--report", folder
    lartune("run", *options, "--", *host, env=environment(interface, threading))
    return report(folder)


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
        (f"{TUNED} mv edit update mv", 2, 2, "changed"),
        (f"{TUNED} mv edit fortran-update mv optimize mv", 2, 4, "changed"),
        (f"{TUNED} mv set-same-value mv", 2, 2, "changed"),
        (f"{TUNED} mv export mv", 2, 2, "exported"),
        (f"{TUNED} mv-transposed mv-lower mv", 2, 4, "only the general"),
        (f"{TUNED} mv-in-threads", 6, 0, None),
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
        (f"{LIVE} edit mv set-same-value edit update mv export order edit mv", 8, 2, "third"),
        (f"{LIVE} mv-in-threads mv-transposed", 8, 4, "only the general"),
        (f"{LIVE} edit hint optimize mv", 4, 2, "third"),
        (f"{LIVE} edit update-elsewhere mv", 2, 4, "another array"),
        (f"{LIVE} edit-structure mv", 2, 4, "structure was changed"),
        (f"{LIVE} memory-none mv", 2, 4, "SPARSE_MEMORY_NONE"),
        ("create mv mv order mv", 0, 6, "not sorted"),
    ],
)
def test_a_handle_that_reads_the_programs_arrays_gets_a_live_plan(
    live_manifests, tmp_path, steps, tuned, forwarded, reason, base, interface
):
    (matrix,) = shimmed(live_manifests, tmp_path, f"{steps} destroy", base, interface)
    assert (matrix["tuned_calls"], matrix["forwarded_calls"]) == (tuned, forwarded)
    assert reason in matrix["reason"]


def test_a_live_plan_is_built_among_threads_and_left_behind_by_a_fork(live_manifests, tmp_path):
    steps = "create order mv-in-threads mv mv-in-child destroy"
    (matrix,) = shimmed(live_manifests, tmp_path, steps, threading="SEQUENTIAL")
    assert matrix["tuned_calls"] >= 3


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
    options = "--manifests", manifests, "--report", tmp_path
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
