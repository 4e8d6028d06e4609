"""`generate` and `train`, and the models that come with the command."""

import json
import shutil

import numpy as np
import pytest
from harness import ROOT, lartune, lartune_json, read_matrix, refusal

ROW_LENGTHS = {"stencil5": 5, "stencil7": 7, "stencil27": 27, "mesh2d": 7, "mesh3d": 15, "band": 9}
MACHINE = json.loads((ROOT / "models" / "cpu" / "model.json").read_text())["origin"]["machine"]


def generate(tmp_path, kind, *options):
    lartune("generate", kind, "-o", tmp_path / "a.mtx", *options)
    return read_matrix(tmp_path / "a.mtx")


@pytest.mark.parametrize("kind", ROW_LENGTHS)
def test_undirected_kinds_are_positive_definite_with_their_usual_rows(tmp_path, kind):
    a = generate(tmp_path, kind, "--rows", 15625, "--scatter", 0.5)
    assert a.shape == (15625, 15625)
    assert abs(a - a.T).max() < 1e-12
    assert (2 * a.diagonal() > np.ravel(abs(a).sum(axis=1))).all()
    assert a.nnz / 15625 == pytest.approx(ROW_LENGTHS[kind], rel=0.1)


@pytest.mark.parametrize("kind", ["road", "rmat", "community"])
def test_graphs_are_seeded_and_can_be_stochastic(tmp_path, kind):
    a, again, other = (
        generate(tmp_path, kind, "--rows", 900, "--weights", "pagerank", "--seed", seed)
        for seed in (1, 1, 2)
    )
    assert (a != again).nnz == 0
    assert (a != other).nnz > 0
    assert set(np.round(np.ravel(a.sum(axis=0)), 9)) - {0} == {1}


def test_blocks_are_dense(tmp_path):
    a = generate(tmp_path, "mesh2d", "--rows", 300, "--block", 3, "--scatter", 1)
    assert a.tobsr((3, 3)).data.all()


def test_train_times_fits_and_is_used(tmp_path, mesh):
    options = "-o", tmp_path, "--matrices", mesh.parent, "--nonzeros", 5000
    origin = lartune_json("train", *options, "--minutes", 0.05)
    timings = tmp_path / "cpu" / "timings.jsonl"
    lines = [json.loads(line) for line in timings.read_text().splitlines()]
    assert (origin["matrices"], lines[0]["matrix"]) == (len(lines), mesh.name)
    assert [o["ordering"] for o in lines[0]["orderings"]] == ["none", "pgorder", "rcm"]

    manifest = lartune_json("tune", mesh, "-o", tmp_path / "a", "--static", "--models", tmp_path)
    model = json.loads((tmp_path / "cpu" / "model.json").read_text())
    assert manifest["plans"][0]["model"] == model["id"]

    assert "another machine" in refusal("train", *options, "--threads", 77)
    trees = tmp_path / "cpu" / "trees-csr.json"
    trees.write_text(trees.read_text().replace('"row_gini"', '"unheard_of"'))
    assert "unheard_of" in refusal("tune", mesh, "-o", tmp_path / "b", "--models", tmp_path)
    timings.write_text(timings.read_text()[:-9])
    assert f"line {len(lines)}: truncated" in refusal("train", "-o", tmp_path, "--minutes", 0)


def test_stored_timings_of_format_1_are_still_fitted_and_used(tmp_path, mesh):
    (tmp_path / "cpu").mkdir()
    shutil.copy(ROOT / "tests" / "stored" / "timings.jsonl", tmp_path / "cpu")
    assert lartune_json("train", "-o", tmp_path, "--minutes", 0)["matrices"] == 2
    options = "--static", "--models", tmp_path, "--kernel", "symmetric"
    (plan,) = lartune_json("tune", mesh, "-o", tmp_path / "a", *options)["plans"]
    assert plan["predicted"]["seconds"] > 0


@pytest.mark.bulk
def test_the_shipped_models_are_the_fit_of_the_shipped_timings(tmp_path):
    shipped = ROOT / "models" / "cpu"
    (tmp_path / "cpu").mkdir()
    shutil.copy(shipped / "timings.jsonl", tmp_path / "cpu")
    lartune("train", "-o", tmp_path, "--minutes", 0)
    refit, stored = (
        json.loads((f / "model.json").read_text()) for f in (tmp_path / "cpu", shipped)
    )
    assert refit["id"] == stored["id"]
    for vectors, gate in stored["gates"].items():
        for ours, theirs in zip(refit["gates"][vectors]["inputs"], gate["inputs"], strict=True):
            assert ours == pytest.approx(theirs, abs=1e-5)


@pytest.mark.parametrize(
    ("recipe", "verdict"),
    [("mesh3d --scatter 1", "reorder"), ("stencil7", "skip"), ("rmat --scatter 1", "skip")],
)
def test_the_shipped_gate_passes_only_what_an_ordering_can_help(tmp_path, recipe, verdict):
    lartune("generate", *recipe.split(), "--rows", 700000, "-o", tmp_path / "a.petsc")
    (tmp_path / "machine").write_text(json.dumps(MACHINE))
    options = "--static", "--machine", tmp_path / "machine", "--order", "none", "--values", "copy"
    manifest = lartune_json("tune", tmp_path / "a.petsc", "-o", tmp_path / "a.json", *options)
    assert manifest["plans"][0]["gate"]["verdict"] == verdict
