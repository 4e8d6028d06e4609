"""lartune.operator, which follows a manifest."""

import concurrent.futures
import copy
import multiprocessing
import pickle
import subprocess
import sys
import threading

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg
from harness import lartune, random_matrix
from operands import PATIENCE, assert_same

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


A = random_matrix(300, 200, 3000)
X, Y = np.sin(np.arange(200)), np.cos(np.arange(300))


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tuned")
    sp.save_npz(folder / "a.npz", A)
    lartune("tune", folder / "a.npz", "-o", folder, "--kernel", "sliced", "--order", "rcm")
    return folder / "a.lartune.json"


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


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_a_pickle_holds_nothing_of_scipys(package, manifest, monkeypatch, protocol):
    base = scipy.sparse.linalg.LinearOperator
    plain_init = base.__init__

    def init_with_a_module(self, *arguments):
        plain_init(self, *arguments)
        self._namespace = np  # which cannot be pickled

    def refuse(*_):
        raise AssertionError("SciPy's own pickling ran")

    monkeypatch.setattr(base, "__init__", init_with_a_module)
    monkeypatch.setattr(base, "__getstate__", refuse, raising=False)
    monkeypatch.setattr(base, "__setstate__", refuse, raising=False)
    operator = package.operator(A, manifest)
    pickled = pickle.dumps(operator, protocol)
    twin = pickle.loads(pickled)
    assert b"scipy.sparse" not in pickled
    assert vars(twin).keys() == vars(operator).keys()
    assert twin.description == operator.description
    assert np.array_equal(twin @ X, operator @ X)


def test_what_scipy_builds_on_it_can_be_pickled(package, manifest):
    operator = package.operator(A, manifest)
    assert_same(pickle.loads(pickle.dumps(2 * operator.T @ operator)) @ X, 2 * A.T @ (A @ X))


def test_a_pickle_that_holds_a_scipy_matrix_still_loads(package):
    kind = type(package.operator(A, ""))
    twin = kind.__new__(kind)
    state = {"_matrix": A.tocsr(), "_manifest": b"", "_threads": 0, "_plans": {}, "description": ""}
    twin.__setstate__({**state, "dtype": A.dtype, "shape": A.shape})
    assert_same(twin @ X, A @ X)


def test_stacked_operands_are_multiplied_one_by_one(package):
    """These are the methods to which SciPy passes stacks, from 1.18."""
    operator, dense = package.operator(A, ""), A.toarray()
    x, y = np.sin(np.arange(2400)).reshape(2, 2, 3, 200), np.cos(np.arange(900)).reshape(3, 300)
    assert_same(operator._matvec(x), x @ dense.T)
    assert_same(operator._rmatvec(y), y @ dense)
    assert_same(operator._matmat(x.swapaxes(2, 3)), dense @ x.swapaxes(2, 3))
    assert_same(operator._rmatmat(y[..., None]), dense.T @ y[..., None])


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_gets_the_same_bits_from_a_busy_operator(package):
    a = random_matrix(20000, 20000, 300000)
    operator, x = package.operator(a, "", threads=2), np.sin(np.arange(20000))
    y, transposed = operator @ x, package.operator(a, "", threads=2).T @ x
    done = threading.Event()

    def keep_busy():
        while not done.is_set():
            operator @ x

    def in_child():
        assert np.array_equal(operator @ x, y)
        assert np.array_equal(operator.T @ x, transposed)
        assert np.array_equal(package.operator(a, "", threads=2) @ x, y)

    children = [multiprocessing.get_context("fork").Process(target=in_child) for _ in range(4)]
    with concurrent.futures.ThreadPoolExecutor(1) as threads:
        busy = threads.submit(keep_busy)
        for child in children:
            child.start()
        done.set()
        busy.result()
    for child in children:
        child.join(PATIENCE)
        child.kill()
    assert [child.exitcode for child in children] == [0] * len(children)


IMPORTED_AFTER_THE_FORK = f"""
import ctypes, os, signal, numpy, scipy.sparse
work = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda _: None)
ctypes.CDLL("libgomp.so.1").GOMP_parallel(work, None, 2, 0)
if os.fork():
    raise SystemExit(os.wait()[1] != 0)
signal.alarm({PATIENCE})
import lartune
print((lartune.operator(scipy.sparse.identity(200000), "", threads=2) @ numpy.ones(200000)).sum())
"""


def test_a_child_may_import_it_after_other_code_ran_openmp(site):
    command = sys.executable, "-B", "-c", IMPORTED_AFTER_THE_FORK
    assert subprocess.check_output(command, cwd=site, text=True) == "200000.0\n"


def test_a_stale_or_absent_manifest_costs_a_warning(package, manifest, monkeypatch):
    other = A[::-1]
    for path, cause in (manifest, "matrix"), (manifest.parent / "absent", "No such file"):
        with pytest.warns(package.NotTunedWarning, match=cause):
            assert_same(package.operator(other, path) @ X, other @ X)
    monkeypatch.setenv("LARTUNE_MANIFESTS", str(manifest))
    assert "kernel sliced" in package.operator(A).description
    assert "default" in package.operator(A, "").description


def test_it_writes_nothing(package, tmp_path, monkeypatch):
    for name in "LARTUNE_CACHE", "XDG_CACHE_HOME", "HOME":
        monkeypatch.setenv(name, str(tmp_path))
    operator = package.operator(A)
    for _ in range(3000):
        operator @ X
    del operator
    assert not list(tmp_path.iterdir())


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
