"""lartune.torch, in the Python that has PyTorch. One process runs all of torch_cases.py."""

import os
import pathlib

import pytest
from harness import run

PYTHON = os.environ.get("LARTUNE_TEST_TORCH")


@pytest.mark.skipif(not PYTHON, reason="LARTUNE_TEST_TORCH is not set")
def test_the_cases(site, tmp_path):
    cases = pathlib.Path(__file__).with_name("torch_cases.py")
    options = "-q", "-p", "no:cacheprovider", "--noconftest", "--basetemp", tmp_path / "cases"
    env = {"PYTHONPATH": str(site), "LARTUNE_CACHE": str(tmp_path / "cache")}
    run(PYTHON, "-m", "pytest", *options, cases, env=env)
