"""What the tests of the shim share."""

import json

from harness import BUILD, LARTUNE, run

# A sanitized shim is preloaded after libc, and into programs that leak.
PRELOADED = {"ASAN_OPTIONS": "verify_asan_link_order=0"}
LEAKY = {"ASAN_OPTIONS": "verify_asan_link_order=0:detect_leaks=0"}


def reports(folder):
    """Each process's matrices."""
    return [json.loads(path.read_text())["matrices"] for path in sorted(folder.iterdir())]


def calls(matrix):
    return matrix["tuned_calls"], matrix["forwarded_calls"]


def under_run(manifests, folder, *command, options=(), timed=False, env):
    """The matrices of every process, and what was printed to standard error."""
    options = "--manifests", manifests, "--report", folder, *options
    options += () if timed else ("--repeatable",)
    done = run(LARTUNE, "run", *options, "--", *command, env=env)
    return [matrix for report in reports(folder) for matrix in report], done.stderr


def on_first_use(cache, folder, *command, options=(), env):
    """As under_run, on a clock by which plans come and go."""
    env = env | {"LD_PRELOAD": f"{BUILD}/tests/liberratic_clock.so {env.get('LD_PRELOAD', '')}"}
    options = "--cache", cache, "--report", folder, *options
    done = run(LARTUNE, "run", *options, "--", *command, env=env)
    return [matrix for report in reports(folder) for matrix in report], done.stderr


def record(folder, *command, options=(), env):
    limits = "--min-nonzeros", 1, "--min-calls", 1
    return run(LARTUNE, "record", "-o", folder, *limits, *options, "--", *command, env=env)


def record_and_tune(folder, *command, options=(), tuning=(), env):
    record(folder / "seen", *command, options=options, env=env)
    run(LARTUNE, "tune", folder / "seen", "-o", folder / "tuned", "--static", *tuning, env=env)
    return folder / "tuned"


def recorded_uses(folder):
    paths = sorted(folder.glob("*.recording.json"))
    return [use for path in paths for use in json.loads(path.read_text())["uses"]]
