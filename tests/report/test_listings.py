"""`inspect` and `diff` on folders."""

import json
import re
import shutil

import pytest
from harness import STORED, lartune, lartune_json, refusal


@pytest.fixture(scope="module")
def tuned(tmp_path_factory):
    matrices, folder = tmp_path_factory.mktemp("matrices"), tmp_path_factory.mktemp("tuned")
    for name, rows in ("coarse", 100), ("middle", 400), ("fine", 1600):
        lartune("generate", "stencil5", "--rows", rows, "-o", matrices / f"{name}.petsc")
    options = "-o", folder, "--static", "--threads", 1, "--values", "copy"
    lartune("tune", matrices, *options, "--kernel", "sliced", "--order", "rcm")
    for operation in "relax", "lu":
        lartune("tune", matrices / "fine.petsc", *options, "--op", operation)
    return folder


@pytest.fixture
def copy(tuned, tmp_path):
    return shutil.copytree(tuned, tmp_path / "copy")


def edit(path, change):
    manifest = json.loads(path.read_text())
    change(manifest)
    path.write_text(json.dumps(manifest))


def test_inspect_gives_each_matrix_a_line_with_the_largest_first(tuned):
    heading, *lines = lartune("inspect", tuned).splitlines()
    assert heading.split()[:3] == ["matrix", "rows", "nonzeros"]
    assert [line.split()[:3] for line in lines] == [
        ["fine", "1,600", "7,840"],
        ["middle", "400", "1,920"],
        ["coarse", "100", "460"],
    ]
    assert re.findall(r"(\w+): \S+ ~\d+\.\d\dx", lines[0]) == ["spmv", "relax", "lu"]
    assert "spmv: sliced+rcm" in lines[1]
    names = "fine", "middle", "coarse"
    assert lartune_json("inspect", tuned) == [
        lartune_json("inspect", tuned / f"{name}.lartune.json") for name in names
    ]


def test_inspect_lists_recordings_and_says_when_there_is_nothing(tmp_path):
    assert "no manifests or recordings" in lartune("inspect", tmp_path)
    assert lartune_json("inspect", tmp_path) == []
    shutil.copy(STORED / "ring.recording.json", tmp_path)
    assert "spmv transposed f32 3 threads: 500 in 1 ms" in lartune("inspect", tmp_path)


def test_diff_pairs_manifests_by_their_matrices(tuned, copy):
    (copy / "middle.lartune.json").rename(copy / "renamed.lartune.json")
    assert lartune("diff", tuned, copy).count("  same\n") == 3
    assert lartune_json("diff", tuned, copy)["same"]

    (copy / "coarse.lartune.json").unlink()
    shutil.copy(STORED / "ring.lartune.json", copy)
    edit(copy / "fine.lartune.json", lambda m: m["plans"][0].update(kernel="bcsr"))
    _, fine, middle, coarse, ring, verdict = lartune("diff", tuned, copy, status=1).splitlines()
    assert re.search(r"  spmv: sliced\+rcm \S+ -> bcsr\+rcm \S+$", fine)
    assert middle.endswith("  same")
    assert "only in the first" in coarse
    assert "only in the second" in ring
    assert verdict == "The decisions differ for 3 of 4 matrices."
    result = lartune_json("diff", tuned, copy, status=1)
    assert not result["same"]
    assert [(m["a"], m["b"], m["same"]) for m in result["matrices"]] == [
        ("fine.lartune.json", "fine.lartune.json", False),
        ("middle.lartune.json", "renamed.lartune.json", True),
        ("coarse.lartune.json", None, False),
        (None, "ring.lartune.json", False),
    ]
    assert [change["after"] for change in result["matrices"][0]["changes"]] == ["bcsr"]


def test_a_name_that_has_a_new_matrix_is_still_paired(tuned, copy):
    edit(copy / "coarse.lartune.json", lambda m: m["matrix"].update(fingerprint="0" * 32))
    assert "460  another matrix\n" in lartune("diff", tuned, copy, status=1)


def test_mistakes_are_named(tuned, copy):
    one = copy / "fine.lartune.json"
    assert "--html draws one manifest" in refusal("inspect", tuned, "--html", "-")
    assert "--html draws two manifests" in refusal("diff", tuned, copy, "--html", "-")
    assert "two manifests or two folders" in refusal("diff", one, tuned)
    assert "absent" in refusal("diff", tuned, copy / "absent")
    one.write_text("{")
    for command in ("inspect", copy), ("diff", tuned, copy):
        assert str(one) in refusal(*command)


def test_a_use_that_gains_nothing_is_shown(copy):
    def drop_plan(manifest):
        times = {"calls": 3, "library_seconds": 1.0, "seconds": 2.0, "load_seconds": 1.0}
        manifest["gainless"] = [manifest["plans"].pop() | times]

    edit(copy / "coarse.lartune.json", drop_plan)
    assert "460  spmv: no gain\n" in lartune("inspect", copy)
    for form in (), ("--html", "-"):
        assert "none would gain" in lartune("inspect", copy / "coarse.lartune.json", *form)


def test_sweeps_and_factors_are_not_called_products(tuned, copy):
    edit(copy / "fine.lartune.json", lambda manifest: manifest["plans"].pop(0))
    for form in ("--all",), ("--html", "-"):
        text = lartune("inspect", copy / "fine.lartune.json", *form)
        assert "a sweep" in text
        assert "a solve" in text
        assert not re.search("product|Tune it again|gate", text)
