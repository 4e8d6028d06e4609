"""The package beside PyPI's NumPy, SciPy and PyAMG, in the Python that LARTUNE_TEST_SCIPY names."""

import os
import pathlib

import pytest
from harness import run

CASES = "openblas_cases.py", "pyamg_cases.py", "test_python_solves.py"


def test_with_pypis_packages(site):
    python = os.environ.get("LARTUNE_TEST_SCIPY") or pytest.skip("LARTUNE_TEST_SCIPY is not set")
    command = python, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider", *CASES
    done = run(*command, cwd=pathlib.Path(__file__).parent, env={"LARTUNE_TEST_PACKAGE": str(site)})
    if " skipped" in done.stdout:
        pytest.skip(done.stdout)
