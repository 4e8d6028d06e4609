"""`train`, and the models that come with the command."""

import itertools
import json
import os
import pty
import re
import shutil
import subprocess

import pytest
from harness import LARTUNE, MODEL, ROOT, STORED, lartune, lartune_json, refusal, run, write_matrix


@pytest.fixture
def _rated(monkeypatch, measured):
    """Spares `train` from measuring the machine again."""
    monkeypatch.setenv("LARTUNE_CACHE", str(measured.cache))


@pytest.mark.usefixtures("_rated")
def test_train_times_fits_and_is_used(tmp_path, mesh):
    options = "-o", tmp_path, "--matrices", mesh.parent, "--nonzeros", 5000
    origin = lartune_json("train", *options, "--minutes", 0.05)
    timings = tmp_path / "cpu" / "timings.jsonl"
    lines = [json.loads(line) for line in timings.read_text().splitlines()]
    assert (origin["matrices"], lines[0]["matrix"]) == (len(lines), mesh.name)
    assert [o["ordering"] for o in lines[0]["orderings"]] == ["none", "rcm"]  # pGOrder is RCM here

    manifest = lartune_json("tune", mesh, "-o", tmp_path / "a", "--static", "--models", tmp_path)
    model = json.loads((tmp_path / "cpu" / "model.json").read_text())
    assert manifest["plans"][0]["model"] == model["id"]
    assert model["has_physics"]

    text = timings.read_text()
    timings.write_text(text.replace('"cpu":"', '"cpu":"Other '))
    assert "another machine" in refusal("train", *options)
    timings.write_text(text)
    timings.write_text(timings.read_text()[:-9])
    assert f"line {len(lines)}: truncated" in refusal("train", "-o", tmp_path, "--minutes", 0)


def timed_names(folder):
    return [json.loads(line)["matrix"] for line in (folder / "cpu" / "timings.jsonl").open()]


@pytest.mark.usefixtures("_rated")
def test_a_mixed_collection_has_both_types_and_one_thread_and_all(tmp_path):
    options = "train", "-o", tmp_path, "--only", "collect", "--nonzeros", 1000, "--threads", 2
    assert lartune_json(*options, "--generated", 2, "--mixed") == {"timed": 3}
    assert lartune_json(*options, "--generated", 2, "--mixed") == {"timed": 0}
    for value_type in "f32", "f64":
        lartune(*options, "--generated", 1, "--type", value_type)
    lines = [json.loads(line) for line in (tmp_path / "cpu" / "timings.jsonl").open()]
    features = [line["orderings"][0]["features"] for line in lines]
    assert sorted(f["threads"] for f in features[:2]) == [1, 2]
    assert len(lines) == 4  # one of the two was there already
    assert [f["value_bytes"] for f in features] == [4, 4, 4, 8]
    assert all(line["machine"]["rates"] for line in lines)
    assert "--type does not apply to --mixed" in refusal(*options, "--mixed", "--type", "f32")


@pytest.mark.bulk
@pytest.mark.usefixtures("_rated")
def test_collecting_resumes_repeats_and_leaves_fitting_for_later(tmp_path):
    options = "train", "-o", tmp_path, "--only", "collect", "--nonzeros", 3000, "--generated"
    assert "No such file" in refusal(*options, 1, "--repeat")
    assert lartune_json(*options, 2) == {"timed": 2}
    timings = tmp_path / "cpu" / "timings.jsonl"
    first, variant = timed_names(tmp_path)
    assert variant.startswith(f"{first}@swap")
    assert list(timings.parent.iterdir()) == [timings]

    timings.write_text(timings.read_text()[:-1])  # whole, but for its newline
    assert lartune_json(*options, 2) == {"timed": 0}
    timings.write_text(timings.read_text()[:-9])
    assert "unfinished last line" in run(LARTUNE, *options, 2).stderr
    assert lartune_json(*options, 1, "--repeat") == {"timed": 1}
    assert lartune_json(*options, 1, "--repeat") == {"timed": 0}
    assert timed_names(tmp_path) == [first, variant, first]

    origin = lartune_json("train", "-o", tmp_path, "--only", "fit", "--threads", 77)
    assert (origin["matrices"], origin["self_agreement"]["matrices"]) == (2, 1)
    assert timed_names(tmp_path) == [first, variant, first]


@pytest.mark.usefixtures("_rated")
def test_a_terminal_is_shown_the_progress(tmp_path):
    ours, theirs = pty.openpty()
    options = "-o", tmp_path, "--only", "collect", "--nonzeros", "1000", "--generated", "2"
    subprocess.run([LARTUNE, "train", *options], stderr=theirs, check=True)
    assert re.search(r"\[#{12} {12}\] 1 timed; generated-0", os.read(ours, 9999).decode())


def made_up_timings(folder, families, rcm_costs=(3, 3)):
    """Only `row_gini` tells whether sliced takes half of csr's time or twice it."""
    machine = json.loads((STORED / "timings.jsonl").read_text().splitlines()[0])["machine"]
    (folder / "cpu").mkdir()
    with (folder / "cpu" / "timings.jsonl").open("w") as file:
        for family, variant in itertools.product(range(families), ("", "@swap1")):
            features = {"rows": 9, "cols": 9, "nnz": 20, "steps_per_thread": 9, "row_share": 0.3}
            features |= {"x_over_l2": 1, "x_over_l3": 1, "csr_over_l3": 1, "fft_256_low": 0.5}
            features |= {"row_gini": family % 2}
            orderings = [
                {
                    "ordering": ordering,
                    "features": features,
                    "seconds": {
                        kernel: dict.fromkeys(("original", "permuted", "load"), cost * seconds)
                        for kernel, seconds in (("csr", 1e-6), ("sliced", 2e-6 / 4 ** (family % 2)))
                    },
                }
                for ordering, cost in (("none", 1), ("rcm", rcm_costs[family % 2]))
            ]
            line = {"matrix": f"m{family}{variant}", "machine": machine, "orderings": orderings}
            print(json.dumps({"format_version": 1} | line), file=file)


@pytest.mark.bulk
def test_the_ablation_hides_features_from_the_selector(tmp_path):
    made_up_timings(tmp_path, 12)
    options = "train", "-o", tmp_path, "--only", "fit", "--ablation", "--folds"
    origin = lartune_json(*options, 2)
    assert (origin["matrices"], origin["families"]) == (24, 12)
    assert origin["cross_validation"]["speedup_over_csr"] == pytest.approx(2**0.5, rel=1e-4)
    near = {name: s["within_5_percent_of_best"] for name, s in origin["ablation"].items()}
    assert near["spatial"] == near["both"] == 1
    assert max(near["size"], near["spectral"]) <= 0.5
    assert re.search(r"features: spatial +24 +100.0% +1.000 +1.41 +0.0%", lartune(*options, 2))
    assert "a family for each fold" in run(LARTUNE, *options, 13).stderr
    assert "2 or more" in refusal(*options, 0)


def test_a_kind_that_is_left_out_is_not_learnt(tmp_path):
    made_up_timings(tmp_path, 10)
    options = "train", "-o", tmp_path, "--only", "fit", "--folds", 2
    kinds = tmp_path / "kinds.json"
    kinds.write_text(json.dumps({"odd": ["m[13579]"]}))
    report = lartune(*options)
    unseen = json.loads((tmp_path / "cpu" / "model.json").read_text())["origin"]["unseen_kinds"]
    worst = {kind: s["worst_time_over_best"] for kind, s in unseen["by_kind"].items()}
    assert worst == pytest.approx({"odd": 2, "other": 2})
    assert (unseen["all"]["5_percent_slower_than_csr"], unseen["large"]["matrices"]) == (0.5, 0)
    assert re.search(r"odd +10 +0.0% +2.000 +1.00 +0.0% +2.00", report)
    kinds.write_text(json.dumps({"odd": "m1"}))
    assert "kinds.json: odd must be a list of patterns" in refusal(*options)


def test_the_gates_trees_learn_what_its_ridge_cannot_see(tmp_path):
    made_up_timings(tmp_path, 8, rcm_costs=(2, 0.5))
    lartune("train", "-o", tmp_path, "--only", "fit")
    for name, rows, speedup in (
        ("even", [[1] * 5] * 5, 0.5),
        ("uneven", [[1] * 5] + [[0] * 5] * 4, 2),
    ):
        matrix = write_matrix(tmp_path / f"{name}.mtx", rows)
        plan = lartune_json("tune", matrix, "-o", tmp_path, "--static", "--models", tmp_path)[
            "plans"
        ][0]
        (feature,) = plan["reasons"]["gate"]["features"]
        assert plan["gate"]["predicted_speedup"] == pytest.approx(speedup, rel=0.05)
        assert (feature["name"], feature["factor"]) == (
            "row_gini",
            pytest.approx(speedup, rel=0.05),
        )


@pytest.mark.parametrize(("step", "option"), [("fit", "--repeat"), ("collect", "--ablation")])
def test_an_option_of_the_other_step_is_refused(tmp_path, step, option):
    message = refusal("train", "-o", tmp_path, "--only", step, option)
    assert f"{option} does not apply to --only {step}" in message


def test_the_reason_given_is_the_feature_that_decides(tmp_path):
    made_up_timings(tmp_path, 8)
    lartune("train", "-o", tmp_path, "--only", "fit")
    uneven = write_matrix(tmp_path / "a.mtx", [[1] * 5] + [[0] * 5] * 4)
    options = "--static", "--models", tmp_path, "--kernel", "sliced"
    (plan,) = lartune_json("tune", uneven, "-o", tmp_path / "a.json", *options)["plans"]
    reasons = plan["reasons"]["kernel"]
    (feature,) = reasons["features"]
    assert (reasons["rival"], feature["name"], feature["value"]) == ("csr", "row_gini", 0.8)
    assert (reasons["speedup"], feature["factor"]) == pytest.approx((2, 2), rel=0.05)
    assert "for the evenness of the row lengths (row_gini 0.8" in lartune(
        "inspect", tmp_path / "a.json"
    )


@pytest.mark.parametrize(
    ("before", "after", "cause"),
    [
        ('"row_gini"', '"unheard_of"', "unheard_of"),
        ('"row_gini",', "", "but names"),
        ("]}", "", "malformed JSON"),
    ],
)
def test_trees_whose_features_do_not_match_are_refused_though_unused(
    tmp_path, mesh, before, after, cause
):
    shutil.copytree(ROOT / "models" / "cpu", tmp_path / "cpu", ignore=shutil.ignore_patterns("*l"))
    trees = tmp_path / "cpu" / "trees-bcsr.json"
    trees.write_text(trees.read_text().replace(before, after))
    assert cause in refusal(
        "tune", mesh, "-o", tmp_path / "a", "--models", tmp_path, "--kernel", "csr"
    )


@pytest.mark.parametrize(
    ("before", "after", "cause"),
    [
        ('"indexed"', '"unheard_of"', "spmv.json: csr: a factor is for an unknown kind of work"),
        ('"indexed": ', '"indexed": -', "spmv.json: csr: indexed is negative"),
        ('"kernels"', '"other"', "kernels"),
    ],
)
def test_damaged_factors_are_named(tmp_path, mesh, before, after, cause):
    shutil.copytree(ROOT / "models" / "cpu", tmp_path / "cpu", ignore=shutil.ignore_patterns("*l"))
    factors = tmp_path / "cpu" / "spmv.json"
    factors.write_text(factors.read_text().replace(before, after))
    assert cause in refusal("tune", mesh, "-o", tmp_path / "a", "--models", tmp_path)


def test_the_shipped_models_are_small():
    assert sum(f.stat().st_size for f in (ROOT / "models").rglob("*") if f.is_file()) <= 25e6


def test_stored_models_of_format_1_still_choose_and_explain(tmp_path, mesh):
    options = "--static", "--models", STORED / "models", "--threads", 64
    plan = lartune_json("tune", mesh, "-o", tmp_path / "a.json", *options)["plans"][0]
    assert plan["model"] == "cpu-f9e2070b505039c2"
    assert "the model was timed on 2 threads, not 64" in plan["warnings"]
    assert "predicted to be" in lartune("inspect", tmp_path / "a.json")


def test_stored_timings_of_format_1_are_still_fitted_and_used(tmp_path, mesh):
    (tmp_path / "cpu").mkdir()
    shutil.copy(STORED / "timings.jsonl", tmp_path / "cpu")
    assert lartune_json("train", "-o", tmp_path, "--minutes", 0)["matrices"] == 2
    options = "--static", "--models", tmp_path, "--kernel", "symmetric"
    (plan,) = lartune_json("tune", mesh, "-o", tmp_path / "a", *options)["plans"]
    assert plan["predicted"]["seconds"] > 0


@pytest.mark.bulk
def test_the_shipped_models_are_the_fit_of_the_shipped_timings(tmp_path):
    shipped = ROOT / "models" / "cpu"
    (tmp_path / "cpu").mkdir()
    shutil.copy(shipped / "timings.jsonl", tmp_path / "cpu")
    lartune("train", "-o", tmp_path, "--only", "fit", "--folds", 0)
    refit, stored = (
        json.loads((f / "model.json").read_text()) for f in (tmp_path / "cpu", shipped)
    )
    assert refit["id"] == stored["id"]
    ours, theirs = (json.loads((f / "spmv.json").read_text()) for f in (tmp_path / "cpu", shipped))
    for kernel, factors in theirs["kernels"].items():
        assert ours["kernels"][kernel] == pytest.approx(factors, rel=1e-3, abs=1e-4)
    for vectors, gate in stored["gates"].items():
        for ours, theirs in zip(refit["gates"][vectors]["inputs"], gate["inputs"], strict=True):
            assert ours == pytest.approx(theirs, abs=1e-5)


@pytest.mark.parametrize(
    ("recipe", "verdict"),
    [
        ("mesh3d --scatter 1 --rows 1500000", "reorder"),
        ("stencil7 --rows 700000", "skip"),
        ("rmat --scatter 1 --rows 700000", "skip"),
    ],
)
@pytest.mark.bulk
def test_the_shipped_gate_passes_only_what_an_ordering_can_help(tmp_path, recipe, verdict):
    lartune("generate", *recipe.split(), "-o", tmp_path / "a.petsc")
    (tmp_path / "machine").write_text(json.dumps(MODEL["origin"]["machine"]))
    options = "--static", "--machine", tmp_path / "machine", "--order", "none", "--values", "copy"
    manifest = lartune_json("tune", tmp_path / "a.petsc", "-o", tmp_path / "a.json", *options)
    assert manifest["plans"][0]["gate"]["verdict"] == verdict
