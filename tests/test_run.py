"""`run` with programs that have no sparse calls, and what the libraries link and export."""

import re
import signal

import pytest
from harness import LARTUNE, LIB, ROOT, exported, lartune, needed, refusal, run

SHELL = {"ASAN_OPTIONS": "verify_asan_link_order=0:detect_leaks=0"}


def test_the_program_gets_its_arguments_and_absolute_paths(tmp_path):
    script = 'echo "$1|$LARTUNE_MANIFESTS|$LARTUNE_REPORT|$LD_PRELOAD"'
    options = "--manifests", ".", "--report", "new/report"
    command = "sh", "-c", script, "sh", "--help me"
    output = lartune("run", *options, "--", *command, cwd=tmp_path, env=SHELL)
    shim = (LIB / "liblartune_shim.so").resolve()
    assert output == f"--help me|{tmp_path}|{tmp_path}/new/report|{shim}\n"


@pytest.mark.parametrize(("script", "status"), [("exit 7", 7), ("kill $$", -signal.SIGTERM)])
def test_the_status_and_signals_are_the_programs(tmp_path, script, status):
    done = run(
        LARTUNE, "run", "--manifests", tmp_path, "sh", "-c", script, status=status, env=SHELL
    )
    assert done.stderr == ""


def test_the_program_keeps_every_core_when_threads_are_bound(tmp_path):
    command = "grep", "Cpus_allowed_list", "/proc/self/status"
    bound = SHELL | {"OMP_PROC_BIND": "true"}
    assert lartune("run", "--manifests", tmp_path, *command, env=bound) == run(*command).stdout


def test_mistakes_are_named(tmp_path):
    assert "--manifests is required" in refusal("run", "--", "true")
    assert "absent: No such file" in refusal("run", "--manifests", tmp_path / "absent", "true")
    assert "unknown command" in refusal("tuen")
    done = run(LARTUNE, "run", "--manifests", tmp_path, "no-such-program", status=127)
    assert "no-such-program" in done.stderr


def test_the_manual_names_every_option():
    manual = (ROOT / "docs" / "commands.md").read_text()
    commands = re.findall(r"^  (\w+) ", lartune("--help"), re.MULTILINE)
    assert "tune" in commands
    for command in commands:
        assert f"## {command}" in manual
        for option in re.findall(r"--[a-z]+", lartune(command, "--help")):
            assert option in manual or option == "--output"


def test_deployments_stay_light():
    assert needed("liblartune_shim.so") == {"c"}
    assert needed("liblartune.so") <= {"c", "m", "gomp", "omp", "jansson", "xxhash"}


def test_only_the_public_names_are_exported():
    header = (ROOT / "include" / "lartune.h").read_text()
    public = set(re.findall(r"^LARTUNE_API .*?(lartune_\w+)\(", header, re.MULTILINE))
    assert exported("liblartune.so", "-D") == exported("liblartune.a") == public
    assert {name.lower()[:11] for name in exported("liblartune_shim.so", "-D")} == {"mkl_sparse_"}
