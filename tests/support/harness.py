"""What the tests of the command share."""

import json
import os
import pathlib
import re
import subprocess
import tempfile

import numpy as np
import scipy.io
import scipy.sparse as sp

ROOT = pathlib.Path(__file__).parents[2]
BUILD = pathlib.Path(os.environ.get("LARTUNE_BUILD", ROOT / "build"))
LARTUNE = BUILD / "bin" / "lartune"
LIB = BUILD / "lib"
STORED = ROOT / "tests" / "stored"
MODEL = json.loads((ROOT / "models" / "cpu" / "model.json").read_text())
SCHEMA = json.loads((ROOT / "docs" / "manifest.schema.json").read_text())
# Swaps the CUDA plugins for those built on the SIMT harness.
IN_HARNESS = {"LD_LIBRARY_PATH": str(BUILD / "tests" / "harness")}
IS_SANITIZED = "LARTUNE_SANITIZE:BOOL=ON" in (BUILD / "CMakeCache.txt").read_text()

# Open MPI removes its scratch folder as it ends, even while another test's program starts in it.
MPI_SCRATCH = tempfile.TemporaryDirectory(prefix="mpi", ignore_cleanup_errors=True)
os.environ.update(OMPI_MCA_orte_tmpdir_base=MPI_SCRATCH.name)


def run(*command, status=0, env=None, **options):
    done = subprocess.run(
        [str(word) for word in command],
        capture_output=True,
        text=True,
        env={**os.environ, **(env or {})},
        timeout=600,
        check=False,
        **options,
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done


def lartune(*arguments, **options):
    return run(LARTUNE, *arguments, **options).stdout


def lartune_json(*arguments, **options):
    return json.loads(lartune(*arguments, "--json", **options))


def refusal(*arguments, **options):
    """The one line that a refused command prints."""
    done = run(LARTUNE, *arguments, status=2, **options)
    assert done.stdout == ""
    assert done.stderr.startswith("lartune: ")
    assert done.stderr.count("\n") == 1
    return done.stderr


def generated(folder, recipe):
    lartune("generate", *recipe.split(), "-o", folder / "a.petsc")
    return folder / "a.petsc"


def write_matrix(path, matrix):
    scipy.io.mmwrite(str(path), sp.coo_matrix(matrix), symmetry="general", precision=17)
    return path


def read_matrix(path):
    return sp.csr_matrix(scipy.io.mmread(str(path)))


def random_matrix(rows, cols, entries, seed=1):
    rng = np.random.default_rng(seed)
    at = (rng.random(entries) ** 2 * rows).astype(int), rng.integers(0, cols, entries)
    return sp.csr_matrix((rng.normal(size=entries), at), shape=(rows, cols))


def snapshot(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def needed(library):
    names = re.findall(r"NEEDED\s+lib(\w+)", run("objdump", "-p", LIB / library).stdout)
    return set(names) - {"asan", "ubsan"}


def exported(library, *options):
    lines = run("nm", "--defined-only", "--extern-only", *options, LIB / library).stdout
    return set(re.findall(r" [A-Z] ([A-Za-z]\w+)$", lines, re.MULTILINE))
