"""Programs that tune on first use get right results, whatever befalls their cache.

Both run on scripted clocks, so each tunes in the same way every time."""

import concurrent.futures
import itertools
import json
import os
import resource
import shutil
import signal
import subprocess

import pytest
from harness import BUILD, LARTUNE, lartune_json, snapshot
from shimmed import PRELOADED

FAILING_DISK = {"LD_PRELOAD": str(BUILD / "tests" / "libfailing_disk.so")}


class Program:
    def start(self, cache, env=None, **options):
        env = os.environ | PRELOADED | {"OMP_NUM_THREADS": "1"} | (env or {})
        words = [str(word) for word in self.command(cache)]
        return subprocess.run(
            words, env=env, capture_output=True, text=True, timeout=60, check=False, **options
        )

    def run(self, cache, env=None, **options):
        done = self.start(cache, env, **options)
        assert done.returncode == 0, done.stderr
        self.check(done)
        return done


class Shimmed(Program):
    def command(self, cache):
        steps = ["x", "1", "ticks", "9", "mv", "1", "mv", "4", "mv", "20", "mv", "35"]
        return LARTUNE, "run", "--cache", cache, BUILD / "tests" / "mock_host", *steps

    def check(self, done):
        assert done.stdout == "0 120000 1\n" * 4
        assert "tuned, by kernel stencil" in done.stderr

    def remembered(self, done):
        return "too few calls" not in done.stderr


class Linked(Program):
    """It checks each product itself."""

    def command(self, cache):
        return BUILD / "tests" / "tuning_host", cache, 80

    def check(self, done):
        assert "ordering rcm" in done.stdout
        assert done.stderr == ""

    def remembered(self, done):
        return "from the cache" in done.stdout


@pytest.fixture(params=[Shimmed, Linked])
def program(request):
    return request.param()


@pytest.fixture
def cache(tmp_path, program):
    assert not program.remembered(program.run(tmp_path / "cache"))
    return tmp_path / "cache"


def assert_whole(cache):
    assert lartune_json("cache", "--cache", cache)["damaged_files"] == 0
    assert len(lartune_json("inspect", cache)) == 1
    assert not list(cache.glob("*.partial"))


def test_eight_processes_share_a_new_cache(tmp_path, program):
    cache = tmp_path / "new" / "cache"
    with concurrent.futures.ThreadPoolExecutor(8) as ranks:
        list(ranks.map(program.run, [cache] * 8))
    assert program.remembered(program.run(cache))
    assert_whole(cache)


def test_a_kill_at_each_step_leaves_a_cache_that_the_next_run_completes(tmp_path, program):
    for step in itertools.count(1):
        cache = tmp_path / str(step)
        status = program.start(cache, FAILING_DISK | {"KILL_AT": str(step)}).returncode
        if status == 0:
            break
        assert status == -signal.SIGKILL
        for path in cache.glob("*.json"):
            assert json.loads(path.read_text())["format_version"] == 1
        program.run(cache)
        assert len(list(cache.glob("*.lartune.json"))) == 1
        assert not list(cache.glob("*.partial"))
    assert step > 10
    assert_whole(tmp_path / str(step // 2))


def test_a_full_disk_or_a_size_limit_costs_only_time(tmp_path, program):
    cache = tmp_path / "cache"
    for step in (1, 2, 3, 6, 9):
        program.run(cache, FAILING_DISK | {"FULL_FROM": str(step)})
        assert not list(cache.glob("*.partial"))
    program.run(cache, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10)))
    program.run(cache)
    assert_whole(cache)
    before = snapshot(cache)
    assert program.remembered(program.run(cache, FAILING_DISK | {"FULL_FROM": "1"}))
    assert snapshot(cache) == before


def test_a_cache_that_others_can_write_to_is_neither_read_nor_written(program, cache):
    before = snapshot(cache)
    cache.chmod(0o777)
    done = program.run(cache)
    assert not program.remembered(done)
    assert "other users can write to it" in done.stdout + done.stderr
    assert snapshot(cache) == before


def test_a_read_only_cache_is_followed(program, cache):
    without_override = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]
    as_anyone = without_override if os.geteuid() == 0 else []  # root could write regardless
    command = [*as_anyone, *program.command(cache)]
    program.command = lambda _: command
    before = snapshot(cache)
    cache.chmod(0o500)
    assert program.remembered(program.run(cache))
    assert snapshot(cache) == before


def halve(path):
    os.truncate(path, path.stat().st_size // 2)


def swap_its_last_words(path):
    data = path.read_bytes()
    path.write_bytes(data[:-8] + data[-4:] + data[-8:-4])


def make_fifo(path):
    path.unlink()
    os.mkfifo(path)


@pytest.mark.parametrize("damage", [halve, swap_its_last_words, make_fifo])
def test_each_damaged_file_is_mended(tmp_path, program, cache, damage):
    for path in cache.glob("[!.]*"):
        copy = shutil.copytree(cache, tmp_path / path.name)
        damage(copy / path.name)
        program.run(copy)
        assert_whole(copy)
