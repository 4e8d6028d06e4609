"""The Python package: as pip left it in the folder LARTUNE_TEST_PACKAGE, or from this build."""

import concurrent.futures
import copy
import importlib
import os
import pickle
import shutil
import sys

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg
from harness import LIB, ROOT, lartune, random_matrix

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    folder = os.environ.get("LARTUNE_TEST_PACKAGE")
    if not folder:
        folder = shutil.copytree(ROOT / "python", tmp_path_factory.mktemp("python") / "site")
        shutil.copy(LIB / "liblartune.so", folder / "lartune")
    sys.path.insert(0, str(folder))
    module = importlib.import_module("lartune")
    assert module.__file__.startswith(str(folder))
    return module


A = random_matrix(300, 200, 3000)
X, Y = np.sin(np.arange(200)), np.cos(np.arange(300))


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tuned")
    sp.save_npz(folder / "a.npz", A)
    lartune("tune", folder / "a.npz", "-o", folder, "--kernel", "sliced", "--order", "rcm")
    return folder / "a.lartune.json"


def assert_same(found, expected):
    assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
    assert np.abs(found - expected).max() <= 100 * np.finfo(found.dtype).eps * abs(expected).max()


def widened(a):
    a = a.copy()
    a.indices, a.indptr = a.indices.astype(np.int64), a.indptr.astype(np.int64)
    return a


def repeated(a):
    """Each entry is two halves, out of order."""
    twice = sp.hstack([a, a], format="csr")
    return sp.csr_matrix((twice.data / 2, twice.indices % a.shape[1], twice.indptr), a.shape)


FORMS = sp.csr_matrix, sp.csr_array, sp.csc_matrix, sp.coo_array, sp.lil_matrix, widened, repeated


@pytest.mark.parametrize("form", FORMS)
def test_any_form_follows_the_manifest(package, manifest, form):
    operator = package.operator(form(A), manifest)
    assert isinstance(operator, scipy.sparse.linalg.LinearOperator)
    assert "kernel sliced, ordering rcm" in operator.description
    assert_same(operator @ X, A @ X)
    assert_same(operator.T @ Y, A.T @ Y)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_any_vector_gives_what_scipy_gives(package, manifest, dtype):
    a = A.astype(dtype)
    operator = package.operator(a, manifest.parent, threads=3)
    block = np.outer(X, [1, 2, 3])
    for x in X, X[::-1], X[:, None], block, block[:, 1], X * (1 + 2j), X.astype(np.float32), X > 0:
        assert_same(operator @ x, a @ x)
    assert_same(operator @ np.arange(200), a @ np.arange(200))
    assert_same(operator @ X.astype(">f8"), a @ X)
    for y in np.outer(Y, np.arange(70)), np.asfortranarray(np.outer(Y, [1j, 2])):
        assert_same(operator.T @ y, a.T @ y)
    assert_same(operator.H @ (Y * 1j), a.T @ (Y * 1j))
    with pytest.raises(ValueError, match="mismatch"):
        operator @ Y


def test_a_solver_converges(package):
    a = A.T @ A + 10 * sp.identity(200)
    x, status = scipy.sparse.linalg.cg(package.operator(a, ""), X, atol=0)
    assert status == 0
    assert np.linalg.norm(a @ x - X) < 1e-3


def test_it_is_a_copy_that_can_be_copied_and_shared(package, manifest):
    a = A.copy()
    operator = package.operator(a, manifest)
    a.data[:] = a.indices[:] = 0
    for twin in operator, copy.deepcopy(operator), pickle.loads(pickle.dumps(operator)):
        assert_same(twin.T @ Y, A.T @ Y)
        with concurrent.futures.ThreadPoolExecutor(4) as threads:
            for k, y in enumerate(threads.map(twin.matvec, [k * X for k in range(8)])):
                assert_same(y, A @ (k * X))


def test_a_stale_or_absent_manifest_costs_a_warning(package, manifest, monkeypatch):
    other = A[::-1]
    for path, cause in (manifest, "matrix"), (manifest.parent / "absent", "No such file"):
        with pytest.warns(package.NotTunedWarning, match=cause):
            assert_same(package.operator(other, path) @ X, other @ X)
    monkeypatch.setenv("LARTUNE_MANIFESTS", str(manifest))
    assert "kernel sliced" in package.operator(A).description
    assert "default" in package.operator(A, "").description


def test_bad_input_is_named(package):
    outside = A.copy()
    outside.indices[0] = 200
    for matrix, kind, cause in [
        (A.toarray(), TypeError, "sparse matrix is needed"),
        (A * 1j, TypeError, "complex"),
        (outside, ValueError, "200"),
    ]:
        with pytest.raises(kind, match=cause):
            package.operator(matrix)
    with pytest.raises(ValueError, match="threads"):
        package.operator(A, threads=-1)
    assert_same(package.operator(sp.csr_matrix((3, 0))) @ np.zeros(0), np.zeros(3))
