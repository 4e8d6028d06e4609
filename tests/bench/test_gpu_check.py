"""bench/gpu_check.py, laid out as its archive is, with the harness's programs for the GPU's."""

import json
import os
import re
import select
import shutil
import signal
import subprocess
import sys

import pytest
from harness import BUILD, IN_HARNESS, LARTUNE, ROOT, lartune, run

HARNESS = BUILD / "tests" / "harness"
# The usual limits would make the tests depend on the machine's speed.
PATIENT = "--limit", "tests=600"
HANG = "sleep 9999"


def script(path, text):
    path.unlink(missing_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


class Check:
    def __init__(self, home):
        self.home = home
        self.output = home / "results"
        shutil.copytree(ROOT / "bench" / "gpu_steps", home / "gpu_steps")
        shutil.copy(ROOT / "bench" / "gpu_check.py", home / "check")
        (home / "tests").mkdir()
        (home / "bin").mkdir()
        (home / "bin" / "lartune").symlink_to(LARTUNE)
        (home / "bin" / "cusparse_host_gpu").symlink_to(BUILD / "tests" / "cusparse_host_harness")
        script(home / "bin" / "pagerank", "")

    def add_tests(self, **scripts):
        for name, text in scripts.items():
            script(self.home / "tests" / name, text)

    def command(self, *arguments):
        return sys.executable, self.home / "check", "-o", self.output, "--scale", 1e-5, *arguments

    def __call__(self, *arguments, status=0, env=None):
        done = run(*self.command(*arguments), status=status, env=IN_HARNESS | (env or {}))
        return done.stdout + done.stderr

    def records(self):
        lines = (self.output / "results.jsonl").read_text().splitlines()
        return {record["name"]: record for record in map(json.loads, lines)}

    def files(self):
        return {str(p.relative_to(self.output)) for p in self.output.rglob("*") if p.is_file()}


@pytest.fixture
def check(tmp_path):
    return Check(tmp_path / "here")


def verdicts(output):
    return re.findall(r"^\w+ (.*) \(\d+ s\): (.*)$", output, re.MULTILINE)


@pytest.mark.bulk
def test_quick_outlasts_a_step_that_hangs(check):
    check.add_tests(a_hang=HANG)
    (check.home / "tests" / "api").symlink_to(HARNESS / "test_cuda_api_harness")
    script(check.home / "bin" / "pagerank", f'exec {HARNESS}/pagerank_harness "$@"')
    limits = *PATIENT, "--limit", "shim=600", "--limit", "compare=600", "--minutes", 60
    output = check("quick", *limits, "--limit", "a_hang=0.1", status=1)
    passing = "api", "pagerank", "cusparse", "spmm", "sptrsv", "race"
    passing += "stencil27-64.petsc", "solid_mesh-64.petsc", "kronecker-64.petsc"
    assert verdicts(output) == [("a_hang", "FAILED"), *((name, "passed") for name in passing)]
    assert "stopped at its limit of 0.1 s" in check.records()["a_hang"]["output"]
    assert "SIMT harness: 9 of 10 steps passed\nFAILED: tests a_hang\n" in output
    assert re.search(
        r"copy plans: \d.* 3 of 3.*\nlive plans: \d.*\nMERBIT on the graphs: \d", output
    )
    assert (check.output / "summary.txt").read_text() in output
    assert check.files() == {"results.jsonl", "summary.txt"}


def test_another_machine_resumes_with_what_hung_last(check, tmp_path):
    check.add_tests(a_hang=HANG, b_wrong="exit 3", c_right="")
    check("tests", *PATIENT, "--limit", "a_hang=0.1", status=1)
    assert check.records()["b_wrong"]["output"].startswith("exit status 3")
    brought = shutil.copy(check.output / "results.jsonl", tmp_path)
    there = Check(tmp_path / "there")
    there.add_tests(a_hang="", b_wrong="", c_right="exit 1", d_new="")
    output = there("tests", *PATIENT, "--resume", brought)
    assert verdicts(output) == [(name, "passed") for name in ("d_new", "b_wrong", "a_hang")]
    assert "5 of 5 steps passed" in output


def test_the_end_of_a_run_fails_no_step_and_clears_none(check):
    record = {"part": "tests", "name": "hang", "gpu": "SIMT harness", "passed": False, "hung": 900}
    check.add_tests(hang=HANG)
    output = check("tests", "--minutes", 0.01)
    assert "Out of time" in output
    assert "FAILED" not in output
    passed = record | {"name": "pagerank", "passed": True}
    (check.output / "results.jsonl").write_text(f"{json.dumps(record)}\n{json.dumps(passed)}\n")
    assert "FAILED: tests hang" in check("tests", "--minutes", 0.01, status=1)
    assert check.records()["hang"] == record


@pytest.mark.parametrize("timeout_passes_it_on", [True, False])
def test_stopping_the_check_stops_its_program_and_blames_the_step(check, timeout_passes_it_on):
    if not timeout_passes_it_on:
        script(check.home / "timeout", 'shift 3; "$@" & wait $!')
    env = os.environ | IN_HARNESS | {"PATH": f"{check.home}:{os.environ['PATH']}"}
    # The pipe has a writer for as long as the program's child lives.
    os.mkfifo(pipe := check.home / "pipe")
    check.add_tests(hang=f"sleep 9999 > {pipe} & wait")
    words = [str(word) for word in check.command("tests", *PATIENT)]
    with subprocess.Popen(words, env=env) as process, pipe.open() as end:
        process.terminate()
        assert select.select([end], [], [], 60)[0], "the program is still running"
        assert end.read() == ""
    assert process.returncode == 128 + signal.SIGTERM
    assert check.records()["hang"]["output"] == "the check ended during this step"


def test_a_kernel_that_ends_the_table_hides_no_other(check):
    listing = f"--list) exec {HARNESS}/test_cuda_kernels_harness --list"
    check.add_tests(test_cuda_kernels_gpu=f'case "$1" in {listing} ;; "" | merbit) exit 1 ;; esac')
    found = verdicts(check("tests", *PATIENT, status=1))
    whole, pagerank, *kernels = ((name.split()[-1], verdict) for name, verdict in found)
    assert (whole, pagerank) == (("test_cuda_kernels_gpu", "FAILED"), ("pagerank", "passed"))
    assert [name for name, verdict in kernels if verdict != "passed"] == ["merbit"]
    assert {"csr", "tiled", "cusparse_coo1"} < dict(kernels).keys()


def test_only_racecheck_leaves_out_cusparse(check):
    check.add_tests(test_cuda_api_gpu="", test_cuda_kernels_gpu="")
    script(check.home / "compute-sanitizer", 'echo "$@"; [ "$2" = memcheck ]')
    path = {"PATH": f"{check.home}:{os.environ['PATH']}"}
    check("sanitize", "--limit", "sanitize=600", status=1, env=path)
    records = check.records()
    assert len(records) == 4
    for name, record in records.items():
        assert record["passed"] == name.startswith("memcheck")
        assert ("--kernel-name-exclude kns=cusparse" in record["output"]) == ("racecheck" in name)
        assert ("--report-api-errors no" in record["output"]) == ("memcheck" in name)
        assert ("--quick" in record["output"]) == ("kernels" in name)


def test_the_cpus_threads_are_timed_without_a_gpu(check, tmp_path):
    (tmp_path / "in").mkdir()
    lartune("generate", "road", "--rows", 64, "-o", tmp_path / "in" / "road.petsc")
    env = {"SIMT_HOST": "no_device", "OMP_NUM_THREADS": "3"}
    output = check("threads", "--matrices", tmp_path / "in", "--limit", "threads=600", env=env)
    rows = re.findall(r"^road.petsc +(\d) +(\d+\.\d\d)(?: +\d+\.\d\d){3,}", output, re.MULTILINE)
    assert [count for count, _ in rows] == ["1", "2", "3"]
    assert rows[0][1] == "1.00"
    assert re.search(r"threads +csr +merbit", output)


@pytest.mark.parametrize(
    ("line", "options", "cause"),
    [
        ('{"part": "a", "name": "b", "gpu": "H100", "passed": true}', "", "results of H100, not"),
        ('{"part": "a", "na', "", "line 1 is not the record of a step"),
        ("", "--limit compare=5", "no part or step named compare"),
        ("", "--limit tests=0", "invalid limit"),
    ],
)
def test_what_cannot_be_resumed_or_limited_is_refused(check, tmp_path, line, options, cause):
    (tmp_path / "results.jsonl").write_text(line)
    assert cause in check("tests", "--resume", tmp_path, *options.split(), status=2)
