"""What nvcc built: the plugins, and the archive for a GPU host."""

import json
import re
import sys

import pytest
from harness import BUILD, IN_HARNESS, ROOT, exported, lartune, needed, refusal, run

pytestmark = pytest.mark.skipif(
    not (BUILD / "lib" / "liblartune_cuda.so").exists(), reason="built without nvcc"
)


@pytest.mark.parametrize(
    ("plugin", "libraries"),
    [("cuda", set()), ("cusparse", {"cusparse"}), ("cuda_analysis", {"cufft"})],
)
def test_a_plugin_has_one_export_and_its_own_cuda_runtime(plugin, libraries):
    name = f"liblartune_{plugin}.so"
    assert exported(name, "-D") == {"lartune_plugin_table"}
    assert needed(name) - {"c", "m", "stdc", "gcc_s", "rt", "dl", "pthread"} == libraries


def test_the_real_plugin_is_found_and_says_what_is_missing(mesh):
    hidden = {"CUDA_VISIBLE_DEVICES": "", "LD_LIBRARY_PATH": ""}
    message = refusal("bench", mesh, "--target", "cuda", env=hidden)
    assert re.search("no CUDA (driver|device)", message)
    assert "kernel" in lartune("bench", mesh, "--kernel", "csr", "--order", "none", env=hidden)


def test_the_archive_runs_its_checks_and_resumes(tmp_path):
    archive = tmp_path / "pack.tar.xz"
    run(
        ROOT / "tools" / "pack-gpu-check",
        archive,
        env={"XZ_OPT": "-0 -T0", "LARTUNE_BUILD": str(BUILD)},
    )
    assert archive.stat().st_size < 40 << 20
    run("tar", "xf", archive, cwd=tmp_path)
    home = tmp_path / "lartune-gpu"
    found = run("ldd", home / "bin" / "lartune").stdout
    assert re.search(rf"libxgboost\S* => {home}/", found)
    check = sys.executable, home / "check", "-o", tmp_path / "out", "--scale", 1e-5
    missing = run(*check, status=2, env={"CUDA_VISIBLE_DEVICES": "", "LD_LIBRARY_PATH": ""})
    assert re.search("no CUDA (driver|device)", missing.stderr)

    (tmp_path / "in").mkdir()
    lartune("generate", "road", "--rows", 64, "-o", tmp_path / "in" / "road.petsc")
    check += "--matrices", tmp_path / "in", "--columns", 3, "--minutes", 60
    assert "Out of time" in run(*check, "compare", "--minutes", 0, env=IN_HARNESS).stdout
    output = run(*check, "compare", "spmm", "sptrsv", "order", env=IN_HARNESS).stdout
    assert "SIMT harness: 8 of 8 steps passed" in output
    assert re.search(r"SpMM: \d", output)
    assert re.search(r"SpTRSV: \d", output)
    assert re.search(r"copy plans: \d.*\nlive plans: \d.*\nMERBIT on the graphs: \d", output)
    assert (tmp_path / "out" / "summary.txt").read_text() in output

    for test in (home / "tests").iterdir():
        test.write_text(f"#!/bin/sh\necho its output; exit {int('api' in test.name)}\n")
    (home / "bin" / "pagerank").write_text("#!/bin/sh\n")
    host = home / "bin" / "cusparse_host_gpu"
    host.write_text(f'#!/bin/sh\nexec {BUILD}/tests/cusparse_host_harness "$@"\n')
    sanitizer = tmp_path / "in" / "compute-sanitizer"
    sanitizer.write_text('#!/bin/sh\nshift 4; exec "$@"\n')
    sanitizer.chmod(0o755)
    env = IN_HARNESS | {"PATH": f"{sanitizer.parent}:/usr/bin:/bin"}
    output = run(*check, "--minutes", 0.05, status=1, env=env).stdout
    assert "compare road" not in output
    records = [json.loads(r) for r in (tmp_path / "out" / "results.jsonl").read_text().splitlines()]
    failed = [r["name"] for r in records if not r["passed"]]
    assert failed == [f"{tool}test_cuda_api_gpu" for tool in ("", "memcheck ", "racecheck ")]
    assert (tmp_path / "out" / "models" / "cuda" / "model.json").exists()
