"""The commands with `--op sptrsv`, and the ILU example."""

import json
import os
import pathlib
import re
import shutil
import subprocess

import jsonschema
import numpy as np
import pytest
import scipy.sparse as sp
from harness import (
    BUILD,
    IN_HARNESS,
    LARTUNE,
    ROOT,
    SCHEMA,
    STORED,
    generated,
    lartune,
    lartune_json,
    refusal,
    run,
    snapshot,
    write_matrix,
)

SOLVE = "--op", "sptrsv"
STATIC = "--static", "--values", "copy", "--threads", 2


def tune(matrix, path, *options, env=None):
    manifest = lartune_json("tune", matrix, "-o", path, *SOLVE, *options, env=env)
    jsonschema.validate(manifest, SCHEMA)
    return manifest["plans"]


@pytest.fixture(scope="module")
def grid(tmp_path_factory):
    return generated(tmp_path_factory.mktemp("grid"), "stencil5 --rows 400")


def test_each_triangle_has_its_own_plans_and_a_timed_run_checks_them(tmp_path, grid):
    path = tmp_path / "a.json"
    tune(grid, path, "--threads", 2)
    plans = tune(grid, path, *STATIC, "--triangle", "upper", "--diagonal", "unit", "--transposed")
    assert [(p["triangle"], p["diagonal"], p["values"], p["chosen_by"]) for p in plans] == [
        ("lower", "stored", "copy", "timing"),
        ("lower", "stored", "live", "timing"),
        ("upper", "unit", "copy", "model"),
    ]
    assert list(plans[0]["levels"]) == ["none", "heuristic", "policy"]
    assert list(plans[1]["levels"]) == ["none"]
    assert plans[0]["levels"]["none"]["count"] == 39
    assert plans[0]["measured"]["csr_seconds"] > 0


@pytest.mark.parametrize(
    ("recipe", "threads", "kernels"),
    [
        ("stencil5 --rows 400", 8, {"csr", "serial"}),
        ("stencil7 --rows 200000", 8, {"waits", "levels"}),
        ("stencil7 --rows 200000", 1, {"runs"}),
    ],
)
@pytest.mark.bulk
def test_threads_are_used_only_where_they_pay(tmp_path, recipe, threads, kernels):
    matrix = generated(tmp_path, recipe)
    options = "--static", "--values", "copy", "--rewrite", "none", "--threads", threads
    assert tune(matrix, tmp_path / "a.json", *options)[0]["kernel"] in kernels


def test_rewrites_are_stored_repeat_and_go_with_their_plan(tmp_path, grid):
    path = tmp_path / "a.lartune.json"
    (plan,) = tune(grid, path, *STATIC, "--rewrite", "policy")
    pairs = np.load(tmp_path / plan["rewrites"]["file"]).reshape(-1, 2)
    assert len(pairs) == plan["rewrites"]["count"] == plan["levels"]["policy"]["rewrites"]
    assert np.all(pairs[:, 1] < pairs[:, 0] // 20 + pairs[:, 0] % 20)
    first = snapshot(tmp_path)
    tune(grid, path, *STATIC, "--rewrite", "policy")
    assert snapshot(tmp_path) == first
    field = lartune_json("bench", grid, *SOLVE, "--manifest", path, "--threads", 2)["candidates"]
    assert [(c["right"], c["parameters"].get("rewrite")) for c in field] == [
        (True, None),
        (True, 2),
    ]
    (tmp_path / plan["rewrites"]["file"]).write_bytes(first[plan["rewrites"]["file"]][:-1] + b"\1")
    assert "does not match the hash" in refusal("inspect", path)
    tune(grid, path, *STATIC, "--rewrite", "none")
    assert list(snapshot(tmp_path)) == [path.name]


def test_inspect_and_diff_speak_of_levels_and_solves(tmp_path, grid):
    paths = tmp_path / "a.json", tmp_path / "b.json"
    tune(grid, paths[0], *STATIC, "--rewrite", "heuristic", "--kernel", "levels")
    tune(grid, paths[1], *STATIC, "--rewrite", "heuristic", "--kernel", "levels", "--thin", 2)
    text = lartune("inspect", paths[0])
    assert text.startswith("kernel levels, rewriting heuristic: ")
    assert re.search(r"levels +39, of mean cost 49.2 and at most 96; CV 0.5", text)
    page = lartune("inspect", paths[0], "--html", "-")
    assert ("Time of a solve" in page, "terms of b" in page, "product" in page) == (
        True,
        True,
        False,
    )
    changes = json.loads(run(LARTUNE, "diff", *paths, "--json", status=1).stdout)["changes"]
    assert [change["field"] for change in changes] == ["rewrites"]


def test_rewrites_that_lose_accuracy_are_left_out(tmp_path):
    matrix = write_matrix(tmp_path / "a.mtx", sp.diags([1e3, 1], [-1, 0], shape=(64, 64)))
    options = *SOLVE, *STATIC, "--rewrite", "heuristic", "--thin", 4, "--json"
    done = run(LARTUNE, "tune", matrix, "-o", tmp_path / "a.json", *options)
    (plan,) = json.loads(done.stdout)["plans"]
    assert "the heuristic's rewrites were left out: the backward error" in done.stderr
    assert ("rewrites" in plan, plan["levels"]["heuristic"]["accurate"]) == (False, False)


@pytest.mark.parametrize("rows", [0, 1, 3])
def test_a_triangle_of_nothing_but_its_diagonal(tmp_path, rows):
    path = tmp_path / "a.mtx"
    path.write_text(f"%%MatrixMarket matrix coordinate real general\n{rows} {rows} 0\n")
    for options in ("--rewrite", "policy,heuristic"), ("--target", "cuda"):
        plans = tune(path, tmp_path / "a.json", "--diagonal", "unit", *options, env=IN_HARNESS)
        assert plans[-1]["levels"]["none"]["count"] == min(rows, 1)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--op sptrsv", "a.mtx: the diagonal is missing in row 1, counting from 0"),
        ("--triangle upper", "--triangle does not apply to --op spmv"),
        ("--op sptrsv --columns 2", "--columns does not apply to --op sptrsv"),
        ("--op sptrsv --order rcm", "--order does not apply"),
        ("--op sptrsv --vectors permuted", "original order"),
        ("--op sptrsv --rewrite policy --values live", "live values cannot be rewritten"),
        ("--op sptrsv --rewrite policy --kernel csr", "takes no rewrites"),
        ("--op sptrsv --rewrite best", "heuristic"),
        ("--op sptrsv --thin 0", "--thin"),
        ("--op sptrsv --kernel merbit", "waits"),
        ("--op sptrsv --static --target cuda --values live", "cannot be live"),
    ],
)
def test_bad_input(tmp_path, options, cause):
    matrix = write_matrix(tmp_path / "a.mtx", np.array([[1, 0], [2, 0]]))
    assert cause in refusal("tune", matrix, "-o", tmp_path / "a.json", *options.split())


def test_the_policy_comes_from_the_models_folder_and_has_its_own_trainer(tmp_path, grid):
    shutil.copytree(STORED / "sptrsv" / "rewriting", tmp_path / "rewriting")
    options = "-o", tmp_path / "a.json", *SOLVE, *STATIC, "--models", tmp_path
    assert "policy" in lartune_json("tune", grid, *options)["plans"][0]["levels"]
    path = tmp_path / "rewriting" / "policy.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"bias": [1]}))
    assert "policy.json: bias must be a list of 16" in refusal("tune", grid, *options)
    assert "train_rewriting.py" in refusal("train", "-o", tmp_path, *SOLVE)


def test_a_stored_manifest_is_still_followed():
    options = *SOLVE, "--manifest", STORED / "sptrsv", "--threads", 2
    own = lartune_json("bench", STORED / "ring.mtx", *options)["candidates"][1]
    assert (own["kernel"], own["parameters"]["rewrite"], own["right"]) == ("levels", 1, True)


def test_a_gpu_is_tuned_and_benched_beside_cusparse(tmp_path, grid):
    (plan,) = tune(grid, tmp_path / "a.json", "--target", "cuda", env=IN_HARNESS)
    assert {"levels", "syncfree"} & {c["kernel"] for c in (plan, *plan["runners_up"])}
    options = *SOLVE, "--target", "cuda", "--triangle", "upper", "--rewrite", "none,heuristic"
    field = lartune_json("bench", grid, *options, env=IN_HARNESS)["candidates"]
    assert [c["kernel"] for c in field] == ["levels", "syncfree"] * 2 + ["cusparse_spsv"]
    assert all(c["right"] and c["over_cusparse"] > 0 for c in field)


KERNELS = ROOT / "sptrsv" / "cuda" / "solvers.cu"
BARRIERS = [n for n, line in enumerate(KERNELS.read_text().splitlines(), 1) if "__sync" in line]


@pytest.mark.bulk
@pytest.mark.parametrize("line", BARRIERS)
def test_removing_any_barrier_from_a_gpu_solver_is_noticed(line):
    done = subprocess.run(
        [BUILD / "tests" / "harness" / "test_cuda_sptrsv_harness"],
        env=IN_HARNESS | {"SIMT_REMOVE_BARRIER": f"{KERNELS}:{line}"},
        capture_output=True,
        text=True,
        check=False,
    )
    assert re.search(r"is off by|difference at offset|a warp waits for", done.stdout + done.stderr)


def test_the_ilu_example_converges_with_and_without_the_manifest(tmp_path):
    matrix = generated(tmp_path, "stencil5 --rows 900 --weights unsymmetric")
    path = tmp_path / "a.json"
    tune(matrix, path, *STATIC, "--diagonal", "unit", "--kernel", "waits")
    tune(matrix, path, *STATIC, "--triangle", "upper", "--rewrite", "heuristic")
    for manifest, choices in ("", ["the default"]), (path, [" rewrites, from", "kernel waits"]):
        output = run(BUILD / "bin" / "ilu", matrix, manifest).stdout
        iterations, residual = re.search(r"(\d+) iterations.*residual (.*)", output).groups()
        assert all(choice in output for choice in choices)
        assert (int(iterations) < 40, float(residual) < 1e-9) == (True, True)


@pytest.mark.bulk
@pytest.mark.skipif("LARTUNE_TEST_DATA" not in os.environ, reason="LARTUNE_TEST_DATA is not set")
def test_the_papers_figures_for_bcsstk17(tmp_path):
    matrix = pathlib.Path(os.environ["LARTUNE_TEST_DATA"]) / "matrices" / "bcsstk17.mtx.zst"
    levels = tune(matrix, tmp_path / "a.json", *STATIC)[0]["levels"]
    eager = tune(matrix, tmp_path / "a.json", *STATIC, "--thin", 2)[0]["levels"]
    plain = levels["none"]
    assert (plain["count"], round(plain["mean_cost"], 1), round(plain["cv"], 3)) == (
        1332,
        321.8,
        0.657,
    )
    for strategy in "heuristic", "policy":
        assert levels[strategy]["cv"] <= 0.28
        assert levels[strategy]["count"] <= 0.76 * 1332
        assert eager[strategy]["count"] <= 0.52 * 1332
