"""`lartune cache`, and the other commands on a cache's folder."""

import json

import pytest
from harness import generated, lartune, lartune_json, refusal, snapshot


def write_history(folder, number, matrix, use, calls, candidates):
    root = {"format_version": 1, "matrix": matrix, "use": use, "calls": calls, "seconds": 0.25}
    name = f"{matrix['rows']}x{matrix['cols']}-{number:016x}.history.json"
    (folder / name).write_text(json.dumps(root | {"candidates": candidates}))


@pytest.fixture
def cache(tmp_path):
    """A matrix with a plan and two uses, and one whose fingerprint is not yet known."""
    folder = tmp_path / "cache"
    folder.mkdir(0o700)
    forced = "--static", "--kernel", "sliced", "--order", "rcm", "--threads", 1
    mesh = generated(tmp_path, "mesh2d --rows 400 --scatter 1")
    matrix = lartune_json("tune", mesh, *forced, "-o", folder)["matrix"]
    (folder / "a.lartune.json").rename(
        folder / f"400x400-{matrix['fingerprint'][:16]}.lartune.json"
    )
    candidates = [
        {"kernel": "merbit", "ordering": "none", "measured_share": 0.9},
        {"kernel": "sliced", "ordering": "rcm", "measured_share": 0.5},
        {"kernel": "twophase", "ordering": "none", "measured_share": 0},
    ]
    write_history(folder, 1, matrix, "products", 1200, candidates)
    write_history(folder, 2, matrix, "transposed\x1b", 1, [])
    write_history(folder, 3, {"rows": 7, "cols": 9, "nnz": 11}, "small products", 30, [])
    return folder


def test_the_listing_joins_a_matrixs_uses_and_plans(cache):
    before = snapshot(cache)
    listed = lartune_json("cache", "--cache", cache)
    assert (listed["folder"], listed["limit_bytes"]) == (str(cache), 1 << 30)
    assert (listed["files"], listed["bytes"]) == (5, sum(map(len, before.values())))
    small, mesh = sorted(listed["matrices"], key=lambda matrix: matrix["rows"])
    assert (small["fingerprint"], small["manifest"], small["plans"]) == (None, None, [])
    assert [(plan["kernel"], plan["ordering"]) for plan in mesh["plans"]] == [("sliced", "rcm")]
    assert {use["calls"]: len(use["tried"]) for use in mesh["uses"]} == {1200: 2, 1: 0}
    text = lartune("cache", env={"LARTUNE_CACHE": str(cache), "LARTUNE_CACHE_SIZE": "3"})
    assert text.startswith(f"{cache} holds 2 matrices")
    assert "  products\n    1,200 calls in 250 ms; tried merbit, sliced+rcm\n" in text
    assert "  transposed?\n    1 call in 250 ms; tried nothing yet\n" in text
    assert f"{mesh['manifest']} has spmv: sliced+rcm" in text
    assert snapshot(cache) == before

    assert [root["matrix"]["rows"] for root in lartune_json("inspect", cache)] == [400]
    assert lartune_json("diff", cache, cache)["same"]


def test_damage_is_counted_and_clearing_spares_the_users_files(cache):
    for number, text in enumerate(["", "[]", '{"use": 1}', '{"use":"", "calls":1, "seconds":1}']):
        (cache / f"1x1-{number:016x}.history.json").write_text(text)
    (cache / f"1x1-{0:016x}.lartune.json").write_text("{")
    (cache / "results.history.json").write_text("mine")
    listed = lartune_json("cache", "--cache", cache)
    assert (listed["damaged_files"], len(listed["matrices"])) == (5, 2)
    assert "holds 0 matrices" in lartune("cache", "--cache", cache, "--clear")
    assert snapshot(cache) == {"results.history.json": b"mine"}


def test_a_missing_cache_is_empty_and_an_open_one_is_refused(tmp_path):
    assert lartune_json("cache", "--clear", "--cache", tmp_path / "absent")["matrices"] == []
    assert not any(tmp_path.iterdir())
    tmp_path.chmod(0o777)
    assert "other users can write" in refusal("cache", "--clear", "--cache", tmp_path)
