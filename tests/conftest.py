import os
import pathlib
import sys
import types

import pytest

sys.path.insert(0, str(pathlib.Path(__file__).parent / "support"))
pytest.register_assert_rewrite("harness")

from harness import lartune, lartune_json  # noqa: E402
from skips import pytest_sessionfinish, pytest_terminal_summary  # noqa: E402, F401


def pytest_configure(config):
    config.addinivalue_line("markers", "bulk: is slow, so a quick run by hand may leave it out")


@pytest.fixture(scope="session", autouse=True)
def away_from_the_users_cache(tmp_path_factory):
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))
    for name in "LARTUNE_CACHE", "LARTUNE_TUNE":
        os.environ.pop(name, None)


@pytest.fixture(scope="session")
def mesh(tmp_path_factory):
    path = tmp_path_factory.mktemp("mesh") / "mesh.petsc"
    lartune("generate", "mesh2d", "--rows", 2500, "--scatter", 1, "-o", path)
    return path


@pytest.fixture(scope="session")
def measured(tmp_path_factory):
    """This machine with its rates, and the environment in which they are remembered."""
    cache = tmp_path_factory.mktemp("measured") / "cache"
    env = {"LARTUNE_CACHE": str(cache)}
    return types.SimpleNamespace(
        machine=lartune_json("machine", "--even-if-busy", env=env), cache=cache, env=env
    )
