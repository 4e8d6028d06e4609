"""What `inspect` says of the models' reasons, and of their limits."""

import json

import jsonschema
import numpy as np
import pytest
from harness import MODEL, SCHEMA, STORED, lartune, lartune_json, write_matrix


def tune_for(tmp_path, matrix, *options, **changes):
    """The copy plan and its explanation, on the machine that the models saw, with changes."""
    (tmp_path / "machine").write_text(json.dumps(MODEL["origin"]["machine"] | changes))
    options += "--static", "--values", "copy", "--machine", tmp_path / "machine"
    manifest = lartune_json("tune", matrix, "-o", tmp_path / "a.json", *options)
    jsonschema.validate(manifest, SCHEMA)
    return manifest["plans"][0], lartune("inspect", tmp_path / "a.json", "--all")


def test_the_reasons_agree_with_the_predictions_and_the_features(tmp_path, mesh):
    plan, text = tune_for(tmp_path, mesh)
    kernel, gate = plan["reasons"]["kernel"], plan["reasons"]["gate"]
    rival = next(c for c in plan["runners_up"] if c["ordering"] == plan["ordering"])
    assert (plan["ordering"], plan["warnings"], kernel["rival"]) == ("none", [], rival["kernel"])
    speedup = rival["predicted_seconds"] / plan["predicted"]["seconds"]
    assert kernel["speedup"] == pytest.approx(speedup, rel=1e-4)
    assert f"predicted to be {speedup:.2f}x as fast as {rival['kernel']}" in text
    own = kernel["demands"][0]
    assert (
        0.3
        < (np.hypot(own["core"], own["stream"]) + own["wait"]) / plan["predicted"]["seconds"]
        <= 1
    )
    assert f"{rival['kernel']} computes for" in text

    features = lartune_json("features", mesh, "--machine", tmp_path / "machine")
    for reasons in (kernel, gate):
        effects = [abs(np.log(feature["factor"])) for feature in reasons["features"]]
        assert 1 <= len(effects) <= 3
        assert effects == sorted(effects, reverse=True)
        assert min(effects) >= 0.01
        for feature in reasons["features"]:
            assert feature["value"] == pytest.approx(features[feature["name"]], rel=1e-5)
            assert feature["typical"] == MODEL["ranges"][feature["name"]][1]
            assert f"({feature['name']} " in text


def test_every_feature_has_plain_words(tmp_path, mesh):
    tune_for(tmp_path, mesh)
    manifest = json.loads((tmp_path / "a.json").read_text())
    names = list(MODEL["ranges"])
    listed = [{"name": name, "value": 1, "factor": 2} for name in names]
    manifest["plans"][0]["reasons"]["gate"]["features"] = listed
    (tmp_path / "a.json").write_text(json.dumps(manifest))
    text = lartune("inspect", tmp_path / "a.json", "--all")
    assert all(f"({name} 1)" in text for name in names)
    assert [name for name in names if f"for {name} (" in text] == []
    assert "the bytes that twophase moves for an entry (twophase_bytes_per_step" in text


@pytest.mark.parametrize(
    ("changes", "options", "warning"),
    [
        ({"cpu": "Other"}, (), "another processor"),
        ({"isa": "portable"}, (), "another instruction set"),
        ({"l3_bytes": 1 << 30}, (), "other caches"),
        ({"threads": 16}, (), "on 2 threads, not 16"),
    ],
)
def test_another_machine_is_warned_of(tmp_path, mesh, changes, options, warning):
    plan, text = tune_for(tmp_path, mesh, *options, **changes)
    (sentence,) = plan["warnings"]
    assert warning in sentence
    assert f"warning    {sentence}" in text
    assert plan["doubt"] == (1 if "threads" in changes else 0.5)


@pytest.mark.parametrize("options", [("--threads", 1), ("--type", "f32")])
def test_one_thread_and_floats_are_familiar(tmp_path, mesh, options):
    plan, _ = tune_for(tmp_path, mesh, *options)
    assert (plan["warnings"], plan["doubt"]) == ([], 0)
    stored, _ = tune_for(tmp_path, mesh, *options, "--models", STORED / "models")
    assert any(w.endswith(("not floats", "not 1")) for w in stored["warnings"])


def test_in_full_doubt_the_trees_have_no_say(tmp_path, mesh):
    plan, text = tune_for(tmp_path, mesh, threads=16)
    reasons = plan["reasons"]["kernel"]
    assert reasons["features"] == []
    assert reasons["speedup"] == pytest.approx(reasons["usual_speedup"])
    assert "so it chose cautiously" in text


def test_an_unfamiliar_matrix_is_warned_of(tmp_path, mesh):
    tiny = write_matrix(tmp_path / "tiny.mtx", np.eye(3))
    warning = "the number of nonzeros is outside what the model saw: nnz is 3,"
    assert warning in tune_for(tmp_path, tiny)[1]
    assert warning in lartune("tune", tiny, "--static", "-o", tmp_path)
    (tmp_path / "a.json").unlink()
    assert "x_over_l3 is" in tune_for(tmp_path, mesh, l3_bytes=1024)[1]


@pytest.mark.parametrize("junk", [7, [7], {"kernel": {"rival": "a", "features": [7]}, "gate": []}])
def test_damaged_reasons_cost_only_the_explanation(tmp_path, mesh, junk):
    plan, _ = tune_for(tmp_path, mesh)
    manifest = json.loads((tmp_path / "a.json").read_text())
    manifest["plans"][0] |= {"reasons": junk, "warnings": junk}
    (tmp_path / "a.json").write_text(json.dumps(manifest))
    assert f"kernel {plan['kernel']}, ordering none" in lartune("inspect", tmp_path / "a.json")
