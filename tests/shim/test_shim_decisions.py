"""When the shim keeps a plan, on a mock of oneMKL whose clock, threads and errors are scripted."""

import collections
import json
import shlex

import pytest
from harness import BUILD, LARTUNE, run
from petsc_builds import SYSTEM, needs_petsc
from shimmed import PRELOADED, calls, record, record_and_tune, recorded_uses, reports, under_run

HOST = BUILD / "tests" / "mock_host"
ENV = PRELOADED | {"OMP_NUM_THREADS": "1"}
SUM = 20000 * 6  # of a right product, for x = 1

Printed = collections.namedtuple("Printed", "status sum threads")


@pytest.fixture(scope="module")
def manifests(tmp_path_factory):
    return record_and_tune(tmp_path_factory.mktemp("mock"), HOST, "mv", 500, env=ENV)


def shimmed(manifests, folder, steps, *options):
    """The matrix's report, what each "mv" step printed, and what the shim said."""
    options = "--manifests", manifests, "--report", folder, *options
    done = run(LARTUNE, "run", *options, HOST, "x", 1, *steps.split(), env=ENV)
    ((matrix,),) = reports(folder)
    lines = done.stdout.splitlines()
    return matrix, [Printed(*map(float, line.split())) for line in lines], done.stderr


def test_a_faster_plan_is_kept(manifests, tmp_path):
    matrix, (printed,), said = shimmed(manifests, tmp_path, "ticks 9 mv 100")
    assert (calls(matrix), printed.sum) == ((95, 2 + 3), SUM)
    assert "5 forwarded: the library was being timed against the plan" in said


def test_a_plan_that_does_not_win_is_handed_back(manifests, tmp_path):
    matrix, (printed,), said = shimmed(manifests, tmp_path, "ticks -0.5 mv 100")
    assert (calls(matrix), printed.sum) == ((1 + 6, 93), SUM)
    assert "the plan was handed back: it took 200% of the library's time" in said


def test_a_plan_is_raced_again(manifests, tmp_path):
    matrix, _, _ = shimmed(manifests, tmp_path, "ticks 9 mv 100 ticks 0 mv 300")
    assert 190 < matrix["tuned_calls"] < 220
    assert "it took 100%" in matrix["reason"]


@pytest.mark.parametrize("ticks", [-0.5, 0, 1000])
def test_a_repeatable_run_decides_nothing_by_the_clock(manifests, tmp_path, ticks):
    steps = f"ticks {ticks} mv 100 threads 2 mv 100"
    matrix, _, _ = shimmed(manifests, tmp_path, steps, "--repeatable")
    assert calls(matrix) == (98 + 37, 2 + 63)


@pytest.mark.parametrize("start", ["", "x 0 mv 4 x 1"])
def test_a_plan_that_disagrees_is_never_used(manifests, tmp_path, start):
    steps = f"error 0.001 {start} mv 3 mv 1 mv 50"
    matrix, printed, said = shimmed(manifests, tmp_path, steps, "--repeatable", "--quiet")
    assert [line.sum for line in printed[-3:]] == [pytest.approx(SUM + 0.001, abs=1e-6)] * 3
    assert matrix["reason"] == "the plan's result disagreed with the library's"
    assert said.count("warning: a plan and oneMKL disagree on a 20000 x 20000 matrix") == 1


def test_a_call_that_the_library_refuses_still_fails(manifests, tmp_path):
    matrix, printed, _ = shimmed(manifests, tmp_path, "status 6 mv 9 status 0 mv 9", "--repeatable")
    assert [(line.status, line.sum) for line in printed] == [(6, 2 * 20000), (0, SUM)]
    assert calls(matrix) == (9, 9)


def test_the_check_springs_no_trap(manifests, tmp_path):
    matrix, _, _ = shimmed(manifests, tmp_path, "error 1 x inf traps 1 mv 5", "--repeatable")
    assert calls(matrix) == (3, 2)


def test_a_plan_follows_the_librarys_thread_count(manifests, tmp_path):
    steps = "mv 9 threads 3 mv 2 threads 1 mv 9 threads 3 mv 70"
    matrix, printed, _ = shimmed(manifests, tmp_path / "up", steps, "--repeatable")
    assert [line.threads > 1 for line in printed] == [False, False, False, True]
    assert calls(matrix) == (7 + 9 + 7, 2 + 2 + 63)
    matrix, _, _ = shimmed(
        manifests, tmp_path / "down", "threads 3 mv 9 threads 1 mv 9", "--repeatable"
    )
    assert (calls(matrix), "thread count" in matrix["reason"]) == ((7, 2 + 9), True)


def test_a_recording_has_each_thread_count(tmp_path):
    record_and_tune(tmp_path, HOST, "mv", 100, "threads", 3, "mv", 100, env=ENV)
    assert sorted(use["threads"] for use in recorded_uses(tmp_path / "seen")) == [1, 3]


def rewritten(manifests, folder, change):
    (path,) = manifests.glob("*.json")
    manifest = json.loads(path.read_text())
    change(manifest)
    (folder / path.name).write_text(json.dumps(manifest))
    return folder


def with_recorded_gain(manifests, folder, ticks=10, fewest_calls=500):
    gain = {"library_seconds": ticks / 1000, "fewest_calls": fewest_calls, "break_even_calls": 20}
    return rewritten(manifests, folder, lambda m: m["plans"][0].update(recorded=gain))


@pytest.mark.parametrize(
    ("recorded_ticks", "steps", "expected"),
    [
        (10, "ticks 9 mv 100", (100, 0)),
        (1, "ticks 9 mv 100", (97, 3)),  # recorded on a faster machine
        (10, "ticks -0.5 mv 100", (1 + 6, 93)),  # or on a slower one
        (10, "ticks 9 mv 1 ticks 0 mv 299", (1 + 3 + 192 + 3 * 4, 92)),  # and the check was slow
    ],
)
def test_a_plan_that_is_known_to_pay_starts_at_once(
    manifests, tmp_path, recorded_ticks, steps, expected
):
    promising = with_recorded_gain(manifests, tmp_path, recorded_ticks)
    matrix, printed, _ = shimmed(promising, tmp_path / "report", steps)
    assert (calls(matrix), printed[-1].sum) == (expected, SUM)


def test_many_manifests_of_one_size_are_told_apart_by_the_hash(manifests, tmp_path):
    (path,) = with_recorded_gain(manifests, tmp_path).glob("*.json")
    fingerprint = json.loads(path.read_text())["matrix"]["fingerprint"]
    for other in range(5):
        text = path.read_text().replace(fingerprint, f"{other:032}")
        (tmp_path / f"{other}.lartune.json").write_text(text)
    matrix, _, _ = shimmed(tmp_path, tmp_path / "report", "mv 30", "--repeatable")
    assert (calls(matrix), path.name in matrix["plan"]) == ((28, 2), True)


def test_a_first_call_is_checked(manifests, tmp_path):
    promising = with_recorded_gain(manifests, tmp_path)
    matrix, (printed,), _ = shimmed(promising, tmp_path / "report", "error 0.001 mv 1")
    assert (calls(matrix), printed.sum) == ((0, 1), pytest.approx(SUM + 0.001, abs=1e-6))


@pytest.mark.parametrize(("count", "tuned"), [(10, 0), (30, 20)])
def test_a_matrix_must_outlast_those_that_repaid_no_plan(manifests, tmp_path, count, tuned):
    doubtful = with_recorded_gain(manifests, tmp_path, fewest_calls=10)
    matrix, _, _ = shimmed(doubtful, tmp_path / "report", f"mv {count}", "--repeatable")
    assert calls(matrix) == (tuned, 10)


def test_brief_handles_waste_one_plan_at_most(manifests, tmp_path):
    options = (
        "--manifests",
        with_recorded_gain(manifests, tmp_path),
        "--report",
        tmp_path / "report",
    )
    steps = "x 1" + " mv 5 renew 0" * 4 + " mv 30"
    run(LARTUNE, "run", *options, "--repeatable", HOST, *steps.split(), env=ENV)
    (matrices,) = reports(tmp_path / "report")
    assert sorted(map(calls, matrices)) == [(0, 15), (5, 0), (25, 5)]


@pytest.mark.parametrize(
    ("steps", "fewest"), [("mv 40 renew 0 mv 15", 15), ("mv 4 renew 0 mv 40", 2)]
)
def test_a_recording_has_the_fewest_calls_of_a_load(tmp_path, steps, fewest):
    run(LARTUNE, "record", "-o", tmp_path, HOST, "ticks", 9, *steps.split(), env=ENV)
    (use,) = recorded_uses(tmp_path)
    assert (use["fewest_calls"], use["passes"]) == (fewest, use["calls"])
    assert use["seconds"] == pytest.approx(0.01 * use["calls"])


def test_a_use_that_gains_nothing_takes_no_nearby_plan(manifests, tmp_path):
    def change(manifest):
        manifest["gainless"] = [dict(manifest["plans"][0])]
        manifest["plans"][0]["threads"] = 2

    folder = rewritten(manifests, tmp_path, change)
    matrix, (printed,), said = shimmed(folder, tmp_path / "report", "mv 30")
    assert (calls(matrix), printed.sum) == ((0, 30), SUM)
    assert matrix["reason"] == "tuning found that no plan would gain"
    assert "lartune tune" not in said


@needs_petsc
def test_a_plan_that_stays_stale_is_freed(tmp_path):
    """Both plans are stale through the 100 changes, so both are then built anew, not refreshed."""
    command = SYSTEM.program("petsc_host"), "create", "mv", "churn", "mv"
    manifests = record_and_tune(tmp_path, *command, env=SYSTEM.env)
    (matrix,), _ = under_run(manifests, tmp_path / "report", *command, env=SYSTEM.env)
    assert (calls(matrix), matrix["refreshes"]) == ((136 + 1 + 8 + 68, 4 + 99 + 62 + 2), 1)
    uses = recorded_uses(tmp_path / "seen")
    assert max((use["value_changes"], use["brief_changes"]) for use in uses) == (100, 99)


def test_a_folders_name_stays_text(tmp_path):
    folder = tmp_path / "größe \U0001f600 \x1b[2J\udcff it's"
    folder.mkdir()
    command = LARTUNE, "run", "--manifests", folder, "--report", tmp_path / "report"
    said = run(*command, HOST, "mv", 3, env=ENV, errors="replace").stderr
    ((matrix,),) = reports(tmp_path / "report")
    assert "größe \U0001f600 \x1b[2J\ufffd it's has no manifest" in matrix["reason"]
    assert ("größe \U0001f600 ?[2J" in said, "\x1b" in said) == (True, False)


def test_the_advised_commands_keep_each_name_whole(tmp_path):
    folder = tmp_path / "it's $HOME; a b"
    folder.mkdir()
    said = run(LARTUNE, "run", "--manifests", folder, HOST, "mv", 3, env=ENV).stderr
    assert shlex.split(said.splitlines()[-1])[-2:] == ["-o", str(folder)]
    said = run(LARTUNE, "record", "-o", folder, HOST, "mv", 30, env=ENV).stderr
    assert shlex.split(said.split("Next:")[1]) == ["lartune", "tune", str(folder), "-o", "tuned"]


@needs_petsc
def test_a_matrix_that_keeps_changing_is_saved_with_later_values(tmp_path):
    saved = []
    for changes in range(1, 4):
        steps = ("create mv" + " scale mv" * changes).split()
        record(tmp_path / str(changes), SYSTEM.program("petsc_host"), *steps, env=SYSTEM.env)
        (path,) = (tmp_path / str(changes)).glob("*.petsc")
        saved.append(path.read_bytes())
    assert saved[0] != saved[1] == saved[2]
