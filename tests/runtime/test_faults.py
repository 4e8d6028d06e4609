"""`tune` when it is killed, runs out of disk or memory, or races another."""

import gzip
import itertools
import json
import os
import resource
import shutil
import signal
import struct
import subprocess

import numpy as np
import pytest
import samples
from harness import (
    BUILD,
    IS_SANITIZED,
    LARTUNE,
    generated,
    lartune,
    lartune_json,
    refusal,
    snapshot,
)
from shimmed import PRELOADED

FAILING_DISK = PRELOADED | {"LD_PRELOAD": str(BUILD / "tests" / "libfailing_disk.so")}
NAME = "a.lartune.json"


def tuning(matrix, folder, *options):
    return [str(word) for word in ("tune", matrix, "-o", folder / NAME, "--static", *options)]


def choices(folder):
    """`inspect` also checks the permutations."""
    plans = lartune_json("inspect", folder / NAME)["plans"]
    return [(plan["type"], plan["values"], plan["ordering"]) for plan in plans]


def tuned_twice(folder, mesh):
    for kind, order in ("f32", "pgorder"), ("f64", "degree"):
        lartune(*tuning(mesh, folder, "--type", kind, "--order", order))
    return folder


@pytest.fixture(scope="module")
def earlier(tmp_path_factory, mesh):
    return tuned_twice(tmp_path_factory.mktemp("earlier"), mesh)


# A run replaces a plan and its permutation. With no ordering, it then adds a live plan.
STAGES = [
    [("f32", "copy", "pgorder"), ("f64", "copy", "degree")],
    [("f32", "copy", "pgorder"), ("f64", "copy", "rcm")],
    [("f32", "copy", "pgorder"), ("f64", "copy", "none")],
    [("f32", "copy", "pgorder"), ("f64", "copy", "none"), ("f64", "live", "none")],
]


@pytest.mark.bulk
@pytest.mark.parametrize(("fault", "status"), [("KILL_AT", -signal.SIGKILL), ("FULL_FROM", 2)])
@pytest.mark.parametrize(("order", "stages"), [("rcm", [0, 1]), ("none", [0, 2, 3])])
def test_a_fault_at_each_step_loses_no_finished_plan(tmp_path, fault, status, order, stages):
    # Each step tunes anew, so the mesh is the least whose order still takes two writes.
    mesh = generated(tmp_path, "mesh2d --rows 1100 --scatter 1")
    earlier = tuned_twice(tmp_path / "earlier", mesh)
    seen = []
    for step in itertools.count(1):
        folder = shutil.copytree(earlier, tmp_path / str(step))
        command = [LARTUNE, *tuning(mesh, folder, "--order", order)]
        env = os.environ | FAILING_DISK | {fault: str(step)}
        done = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
        seen.append(STAGES.index(choices(folder)))
        if done.returncode == 0:
            break
        assert done.returncode == status
        if status == 2:
            assert "No space left on device" in done.stderr
            assert len(list(folder.iterdir())) == 1 + 2 - (seen[-1] > 1)
        elif list(folder.glob("*.partial")):
            lartune(*command[1:])
            assert not list(folder.glob("*.partial"))
    assert seen == sorted(seen)
    assert sorted(set(seen)) == stages
    assert step > 4


@pytest.mark.parametrize("size", [0, 5000, 11000])
def test_a_short_write_changes_nothing(tmp_path, mesh, earlier, size):
    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    folder = shutil.copytree(earlier, tmp_path / "tuned")
    assert "cannot write" in refusal(*tuning(mesh, folder, "--order", "rcm"), preexec_fn=limit)
    for name in "a.mtx", "a.npz", "a.petsc":
        assert "cannot write" in refusal("convert", mesh, folder / name, preexec_fn=limit)
    assert snapshot(folder) == snapshot(earlier)


def test_runs_at_once_keep_each_others_plans(tmp_path, mesh):
    orders = ["rcm", "degree", "pgorder"]
    commands = [
        [LARTUNE, *tuning(mesh, tmp_path, "--threads", 1 + i // 2, "--order", orders[i % 3])]
        for i in range(8)
    ]
    runs = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for command in commands]
    assert [run.wait() for run in runs] == [0] * 8
    plans = lartune_json("inspect", tmp_path / NAME)["plans"]
    assert sorted(plan["threads"] for plan in plans) == [1, 2, 3, 4]
    assert {path.name for path in tmp_path.iterdir()} == {NAME, *(p["permutation"] for p in plans)}


def test_a_permutation_is_opened_only_inside_the_folder(tmp_path, earlier):
    folder = shutil.copytree(earlier, tmp_path / "tuned")
    manifest = json.loads((folder / NAME).read_text())
    real = folder / manifest["plans"][0]["permutation"]
    outside = shutil.copy(real, tmp_path / "tuned.npy")
    (folder / "out.npy").symlink_to(outside)
    (folder / "in.npy").symlink_to(real.name)
    os.mkfifo(folder / "pipe.npy")

    def naming(name):
        manifest["plans"][0]["permutation"] = name
        (folder / NAME).write_text(json.dumps(manifest))
        return "inspect", folder / NAME

    for name, cause in [
        ("../tuned.npy", "not a path"),
        (str(outside), "not a path"),
        ("out.npy", "outside the folder"),
        ("..", "outside the folder"),
        ("", "outside the folder"),
        ("pipe.npy", "not a regular file"),
    ]:
        assert cause in refusal(*naming(name))
    assert "pgorder" in lartune(*naming("in.npy"))

    (tmp_path / "links").mkdir()  # as a package store or a mounted volume lays files out
    for path in folder.iterdir():
        (tmp_path / "links" / path.name).symlink_to(path)
    assert "pgorder" in lartune("inspect", tmp_path / "links" / NAME)


def npz_that_claims(count):
    header = samples.saved(np.save, np.zeros(1)).replace(b"(1,), }" + b" " * 9, b"(%d,), }" % count)
    return samples.zipped({"data.npy": header})


HUGE = 2_000_000_000
TOO_LARGE = {
    "market rows": f"{samples.GENERAL}{HUGE} {HUGE} 1\n1 1 1\n",
    "market, over the cap": f"{samples.GENERAL}50000000 50000000 1\n1 1 1\n",
    "market entries": gzip.compress(f"{samples.GENERAL}9 9 {HUGE}\n".encode() + b"1 1 1\n" * 10**5),
    "boeing": samples.boeing(f"RUA 2 3 {HUGE}"),
    "petsc columns": samples.petsc(header=(2, HUGE, 3)),
    "petsc entries": struct.pack(">4i", 1211216, 9, 9, HUGE) + bytes(10**5),
    "npz shape": samples.npz(shape=(2, HUGE)),
    "npz entries": npz_that_claims(HUGE),
    "metis": f"{HUGE} 1\n2\n1\n",
    "edges": f"0,{HUGE}\n",
}


def under_a_gibibyte():
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))


@pytest.mark.skipif(IS_SANITIZED, reason="AddressSanitizer needs terabytes of addresses")
@pytest.mark.parametrize("claim", [*TOO_LARGE, "generate"])
def test_what_cannot_fit_is_refused_before_it_is_tried(tmp_path, claim):
    command = "generate", "stencil27", "--rows", 3_000_000, "-o", tmp_path / "a.mtx"
    if claim in TOO_LARGE:
        (tmp_path / "file").write_bytes(samples.as_bytes(TOO_LARGE[claim]))
        command = "tune", tmp_path / "file", "-o", tmp_path
    assert "cannot fit in memory" in refusal(*command, preexec_fn=under_a_gibibyte)
