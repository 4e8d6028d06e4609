"""`lartune run` with no manifests, on the mock of oneMKL and its scripted clock."""

import json

import pytest
from harness import BUILD, LARTUNE, lartune, run
from shimmed import PRELOADED, calls, record_and_tune, reports

HOST = BUILD / "tests" / "mock_host"
ENV = PRELOADED | {"OMP_NUM_THREADS": "1"}
SUM = 20000 * 6  # of a right product, for x = 1


@pytest.fixture
def once(tmp_path):
    """Runs the steps on one cache. Gives the matrix's report, and what the shim said."""
    count = iter(range(100))

    def run_once(steps, *options, env=ENV, error=0):
        report = tmp_path / f"report{next(count)}"
        options = "--cache", tmp_path / "cache", "--report", report, *options
        done = run(LARTUNE, "run", *options, HOST, "x", 1, *steps.split(), env=env)
        sums = [float(line.split()[1]) for line in done.stdout.splitlines()]
        assert sums == [pytest.approx(SUM + error, abs=1e-6)] * steps.count("mv")
        return reports(report)[0][-1], done.stderr

    return run_once


def stored(folder, suffix):
    return [json.loads(path.read_text()) for path in folder.glob(f"cache/*.{suffix}.json")]


def test_the_first_run_waits_and_the_second_starts_at_once(once, tmp_path):
    first, _ = once("traps 1 ticks 9 mv 100")
    assert (calls(first), "tuned on first use" in first["plan"]) == ((80, 20), True)
    (manifest,) = stored(tmp_path, "lartune")
    (plan,) = manifest["plans"]
    assert plan["first_use"]["against"] == "oneMKL"
    assert plan["measured"]["seconds"] / plan["measured"]["csr_seconds"] == pytest.approx(0.1)
    assert plan["kernel"] in lartune("inspect", tmp_path / "cache")
    second, _ = once("traps 1 ticks 9 mv 100")
    assert (calls(second), "from the cache" in second["plan"]) == ((98, 2), True)
    (history,) = stored(tmp_path, "history")
    assert (history["calls"], [life["calls"] for life in history["lives"]]) == (200, [100, 100])


def test_twenty_products_are_only_counted(once, tmp_path):
    for _ in range(3):
        matrix, _ = once("ticks 9 mv 20")
        assert calls(matrix) == (0, 20)
        assert matrix["reason"] == "it has had too few calls to be tuned"
    (history,) = stored(tmp_path, "history")
    assert (history["calls"], history["surveyed"], stored(tmp_path, "lartune")) == (60, False, [])


def test_a_plan_that_loses_is_not_built_again_and_again(once, tmp_path):
    tuned = [once("ticks -0.5 mv 3000")[0]["tuned_calls"] for _ in range(4)]
    assert 0 < tuned[0] < 40
    assert tuned[-1] == 0
    (manifest,) = stored(tmp_path, "lartune")
    assert (manifest["plans"], len(manifest["gainless"])) == ([], 1)


def test_a_plan_that_disagrees_is_never_used(once):
    matrix, said = once("ticks 9 error 0.001 mv 21 mv 1 mv 200", error=0.001)
    assert calls(matrix) == (0, 222)
    assert said.count("warning: a plan and oneMKL disagree") == 1


def test_without_memory_every_call_is_forwarded(once):
    matrix, _ = once("ticks 9 mv 100", env=ENV | {"LARTUNE_MAX_MEMORY": "0"})
    assert calls(matrix) == (0, 100)
    assert matrix["reason"] == "there is too little memory to spare for a plan"


def test_each_thread_count_is_tuned_apart(once, tmp_path):
    once("ticks 9 mv 100 threads 2 mv 200")
    (manifest,) = stored(tmp_path, "lartune")
    assert sorted(plan["threads"] for plan in manifest["plans"]) == [1, 2]


def test_the_manifests_come_first(once, tmp_path):
    manifests = record_and_tune(tmp_path, HOST, "mv", 500, env=ENV)
    matrix, _ = once("ticks 9 mv 100", "--manifests", manifests)
    assert (str(manifests) in matrix["plan"], stored(tmp_path, "history")) == (True, [])
    (path,) = manifests.glob("*.json")
    fingerprint = json.loads(path.read_text())["matrix"]["fingerprint"]
    for text in path.read_text().replace(fingerprint, "0" * 32), "{":
        path.write_text(text)
        matrix, _ = once("ticks 9 mv 100", "--manifests", manifests)
        assert matrix["tuned_calls"] > 70
        assert str(manifests) not in matrix["plan"]


def test_handles_that_last_one_call_soon_leave_the_cache_alone(once, tmp_path):
    once("ticks 9 mv 20 " + "renew 0 mv 1 " * 50)
    (history,) = stored(tmp_path, "history")
    assert history["calls"] == 20 + 8
