"""The Python package: as pip left it in the folder LARTUNE_TEST_PACKAGE, or from this build."""

import importlib
import os
import pathlib
import shutil
import sys

import pytest
from harness import LIB, ROOT


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """The folder that holds it."""
    if folder := os.environ.get("LARTUNE_TEST_PACKAGE"):
        return pathlib.Path(folder)
    folder = shutil.copytree(ROOT / "python", tmp_path_factory.mktemp("python") / "site")
    for library in "liblartune.so", "liblartune_report.so":
        shutil.copy(LIB / library, folder / "lartune")
    return folder


@pytest.fixture(scope="session")
def package(site):
    sys.path.insert(0, str(site))
    module = importlib.import_module("lartune")
    assert module.__file__.startswith(str(site))
    return module
