import pytest

pytest.register_assert_rewrite("harness")

from harness import lartune  # noqa: E402


def pytest_configure(config):
    config.addinivalue_line(
        "markers", "bulk: repeats other tests' code on much more data, or many more times"
    )


@pytest.fixture(scope="session")
def mesh(tmp_path_factory):
    path = tmp_path_factory.mktemp("mesh") / "mesh.petsc"
    lartune("generate", "mesh2d", "--rows", 2500, "--scatter", 1, "-o", path)
    return path
