"""`machine`, and what tuning does with the rates that it measures."""

import json
import os
import shutil
import subprocess

import pytest
from harness import LARTUNE, lartune, lartune_json, refusal, run


def predicted(mesh, folder, *options, cache):
    (folder / "a.json").unlink(missing_ok=True)
    options = "-o", folder / "a.json", "--static", "--kernel", "csr", "--order", "none", *options
    manifest = lartune_json("tune", mesh, *options, env={"LARTUNE_CACHE": str(cache)})
    return manifest["plans"][0]["predicted"]["seconds"]


def slowed(machine, factor):
    def times(value):
        return [factor * ns for ns in value] if isinstance(value, list) else factor * value

    rates = [{k: v if k == "threads" else times(v) for k, v in r.items()} for r in machine["rates"]]
    return machine | {"rates": rates}


def test_rates_are_measured_for_one_thread_and_for_all(measured):
    machine = dict(measured.machine)
    alone, together = machine.pop("rates")
    assert machine == lartune_json("machine", "--no-rates")
    assert (alone["threads"], together["threads"]) == (1, machine["threads"])
    for curve in "streamed_ns", "gathered_ns", "chased_ns":
        assert len(alone[curve]) == 16
        assert alone[curve] == sorted(alone[curve])
    assert "L1" in lartune("machine", "--no-rates")


def test_tuning_uses_the_remembered_rates_unless_they_are_damaged_or_anothers(
    tmp_path, mesh, measured
):
    cache = shutil.copytree(measured.cache, tmp_path / "cache")
    (remembered,) = cache.glob("machine-*.json")
    usual = predicted(mesh, tmp_path, cache=tmp_path / "none")
    own = predicted(mesh, tmp_path, cache=cache)
    slower = slowed(measured.machine, 100)
    remembered.write_text(json.dumps(slower))
    assert predicted(mesh, tmp_path, cache=cache) == pytest.approx(100 * own, rel=1e-3)
    for text in json.dumps(slower | {"cpu": "Other"}), json.dumps(slower)[:-9]:
        remembered.write_text(text)
        assert predicted(mesh, tmp_path, cache=cache) == usual


def test_a_description_brings_its_own_rates_or_none(tmp_path, mesh, measured):
    path = tmp_path / "machine.json"
    seconds = []
    for machine in measured.machine, slowed(measured.machine, 3):
        path.write_text(json.dumps(machine))
        seconds.append(predicted(mesh, tmp_path, "--machine", path, cache=tmp_path / "none"))
    assert seconds[1] == pytest.approx(3 * seconds[0], rel=1e-3)
    path.write_text(run(LARTUNE, "machine", "--no-rates", "--json").stdout)
    assert predicted(mesh, tmp_path, "--machine", path, cache=measured.cache) == predicted(
        mesh, tmp_path, cache=tmp_path / "none"
    )
    path.write_text(json.dumps(slowed(measured.machine, -1)))
    tuning = "tune", mesh, "-o", tmp_path, "--static", "--machine", path
    assert "entry_ns must be above 0" in refusal(*tuning)


@pytest.mark.bulk
def test_rates_from_crowded_cores_are_not_remembered(tmp_path):
    crowded = "taskset", "-c", min(os.sched_getaffinity(0)), LARTUNE, "machine"
    env = {"OMP_NUM_THREADS": "2", "OMP_WAIT_POLICY": "passive"}
    busy = subprocess.Popen([*map(str, crowded[:3]), "sh", "-c", "while :; do :; done"])
    try:
        result = run(*crowded, "--cache", tmp_path / "cache", env=env)
    finally:
        busy.kill()
        busy.wait()
    assert "the machine is busy" in result.stderr
    assert "2 threads: " in result.stdout
    assert not (tmp_path / "cache").exists()
