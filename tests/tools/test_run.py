"""`run` and `record` on programs with no sparse calls, and what the libraries link and export."""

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


@pytest.mark.parametrize(
    ("start", "expected"),
    [
        ("run", "1|{0}/xdg/lartune|"),
        ("run --cache new/cache", "1|{0}/new/cache|"),
        ("run --cache cache --manifests .", "1|{0}/cache|{0}"),
        ("run --manifests .", "unset||{0}"),
        ("record --quiet -o .", "unset||"),
    ],
)
def test_only_a_run_with_a_cache_tunes_and_writes(tmp_path, start, expected):
    script = 'echo "${LARTUNE_TUNE-unset}|$LARTUNE_CACHE|$LARTUNE_MANIFESTS"'
    env = SHELL | {"XDG_CACHE_HOME": f"{tmp_path}/xdg", "LARTUNE_CACHE": "", "LARTUNE_TUNE": "0"}
    done = run(LARTUNE, *start.split(), "sh", "-c", script, cwd=tmp_path, env=env)
    assert (done.stdout, done.stderr) == (expected.format(tmp_path) + "\n", "")
    assert any(tmp_path.iterdir()) == expected.startswith("1")


def test_an_unusable_cache_is_one_warning_and_no_other_is_used(tmp_path):
    (tmp_path / "file").touch()
    (tmp_path / "open").mkdir()
    (tmp_path / "open").chmod(0o777)
    for name, size, cause in [
        ("file", "", "file: not a folder"),
        ("file/below", "", "below: Not a directory"),
        ("open", "", "open: other users can write to it"),
        ("new", "-1", 'LARTUNE_CACHE_SIZE is "-1"'),
    ]:
        command = "run", "--cache", name, "printenv", "LARTUNE_TUNE", "LARTUNE_CACHE"
        done = run(LARTUNE, *command, cwd=tmp_path, env=SHELL | {"LARTUNE_CACHE_SIZE": size})
        assert done.stdout == f"1\n{tmp_path / name}\n"
        assert re.fullmatch(f"lartune: warning: .*{cause}.*\n", done.stderr)


STARTS = pytest.mark.parametrize("start", ["run --manifests", "record --quiet -o"])


@STARTS
@pytest.mark.parametrize(
    ("script", "status"),
    [
        ("exit 7", 7),
        ("kill $$", -signal.SIGTERM),
    ],
)
def test_the_status_and_signals_are_the_programs(tmp_path, start, script, status):
    done = run(LARTUNE, *start.split(), tmp_path, "sh", "-c", script, status=status, env=SHELL)
    assert done.stderr == ""


def test_record_passes_on_a_signal_and_says_when_it_saw_nothing(tmp_path):
    script = "trap 'exit 5' TERM; sleep 1; kill $PPID; for i in 1 2 3 4 5 6 7 8 9; do sleep 1; done"
    done = run(LARTUNE, "record", "-o", tmp_path, "sh", "-c", script, status=5, env=SHELL)
    assert "no matrix was recorded, since no library was seen" in done.stderr


@STARTS
def test_the_program_keeps_every_core_when_threads_are_bound(tmp_path, start):
    command = "grep", "Cpus_allowed_list", "/proc/self/status"
    bound = SHELL | {"OMP_PROC_BIND": "true"}
    assert lartune(*start.split(), tmp_path, *command, env=bound) == run(*command).stdout


def test_mistakes_are_named(tmp_path):
    assert "--repeatable needs --manifests" in refusal("run", "--repeatable", "--", "true")
    both = "--manifests", tmp_path, "--cache", tmp_path / "cache"
    assert "cannot go with --cache" in refusal("run", "--repeatable", *both, "true")
    assert not list(tmp_path.iterdir())
    assert "absent: No such file" in refusal("run", "--manifests", tmp_path / "absent", "true")
    assert "unknown command" in refusal("tuen")
    assert "--min-calls" in refusal("record", "-o", tmp_path, "--min-calls", 0, "true")
    for start in (("run", "--manifests"), ("record", "-o")):
        assert "no-such" in run(LARTUNE, *start, tmp_path, "no-such", status=127).stderr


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


def table_named_in(header):
    return {re.search(r"table, (lartune_\w+_\d+)", (ROOT / header).read_text())[1]}


def test_only_the_public_names_are_exported():
    header = (ROOT / "include" / "lartune.h").read_text()
    public = set(re.findall(r"^LARTUNE_API .*?(lartune_\w+)\(", header, re.MULTILINE))
    private = table_named_in("runtime/shim_support.h") | {"lartune_borrow_threads"}
    assert exported("liblartune.so", "-D") == exported("liblartune.a") == public | private
    assert exported("liblartune_record.so", "-D") == table_named_in("shim/record/recorder.h")
    for name in exported("liblartune_shim.so", "-D"):
        assert name.lower().startswith(
            ("mkl_sparse_", "cusparse", "mat", "dm", "ksp", "snes", "ts", "petsclogisactive")
        )
